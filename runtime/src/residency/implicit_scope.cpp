#include "implicit_scope.h"

#include "../call/order.h"
#include "../call/process.h"
#include "../call/transfer.h"
#include "residence.h"

#include <systole/host.h>

namespace systole::detail {
namespace {

/// Gives the scope one resident that holds `bytes`. It is the union of the spans so far, so it holds no byte outside
/// them.
void cover(systole_scope &scope, Site site, const char *name, Interval bytes) {
  std::vector<Resident *> parts;
  Interval extent = bytes;
  scope.residents.forEachIn(bytes,
                            [&](Resident &part) { parts.push_back(&part), extent = hull(extent, part.extent()); });
  if (parts.size() == 1 && parts[0]->room().contains(extent)) {
    std::unique_ptr<Resident> grown = scope.residents.remove(*parts[0]);
    grown->extendTo(extent);
    scope.residents.add(std::move(grown));
    return;
  }
  // A window that slides along an array would otherwise move all of it at every step.
  const int moves = parts.empty() ? 0 : parts[0]->moves + 1;
  const Index slack = moves > 3 ? extent.size() / 4 : 0;
  auto merged = std::make_unique<Resident>(site, name, extent, Interval{extent.begin - slack, extent.end + slack});
  merged->moves = moves;
  for (Resident *part : parts)
    merged->absorb(site, *part);
  for (const Resident *part : parts)
    scope.residents.remove(*part);
  scope.residents.add(std::move(merged));
}

Resident *holderOf(const systole_scope &scope, Interval bytes) {
  Resident *resident = scope.residents.firstIn(bytes);
  return resident && resident->extent().contains(bytes) ? resident : nullptr;
}

void prepareVisibleAccess(systole_scope &scope, Interval bytes, bool writes) {
  catchUp(bytes);
  scope.hasCaughtUp = scope.hasCaughtUp || awaitHostAccess(scope.site, bytes);
  prepareHostAccess(scope, bytes, writes);
  for (const Footprint &borrowed : scope.borrowed.within(bytes)) {
    bringFromDataScopes(scope.site, borrowed.hull());
    if (writes)
      scope.lent.push_back(borrowed.hull());
  }
}

struct Watch {
  systole_scope *scope;
  Interval bytes;
  systole_effect ending = SYSTOLE_UNKNOWN; // if it has no bytes
  ScopeExit exit = {};
};

} // namespace

systole_scope *takeNamedScope() { return std::exchange(thisThread().namedScope, nullptr); }

void nameScope(systole_scope *scope) { thisThread().namedScope = scope; }

void returnLent(systole_scope &scope) {
  if (!scope.lent.empty())
    takeBackFromHost(scope.site, std::exchange(scope.lent, {}));
}

Resident *holdWhole(systole_scope &scope, Interval bytes) {
  const Resident *part = scope.residents.firstIn(bytes);
  if (part && !holderOf(scope, bytes))
    cover(scope, scope.site, part->name(), bytes);
  return holderOf(scope, bytes);
}

void adoptArrays(CallState &call) {
  systole_scope &scope = *call.scope;
  std::vector<ArrayState *> candidates;
  bool isInspected = false;
  for (ArrayState &array : call.arrays) {
    isInspected |= array.mayReadUndeclared();
    if (!scope.gathered.empty() && array.memory == Memory::Host)
      for (const Footprints &all :
           {array.read, array.maybeRead, array.written, Footprints{footprintOf(array.inspected)}})
        for (const Footprint &footprint : all)
          releaseGathered(scope, array.pointer, footprint, true);
    if (array.resident && !array.isAdopted)
      scope.borrowed.add(footprintOf(array.resident->extent()));
    else if (array.memory == Memory::Host && array.kind != Array::Unused && !array.span().empty() && !array.isImage)
      candidates.push_back(&array);
  }
  // Growing moves a resident, so all of that comes first.
  for (const ArrayState *array : candidates)
    if (array->kind != Array::Weights && !array->staysOutOfScope && !array->buffer &&
        array->span().size() > kMaxBytesOfAVariable && !holderOf(scope, array->addresses()))
      cover(scope, call.site, array->name, array->addresses());
  for (ArrayState *array : candidates) {
    array->resident = array->buffer ? nullptr : holderOf(scope, array->addresses());
    array->isAdopted = array->resident != nullptr;
    if (!array->resident) {
      prepareHostAccess(scope, array->addresses(), false);
      continue;
    }
    array->resident->holdsBytes |= array->element.bytes == 1;
    // What a later round of a survey fetches must not land on what this call's kernels have written by then.
    array->resident->sendToDevice(
        call.site, isInspected ? array->addresses() : addressesOf(array->pointer, array->needed), mayHaveHoles(*array));
  }
}

void prepareHostAccess(systole_scope &scope, Interval bytes, bool writes) {
  if (!scope.gathered.empty() && !bytes.empty())
    releaseGathered(scope, 0, footprintOf(intersection(bytes, {0, kMaxOffset})), writes);
  scope.residents.forEachIn(bytes, [&](Resident &resident) {
    resident.bringToHost(scope.site, bytes);
    if (writes)
      resident.hostWrote(bytes);
  });
}

void giveBackAll(systole_scope &scope) {
  deliverDeferred(scope, kEverywhere);
  prepareHostAccess(scope, kEverywhere, false);
  scope.residents = {};
  scope.gathered.clear();
}

} // namespace systole::detail

