#include "systole/Polyhedral/Footprints.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/Polyhedral/Intricacy.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kMaxBoxes = 4, kMaxTapsApart = 64, kMaxLattices = 32;
constexpr unsigned kMaxRaggedDimensions = 4, kMaxPieces = 24;

std::vector<isl::set> piecesOf(const isl::set &set) {
  std::vector<isl::set> pieces;
  set.foreach_basic_set([&](const isl::basic_set &piece) { pieces.emplace_back(piece); });
  return pieces;
}

bool isDense(const isl::set &set) {
  const auto factors = isBounded(set) ? factorsOf(set) : std::nullopt;
  return factors && std::ranges::all_of(*factors, fillsItsBox);
}

/// Whether it misses only short runs of its box, as a member of structs does. A page may be missing in a longer one.
bool hasOnlyShortGaps(const isl::set &set) {
  constexpr int kLongestGap = 256; // elements
  if (const auto factors = set.tuple_dim() > 1 ? factorsOf(set) : std::nullopt)
    return std::all_of(factors->begin(), factors->end() - 1, fillsItsBox) && hasOnlyShortGaps(factors->back());
  const isl::multi_aff position = set.space().identity_multi_aff_on_domain();
  isl::set shifts = isl::set::universe(set.space());
  for (int i = 0, last = static_cast<int>(set.tuple_dim()) - 1; i <= last; ++i) {
    const isl::aff shift = position.at(i), zero = shift.scale(0);
    shifts =
        shifts.intersect(shift.ge_set(zero)).intersect(shift.le_set(zero.add_constant(i == last ? kLongestGap : 0)));
  }
  return hullOf(set).is_subset(set.apply(shifts.translation()));
}

/// A union that stays small when most of what is added is already there.
class Union {
public:
  explicit Union(const isl::set &like) : set_(isl::set::empty(like.space())) {}
  /// False if it was all there.
  bool add(const isl::set &more) {
    if (set_.n_basic_set() > kMaxPieces) { // Both tests below would take ever longer, and gain little.
      set_ = set_.unite(more);
      return true;
    }
    if (more.is_subset(set_))
      return false;
    set_ = set_.unite(more).coalesce();
    return true;
  }
  const isl::set &set() const { return set_; }

private:
  isl::set set_;
};

/// The j and i of `if (y + j < h && x + i < w) s += k[j * 3 + i] * ...`. isl bounds each far more cheaply than their
/// sum.
std::set<Expr> clippedTapsOfWeights(const std::vector<Access> &accesses) {
  std::set<Expr> taps;
  for (const Access &access : accesses) {
    if (access.writes || isData(access.bytes))
      continue;
    const Expr guard = whereItMayHold(access.guard);
    std::vector<Expr> tested = access.counters();
    std::erase_if(tested, [&](Expr cell) { return !dependsOn(guard, cell); });
    if (tested.size() > 1 && std::ranges::none_of(tested, [&](Expr cell) { return dependsOn(access.bytes, cell); }))
      taps.insert(access.bytes->variables.begin(), access.bytes->variables.end());
  }
  return taps;
}

class ArrayFootprint {
public:
  ArrayFootprint(Model &model, const std::vector<Access> &accesses, ArrayPlan &array)
      : model_(model), accesses_(accesses), array_(array),
        layout_(model, accesses, unitOf(array), clippedTapsOfWeights(accesses)) {}

