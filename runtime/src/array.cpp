#include "overlap.h"
#include "verification.h"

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

/// Adds a box to `footprints` and to the array's span, and returns its hull.
Interval declare(CallState &call, ArrayState &array, Footprints &footprints, Box box) {
  const std::optional<Footprint> footprint = checkedFootprint(call, array, box);
  if (!footprint)
    return {};
  if (array.declared.empty())
    for (const Range &range : box)
      array.strides.push_back(range.stride);
  if (Verification::isRequested())
    (&footprints == &array.written ? array.writtenBoxes : array.readBoxes).emplace_back(box);
  addFootprint(footprints, *footprint);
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

void Array::reads(Box box) { state_->needed = hull(state_->needed, declare(*call_, *state_, state_->read, box)); }

void Array::readsWithin(Box box) {
  const std::optional<Footprint> footprint = checkedFootprint(*call_, *state_, box);
  if (!footprint)
    return;
  addFootprint(state_->read, *footprint);
  Index inner = 0;
  for (const Range *range = box.end(); range-- != box.begin();
       inner += (range->last - range->first) * std::abs(range->stride))
    if (range->first < range->last && std::abs(range->stride) < inner)
      call_->fail("the rows of " + quoted(state_->name) + " overlap each other");
}

void Array::mayRead(Box box) {
  if (isEmpty(box))
    return;
  if (const std::optional<Footprint> footprint = footprintOf(box, state_->element.bytes))
    addFootprint(state_->maybeRead, *footprint);
  else
    mayReadAnywhere();
}

void Array::mayReadAnywhere() { state_->maybeReadAnywhere = true; }

void Array::writes(Box box) { declare(*call_, *state_, state_->written, box); }

// The whole box is copied out, so the cells that the loop skips must have been copied in.
void Array::mayWrite(Box box) {
  state_->needed = hull(state_->needed, declare(*call_, *state_, state_->written, box));
  if (const std::optional<Footprint> footprint = checkedFootprint(*call_, *state_, box))
    addFootprint(state_->partlyWritten, *footprint);
}

void Array::requireDistinct(Box box) {
  if (checkedFootprint(*call_, *state_, box) && mayOverlapItself(box, state_->element.bytes))
    call_->fail("different subscripts of " + quoted(state_->name) + " name one element: its rows overlap each other");
}

void *Array::deviceAddress() const { return byteAt(state_->device, 0); }

Span Array::span() const {
  const Interval bytes = state_->span();
  return {byteAt(state_->device, bytes.begin), byteAt(state_->device, bytes.end)};
}

bool Array::onHost() const { return state_->onHost(); }

} // namespace systole