using namespace systole;
using namespace systole::detail;

systole_scope *systole_begin_scope(const char *file, int line) { return new systole_scope{{file, line}}; }

void systole_end_scope(systole_scope *scope) {
  const KeptErrno kept;
  const std::unique_ptr<systole_scope> ended(scope);
  thisThread().offeredScope = nullptr;
  const bool heldMemory = !scope->residents.empty();
  scope->exit.run([&] { systole_before_host(scope, SYSTOLE_UNKNOWN); });
  if (heldMemory)
    trimIdleMemory();
}

void systole_before_call(systole_scope *scope) { thisThread().offeredScope = scope; }

void systole_before_call_of(systole_scope *scope, const char *marker, const char *name) {
  if (marker || !scope)
    return systole_before_call(scope);
  const KeptErrno kept;
  if (!std::exchange(scope->hasMissedACallee, true))
    warn(
        scope->site,
        "the loops of " + quoted(name) +
            " run on the host, since Systole has not split it; translate its file too, with --sources naming this one");
  systole_before_host(scope, SYSTOLE_UNKNOWN);
  systole_before_host(scope, SYSTOLE_WRITES);
}

systole_scope *systole_callers_scope() { return std::exchange(thisThread().offeredScope, nullptr); }

void systole_before_region(systole_scope *scope) {
  if (!scope)
    return;
  const KeptErrno kept;
  thisThread().offeredScope = nullptr; // An exchange leaves it.
  returnLent(*scope);
  scope->deferrable.clear();
  nameScope(scope);
}

void systole_defer_scalar(systole_scope *scope, void *variable) { scope->deferrable.push_back(addressOf(variable)); }

void systole_deliver_scalar(systole_scope *scope, void *variable) {
  const KeptErrno kept;
  catchUp(addressesOf(addressOf(variable), {0, 1}));
  deliverDeferred(*scope, addressesOf(addressOf(variable), {0, 1}));
}

void systole_discard_scalar(systole_scope *scope, void *variable) {
  scope->backlog.forget(addressesOf(addressOf(variable), {0, 1}));
  discardDeferred(*scope, addressesOf(addressOf(variable), {0, 1}));
}

void systole_before_host(systole_scope *scope, systole_effect effect) {
  if (!scope)
    return;
  const KeptErrno kept;
  thisThread().offeredScope = nullptr; // An exception may have kept the callee from taking it.
  if (effect == SYSTOLE_UNKNOWN || (effect == SYSTOLE_TEXT && scope->backlog.holdsText()))
    catchUp();
  if (effect == SYSTOLE_UNKNOWN) { // What such code does to a data scope's arrays is for its own updates to say.
    returnLent(*scope);
    giveBackAll(*scope);
    scope->hasCaughtUp = false;
  } else if (effect == SYSTOLE_TEXT) {
    scope->residents.forEachIn(kEverywhere, [&](const Resident &resident) {
      if (resident.holdsBytes)
        prepareHostAccess(*scope, resident.extent(), true);
    });
  } else {
    prepareVisibleAccess(*scope, kEverywhere, effect == SYSTOLE_WRITES);
  }
}

void systole_before_access(systole_scope *scope, const volatile void *first, size_t bytes, int writes) {
  if (!scope)
    return;
  const KeptErrno kept;
  prepareVisibleAccess(*scope, addressesOf(reinterpret_cast<Address>(first), {0, static_cast<Index>(bytes)}), writes);
}

void systole_before_string(systole_scope *scope, const char *text) {
  // Its length is known only once its bytes are here.
  constexpr Index kChunk = 256;
  for (Index at = 0; scope && text; ++at) {
    if (at % kChunk == 0)
      systole_before_access(scope, text + at, kChunk, 0);
    if (text[at] == 0)
      return;
  }
}

void *systole_begin_variable(systole_scope *scope, void *first, size_t bytes) {
  if (!scope)
    return nullptr;
  const Interval own = addressesOf(reinterpret_cast<Address>(first), {0, static_cast<Index>(bytes)});
  // It may have been made in a gap of a resident, such as that between two rows.
  const Interval made = own.empty() ? kEverywhere : own;
  scope->residents.forEachIn(made, [&](Resident &resident) { resident.forgetUnwritten(made); });
  return new Watch{scope, own};
}

void *systole_begin_string(systole_scope *scope) { return scope ? new Watch{scope, {}, SYSTOLE_TEXT} : nullptr; }

void systole_end_variable(void *variable) {
  const std::unique_ptr<Watch> watch(static_cast<Watch *>(variable));
  if (!watch)
    return;
  watch->exit.run([&] {
    if (watch->bytes.empty())
      return systole_before_host(watch->scope, watch->ending);
    watch->scope->backlog.forget(watch->bytes);
    catchUp(watch->bytes);
    discardDeferred(*watch->scope, watch->bytes);
    releaseGathered(*watch->scope, 0, footprintOf(watch->bytes), true);
    watch->scope->residents.forEachIn(watch->bytes, [&](Resident &resident) { resident.hostWrote(watch->bytes); });
  });
}
