#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "checks.h"
#include "host_memory.h"
#include "lifetime.h"
#include "live_out.h"
#include "observer.h"
#include "order.h"
#include "original.h"
#include "possible_reads.h"
#include "row_table.h"
#include "scatter.h"
#include "stream.h"
#include "transfer.h"

#include <cstring>
#include <functional>

namespace systole {

using namespace detail;

namespace {

/// For calls with more arrays than their own storage holds. Never destroyed, since static destructors may run regions.
std::pmr::memory_resource &overflowMemory() {
  static auto &pool = *new std::pmr::synchronized_pool_resource({0, 1 << 20}, std::pmr::new_delete_resource());
  return pool;
}

/// Some kernels load the old values of cells that they skip, but only within the span. An array that is only read keeps
/// its span, for padIfShort().
void cutToAllocation(Site site, ArrayState &array) {
  const Interval there = allocatedPartOf(site, array);
  if (there.contains(array.declared))
    return;
  for (Footprints *footprints : {&array.read, &array.written})
    for (const Footprint &footprint : std::exchange(*footprints, Footprints(footprints->get_allocator())))
      clip(footprint, there, *footprints);
  if (!array.partlyWritten.empty() || !array.written.empty())
    array.declared = intersection(array.declared, there);
}

/// The offset of a byte that shows where the array lives. After a failed check its boxes may be anywhere, but its
/// pointer may also lie before its start.
Index witnessOf(const CallState &call, const ArrayState &array) {
  char byte = 0;
  const void *pointer = byteAt(array.pointer, 0);
  const bool exists =
      call.failure && (memoryOf(call.site, array.name, pointer) != Memory::Host || copyReadable(&byte, pointer, 1) > 0);
  return exists ? 0 : array.anchor();
}

void locate(CallState &call, ArrayState &array) {
  if (array.isTemporary()) {
    array.memory = Memory::Device;
    array.declared = hull(array.declared, hull(array.maybeRead));
    if (ArrayState *block = array.block) {
      block->memory = Memory::Device;
      block->declared =
          hull(block->declared, {array.offsetInBlock + array.declared.begin, array.offsetInBlock + array.declared.end});
    }
    return;
  }
  if (array.pointer == 0) {
    if (!array.certain.empty())
      call.fail(quoted(array.name) + " is null");
    return;
  }
  const Index witness = witnessOf(call, array);
  const Whereabouts where = whereaboutsOf(call.site, array.name, byteAt(array.pointer, witness));
  array.memory = where.memory;
  if (array.memory != Memory::Host) {
    array.device = array.pointer;
    array.cutSpan();
    if (!array.certain.contains(array.declared))
      cutToAllocation(call.site, array);
  } else if (where.onDevice) {
    array.pinned = addressOf(byteAt(addressOf(where.onDevice), -witness));
  }
}

std::optional<std::uint64_t> bitsLoadedFrom(const CallState &call, const void *variable, Index bytes) {
  for (const LoadedValue &value : call.loaded)
    if (value.object + value.bytes.offset == addressOf(variable) && value.bytes.runBytes == bytes)
      return value.bits;
  return std::nullopt;
}

void checkStream(CallState &call) {
  // A call that is all in device memory could not fall back, and so need not spend time on asking about captures.
  const bool isCopied = std::any_of(call.arrays.begin(), call.arrays.end(), std::mem_fn(&ArrayState::copied));
  if (const char *why = isCopied ? whyStreamIsUnusable() : whyCudaIsDown())
    call.fail(why);
}

void runChecks(CallState &call) {
  if (call.lastingFailure)
    call.failure = call.lastingFailure;
  // The backlog knows the arrays of the plan that the steps took.
  if (call.replaying && !call.replaying->halos.isOnAStrip() && call.replaying->plan() != call.plansPassedOver)
    return call.fail("its steps took another plan");
  if (call.replaying)
    call.replaying->useImages(call);
  for (ArrayState &array : call.arrays) {
    array.written.insert(array.written.end(), array.partlyWritten.begin(), array.partlyWritten.end());
    for (const std::vector<char> &series : call.series)
      array.isImage |= array.pointer == addressOf(series.data());
    if (array.touched())
      locate(call, array);
    coverSpan(array);
  }
  coverPossibleReads(call);
  for (ArrayState &array : call.arrays) {
    array.needed = hull(array.needed, array.mayReadUndeclared() ? array.declared : hull(array.maybeRead));
    if (array.refusesSurvey && needsSurvey(call, array))
      call.fail("a survey must find what is read of " + quoted(array.name));
  }
  checkStream(call);
  checkOverlaps(call);
  checkGatheredRows(call);
  checkSections(call);
}

void prepareArrays(CallState &call) {
  call.isPostponed = call.scope && !call.replaying && call.scope->backlog.accept(call);
  if (call.isPostponed)
    return;
  if (Verification::isRequested())
    call.verification = Verification::start(call);
  findResidents(call);
  awaitArrays(call);
  for (ArrayState &array : call.arrays)
    if (array.copied())
      copyIn(call.site, array), takeSnapshot(call.site, array);
    else if (array.isTemporary() && array.touched())
      allocateTemporary(call.site, array);
    else if (array.isSpeculative && array.memory != Memory::Host)
      padIfShort(call.site, array);
  if (call.replaying)
    call.replaying->lendMirrors(call);
  if (call.verification)
    call.verification->noteMaskedArrays(call);
  if (Observer::current)
    Observer::current->beforeKernels(call);
}

} // namespace

CallState::CallState(Site site, Rounding rounding)
    : site(site), rounding(rounding), scope(takeNamedScope()),
      replaying(scope && scope->isReplaying ? &scope->backlog : nullptr),
      memory(arena, sizeof arena, &overflowMemory()) {}

CallState::~CallState() = default;

Call::Call(const char *file, int line, Rounding rounding) : state_(new (storage_) CallState({file, line}, rounding)) {
  static_assert(sizeof(CallState) <= sizeof storage_);
}

Call::~Call() {
  const bool hadCopies = std::any_of(state_->arrays.begin(), state_->arrays.end(),
                                     [](const ArrayState &array) { return array.buffer && array.copied(); });
  state_->~CallState();
  if (const KeptErrno kept; hadCopies)
    trimIdleMemory();
}

void Call::loadBytes(const char *name, const void *object, Index offset, void *value, Index bytes, bool isCertain) {
  if (!object)
    return;
  if (state_->replaying)
    return state_->replaying->recall(object, offset, value, bytes);
  const char *source = byteAt(addressOf(object), offset);
  catchUp(addressesOf(addressOf(source), {0, bytes}));
  const Whereabouts where = whereaboutsOf(state_->site, name, source);
  const Memory memory = where.memory;
  awaitScalar(*state_, name, where);
  if (memory == Memory::Device) {
    trace(state_->site, "copy-out %s, %" PRId64 " bytes", name, bytes);
    fetch(state_->site, name, value, source, bytes);
  } else {
    bringToHost(*state_, addressesOf(addressOf(source), {0, bytes}));
    if (isCertain)
      std::memcpy(value, source, bytes);
    else
      readWhatExists(state_->site, name, value, source, bytes);
  }
  LoadedValue &loaded = state_->loaded.emplace_back(LoadedValue{name, addressOf(object), {offset, bytes}, memory, 0});
  std::memcpy(&loaded.bits, value, std::min<size_t>(bytes, sizeof loaded.bits));
}

void Call::handBackBytes(const char *name, void *variable, const void *value, Element element, bool wasLoaded) {
  if (!variable || state_->replaying)
    return;
  const Whereabouts where = whereaboutsOf(state_->site, name, variable);
  awaitScalar(*state_, name, where);
  state_->liveOuts.push_back({name, addressOf(variable), value, element, where.memory, wasLoaded,
                              bitsLoadedFrom(*state_, variable, element.bytes)});
}

void Call::handBack(const char *name, void *variable, const Array &temporary, Index offset, Element element,
                    bool wasLoaded) {
  if (!variable)
    return;
  ArrayState &array = *temporary.state_;
  array.declared = hull(array.declared, {offset, offset + element.bytes});
  if (state_->replaying && !state_->replaying->isOwed(addressOf(variable)))
    return;
  state_->liveOuts.push_back({name, addressOf(variable), nullptr, element, memoryOf(state_->site, name, variable),
                              wasLoaded, bitsLoadedFrom(*state_, variable, element.bytes), &array, offset});
}

void Call::require(bool holds, const char *reason) {
  if (!holds)
    state_->fail(reason);
}

void Call::requireWithin(Box box, Index min, Index max, const char *reason) {
  if (isEmpty(box))
    return;
  WideIndex lowest = 0, highest = 0;
  bool overflowed = false;
  for (const Range &range : box) {
    const WideIndex first = WideIndex{range.first} * range.stride, last = WideIndex{range.last} * range.stride;
    overflowed |= __builtin_add_overflow(lowest, std::min(first, last), &lowest);
    overflowed |= __builtin_add_overflow(highest, std::max(first, last), &highest);
  }
  require(!overflowed && min <= lowest && highest <= max, reason);
}

void Call::allowInPlace(const Array &output, const Array &input) {
  state_->inPlace.emplace_back(output.state_, input.state_);
}

bool Call::begin() {
  runChecks(*state_);
  if (state_->replaying && state_->failure)
    return false;
  if (state_->failure)
    catchUp();
  if (!mayProceed(*state_))
    return false;
  prepareArrays(*state_);
  return true;
}

bool Call::tryToBegin() {
  runChecks(*state_);
  if (!state_->failure) {
    prepareArrays(*state_);
    return true;
  }
  if (!state_->replaying)
    trace(state_->site, "next plan (%s)", state_->failure->c_str());
  ++state_->plansPassedOver;
  state_->failure.reset();
  state_->arrays.clear();
  state_->liveOuts.clear();
  state_->inPlace.clear();
  state_->series.clear();
  if (state_->needsNearest)
    requireRoundingToNearest();
  return false;
}

void Call::recordLaunch(const char *name, dim3 grid, dim3 block, cudaError_t status) {
  const char *space = std::strrchr(name, ' ');
  trace(state_->site, "launch %s, %ux%ux%u blocks of %ux%ux%u threads%s", space ? space + 1 : name, grid.x, grid.y,
        grid.z, block.x, block.y, block.z, std::strstr(name, " fused ") ? ", fused" : "");
  checkCuda(state_->site, status, "launch", "a kernel");
  state_->computed |= !state_->inspecting;
  ++state_->launches;
}

} // namespace systole
