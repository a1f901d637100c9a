#include "mirror.h"

#include "state.h"
#include "strided_copy.h"

#include <list>

namespace systole {

using namespace detail;

namespace {

/// A copy keeps its original's address modulo a cache line, so that one tiling suits both.
constexpr Index kAlignment = 128;

std::list<Mirror::Memory> &idleMemory() {
  thread_local std::list<Mirror::Memory> idle;
  return idle;
}

} // namespace

Mirror::Mirror(Site site, const char *name, Index bytes) : memory_{{}, bytes, 0, systole_get_stream()} {
  checkCuda(site, cudaGetDevice(&memory_.device), "find", "the current device");
  std::list<Memory> &idle = idleMemory();
  idle.sort([](const Memory &a, const Memory &b) { return a.bytes < b.bytes; });
  const auto found = std::find_if(idle.begin(), idle.end(), [&](const Memory &memory) {
    return memory.bytes >= bytes && memory.device == memory_.device && memory.stream == memory_.stream;
  });
  if (found != idle.end()) {
    memory_ = std::move(*found);
    idle.erase(found);
    return;
  }
  if (!idle.empty()) // One goes for each that comes, so a thread keeps no more than one call has needed.
    idle.pop_front();
  memory_.buffer = allocate(site, name, bytes);
}

Mirror::~Mirror() { idleMemory().push_back(std::move(memory_)); }

void *Array::replaceBytes(bool reads) {
  ArrayState &array = *state_;
  const Interval span = array.span();
  if (!reads || span.empty())
    return deviceAddress();
  if (!array.mirror) {
    const auto lead = static_cast<Index>(addressOf(byteAt(array.device, span.begin)) % kAlignment);
    array.mirror.emplace(call_->site, array.name, kAlignment + span.size());
    array.home = array.device;
    array.spare = addressOf(byteAt(array.mirror->address(), lead - span.begin));
    checkCuda(call_->site,
              cudaMemcpyAsync(byteAt(array.spare, span.begin), byteAt(array.home, span.begin), span.size(),
                              cudaMemcpyDefault, systole_get_stream()),
              "duplicate", array.name);
  }
  std::swap(array.device, array.spare);
  return deviceAddress();
}

void Call::settle() {
  for (ArrayState &array : state_->arrays) {
    if (!array.mirror)
      continue;
    if (array.device != array.home)
      for (const Footprint &footprint : array.written)
        checkCuda(state_->site,
                  copyFootprint(array.home, array.device, footprint, cudaMemcpyDefault, systole_get_stream()),
                  "restore", array.name);
    array.device = array.home;
    array.mirror.reset();
  }
}

} // namespace systole
