// Stores that leave a data scope's copy as it was.
//
// The snapshot shows which masked cells have changed on the device. That is not enough where the host has its own copy:
//
//   region: if (mask[i]) out[i] = 1;   update host;   host: out[i] = 0;   the same region again
//
// The second call changes nothing on the device, and yet out[i] must end as 1. So kernels also mark the elements that
// they store to, in a second array of the same shape. See test/differential/stores_in_data_scopes.cpp.
#include "../call/transfer.h"
#include "residence.h"
#include "resident.h"

namespace systole {

using namespace detail;

namespace {

// A split statement's own residents learn of every store that the host makes.
bool takesMarks(const ArrayState &array) {
  return array.resident && !array.isAdopted && array.kind == Array::Grid && !array.partlyWritten.empty() &&
         array.resident->takesMarks();
}

} // namespace

Array::Array(const char *name, const Array &marked)
    : call_(marked.call_), state_(&call_->arrays.emplace_back(&call_->memory)) {
  const ArrayState &array = *marked.state_;
  ArrayState &marks = *state_;
  marks.name = name;
  marks.element = array.element;
  marks.kind = Temporary;
  marks.memory = Memory::Device;
  marks.declared = marks.certain = array.span();
  marks.written.assign(array.written.begin(), array.written.end());
  if (takesMarks(array))
    marks.device = array.resident->marksOf(call_->site, array.pointer);
  else if (marks.touched()) // The kernel that marks another array has a store for this one too.
    allocateTemporary(call_->site, marks);
}

bool Call::inDataScope() const { return anyResident(); }

bool Call::needsMarks(const void *marker, std::initializer_list<const Array *> marked,
                      std::initializer_list<const Array *> inputs, std::initializer_list<Bits> scalars) {
  CallState &call = *state_;
  call.marked.clear();
  for (const Array *array : marked)
    if (takesMarks(*array->state_))
      call.marked.push_back(array->state_->resident);
  if (call.marked.empty())
    return false;

  bool isRepeatable = !isCapturing(call.site);
  call.marking = {addressOf(marker), static_cast<std::uint64_t>(call.site.line)};
  for (const Array *array : marked)
    call.marking.push_back(array->state_->pointer);
  for (const Array *array : inputs) {
    const ArrayState &input = *array->state_;
    const std::optional<std::uint64_t> version =
        input.resident && !input.isAdopted ? input.resident->version() : std::nullopt;
    isRepeatable &= version.has_value();
    call.marking.insert(call.marking.end(), {input.pointer, version.value_or(0)});
  }
  for (const Bits scalar : scalars)
    call.marking.push_back(scalar.bits);
  if (isRepeatable)
    return !std::all_of(call.marked.begin(), call.marked.end(),
                        [&](Resident *resident) { return resident->hasMarksOf(call.marking); });
  call.marked.clear();
  return true;
}

void Call::endMarks() {
  for (Resident *resident : state_->marked)
    resident->noteMarksOf(state_->marking);
  state_->computed = false; // Markers come before all other kernels, and the original loop may still run.
}

} // namespace systole
