#include "residence.h"

#include "../call/original.h"
#include "../call/stream.h"
#include "data_scope.h"
#include "implicit_scope.h"

namespace systole::detail {
namespace {

bool mayBeResident(const ArrayState &array) {
  return array.memory == Memory::Host && array.touched() && array.kind != Array::Unused;
}

void findInDataScopes(CallState &call, ArrayState &array) {
  const DataScopes &scopes = dataScopes();
  const Interval possible = addressesOf(array.pointer, hull(array.declared, hull(array.maybeRead)));
  const Resident *around = scopes.residents.firstIn(possible);
  array.isWhollyResident = around && !array.maybeReadAnywhere && around->extent().contains(possible);
  array.resident = scopes.holderOf(call.site, array.name, array.isWhollyResident ? possible : array.addresses());
  if (!array.resident)
    return;
  if (const int device = currentDevice(call.site); device != array.resident->device())
    raiseError(call.site, quoted(array.name) + " is resident on GPU " + std::to_string(array.resident->device()) +
                              ", but this thread's current one is " + std::to_string(device));
}

void findInDataScopes(CallState &call) {
  if (!anyResident() || std::none_of(call.arrays.begin(), call.arrays.end(), mayBeResident))
    return;
  if (!call.residence)
    call.residence = std::shared_lock(dataScopes().mutex);
  bool found = false;
  for (ArrayState &array : call.arrays)
    if (mayBeResident(array)) {
      findInDataScopes(call, array);
      found |= array.resident != nullptr;
    }
  if (!found)
    call.residence.unlock();
}

} // namespace

// A region inside an original loop must share that loop's view of memory, which is the host's.
bool anyResident() { return dataScopes().anyOpen && !isInOriginal(); }

InDataScopes partInDataScopes(Interval addresses) {
  if (!anyResident())
    return InDataScopes::None;
  const std::shared_lock lock(dataScopes().mutex);
  const Resident *around = dataScopes().residents.firstIn(addresses);
  return !around ? InDataScopes::None : around->extent().contains(addresses) ? InDataScopes::All : InDataScopes::Part;
}

void checkSections(CallState &call) {
  const auto isInDoubt = [](const ArrayState &array) {
    return mayBeResident(array) && (array.refusesDataScope || !array.certain.contains(array.declared));
  };
  if (!anyResident() || std::none_of(call.arrays.begin(), call.arrays.end(), isInDoubt))
    return;
  const std::shared_lock lock(dataScopes().mutex);
  for (ArrayState &array : call.arrays) {
    const Interval possible =
        addressesOf(array.pointer, {array.declared.begin, std::min(array.declared.end, array.end)});
    const Resident *around = isInDoubt(array) ? dataScopes().residents.firstIn(possible) : nullptr;
    if (around)
      array.cutSpan();
    if (around && array.refusesDataScope && !array.partlyWritten.empty())
      call.fail("a data scope holds " + quoted(array.name) +
                ", and which of its cells are stored to is too intricate to record");
    if (around && !around->extent().contains(possible) &&
        around->extent().contains(addressesOf(array.pointer, array.certain)))
      call.fail("the data decides whether " + quoted(array.name) + " stays within the section " +
                quoted(around->name()));
  }
}

void findResidents(CallState &call) {
  findInDataScopes(call);
  if (call.scope)
    adoptArrays(call);
  for (ArrayState &array : call.arrays)
    if (array.resident) {
      if (array.kind == Array::Grid && !array.resident->isScratch)
        array.resident->preparePartialWrites(call.site, array.pointer, array.partlyWritten,
                                             granuleOf(array.pointer, array.element.bytes));
      array.resident->beginUse(call.site);
      array.moveTo(array.resident->counterpartOf(array.pointer));
    }
}

void borrowResidents(CallState &call) {
  findInDataScopes(call);
  for (const ArrayState &array : call.arrays)
    if (array.resident)
      call.scope->borrowed.add(footprintOf(array.resident->extent()));
  call.residence = {};
}

void leaveResidents(CallState &call) {
  const Footprints none;
  for (const ArrayState &array : call.arrays)
    if (array.resident && array.kind == Array::Grid && !array.resident->isScratch && !array.partlyWritten.empty())
      array.resident->endUse(call.site, array.pointer, array.whollyWrittenParts(), array.partlyWritten);
    else if (array.resident)
      array.resident->endUse(call.site, array.pointer, array.kind == Array::Grid ? array.written : none, none);
  for (const ArrayState &array : call.arrays)
    if (call.scope && array.copied()) // and so about to be stored to
      prepareHostAccess(*call.scope, addressesOf(array.pointer, hull(array.written)), true);
  call.residence = {};
}

void bringFromDataScopes(Site site, Interval bytes) {
  if (!anyResident())
    return;
  const std::lock_guard lock(dataScopes().mutex);
  dataScopes().residents.forEachIn(bytes, [&](Resident &resident) { resident.bringToHost(site, bytes); });
}

void bringToHost(const CallState &call, Interval bytes) {
  if (call.scope) {
    deliverDeferred(*call.scope, bytes);
    prepareHostAccess(*call.scope, bytes, false);
  }
  bringFromDataScopes(call.site, bytes);
}

void hostWrote(const CallState &call, Interval bytes) {
  if (call.scope)
    call.scope->residents.forEachIn(bytes, [&](Resident &resident) { resident.hostWrote(bytes); });
  if (!anyResident())
    return;
  const std::lock_guard lock(dataScopes().mutex);
  dataScopes().residents.forEachIn(bytes, [&](Resident &resident) {
    resident.hostWrote(bytes);
    resident.sendToDevice(call.site, bytes);
  });
}

// Whole residents are lent, since the boxes may rest on the very assumption that has failed.
std::vector<Interval> lendToHost(CallState &call) {
  call.residence = {};
  if (call.scope)
    prepareHostAccess(*call.scope, kEverywhere, false);
  std::vector<Interval> written;
  if (!anyResident())
    return written;
  const std::lock_guard lock(dataScopes().mutex);
  const auto lend = [&](Interval bytes, bool isWritten) {
    dataScopes().residents.forEachIn(bytes, [&](Resident &resident) {
      resident.bringToHost(call.site, resident.extent());
      written.push_back(isWritten ? resident.extent() : Interval{});
    });
  };
  for (const ArrayState &array : call.arrays) {
    const Interval known = hull(array.span(), hull(array.maybeRead));
    if (array.memory == Memory::Host)
      lend(addressesOf(array.pointer, known.empty() ? Interval{0, 1} : known), !array.written.empty() || known.empty());
    if (array.memory == Memory::Host && array.maybeReadAnywhere)
      lend(kEverywhere, false);
  }
  if (!call.tables.empty() && call.failure)
    lend(kEverywhere, true);
  for (const LiveOut &liveOut : call.liveOuts)
    lend(addressesOf(liveOut.variable, liveOut.bytes()), true);
  return written;
}

void takeBackFromHost(Site site, const std::vector<Interval> &lent) {
  const std::lock_guard lock(dataScopes().mutex);
  for (const Interval bytes : lent)
    dataScopes().residents.forEachIn(bytes, [&](Resident &resident) { resident.forgetUnwritten(bytes); });
  for (const Interval bytes : lent)
    dataScopes().residents.forEachIn(bytes, [&](Resident &resident) { resident.sendToDevice(site, bytes); });
}

} // namespace systole::detail
