#include "../verify/verification.h"
#include "overlap.h"
#include "transfer.h"

namespace systole {

using namespace detail;

namespace {

/// Nothing for an empty box, or for one that fails the call.
std::optional<Footprint> checkedFootprint(CallState &call, const ArrayState &array, Box box) {
  if (isEmpty(box))
    return std::nullopt;
  const std::optional<Footprint> footprint = footprintOf(box, array.element.bytes);
  if (!footprint)
    call.fail("the subscripts of " + quoted(array.name) + " are out of range");
  return footprint;
}

void addUpTo(Index end, Footprints &footprints, const Footprint &added) {
  if (end == kMaxOffset || added.hull().end <= end)
    addFootprint(footprints, added);
  else
    clip(added, {-kMaxOffset, end}, footprints);
}

/// Adds a box to `footprints` and to the array's span, and returns its hull.
Interval declare(CallState &call, ArrayState &array, Footprints &footprints, Box box) {
  const std::optional<Footprint> footprint = checkedFootprint(call, array, box);
  if (!footprint)
    return {};
  if (Verification::isRequested())
    (&footprints == &array.read      ? array.readBoxes
     : &footprints == &array.written ? array.writtenBoxes
                                     : array.partlyWrittenBoxes)
        .emplace_back(box);
  addUpTo(array.end, footprints, *footprint);
  array.declared = hull(array.declared, footprint->hull());
  return footprint->hull();
}

} // namespace

Array::Array(Call &call, const char *name, const void *pointer, Element element, Kind kind)
    : call_(call.state_), state_(&call_->arrays.emplace_back(&call_->memory)) {
  state_->name = name;
  state_->pointer = addressOf(pointer);
  state_->element = element;
  state_->kind = kind;
}

Array::Array(Call &call, const char *name, const Array &block, Index offset, Element element)
    : Array(call, name, nullptr, element, Temporary) {
  state_->block = block.state_;
  state_->offsetInBlock = offset;
}

void Array::endsAt(Index bytes) { state_->end = std::clamp(bytes, -kMaxOffset, kMaxOffset); }

void Array::reads(Box box) {
  const Interval bytes = declare(*call_, *state_, state_->read, box);
  state_->needed = hull(state_->needed, bytes);
  state_->certain = hull(state_->certain, bytes);
}

void Array::speculates(Box box) {
  const Interval bytes = declare(*call_, *state_, state_->read, box);
  state_->needed = hull(state_->needed, bytes);
  state_->loadable = hull(state_->loadable, bytes);
  state_->isPatchy = state_->isSpeculative = true;
}

void Array::readsWithin(Box box) {
  const std::optional<Footprint> footprint = checkedFootprint(*call_, *state_, box);
  if (!footprint)
    return;
  Index inner = 0;
  for (const Range *range = box.end(); range-- != box.begin();
       inner += (range->last - range->first) * std::abs(range->stride))
    if (range->first < range->last && std::abs(range->stride) < inner)
      return speculates(box);
  addFootprint(state_->read, *footprint);
  state_->isPatchy = true;
}

void Array::mayRead(Box box) {
  if (isEmpty(box))
    return;
  state_->isPatchy = true;
  if (const std::optional<Footprint> footprint = footprintOf(box, state_->element.bytes))
    addUpTo(state_->end, state_->maybeRead, *footprint);
  else
    mayReadAnywhere();
}

void Array::mayReadAnywhere() { state_->maybeReadAnywhere = state_->isPatchy = true; }

void Array::writes(Box box) { state_->certain = hull(state_->certain, declare(*call_, *state_, state_->written, box)); }

// The box is copied in, since its old values show which cells the loop has written.
void Array::mayWrite(Box box) {
  state_->needed = hull(state_->needed, declare(*call_, *state_, state_->partlyWritten, box));
  state_->isPatchy = true;
}

void Array::holds(Index bytes) { state_->objectBytes = bytes; }

void Array::refusesSurvey() { state_->refusesSurvey = true; }

void Array::scatters() { state_->isScattered = true; }

void Array::refusesDataScope() { state_->refusesDataScope = true; }

void Array::requireDistinct(Box box) {
  if (checkedFootprint(*call_, *state_, box) && mayOverlapItself(box, state_->element.bytes))
    call_->fail("different subscripts of " + quoted(state_->name) + " name one element: its rows overlap each other");
}

void *Array::deviceAddress() const { return byteAt(state_->device, 0); }

Span Array::span() const {
  const Interval bytes = state_->span();
  return {byteAt(state_->device, bytes.begin), byteAt(state_->device, bytes.end)};
}

Span Array::readSpan() const {
  Interval bytes = intersection(hull(hull(state_->certain, state_->loadable), state_->inspected), state_->span());
  // An interior may be sure of reads that isl was not. So all that may be read counts, where it can be reached.
  const Interval possible = state_->maybeReadAnywhere ? Interval{-kMaxOffset, kMaxOffset} : hull(state_->maybeRead);
  if (!possible.empty() && !bytes.contains(possible)) {
    if (state_->memory != Memory::Host)
      bytes = intersection(hull(bytes, possible), allocatedPartOf(call_->site, *state_));
    else // A survey adds to the span only what it misses there.
      bytes = hull(bytes, state_->isWhollyResident ? possible : intersection(possible, state_->span()));
  }
  return {byteAt(state_->device, bytes.begin), byteAt(state_->device, std::max(bytes.begin, bytes.end))};
}

Extent Array::loadable() const {
  // The device has a copy of all that kernels read of a host array, even of what does not exist.
  const Interval bytes =
      state_->memory == Memory::Host ? Interval{-kMaxOffset, kMaxOffset} : allocatedPartOf(call_->site, *state_);
  return {bytes.begin, bytes.end};
}

Extent Array::held() const {
  const Interval bytes = state_->memory == Memory::Host ? state_->span() : allocatedPartOf(call_->site, *state_);
  return {bytes.begin, bytes.end};
}

bool Array::isPrivate() const { return state_->isTemporary() || state_->onHost() || state_->isAdopted; }

bool Array::onHost() const { return state_->onHost(); }

} // namespace systole
