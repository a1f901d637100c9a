#include "row_table.h"

#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "order.h"

#include <cstring>
#include <numeric>

namespace systole {

using namespace detail;

namespace {

constexpr Index kMaxRows = Index{1} << 28, kMaxDenseBytes = Index{1} << 40;

void failForGood(CallState &call, std::string cause) {
  if (!call.lastingFailure)
    call.lastingFailure = std::move(cause);
}

/// Entries that do not exist give null.
void readEntries(Call &call, const TableState &table, size_t level, Address entries, Rows &rows) {
  if (level == table.levels.size())
    return rows.pointers.push_back(entries);
  const auto [entryBytes, offset] = table.levels[level];
  const Interval reach = rows.reach[level];
  std::vector<char> block((reach.size() - 1) * entryBytes + sizeof(Address));
  call.loadBlock(table.name, byteAt(entries, 0), reach.begin * entryBytes + offset, block.data(),
                 static_cast<Index>(block.size()));
  for (Index i = 0; i < reach.size(); ++i) {
    Address next = 0;
    std::memcpy(&next, block.data() + i * entryBytes, sizeof next);
    readEntries(call, table, level + 1, next, rows);
  }
}

bool hasPitches(const Rows &rows, const std::vector<Index> &pitches) {
  const Address origin = rows.pointers[0] - rows.offsetOf(0, pitches);
  for (size_t row = 0; row < rows.pointers.size(); ++row)
    if (rows.pointers[row] != origin + rows.offsetOf(row, pitches))
      return false;
  return true;
}

/// Whether rows at these pitches follow each other without overlapping, and waste little of a copy.
bool suits(const Rows &rows, const std::vector<Index> &pitches, Index unit) {
  constexpr Index kLoosest = 8;
  Index inner = rows.bytes().size();
  for (size_t level = pitches.size(); level-- > 0; inner += (rows.reach[level].size() - 1) * pitches[level])
    if (pitches[level] % unit != 0 || pitches[level] < inner || pitches[level] > kLoosest * (inner + kPageBytes))
      return false;
  return true;
}

/// Those between its first rows. Where a level has only one, any would do.
std::vector<Index> firstPitchesOf(const Rows &rows, Index unit) {
  std::vector<Index> pitches(rows.reach.size() - 1);
  Index inner = rows.bytes().size();
  for (size_t level = pitches.size(), step = 1; level-- > 0; step *= rows.reach[level].size()) {
    pitches[level] = rows.reach[level].size() > 1 ? static_cast<Index>(rows.pointers[step] - rows.pointers[0])
                                                  : (inner + unit - 1) / unit * unit;
    inner = std::clamp<Index>(pitches[level], 0, kMaxOffset / kMaxRows) * rows.reach[level].size();
  }
  return pitches;
}

class Arranger {
public:
  Arranger(Call &call, CallState &state, std::vector<TableState *> all)
      : call_(call), state_(state), all_(std::move(all)), unit_(all_[0]->unit) {}

  void run() {
    for (TableState *table : all_)
      if (read(*table))
        used_.push_back(table);
    std::vector<Index> pitches(all_[0]->levels.size(), unit_);
    if (!used_.empty())
      pitches = choosePitches();
    for (TableState *table : all_)
      table->pitches = pitches;
    for (TableState *table : used_)
      if (staysInPlace(*table, pitches))
        table->origin = table->rows.pointers[0] - table->rows.offsetOf(0, pitches);
      else
        gather(*table);
  }

private:
  /// False if the loop touches none of it.
  bool read(TableState &table) {
    std::vector<Interval> &reach = table.rows.reach;
    if (std::any_of(reach.begin(), reach.end(), std::mem_fn(&Interval::empty)))
      return false;
    // A copy that is kept serves each region of a loop, so it grows to all that they touch.
    table.gathered = state_.scope ? findGathered(*state_.scope, table.table) : nullptr;
    if (table.gathered && table.gathered->rows().reach.size() != reach.size())
      table.gathered = nullptr;
    WideIndex count = 1;
    for (size_t level = 0; level < reach.size(); ++level) {
      reach[level] = table.gathered ? hull(reach[level], table.gathered->rows().reach[level]) : reach[level];
      count = std::min<WideIndex>(count * reach[level].size(), kMaxOffset);
      if (count > (level + 1 < reach.size() ? kMaxRows : kMaxDenseBytes)) {
        failForGood(state_, "the subscripts of " + quoted(table.name) + " are out of range");
        return false;
      }
    }
    readEntries(call_, table, 0, table.table, table.rows);
    return true;
  }

