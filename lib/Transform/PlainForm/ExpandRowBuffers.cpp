// A buffer that a recurrence fills cannot be forwarded, as in a tridiagonal solve of each line:
//
//   for y: { c[0] = 0;  for x: c[x] = f(c[x - 1], y);  for x down: out[y][x] = g(c[x], out[y][x + 1]); }
//
// Each row gets a copy of its own, `c[y][x]`, so that the rows are independent. The last row's copy is then stored to
// the buffer. See test/differential/tridiagonal_lines.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/IR/Temporary.h"
#include "systole/Polyhedral/Sample.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

/// Where a row's copy lies.
struct Copies {
  Expr array;
  Expr first, rowBytes; // The first is the buffer's byte at which each copy starts.
  Expr readsStale;      // the sizes at which a row reads what it has not stored

  Expr placeOf(Expr row, Expr bytes) const { return row * rowBytes + collectTerms(bytes - first); }
};

/// The same store, in the iterations of its loop that come before `now`, or up to it.
Access inEarlierTrips(Access store, bool includesNow) {
  NestLoop &loop = store.loops[0];
  const Expr now = loop.counter, edge = toIndex(now) + index(includesNow != loop.descending ? 1 : 0);
  loop.counter =
      fresh(Op::Counter, now.type(), now->name, {loop.descending ? edge : now[0], loop.descending ? now[1] : edge});
  Rewriter rename = substituter({{now, loop.counter}});
  store.bytes = rename(store.bytes);
  store.guard = rename(store.guard);
  return store;
}

/// `accesses` are one row's to one buffer.
std::optional<Copies> copiesFor(const std::vector<Access> &accesses, const Nest &rows) try {
  const auto isPlain = [&](const Access &access) {
    const auto isFixed = [&](Expr e) { return !isData(e) && !rows.varies(e); };
    return access.type == accesses[0].type && !access.earlier && isFixed(access.bytes) &&
           (!access.writes || (access.loops.size() <= 1 && isFixed(access.guard) &&
                               std::ranges::all_of(access.counters(), [&](Expr c) { return isFixed(c); })));
  };
  const int unit = bytesOf(accesses[0].type);
  Model model(Precision::Full);
  const Layout layout(model, accesses, unit);
  if (!std::ranges::all_of(accesses, isPlain) || layout.dimensions() != 1)
    return std::nullopt;

  std::optional<isl::set> used;
  isl::set stale = model.universe().complement();
  for (const Access &access : accesses) {
    model.extendBudget();
    isl::set elements = layout.touchedBy(access).may;
    used = used ? used->unite(model.eliminate(elements)).coalesce() : model.eliminate(elements);
    if (access.writes)
      continue;
    for (const Access &store : accesses) {
      const bool sharesLoop =
          !store.loops.empty() && !access.loops.empty() && store.loops[0].counter == access.loops[0].counter;
      if (!store.writes || (!sharesLoop && store.body >= access.body))
        continue;
      const Access earlier = sharesLoop ? inEarlierTrips(store, store.body < access.body) : store;
      const std::vector<Expr> own = earlier.counters();
      elements = elements.subtract(
          model.eliminate(layout.touchedBy(earlier).must, [&](Expr c) { return std::ranges::count(own, c) == 0; }));
    }
    stale = stale.unite(model.eliminate(elements.params())).coalesce();
  }
  const std::optional<Box> box = used ? layout.boxAround(*used) : std::nullopt;
  if (!box)
    return std::nullopt;
  const Range &range = box->ranges[0];
  return Copies{localArray(accesses[0].array->name), range.first * index(unit),
                named(collectTerms(range.last - range.first + index(1)), accesses[0].array->name + "_pitch") *
                    index(unit),
                model.toExpr(stale.unite(model.misjudged()))};
} catch (const isl::exception_quota &) {
  return std::nullopt;
}

Expr tripsIn(Expr counter) { return collectTerms(counter[1] - counter[0]); }

/// The loops over the rows of a grid, or over its planes and their rows, and what they hold.
class Rows {
public:
  explicit Rows(Loop &outermost) {
    for (Loop *loop = &outermost; loop && suits(*loop);) {
      nest_.loops.push_back({loop->counter, loop->descending, loop->site});
      innermost_ = loop;
      loop = loop->statements.size() == 1 ? std::get_if<Loop>(loop->statements.data()) : nullptr;
    }
  }

  /// False unless each of its buffers can have copies.
  bool findCopies() {
    const std::set<Expr> buffers = innermost_ ? rowBuffersOf(*innermost_) : std::set<Expr>{};
    for (const Expr buffer : buffers) {
      const std::vector<Access> accesses = byArray(accessesOf(innermost_->statements, {})).at(buffer);
      const std::optional<Copies> copies = copiesFor(accesses, nest_);
      std::vector<Expr> counters = nest_.counters();
      for (const Access &access : accesses)
        std::ranges::copy(access.counters(), std::back_inserter(counters));
      if (!copies || Sample(counters, Sample::Small).valueOf(convert(Type::I32, copies->readsStale)) != 0)
        return false;
      copies_.emplace(buffer, *copies);
    }
    return !buffers.empty();
  }