  Knowledge add() {
    // The centre of a window first: with a clamp or a guard, it covers all the others.
    std::vector<const Access *> ordered;
    ordered.reserve(accesses_.size());
    for (const Access &access : accesses_)
      ordered.push_back(&access);
    std::ranges::stable_sort(ordered, {}, [](const Access *access) { return offCentre(*access); });

    std::optional<Union> mayRead, mustRead, mayWrite, mustWrite;
    std::vector<isl::set> certainReads;
    for (const Access *access : ordered) {
      model_.extendBudget();
      Touched touched = layout_.touchedBy(*access);
      const isl::set may = model_.relaxed(touched.may);
      if (model_.precision() != Precision::Full && !(touched.exact && may.is_subset(model_.eliminate(touched.may))))
        touched.exact = false, touched.must = isl::set::empty(may.space());
      if (access->writes && !isBounded(may))
        throw scatteredWrite(*access);
      auto &mays = access->writes ? mayWrite : mayRead, &musts = access->writes ? mustWrite : mustRead;
      if (!mays)
        mays.emplace(may), musts.emplace(may);
      if (!touched.exact)
        mays->add(may);
      hasUnsureSubscript_ |= !touched.exact && !isData(access->bytes);
      hasMaskedRead_ |=
          !touched.exact && !access->writes && (isData(access->guard) || multipliesCounters(access->guard));
      const isl::set must = touched.exact ? may : model_.eliminate(touched.must);
      if (musts->add(must) && !access->writes)
        certainReads.push_back(must);
    }
    // A window that is written out fills one box, which is cheaper to describe than each of its taps.
    if (certainReads.size() > kMaxBoxes && mustRead && mustRead->set().n_basic_set() == 1 && isDense(mustRead->set()))
      certainReads = {mustRead->set()};
    else if (certainReads.size() > kMaxTapsApart && mustRead)
      certainReads = piecesOf(mustRead->set());
    for (const isl::set &set : certainReads)
      addCertainReads(set);
    if (mayWrite && mustWrite)
      addWrites(mayWrite->set().unite(mustWrite->set()).coalesce(), mustWrite->set());
    if (ragged_)
      addRaggedReads(ragged_->set());
    return mayRead && mustRead ? addUncertainReads(mayRead->set(), mustRead->set()) : Knowledge::Exact;
  }

  bool isMasked() const { return isMasked_; }

private:
  static std::int64_t offCentre(const Access &access) {
    std::int64_t distance = 0;
    walk(access.bytes, [&](Expr e) {
      if (e.is(Op::Add) && e[0].is(Op::Counter) && e[1].is(Op::Constant))
        ++distance;
      return !e.is(Op::Counter);
    });
    return distance;
  }

  void addBox(Touch touch, const isl::set &set) {
    const std::optional<Box> box = layout_.boxAround(set);
    if (touch == Touch::Reads && std::ranges::any_of(accesses_, &Access::isSpeculative))
      touch = Touch::Speculates;
    isMasked_ |= touch == Touch::MayWrite;
    array_.add(box ? touch : Touch::MayReadAnywhere, box ? *box : Box{model_.toExpr(set.params()), {}});
  }

  void addWrites(const isl::set &may, const isl::set &must) {
    const std::vector<isl::set> pieces = piecesOf(may);
    const bool certain = may.is_subset(must), dense = isDense(may);
    if (certain && !dense && isWrittenAsOneBox(may) && addLattices())
      return;
    if (isWrittenAsOneBox(may))
      return addBox(certain && dense ? Touch::Writes : Touch::MayWrite, may);
    for (const isl::set &piece : pieces)
      addBox(certain ? Touch::Writes : Touch::MayWrite, piece);
  }

  /// Members of structs, or every other row. False unless each store writes such a set.
  bool addLattices() {
    std::vector<Box> boxes;
    for (const Access &access : accesses_) {
      if (!access.writes)
        continue;
      model_.extendBudget();
      const std::optional<Box> box = boxes.size() < kMaxLattices ? layout_.latticeOf(access) : std::nullopt;
      if (!box)
        return false;
      boxes.push_back(*box);
    }
    for (const Box &box : boxes)
      array_.add(Touch::Writes, box);
    return true;
  }

  void addCertainReads(const isl::set &set) {
    if (hasItsCorners(set))
      addReadsWithCorners(set);
    else
      (ragged_ ? *ragged_ : ragged_.emplace(set)).add(set);
  }

  void addReadsWithCorners(const isl::set &set) {
    if (isDense(set))
      return addBox(Touch::Reads, set);
    // Planes that are interleaved would overlap as boxes.
    const bool isPlane = accesses_[0].array.is(Op::Offset) && !std::ranges::any_of(accesses_, &Access::isSpeculative);
    if (const std::optional<Box> lattice = isPlane ? layout_.latticeOf(set) : std::nullopt)
      array_.add(Touch::Reads, *lattice);
    else
      addBox(Touch::Reads, set);
    if (!hasOnlyShortGaps(set))
      addBox(Touch::ReadsWithin, set);
  }