  bool staysInPlace(const TableState &table, const std::vector<Index> &pitches) const {
    return !table.gathered && table.rows.pointers[0] != 0 && hasPitches(table.rows, pitches);
  }

  std::vector<Index> choosePitches() const {
    for (const TableState *table : used_) {
      const std::vector<Index> own = firstPitchesOf(table->rows, unit_);
      const auto serves = [&](const TableState *other) {
        return suits(other->rows, own, unit_) || (staysInPlace(*other, own) && isOnDevice(*other, own));
      };
      if (staysInPlace(*table, own) && std::all_of(used_.begin(), used_.end(), serves))
        return own;
    }
    std::vector<Index> pitches(all_[0]->levels.size());
    const Index step = std::lcm<Index>(unit_, 16);
    Index inner = step;
    for (size_t level = pitches.size(); level-- > 0;) {
      Index count = 1;
      for (const TableState *table : used_)
        count = std::max(count, table->rows.reach[level + 1].size());
      pitches[level] = inner = level + 1 == pitches.size() ? (count + step - 1) / step * step : count * inner;
    }
    return pitches;
  }

  /// Memory that the program keeps on the device is not copied, so any pitch will do there.
  bool isOnDevice(const TableState &table, const std::vector<Index> &pitches) const {
    const char *first = byteAt(table.rows.pointers[0], table.rows.bytes().begin);
    return std::all_of(pitches.begin(), pitches.end(), [&](Index pitch) { return pitch % unit_ == 0; }) &&
           (memoryOf(state_.site, table.name, first) != Memory::Host ||
            partInDataScopes(addressesOf(addressOf(first), {0, 1})) == InDataScopes::All);
  }

  void gather(TableState &table) {
    const Rows &rows = table.rows;
    const auto some = std::find_if(rows.pointers.begin(), rows.pointers.end(), [](Address at) { return at != 0; });
    if (some == rows.pointers.end())
      return;
    const Whereabouts where = whereaboutsOf(state_.site, table.name, byteAt(*some, rows.bytes().begin));
    if (where.memory == Memory::Device) {
      state_.loaded.push_back({table.name, *some, footprintOf(rows.bytes()), Memory::Device, 0});
      return failForGood(state_, "the rows of " + quoted(table.name) + " are not evenly spaced");
    }
    refuseCapture(state_.site, table.name);
    awaitScalar(state_, table.name, where);
    if (const Gathered *kept = table.gathered.get(); !kept || kept->pitches() != table.pitches ||
                                                     kept->rows().pointers != rows.pointers ||
                                                     kept->granule() > table.element || !isSame(kept->rows(), rows)) {
      if (kept)
        dropGathered(*state_.scope, std::exchange(table.gathered, nullptr));
      for (const Address pointer : rows.pointers)
        bringToHost(state_, addressesOf(pointer, rows.bytes()));
      table.gathered =
          std::make_shared<Gathered>(state_.site, table.name, table.table, rows, table.pitches, table.element);
      if (state_.scope && !anyResident())
        state_.scope->gathered.push_back(table.gathered);
    }
    table.origin = table.gathered->origin();
  }

  static bool isSame(const Rows &a, const Rows &b) {
    return std::equal(a.reach.begin(), a.reach.end(), b.reach.begin(),
                      [](Interval x, Interval y) { return x.begin == y.begin && x.end == y.end; });
  }

