// `u[next * size + i] = f(u[now * size + i])` becomes `b[i] = f(a[i])`, where b is `u + next * size`. So do planes with
// constant numbers, as in `u[(3 * ny + y) * nx + x]`. See time_levels.c and variables_as_planes.cpp.
//
// Any choice of planes names the same elements, and the call checks that no array overlaps one that is written. So this
// only guesses: accesses are of one plane if they are moved by the same variables, and meet in a typical grid.
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/IR/Temporary.h"
#include "systole/Polyhedral/Sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace systole {
namespace {

constexpr size_t kMaxPlanesOfArray = 96;
/// The second is for loops that use a part of an array of constant size.
constexpr std::array<std::int64_t, 2> kTypicalSizes = {4096, 40};

/// An access, in elements.
struct PlaneAccess {
  Access access;
  Polynomial fixed;                 // the invariant part of its address
  bool isWide = false;              // It moves in every dimension.
  Polynomial number = {};           // the part of `fixed` that has variables which are no sizes of the grid
  Polynomial row = {};              // the invariant part of its outermost subscript, without that
  std::int64_t first = 0, last = 0; // of that subscript, in a typical grid
};

struct Plane {
  const PlaneAccess *example; // a store, if it has one
  std::int64_t first, last;
  std::vector<const PlaneAccess *> members;
};

/// The planes of an array, or of all those that a loop exchanges.
class PlaneFinder {
public:
  explicit PlaneFinder(const std::vector<Access> &accesses) : unit_(bytesOf(accesses[0].type)) {
    if (!takeApart(accesses) || !findNumbers())
      return;
    for (const std::int64_t size : kTypicalSizes) {
      for (const Expr scalar : sizes_)
        if (sample_->valueOf(scalar) >= kTypicalSizes.back())
          typical_[scalar] = sample_->valueAt(scalar, size);
      if (findRows() && cluster())
        return;
      planes_.clear();
    }
  }
  PlaneFinder(const PlaneFinder &) = delete;
  PlaneFinder &operator=(const PlaneFinder &) = delete;

  const std::vector<Plane> &planes() const { return planes_; }

  /// In bytes. The stores to all planes have the same offset from it, so that their cells line up.
  Polynomial originOf(const Plane &plane) const {
    const PlaneAccess &own = *plane.example;
    const PlaneAccess &lowest = *std::ranges::min(planes_, {}, [](const Plane &p) {
                                   return std::pair(!p.example->access.writes, p.example->first);
                                 }).example;
    const auto isNear = [&](const Polynomial &rows) {
      return 2 * std::abs(valueOf(rows.toExpr()).value_or(0)) <= own.last - own.first;
    };
    const Polynomial rows = own.row - (isNear(lowest.row) ? lowest.row : 0);
    if (!own.access.writes)
      return (own.number + (isNear(rows) ? 0 : rows * strides_[0])) * unit_;
    const auto startsOf = [](const PlaneAccess &some) {
      std::vector<Expr> starts;
      for (const Expr counter : some.access.bytes->variables)
        starts.push_back(counter[0]);
      return starts;
    };
    const auto restOf = [&](const PlaneAccess &some) { return some.fixed - some.number - some.row * strides_[0]; };
    const Polynomial columns = startsOf(own) == startsOf(lowest) ? restOf(own) - restOf(lowest) : 0;
    return (own.number + rows * strides_[0] + columns) * unit_;
  }

private:
  std::optional<std::int64_t> valueOf(Expr e, Substitution moved = {}) const {
    moved.insert(typical_.begin(), typical_.end());
    return sample_->valueOf(e, moved);
  }

