#include "dry_run.h"

#include "../call/staging.h"
#include "../call/stream.h"
#include "../call/strided_copy.h"
#include "../verify/closeness.h"

#include <cstring>
#include <future>

namespace systole::detail {
namespace {

/// The gaps in `bytes` stay as they were.
void fetchFootprint(Site site, Address device, const Footprint &footprint, std::vector<char> &bytes) {
  const Interval all = footprint.hull();
  bytes.resize(all.size());
  checkCuda(site, copyToHost(addressOf(bytes.data()) - all.begin, device, footprint), "read", "a result");
  waitForStream(site);
}

/// Of the same size. On one core, this would be most of a trial.
bool areEqual(const std::vector<char> &a, const std::vector<char> &b) {
  constexpr size_t kMaxParts = 8, kMinBytes = 16 << 20;
  const size_t part = std::max(a.size() / kMaxParts + 1, kMinBytes);
  std::vector<std::future<int>> differences;
  for (size_t at = 0; at < a.size(); at += part)
    differences.push_back(std::async([&, at] { return std::memcmp(&a[at], &b[at], std::min(part, a.size() - at)); }));
  return std::all_of(differences.begin(), differences.end(), [](std::future<int> &one) { return one.get() == 0; });
}

double largestIn(const std::vector<char> &bytes, Element element) {
  double largest = 0;
  for (size_t at = 0; element.isReal() && at + element.bytes <= bytes.size(); at += element.bytes)
    largest = std::max(largest, magnitudeAt(&bytes[at], element));
  return largest;
}

void copyWritten(Site site, const ArrayState &array, Address target, Address source) {
  for (const Footprint &footprint : array.written)
    checkCuda(site, copyFootprint(target, source, footprint, cudaMemcpyDefault, systole_get_stream()), "back up",
              array.name);
}

} // namespace

void Reference::takeInputs(const CallState &call) {
  for (const ArrayState &array : call.arrays)
    if (call.rounding == Rounding::Regrouped && array.kind == Array::Grid && array.element.isReal())
      for (const Footprint &footprint : array.read) {
        std::vector<char> bytes;
        fetchFootprint(call.site, array.device, footprint, bytes);
        largestInput_ = std::max(largestInput_, largestIn(bytes, array.element));
      }
}

void Reference::takeOutputs(const CallState &call) {
  for (const ArrayState &array : call.arrays)
    if (array.kind == Array::Grid)
      for (const Footprint &footprint : array.written)
        outputs_.push_back({array.name, array.pointer, array.element, footprint, false});
  for (const LiveOut &liveOut : call.liveOuts)
    outputs_.push_back({liveOut.name, liveOut.variable, liveOut.element, footprintOf(liveOut.bytes()), true});
  for (Output &output : outputs_) {
    fetch(call, output, output.bytes);
    // Nothing but a regrouped sum may depend on the schedule.
    if (call.rounding == Rounding::Regrouped)
      output.tolerance =
          toleranceFor(output.element, call.rounding, largestIn(output.bytes, output.element), largestInput_);
  }
  isTaken_ = true;
}

bool Reference::fetch(const CallState &call, const Output &output, std::vector<char> &bytes) {
  for (const LiveOut &liveOut : call.liveOuts)
    if (output.isVariable && liveOut.variable == output.pointer) {
      const auto *value = static_cast<const char *>(liveOut.value);
      if (liveOut.temporary)
        fetchFootprint(call.site, liveOut.temporary->device + liveOut.offset, output.footprint, bytes);
      else
        bytes.assign(value, value + output.element.bytes);
      return true;
    }
  for (const ArrayState &array : call.arrays)
    if (array.kind == Array::Grid && array.pointer == output.pointer && !array.written.empty() &&
        array.span().contains(output.footprint.hull()))
      return fetchFootprint(call.site, array.device, output.footprint, bytes), true;
  return false;
}

std::optional<std::string> Reference::compare(const CallState &call) {
  for (Output &output : outputs_) {
    if (!fetch(call, output, output.fetched))
      return "it does not write " + quoted(output.name.c_str());
    if (areEqual(output.fetched, output.bytes))
      continue;
    const Element element = output.element;
    for (size_t at = 0; at + element.bytes <= output.fetched.size(); at += element.bytes)
      if (!agree(&output.fetched[at], &output.bytes[at], element, output.tolerance)) {
        const Index number = (output.footprint.hull().begin + static_cast<Index>(at)) / element.bytes;
        return quoted(output.name.c_str()) + " has " + spell(&output.fetched[at], element) +
               (output.isVariable ? "" : " in element " + std::to_string(number)) + ", and with the default " +
               spell(&output.bytes[at], element);
      }
  }
  return std::nullopt;
}

void DryRun::beforeKernels(CallState &call) {
  if (reference_ && !reference_->isTaken())
    reference_->takeInputs(call);
  for (const ArrayState &array : call.arrays)
    if (const Interval all = hull(array.written);
        !all.empty() && array.device != 0 && !array.isTemporary() && !array.copied() && array.kind != Array::Unused) {
      DeviceBuffer buffer(call.site, array.name, all.size());
      const Address counterpart = buffer.address() - all.begin;
      copyWritten(call.site, array, counterpart, array.device);
      backups_.push_back({&array, std::move(buffer), counterpart});
    }
  stopwatch_.emplace(call.site);
}

bool DryRun::afterKernels(CallState &call) {
  stopwatch_->stop();
  waitForStream(call.site);
  seconds = stopwatch_->seconds().value();
  if (reference_ && reference_->isTaken())
    difference = reference_->compare(call);
  else if (reference_)
    reference_->takeOutputs(call);
  undo(call);
  return true;
}

void DryRun::undo(const CallState &call) {
  for (const Backup &backup : backups_)
    copyWritten(call.site, *backup.array, backup.array->device, backup.counterpart);
  // The next dry run gets the same buffers, and must not find the right answer in them.
  for (const ArrayState &array : call.arrays)
    if (const Interval all = hull(array.written); array.buffer && !all.empty())
      checkCuda(call.site, cudaMemsetAsync(byteAt(array.device, all.begin), 0xff, all.size(), systole_get_stream()),
                "clear", array.name);
  waitForStream(call.site);
}

} // namespace systole::detail
