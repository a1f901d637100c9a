#include "checks.h"
#include "handback.h"
#include "implicit_scope.h"
#include "observer.h"
#include "original.h"
#include "residence.h"
#include "stream.h"
#include "transfer.h"

#include <cstring>

namespace systole {

using namespace detail;

namespace {

/// For calls with more arrays than their own storage holds. Never destroyed, since static destructors may run regions.
std::pmr::memory_resource &overflowMemory() {
  static auto &pool = *new std::pmr::synchronized_pool_resource({0, 1 << 20}, std::pmr::new_delete_resource());
  return pool;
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
    if (!array.declared.empty())
      call.fail(quoted(array.name) + " is null");
    return;
  }
  // The pointer itself may lie outside its allocation, as when subscripts start at one.
  array.memory = memoryOf(call.site, array.name, byteAt(array.pointer, array.declared.begin));
  if (array.memory != Memory::Host)
    array.device = array.pointer;
}

/// Subscript zero is as well aligned as in an array from cudaMalloc.
void allocateTemporary(Site site, ArrayState &array) {
  if (array.block) {
    array.device = addressOf(byteAt(array.block->device, array.offsetInBlock));
    return;
  }
  const Index lead = array.declared.begin & 255;
  array.buffer = DeviceBuffer(site, array.name, lead + array.declared.size());
  array.device = addressOf(byteAt(array.buffer.address(), lead - array.declared.begin));
}

} // namespace

CallState::CallState(Site site, Rounding rounding)
    : site(site), rounding(rounding), scope(takeNamedScope()), memory(arena, sizeof arena, &overflowMemory()) {}

CallState::~CallState() = default;

Call::Call(const char *file, int line, Rounding rounding) : state_(new (storage_) CallState({file, line}, rounding)) {
  static_assert(sizeof(CallState) <= sizeof storage_);
}

Call::~Call() {
  const bool hadCopies = std::any_of(state_->arrays.begin(), state_->arrays.end(),
                                     [](const ArrayState &array) { return array.buffer && array.copied(); });
  state_->~CallState();
  if (hadCopies)
    trimIdleMemory();
}

void Call::loadBytes(const char *name, const void *object, Index offset, void *value, Index bytes) {
  if (!object)
    return;
  const char *source = byteAt(addressOf(object), offset);
  const Memory memory = memoryOf(state_->site, name, source);
  if (memory == Memory::Device) {
    trace(state_->site, "copy-out %s, %" PRId64 " bytes", name, bytes);
    fetch(state_->site, name, value, source, bytes);
  } else {
    bringToHost(*state_, addressesOf(addressOf(source), {0, bytes}));
    std::memcpy(value, source, bytes);
  }
  state_->loaded.push_back({name, addressOf(object), {offset, bytes}, memory});
}

void Call::handBackBytes(const char *name, void *variable, const void *value, Element element) {
  if (variable)
    state_->handbacks.push_back({name, addressOf(variable), value, element, memoryOf(state_->site, name, variable)});
}

void Call::handBack(const char *name, void *variable, const Array &temporary, Index offset, Element element) {
  if (!variable)
    return;
  ArrayState &array = *temporary.state_;
  array.declared = hull(array.declared, {offset, offset + element.bytes});
  state_->handbacks.push_back(
      {name, addressOf(variable), nullptr, element, memoryOf(state_->site, name, variable), &array, offset});
}

void Call::require(bool holds, const char *reason) {
  if (!holds)
    state_->fail(reason);
}

void Call::requireWithin(Box box, Index least, Index most, const char *reason) {
  if (isEmpty(box))
    return;
  WideIndex lowest = 0, highest = 0;
  bool overflowed = false;
  for (const Range &range : box) {
    const WideIndex first = WideIndex{range.first} * range.stride, last = WideIndex{range.last} * range.stride;
    overflowed |= __builtin_add_overflow(lowest, std::min(first, last), &lowest);
    overflowed |= __builtin_add_overflow(highest, std::max(first, last), &highest);
  }
  require(!overflowed && least <= lowest && highest <= most, reason);
}

void Call::allowInPlace(const Array &output, const Array &input) {
  state_->inPlace.emplace_back(output.state_, input.state_);
}

bool Call::begin() {
  for (ArrayState &array : state_->arrays) {
    if (array.touched())
      locate(*state_, array);
    array.needed = hull(array.needed, array.mayReadUndeclared() ? array.declared : hull(array.maybeRead));
  }
  checkOverlaps(*state_);
  if (!mayProceed(*state_))
    return false;
  if (Verification::isRequested())
    state_->verification = Verification::start(*state_);
  findResidents(*state_);
  for (ArrayState &array : state_->arrays)
    if (array.copied())
      copyIn(state_->site, array);
    else if (array.isTemporary() && array.touched())
      allocateTemporary(state_->site, array);
  if (Observer::current)
    Observer::current->beforeKernels(*state_);
  return true;
}

void Call::recordLaunch(const char *mapping, dim3 grid, dim3 block, cudaError_t status) {
  trace(state_->site, "launch %s, %ux%ux%u blocks of %ux%ux%u threads", mapping, grid.x, grid.y, grid.z, block.x,
        block.y, block.z);
  checkCuda(state_->site, status, "launch", "a kernel");
  state_->computed |= !state_->surveying;
  ++state_->launches;
}

} // namespace systole