  bool takeApart(const std::vector<Access> &accesses) {
    std::set<Expr> counters;
    for (const Access &access : accesses) {
      const Polynomial bytes = expandAddress(access.bytes);
      if (isData(access.bytes) || access.type != accesses[0].type || bytes.content() % unit_ != 0)
        return false;
      const Polynomial address = bytes.dividedBy(unit_);
      varying_.push_back(address - accesses_.emplace_back(access, invariantPartOf(address)).fixed);
      std::ranges::copy_if(access.counters(), std::inserter(counters, counters.end()),
                           [&](Expr counter) { return dependsOn(access.bytes, counter); });
    }
    strides_ = stridesOf(varying_, {counters.begin(), counters.end()});
    std::vector<Expr> shape(counters.begin(), counters.end()), swept;
    for (const Polynomial &stride : strides_)
      shape.push_back(stride.toExpr());
    sizes_ = hostScalarsOf(shape);

    for (size_t i = 0; i < accesses_.size(); ++i) {
      PlaneAccess &some = accesses_[i];
      const Nest nest = {some.access.loops, {}};
      some.isWide = std::ranges::all_of(subscriptsOf(varying_[i], strides_),
                                        [&](const Polynomial &subscript) { return nest.varies(subscript.toExpr()); });
      if (some.isWide && some.access.writes)
        std::ranges::copy(some.access.bytes->variables, std::back_inserter(swept));
    }
    sample_.emplace(swept, Sample::Small);
    return !swept.empty();
  }

  /// With a halo of h, the planes `(v * (ny + 2 * h) + y + h) * nx` have the numbers `2 * v * h * nx`.
  bool findNumbers() {
    const Polynomial &some = std::ranges::find_if(accesses_, &PlaneAccess::isWide)->fixed;
    const auto isSize = [&](Expr atom) { return std::ranges::includes(sizes_, hostScalarsOf({&atom, 1})); };
    for (const PlaneAccess &other : accesses_)
      for (const Polynomial shift = other.isWide ? other.fixed - some : 0; const auto &[monomial, by] : shift.terms())
        if (!std::ranges::all_of(monomial, isSize))
          steps_[monomial] = std::gcd(steps_[monomial], by);
    std::set<Polynomial> stored;
    for (PlaneAccess &other : accesses_) {
      for (const auto &[monomial, step] : steps_)
        other.number += Polynomial(monomial, floorDivide(other.fixed.coefficient(monomial), step) * step);
      if (other.isWide && other.access.writes)
        stored.insert(other.number);
    }
    // `a[i] = a[i + r]` more likely has a neighbour than a second plane.
    return steps_.empty() || stored.size() > 1 || !stored.begin()->isZero();
  }

  bool findRows() {
    constexpr std::int64_t kPastTheEdge = 16; // where a subscript that wraps around no longer does
    for (size_t i = 0; i < accesses_.size(); ++i) {
      PlaneAccess &some = accesses_[i];
      const Polynomial subscript = subscriptsOf(varying_[i] + some.fixed - some.number, strides_).front();
      const Expr value = subscript.toExpr();
      const std::optional<std::int64_t> middle = valueOf(value);
      if (!middle)
        return false;
      some.row = invariantPartOf(subscript);
      some.first = some.last = *middle;
      for (const Expr counter : value->variables) {
        const std::int64_t begin = valueOf(counter[0]).value_or(0),
                           end = std::max(valueOf(counter[1]).value_or(0), begin + 1),
                           inset = std::min(kPastTheEdge, (end - begin) / 4);
        std::int64_t min = 0, max = 0;
        for (const std::int64_t at : {begin, begin + inset, end - 1 - inset, end - 1}) {
          const std::int64_t by = valueOf(value, {{counter, integer(counter.type(), at)}}).value_or(*middle);
          min = std::min(min, by - *middle);
          max = std::max(max, by - *middle);
        }
        some.first += min;
        some.last += max;
      }
    }
    return true;
  }

  Plane *planeMeeting(const PlaneAccess &some) {
    const auto found = std::ranges::find_if(planes_, [&](const Plane &plane) {
      return plane.example->number == some.number && plane.first <= some.last && some.first <= plane.last;
    });
    return found == planes_.end() ? nullptr : &*found;
  }