  /// The span of a checkerboard or a triangle is that of its first and last elements, whichever way each stride runs.
  /// That needs rows that do not overlap, and a box of whole tiles would reach past the end of a row.
  void addRaggedReads(const isl::set &ragged) {
    const isl::set set = layout_.tightened(ragged);
    if (hasItsCorners(set))
      return addReadsWithCorners(set);
    loose_ = !isBounded(set) || set.tuple_dim() > kMaxRaggedDimensions;
    addBox(loose_ ? Touch::MayRead : Touch::ReadsWithin, set);
    for (unsigned signs = 0; !loose_ && signs < 1U << set.tuple_dim(); ++signs) {
      isl::multi_aff flip = set.space().identity_multi_aff_on_domain();
      for (int i = 0; i < static_cast<int>(set.tuple_dim()); ++i)
        flip = (signs >> i & 1) != 0 ? flip.set_at(i, flip.at(i).neg()) : flip;
      addBox(Touch::Reads, set.preimage(flip).lexmin().preimage(flip));
    }
  }

  Knowledge addUncertainReads(const isl::set &uncertain, const isl::set &must) {
    const Knowledge knowledge = loose_ ? Knowledge::Loose : Knowledge::Exact;
    if (uncertain.is_subset(must) || (hasItsCorners(must) && uncertain.is_subset(hullOf(must))))
      return knowledge;
    addBox(Touch::MayRead, uncertain.subtract(must).coalesce());
    // Without a box, nothing bounds the rows that an interior would stream where it resolves such an access.
    if (!isBounded(uncertain))
      return hasUnsureSubscript_ ? Knowledge::Loose : std::max(knowledge, Knowledge::Partial);
    return std::max(knowledge, hasMaskedRead_ ? Knowledge::Masked : Knowledge::Partial);
  }

  Model &model_;
  const std::vector<Access> &accesses_;
  ArrayPlan &array_;
  Layout layout_;
  std::optional<Union> ragged_; // certain reads that lack some corner of their box
  bool loose_ = false, isMasked_ = false, hasMaskedRead_ = false;
  bool hasUnsureSubscript_ = false; // one that no data decides, and that isl still has not placed exactly
};

/// Checks at the call that each access's `bytes`, taken as a plain number, lies in min..max.
bool addRangeCheck(Model &model, const std::vector<Access> &values, const RangeCheck &limits, Plan &plan) {
  const Layout layout(model, values, 1);
  std::optional<Union> all;
  for (const Access &value : values) {
    model.extendBudget();
    const isl::set may = model.relaxed(layout.touchedBy(value).may);
    (all ? *all : all.emplace(may)).add(may);
  }
  if (!all || !isBounded(all->set()))
    return false;
  const isl::set set = layout.tightened(all->set());
  for (const isl::set &piece : hasItsCorners(set) ? std::vector{set} : piecesOf(set))
    if (const auto box = layout.boxAround(piece); box && !isFalse(box->when))
      plan.rangeChecks.insert({*box, limits.min, limits.max, limits.reason});
  return true;
}

void checkWrapping(Model &model, const std::vector<Access> &accesses, Plan &plan) {
  std::map<Type, std::vector<Access>> values;
  std::set<std::pair<Expr, Expr>> seen;
  for (const Access &access : accesses) {
    std::vector<NoWrap> assumed;
    expandAddress(access.bytes, &assumed);
    for (const auto &[value, type, guard] : assumed)
      if (seen.insert({value.toExpr(), both(access.guard, guard)}).second)
        values[type].push_back(
            {{}, value.toExpr(), both(access.guard, guard), Type::U8, false, access.site, access.loops});
  }
  // Where a value has no bounds, neither has the subscript that holds it, and nothing was concluded from it.
  for (const auto &[type, group] : values) {
    const RangeCheck limits = {
        {},
        index(minOf(type)),
        index(maxOf(type)),
        fmt::format("a subscript of '{}' wraps around as {}", accesses[0].array->name, cudaNameOf(type))};
    if (!addRangeCheck(model, group, limits, plan))
      for (const Access &value : group)
        addRangeCheck(model, {value}, limits, plan);
  }
}

} // namespace

