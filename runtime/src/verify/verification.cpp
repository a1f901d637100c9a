#include "verification.h"

#include "../call/checks.h"
#include "../call/stream.h"
#include "../call/transfer.h"
#include "../residency/residence.h"
#include "closeness.h"

#include <cstring>
#include <set>

namespace systole::detail {
namespace {

using Cells = Verification::Cells;

/// Calls visit(element, subscripts) for each element.
template <class Visit> void forEachCell(const Cells &cells, Visit visit) {
  std::vector<Index> at;
  at.reserve(cells.ranges.size());
  for (const Range &range : cells.ranges)
    at.push_back(range.first);
  for (size_t moved = 1; moved > 0;) {
    Index offset = 0;
    for (size_t i = 0; i < at.size(); ++i)
      offset += at[i] * cells.ranges[i].stride;
    visit(byteAt(cells.pointer, offset), at);
    for (moved = at.size(); moved > 0 && ++at[moved - 1] > cells.ranges[moved - 1].last; --moved)
      at[moved - 1] = cells.ranges[moved - 1].first;
  }
}

/// The same with each element's value as well, from a copy, since those that the loop skips need not exist.
template <class Visit> void forEachValue(const Cells &cells, Visit visit) {
  Interval bytes{0, cells.element.bytes};
  for (const Range &range : cells.ranges) {
    bytes.begin += std::min(range.first * range.stride, range.last * range.stride);
    bytes.end += std::max(range.first * range.stride, range.last * range.stride);
  }
  std::vector<char> copy(bytes.size());
  const char *first = byteAt(cells.pointer, bytes.begin);
  copyReadable(copy.data(), first, bytes.size());
  forEachCell(cells, [&](char *cell, const std::vector<Index> &at) {
    visit(cell, &copy[addressOf(cell) - addressOf(first)], at);
  });
}

std::vector<char> save(const Cells &cells) {
  std::vector<char> values;
  forEachValue(cells, [&](char *, const char *value, auto &) {
    values.insert(values.end(), value, value + cells.element.bytes);
  });
  return values;
}

void restore(const Cells &cells, const std::vector<char> &values) {
  size_t number = 0;
  forEachValue(cells, [&](char *cell, const char *value, auto &) {
    const char *wanted = &values[number * cells.element.bytes];
    if (!cells.isSkipped(number++) && std::memcmp(value, wanted, cells.element.bytes) != 0)
      std::memcpy(cell, wanted, cells.element.bytes);
  });
}

double largestFinite(const Cells &cells) {
  double largest = 0;
  if (cells.element.isReal())
    forEachValue(cells, [&](char *, const char *value, auto &) {
      largest = std::max(largest, magnitudeAt(value, cells.element));
    });
  return largest;
}

std::optional<std::string> firstDifference(const Cells &cells, double tolerance) {
  std::optional<std::string> difference;
  size_t next = 0;
  forEachValue(cells, [&](const char *cell, const char *value, const std::vector<Index> &at) {
    const size_t number = next++;
    const char *computed = &cells.computed[number * cells.element.bytes];
    if (difference || !cells.isKnown(cell) || agree(computed, value, cells.element, tolerance))
      return;
    std::string place;
    for (const Index subscript : at)
      place += (place.empty() ? " at [" : "[") + std::to_string(subscript) + "]";
    if (at.size() > 1)
      place += ", element " + std::to_string(static_cast<Index>(addressOf(cell) - cells.pointer) / cells.element.bytes);
    difference = quoted(cells.name.c_str()) + " differs" + place + ": the GPU gives " + spell(computed, cells.element) +
                 ", and the original loop " + (cells.isSkipped(number) ? "or another thread " : "") +
                 spell(value, cells.element);
  });
  return difference;
}

Cells cellsOf(const ArrayState &array, const std::vector<Range> &box) {
  Cells cells{array.name, array.pointer, array.element, box, array.kind == Array::Grid};
  std::sort(cells.ranges.begin(), cells.ranges.end(),
            [](const Range &a, const Range &b) { return std::abs(a.stride) > std::abs(b.stride); });
  return cells;
}

Interval writtenPartOf(const ArrayState &array) { return intersection(hull(array.written), array.span()); }

std::vector<char> fetchWritten(Site site, const ArrayState &array) {
  const Interval bytes = writtenPartOf(array);
  std::vector<char> values(bytes.size());
  fetch(site, array.name, values.data(), byteAt(array.device, bytes.begin), bytes.size());
  return values;
}

/// `before` and `after` are the device's written part of the array.
void noteChanges(Cells &cells, const ArrayState &array, const std::vector<char> &before,
                 const std::vector<char> &after) {
  const Interval part = writtenPartOf(array);
  cells.known = array.certain;
  forEachCell(cells, [&](const char *cell, auto &) {
    const auto at = static_cast<Index>(addressOf(cell) - cells.pointer);
    const Interval bytes{at, at + cells.element.bytes};
    cells.changed.push_back(part.contains(bytes) &&
                            std::memcmp(&before[at - part.begin], &after[at - part.begin], bytes.size()) != 0);
    if (cells.changed.back())
      cells.known = hull(cells.known, bytes);
  });
}

} // namespace

bool Verification::isRequested() {
  static const bool requested = isSwitchedOn("SYSTOLE_VERIFY");
  return requested;
}

std::unique_ptr<Verification> Verification::start(CallState &call) {
  const std::optional<std::string> obstacle =
      isCapturing(call.site) ? "it is being captured in a graph"
      : std::any_of(call.tables.begin(), call.tables.end(), [](const TableState &table) { return table.gathered; })
          ? "it has a table whose rows are not evenly spaced"
          : obstacleToOriginal(call);
  if (obstacle)
    return warn(call.site, "SYSTOLE_VERIFY cannot check this region, because " + *obstacle), nullptr;
  waitForStream(call.site); // for managed memory
  lendToHost(call);
  auto verification = std::make_unique<Verification>();
  verification->site_ = call.site;
  verification->rounding_ = call.rounding;
  for (const ArrayState &array : call.arrays) {
    const auto passesThrough = [&](const LiveOut &liveOut) { return addressOf(liveOut.value) == array.pointer; };
    if (array.isTemporary() || std::any_of(call.liveOuts.begin(), call.liveOuts.end(), passesThrough))
      continue;
    for (const std::vector<Range> &box : array.writtenBoxes)
      verification->outputs_.push_back(cellsOf(array, box));
    for (const std::vector<Range> &box : array.partlyWrittenBoxes)
      verification->outputs_.emplace_back(cellsOf(array, box)).mayBeSkipped = true;
    if (call.rounding != Rounding::Exact && (array.kind == Array::Grid || array.kind == Array::Weights))
      for (const std::vector<Range> &box : array.readBoxes)
        verification->largestInput_ = std::max(verification->largestInput_, largestFinite(cellsOf(array, box)));
  }
  for (const LiveOut &liveOut : call.liveOuts)
    verification->outputs_.push_back({liveOut.name, liveOut.variable, liveOut.element, {}});
  for (Cells &output : verification->outputs_)
    output.before = save(output);
  return verification;
}

void Verification::noteMaskedArrays(const CallState &call) {
  for (const ArrayState &array : call.arrays)
    if (array.kind == Array::Grid && !array.partlyWritten.empty() && !writtenPartOf(array).empty())
      masked_[&array] = fetchWritten(site_, array);
}

void Verification::rewind(CallState &call) {
  for (const auto &[array, before] : masked_) {
    const std::vector<char> after = fetchWritten(site_, *array);
    for (Cells &output : outputs_)
      if (output.mayBeSkipped && output.pointer == array->pointer)
        noteChanges(output, *array, before, after);
  }
  lendToHost(call);
  for (Cells &output : outputs_)
    output.computed = save(output);
  for (Cells &output : outputs_)
    restore(output, std::exchange(output.before, {}));
}

void Verification::compare() {
  std::optional<std::string> difference;
  for (const Cells &output : outputs_)
    if (!difference && output.isCompared)
      difference =
          firstDifference(output, toleranceFor(output.element, rounding_, largestFinite(output), largestInput_));
  for (const Cells &output : outputs_)
    restore(output, output.computed);
  if (difference)
    raiseError(site_, "SYSTOLE_VERIFY: " + *difference +
                          (rounding_ == Rounding::Exact ? "" : ", which is more than rounding usually explains"));
}

} // namespace systole::detail