  /// A row that no sweep touches belongs to the last plane that starts before it.
  Plane *planeBefore(const PlaneAccess &some) {
    const auto startOf = [&](const Plane &plane) { return valueOf(plane.example->row.toExpr()).value_or(0); };
    std::vector<Plane *> planes;
    for (Plane &plane : planes_)
      if (plane.example->number == some.number)
        planes.push_back(&plane);
    std::ranges::sort(planes, {}, &Plane::first);
    while (planes.size() > 1 && startOf(*planes.back()) - startOf(*planes.front()) > some.first)
      planes.pop_back();
    return planes.empty() ? nullptr : planes.back();
  }

  bool cluster() {
    std::vector<const PlaneAccess *> ordered;
    ordered.reserve(accesses_.size());
    for (const PlaneAccess &some : accesses_)
      ordered.push_back(&some);
    std::ranges::stable_sort(ordered, {},
                             [](const PlaneAccess *a) { return std::pair(!a->isWide, !a->access.writes); });
    for (const PlaneAccess *some : ordered) {
      Plane *plane = planeMeeting(*some);
      if (!plane)
        plane = some->isWide ? &planes_.emplace_back(some, some->first, some->last) : planeBefore(*some);
      if (!plane || planes_.size() > kMaxPlanesOfArray)
        return false;
      plane->first = std::min(plane->first, some->first);
      plane->last = std::max(plane->last, some->last);
      plane->members.push_back(some);
    }
    return planes_.size() > 1 && std::ranges::none_of(planes_, [&](const Plane &a) {
             return std::ranges::any_of(planes_, [&](const Plane &b) {
               return &a != &b && a.example->number == b.example->number && a.first <= b.last && b.first <= a.last;
             });
           });
  }

  int unit_;
  std::vector<PlaneAccess> accesses_;
  std::vector<Polynomial> varying_, strides_;
  std::vector<Expr> sizes_;
  std::optional<Sample> sample_;
  Substitution typical_;                   // sizes
  std::map<Monomial, std::int64_t> steps_; // by which each term of a plane's number differs from another's
  std::vector<Plane> planes_;
};

void forEachLoopIn(std::vector<Statement> &statements, const std::function<void(Loop &)> &visit) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement)) {
      visit(*loop);
      forEachLoopIn(loop->statements, visit);
    }
}

class PlaneSplitter {
public:
  explicit PlaneSplitter(PlainForm &form) : form_(form), region_(form.region) {}

  void run() {
    bool hasLocalRing = false;
    std::map<Expr, Expr> leaders; // one array stands for all that are exchanged with it
    const auto leaderOf = [&](Expr array) {
      while (leaders.contains(array))
        array = leaders.at(array);
      return array;
    };
    forEachLoopIn(region_.statements, [&](const Loop &loop) {
      for (const Ring &ring : loop.rings) {
        roles_.insert(ring.roles.begin(), ring.roles.end());
        hasLocalRing |= std::ranges::any_of(ring.arrays, isLocalArray);
        for (const std::vector<Expr> *members : {&ring.roles, &ring.arrays})
          for (const Expr member : *members)
            if (leaderOf(member) != leaderOf(ring.arrays[0]))
              leaders[leaderOf(member)] = leaderOf(ring.arrays[0]);
      }
    });
    std::map<Expr, std::vector<Access>> groups;
    for (const Access &access : userAccessesOf(region_))
      groups[leaderOf(access.array)].push_back(access);
    // The call cannot check the planes of an array that has no address.
    for (const auto &[leader, accesses] : groups)
      if (std::ranges::any_of(accesses, &Access::writes) && !isLocalArray(leader) && !hasLocalRing)
        split(leader, accesses);
    if (origins_.empty())
      return;
    form_.assume(fmt::format("the planes of {} are apart", fmt::join(names_, ", ")));

    forEachLoopIn(region_.statements, [&](Loop &loop) {
      for (const Ring &ring : std::exchange(loop.rings, {}))
        splitRing(ring, leaderOf(ring.arrays[0]), loop.rings);
    });
    redirect();
    dropCoincidences();
    for (const auto &[place, view] : views_)
      if (region_.scratch.contains(place.first))
        region_.scratch.insert(view);
    forEachLoopIn(region_.statements, [&](Loop &loop) {
      const std::map<Expr, std::vector<Access>> used = byArray(accessesOf(loop.statements, {}));
      std::erase_if(loop.rings, [&](const Ring &ring) {
        return std::ranges::none_of(ring.roles, [&](Expr role) { return used.contains(role); });
      });
    });
  }

private:
  void split(Expr leader, const std::vector<Access> &accesses) {
    const PlaneFinder finder(accesses);
    for (const Plane &plane : finder.planes()) {
      const Polynomial origin = finder.originOf(plane);
      origins_[leader].insert(origin);
      for (const PlaneAccess *member : plane.members) {
        places_[{member->access.array, member->access.bytes}] = origin;
        names_.insert(member->access.array->name);
      }
      form_.gain(PlainForm::IfItFuses);
    }
  }