  Call &call_;
  CallState &state_;
  std::vector<TableState *> all_, used_;
  Index unit_;
};

} // namespace

RowTable::RowTable(Call &call, const char *name, const void *table, std::initializer_list<TableLevel> levels,
                   Index unit, Index element, bool isWritten)
    : call_(&call),
      state_(&call.state_->tables.emplace_back(TableState{name, addressOf(table), levels, unit, element, isWritten})) {
  state_->rows.reach.resize(levels.size() + 1);
}

void RowTable::reaches(int level, Box box) {
  if (isEmpty(box))
    return;
  if (const std::optional<Footprint> sums = footprintOf(box, 1))
    state_->rows.reach[level] = hull(state_->rows.reach[level], sums->hull());
  else
    failForGood(*call_->state_, "the subscripts of " + quoted(state_->name) + " are out of range");
}

void RowTable::requireEqualRows(const void *end) {
  const auto [entryBytes, offset] = state_->levels[0];
  std::vector<char> entries(addressOf(end) - state_->table);
  if (!entries.empty())
    call_->loadBlock(state_->name, byteAt(state_->table, 0), 0, entries.data(), static_cast<Index>(entries.size()));
  const auto lengthAt = [&, offset = offset](size_t entry) {
    Address ends[2];
    std::memcpy(ends, entries.data() + entry + offset, sizeof ends);
    return ends[1] - ends[0];
  };
  for (size_t entry = 0; entry < entries.size(); entry += entryBytes)
    if (lengthAt(entry) != lengthAt(0))
      return failForGood(*call_->state_, "the rows of " + quoted(state_->name) + " differ in length");
}

void RowTable::arrange(std::initializer_list<const RowTable *> tables) {
  std::vector<TableState *> states;
  for (const RowTable *table : tables)
    states.push_back(table->state_);
  Call &call = *(*tables.begin())->call_;
  Arranger(call, *call.state_, std::move(states)).run();
}

void *RowTable::origin() const { return byteAt(state_->origin, 0); }

Index RowTable::pitch(int level) const { return state_->pitches[level] / state_->unit; }

void detail::checkGatheredRows(CallState &call) {
  for (const TableState &table : call.tables) {
    for (ArrayState &array : call.arrays) // What lies between its rows is not the program's to read.
      array.isPatchy |= array.pointer == table.origin && !table.gathered;
    if (!table.gathered)
      continue;
    const Gathered &rows = *table.gathered;
    const auto check = [&](bool overlaps, const char *other) {
      if (overlaps)
        call.fail("the rows of " + quoted(table.name) + ", taken to be equally long, overlap " +
                  (other ? quoted(other) : "each other"));
    };
    check(table.isWritten && rows.overlapsItself(), nullptr);
    for (const TableState &other : call.tables)
      check(table.isWritten && &other != &table && other.gathered && rows.overlaps(*other.gathered), other.name);
    for (const ArrayState &array : call.arrays) {
      for (const Footprints *footprints : {&array.read, &array.maybeRead, &array.written})
        for (const Footprint &footprint : *footprints)
          check(!array.isTemporary() && (table.isWritten || footprints == &array.written) &&
                    rows.overlaps(array.pointer, footprint),
                array.name);
      check(table.isWritten && !array.inspected.empty() && rows.overlaps(array.pointer, footprintOf(array.inspected)),
            array.name);
    }
    for (const LoadedValue &value : call.loaded)
      check(table.isWritten && rows.overlaps(value.object, value.bytes), value.name);
    for (const LiveOut &liveOut : call.liveOuts)
      check(rows.overlaps(liveOut.variable, footprintOf(liveOut.bytes())), liveOut.name);
  }
}

void detail::finishGatheredRows(CallState &call) {
  for (TableState &table : call.tables) {
    const std::shared_ptr<Gathered> rows = std::move(table.gathered);
    if (!rows)
      continue;
    rows->isNewer |= table.isWritten;
    if (call.scope && keepGathered(*call.scope, rows))
      continue;
    if (rows->isNewer)
      rows->scatter([&](Interval stored) { hostWrote(call, stored); });
  }
}

} // namespace systole