bool isWrittenAsOneBox(const isl::set &elements) {
  return isDense(elements) || !std::ranges::all_of(piecesOf(elements), isDense);
}

Refusal scatteredWrite(const Access &write) {
  return {write.site,
          fmt::format("this is a scattered write: which element of '{}' it goes to cannot be known in advance",
                      write.array->name),
          "loop over the elements to write, and gather the value of each; only integer updates that commute, such as "
          "++bins[v], and appends, such as `if (test && n < room) list[n++] = v`, may be scattered"};
}

Coverage addFootprints(Model &model, const std::vector<Access> &accesses, Plan &plan) {
  Coverage coverage;
  for (const auto &[array, group] : byArray(accesses)) {
    ArrayFootprint footprint(model, group, plan.arrays.at(array));
    coverage.knowledge[array] = footprint.add();
    if (footprint.isMasked())
      coverage.masked.insert(array);
    checkWrapping(model, group, plan);
  }
  return coverage;
}

void addPossibleReads(Model &model, const Access &access, Plan &plan) {
  ArrayPlan &array = plan.arrays.at(access.array);
  model.extendBudget();
  const Layout layout(model, {access}, unitOf(array));
  const std::optional<Box> box = layout.boxAround(model.relaxed(layout.touchedBy(access).may));
  array.add(box ? Touch::MayRead : Touch::MayReadAnywhere, box.value_or(Box{boolean(true), {}}));
  checkWrapping(model, {access}, plan);
}

void addTrap(Model &model, const Trap &trap, Plan &plan) {
  const std::string reason =
      trap.reason.empty() ? fmt::format("the check at line {} would fail", trap.site.line) : trap.reason;
  const Expr way = trap.reached.is(Op::And) ? trap.reached[0] : boolean(true);
  for (const Expr test : conjunctsOf(negate(trap.reached.is(Op::And) ? trap.reached[1] : trap.reached))) {
    model.extendBudget();
    const Expr failure = both(way, negate(test));
    if (const std::set<Expr> masks = model.masksIn(failure); std::ranges::any_of(masks, std::not_fn(isData)))
      throw Refusal{trap.site,
                    "this may end the program or throw, under a condition that is too intricate to check at the call",
                    "compile with -DNDEBUG, or store a flag for each cell and test it after the region"};
    const Truth reached = meet(model.domainOf(failure->variables), model.truthOf(failure));
    const isl::set may = reached.it.intersect(reached.facts);
    if (may.is_subset(model.truthOf(test).exact)) {
      if (const Expr fails = model.toExpr(model.eliminate(may)); !isFalse(fails))
        plan.checks.push_back({negate(fails), reason});
      continue;
    }
    // A flat index against a size, as in std::vector::at.
    const bool orders = (test.is(Op::Lt) || test.is(Op::Le)) && isInteger(test[0].type()) && !test->loads;
    if (orders && isInvariant(test[0]) != isInvariant(test[1])) {
      const bool below = isInvariant(test[1]);
      const Expr margin = index(test.is(Op::Lt) ? 1 : 0), value = test[below ? 0 : 1];
      const RangeCheck limits = {{},
                                 below ? index(minOf(value.type())) : toIndex(test[0]) + margin,
                                 below ? toIndex(test[1]) - margin : index(maxOf(value.type())),
                                 reason};
      if (addRangeCheck(model, {{{}, toIndex(value), way, Type::U8, false, trap.site, {}}}, limits, plan))
        continue;
    }
    throw Refusal{trap.site, "this may end the program or throw, depending on the data, which a kernel cannot do",
                  "compile with -DNDEBUG, or store a flag for each cell and test it after the region"};
  }
}

} // namespace systole