  Expr viewOf(Expr array, const Polynomial &origin) {
    Expr &view = views_[{array, origin}];
    if (view)
      return view;
    if (roles_.contains(array))
      return view = fresh(Op::Param, Type::Pointer, array->name);
    const bool isView = array.is(Op::Offset);
    const Expr bytes = (isView ? toPolynomial(array[1], 64) + origin : origin).toExpr();
    return view = named(intern(Op::Offset, Type::Pointer, {isView ? array[0] : array, bytes}), array->name);
  }

  void splitRing(const Ring &ring, Expr leader, std::vector<Ring> &rings) {
    if (!origins_.contains(leader))
      return rings.push_back(ring);
    for (const Polynomial &origin : origins_.at(leader)) {
      Ring &ofPlane = rings.emplace_back(ring);
      for (std::vector<Expr> *members : {&ofPlane.arrays, &ofPlane.roles})
        for (Expr &member : *members)
          member = viewOf(member, origin);
    }
  }

  void move(Expr &array, Expr &bytes) {
    const auto found = places_.find({array, bytes});
    if (found == places_.end())
      return;
    array = viewOf(array, found->second);
    bytes = (toPolynomial(bytes, 64) - found->second).toExpr();
  }

  /// After a store to one plane, the front end reads the other as `next == now ? stored : u[now * size + i]`.
  void dropCoincidences() {
    std::set<Polynomial> gaps;
    for (const auto &[leader, origins] : origins_)
      for (const Polynomial &first : origins)
        for (const Polynomial &second : origins)
          gaps.insert(first - second);
    Substitution never;
    for (const Expr test : collect(expressionsOf(region_), Op::Eq))
      if (isInvariant(test) && test[0].type() == Type::I64 && gaps.contains(toPolynomial(test[0] - test[1], 64))) {
        never[test] = boolean(false);
        region_.checks.push_back({negate(test), "two of its planes are one"});
      }
    Rewriter simplify = substituter(never);
    rewriteAll(region_.statements, std::ref(simplify));
  }

  void redirect() {
    const Move toPlane = std::bind_front(&PlaneSplitter::move, this);
    moveStores(region_.statements, toPlane);
    Rewriter moveLoads = movingLoads(toPlane);
    rewriteAll(region_, std::ref(moveLoads));
  }

  PlainForm &form_;
  Region &region_;
  std::set<Expr> roles_;
  std::set<std::string> names_;
  std::map<Expr, std::set<Polynomial>> origins_;
  std::map<std::pair<Expr, Expr>, Polynomial> places_; // the origin for each array and address
  std::map<std::pair<Expr, Polynomial>, Expr> views_;
};

} // namespace

void splitPlanes(PlainForm &form) { PlaneSplitter(form).run(); }

} // namespace systole
