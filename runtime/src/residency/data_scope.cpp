#include "data_scope.h"

#include "backlog.h"

#include "../call/lifetime.h"
#include "../call/memory_kind.h"
#include "../call/process.h"
#include "../call/stream.h"
#include "../call/transfer.h"

#include <systole/host.h>

#include <thread>

using namespace systole;
using namespace systole::detail;

/// One section of one scope. Those that lie in an earlier one share its resident.
struct systole_data {
  std::string file; // The library that opens it may be gone by its end.
  int line;
  Interval bytes;
  systole_use use;
  Resident *resident;
  std::thread::id thread = std::this_thread::get_id();
  ScopeExit exit = {};

  Site site() const { return {file.c_str(), line}; }
  bool copiesIn() const { return use == SYSTOLE_INOUT || use == SYSTOLE_IN; }
  bool copiesOut() const { return use == SYSTOLE_INOUT || use == SYSTOLE_OUT; }
};

namespace systole::detail {
namespace {

/// Nothing for device and managed memory, which regions use in place.
Interval hostBytes(Site site, const char *name, const volatile void *pointer, size_t bytes) {
  const void *first = const_cast<const void *>(pointer);
  if (bytes == 0)
    return {};
  if (!first || bytes > static_cast<size_t>(kMaxOffset))
    raiseError(site, "the section of " + quoted(name) + (first ? " is too long" : " starts at a null pointer"));
  if (memoryOf(site, name, first) != Memory::Host)
    return {};
  return addressesOf(addressOf(first), {0, static_cast<Index>(bytes)});
}

template <class Action>
void update(Site site, const char *name, const volatile void *first, size_t size, Action action) {
  const KeptErrno kept;
  const Interval bytes = hostBytes(site, name, first, size);
  const std::lock_guard lock(dataScopes().mutex);
  if (Resident *resident = dataScopes().holderOf(site, name, bytes))
    action(*resident, bytes);
}

} // namespace

DataScopes &dataScopes() {
  static DataScopes &instance = processWide<DataScopes>("data scopes");
  return instance;
}

Resident *DataScopes::holderOf(Site site, const char *name, Interval bytes) const {
  Resident *resident = residents.firstIn(bytes);
  if (!resident || resident->extent().contains(bytes))
    return resident;
  const Site opened = (*std::find_if(sections.begin(), sections.end(), [&](const systole_data *section) {
                        return section->resident == resident;
                      }))->site();
  const Interval extent = resident->extent();
  raiseError(site, quoted(name) + " is only partly resident: this needs bytes [" +
                       std::to_string(bytes.begin - extent.begin) + ", " + std::to_string(bytes.end - extent.begin) +
                       ") of the section " + quoted(resident->name()) + " at " + opened.file + ":" +
                       std::to_string(opened.line) + ", which has " + std::to_string(extent.size()) +
                       "; make that section cover them");
}

} // namespace systole::detail

systole_data *systole_enter_data_at(const volatile void *first, size_t bytes, systole_use use, const char *name,
                                    const char *file, int line) {
  const Site site{file, line};
  const KeptErrno kept;
  catchUp();
  auto section =
      std::make_unique<systole_data>(systole_data{file, line, hostBytes(site, name, first, bytes), use, nullptr});
  if (section->bytes.empty())
    return nullptr;
  DataScopes &scopes = dataScopes();
  const std::lock_guard lock(scopes.mutex);
  std::unique_ptr<Resident> created;
  section->resident = scopes.holderOf(site, name, section->bytes);
  if (!section->resident) {
    if (whyStreamIsUnusable()) // Regions then run on the host, where the data is.
      return nullptr;
    refuseCapture(site, name);
    created = std::make_unique<Resident>(site, name, section->bytes, section->bytes);
    created->isScratch = use == SYSTOLE_SCRATCH;
    section->resident = created.get();
  }
  if (section->copiesIn())
    section->resident->sendToDevice(site, section->bytes);
  if (section->copiesOut())
    section->resident->isScratch = false;
  if (created)
    scopes.residents.add(std::move(created));
  scopes.sections.push_back(section.get());
  scopes.anyOpen = true;
  return section.release();
}

void systole_exit_data(systole_data *data) {
  if (!data)
    return;
  const std::unique_ptr<systole_data> section(data);
  data->exit.run([] { catchUp(); });
  DataScopes &scopes = dataScopes();
  const std::lock_guard lock(scopes.mutex);
  scopes.sections.erase(std::find(scopes.sections.begin(), scopes.sections.end(), data));
  scopes.anyOpen = !scopes.sections.empty();
  // Another thread's scope does not put the copy off, since this thread cannot tell when that one ends.
  bool isShared = false, isPutOff = false;
  for (const systole_data *other : scopes.sections) {
    isShared |= other->resident == data->resident;
    isPutOff |= other->thread == data->thread && other->copiesOut() && other->bytes.contains(data->bytes);
  }
  const std::unique_ptr<Resident> ending = isShared ? nullptr : scopes.residents.remove(*data->resident);
  if (data->copiesOut() && !isPutOff)
    data->exit.run([&] { data->resident->bringToHost(data->site(), data->bytes); });
}

void systole_update_host_at(const volatile void *first, size_t bytes, const char *name, const char *file, int line) {
  const Site site{file, line};
  catchUp();
  update(site, name, first, bytes, [&](Resident &resident, Interval part) { resident.bringToHost(site, part); });
}

void systole_update_device_at(const volatile void *first, size_t bytes, const char *name, const char *file, int line) {
  const Site site{file, line};
  catchUp();
  update(site, name, first, bytes, [&](Resident &resident, Interval part) {
    resident.hostWrote(part);
    resident.sendToDevice(site, part);
  });
}

size_t systole_section_bytes(const volatile void *first, const volatile void *last, long count, size_t element_bytes,
                             const char *name, const char *file, int line) {
  if (count < 0)
    raiseError({file, line}, "the section of " + quoted(name) + " has a negative length");
  const size_t bytes = count * element_bytes;
  if (count > 0 && reinterpret_cast<Address>(last) + element_bytes - reinterpret_cast<Address>(first) != bytes)
    raiseError({file, line},
               "the section of " + quoted(name) + " is not contiguous; name whole rows, or a part of one");
  return bytes;
}