  /// None for a local array that nothing else in the region uses.
  std::vector<Statement> lastStores(const std::map<Expr, std::vector<Access>> &uses) const {
    const Expr last =
        numberOf([](const NestLoop &loop) { return loop.descending ? index(0) : tripsIn(loop.counter) - index(1); });
    const std::vector<Access> accesses = accessesOf(innermost_->statements, {});
    std::vector<Statement> stores;
    for (const Access &store : accesses) {
      if (!store.writes || !copies_.contains(store.array) ||
          (isLocalArray(store.array) && uses.contains(store.array) &&
           std::ranges::count(accesses, store.array, &Access::array) == std::ssize(uses.at(store.array))))
        continue;
      const Copies &own = copies_.at(store.array);
      const Expr guard = both(exist(), store.guard);
      const Expr value = load(store.type, own.array, own.placeOf(last, store.bytes), guard);
      std::vector<Statement> nest = {
          asStatement({store.loops, {{{store.array, store.bytes, value, guard, store.site}}}})};
      renewCounters(nest);
      stores.push_back(std::move(nest[0]));
    }
    return stores;
  }

  void addChecks(std::vector<Check> &checks) const {
    constexpr std::int64_t kBytesForACell = 64, kFewBytes = 1 << 12;
    const Expr room = binary(Op::Max, cellsInARow() * index(kBytesForACell), index(kFewBytes));
    for (const auto &[buffer, own] : copies_)
      for (const auto &[fails, reason] :
           {std::pair(own.readsStale, "a row reads an element of '{}' that it has not stored"),
            std::pair(less(room, own.rowBytes), "'{}' is far longer than a row, so its copies would not fit")})
        if (const Expr holds = negate(both(exist(), fails)); !isTrue(holds))
          checks.push_back({holds, fmt::format(fmt::runtime(reason), buffer->name)});
  }

  void redirect() {
    const Expr row = numberOf([](const NestLoop &loop) { return toIndex(loop.counter) - loop.counter[0]; });
    const auto move = [&](Expr &array, Expr &bytes) {
      if (const auto found = copies_.find(array); found != copies_.end()) {
        array = found->second.array;
        bytes = found->second.placeOf(row, bytes);
      }
    };
    moveStores(innermost_->statements, move);
    Rewriter moveLoads = movingLoads(move);
    rewriteAll(innermost_->statements, std::ref(moveLoads));
  }

private:
  static bool suits(const Loop &loop) {
    return loop.rings.empty() && isInvariant(loop.counter[0]) && isInvariant(loop.counter[1]) && isOverRows(loop);
  }

  Expr numberOf(Expr (*tripOf)(const NestLoop &)) const {
    Expr number = index(0);
    for (const NestLoop &loop : nest_.loops)
      number = number * tripsIn(loop.counter) + tripOf(loop);
    return number;
  }

  Expr exist() const {
    Expr all = boolean(true);
    for (const Expr counter : nest_.counters())
      all = both(all, less(counter[0], counter[1]));
    return all;
  }

  /// As many as one of its loops stores outside the buffers.
  Expr cellsInARow() const {
    Expr most = index(0);
    for (const Access &store : userAccessesOf(innermost_->statements))
      if (store.writes && !copies_.contains(store.array) && !store.loops.empty() &&
          isInvariant(tripsIn(store.loops[0].counter)))
        most = binary(Op::Max, most, tripsIn(store.loops[0].counter));
    return most;
  }

  Nest nest_;
  Loop *innermost_ = nullptr;
  std::map<Expr, Copies> copies_;
};

void expandIn(std::vector<Statement> &statements, const std::map<Expr, std::vector<Access>> &uses, PlainForm &form) {
  std::vector<Statement> all;
  for (Statement &statement : statements) {
    std::vector<Statement> afterwards;
    if (auto *loop = std::get_if<Loop>(&statement)) {
      if (Rows rows(*loop); rows.findCopies()) {
        afterwards = rows.lastStores(uses);
        rows.addChecks(form.region.checks);
        rows.redirect();
        form.gain(PlainForm::Always);
      } else {
        expandIn(loop->statements, uses, form);
      }
    }
    all.push_back(std::move(statement));
    std::ranges::move(afterwards, std::back_inserter(all));
  }
  statements = std::move(all);
}

} // namespace

void expandRowBuffers(PlainForm &form) { expandIn(form.region.statements, byArray(userAccessesOf(form.region)), form); }

} // namespace systole
