// A loop over the variables of a scheme, or over the sweeps of a time step, is no axis of the grid. Written out,
// `for v < 2: for i: f[v * n + i] = ...` is a nest on `f[i]` and a nest on `f[n + i]`. The copies keep their counters,
// by which jamCopies() knows them. See variables_as_planes.cpp and row_buffers.c.
#include "Phases.h"
#include "Statements.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxPlanes = 32, kMaxSweepNests = 24, kMaxSmoothings = 3;

bool isShort(Expr counter) { return tripsOf(counter).value_or(INT64_MAX) <= kMaxPlanes; }

/// What the address gains for each unit of whatever `counter` alone decides, such as `opposite[q]`.
Polynomial strideAlong(const Polynomial &address, Expr counter) {
  for (const auto &[varying, coefficient] : coefficientsOf(address))
    if (varying.size() == 1 && varying[0]->variables == std::vector{counter})
      return coefficient;
  return 0;
}

/// Whether `apart` is one `stride`, give or take steps along finer axes.
bool isOneStep(const Polynomial &apart, const Polynomial &stride) {
  const auto &[lead, factor] = *stride.terms().begin();
  return 2 * std::abs(apart.coefficient(lead) - factor) < std::abs(factor);
}

class Unroller {
public:
  explicit Unroller(PlainForm &form) : form_(form) {
    for (const Access &access : userAccessesOf(form.region.statements)) {
      if (access.writes)
        written_.insert(access.array);
      const Polynomial address = expandAddress(access.bytes);
      for (const Expr counter : access.counters())
        if (const Polynomial stride = strideAlong(address, counter); !stride.isZero() && !isShort(counter))
          axes_[access.array].insert({stride, tripsOf(counter)});
      depth_ = std::max(depth_, depthOf(access));
    }
    forEachBody(form.region.statements, [&](const Body &, const std::vector<const Loop *> &loops) {
      for (const Loop *loop : loops)
        for (const Ring &ring : loop->rings)
          written_.insert(ring.roles.begin(), ring.roles.end());
    });
  }

  void unrollLoops(std::vector<Statement> &statements, bool isInTimeLoop) {
    std::vector<Statement> all;
    for (Statement &statement : statements) {
      auto *loop = std::get_if<Loop>(&statement);
      if (loop)
        unrollLoops(loop->statements, isInTimeLoop || isTimeLoop(*loop));
      // A few sweeps before a restriction gain more from fusing with it than from merging.
      const bool hasCompany =
          isInTimeLoop || (loop && statements.size() > 1 && tripsOf(loop->counter) <= kMaxSmoothings);
      if (!loop || !isShort(loop->counter) || !(isOverPlanes(*loop) || (hasCompany && isOverSweeps(*loop)))) {
        all.push_back(std::move(statement));
        continue;
      }
      for (std::int64_t trip = 0; trip < tripsOf(loop->counter); ++trip)
        std::ranges::move(iterationOf(*loop, index(trip), trip), std::back_inserter(all));
      form_.gain(PlainForm::IfItFuses);
      hasUnrolled_ = true;
    }
    statements = std::move(all);
  }

  bool hasUnrolled() const { return hasUnrolled_; }

  /// As in the sum of a cell's populations.
  void unrollFolds() {
    std::set<std::int64_t> wanted; // by `value`, which a counter keeps when its bounds are rewritten
    const std::vector<Access> accesses = userAccessesOf(form_.region.statements);
    for (const Expr fold : collect(expressionsIn(form_.region.statements), Op::Fold))
      if (isShort(fold[0]) && std::ranges::any_of(accesses, [&](const Access &access) {
            return written_.contains(access.array) && numbersPlanes(fold[0], access);
          }))
        wanted.insert(fold[0]->value);
    Rewriter unroll = unroller([&](const Fold &fold) { return wanted.contains(fold.counter->value); });
    rewriteAll(form_.region.statements, std::ref(unroll));
  }

private:
  /// How many long loops move it.
  static size_t depthOf(const Access &access) {
    return static_cast<size_t>(std::ranges::count_if(
        access.counters(), [&](Expr counter) { return !isShort(counter) && dependsOn(access.bytes, counter); }));
  }

  /// Whether the counter steps over all of each axis that it could otherwise lie along.
  bool numbersPlanes(Expr counter, const Access &access) const {
    if (!dependsOn(access.bytes, counter) || !axes_.contains(access.array))
      return false;
    const Polynomial stride = strideAlong(expandAddress(access.bytes), counter);
    return !stride.isZero() && std::ranges::none_of(axes_.at(access.array), [&](const auto &axis) {
      const auto &[own, trips] = axis;
      return stride * own.content() == own * stride.content() &&
             (!trips || std::abs(stride.content() / own.content()) < *trips);
    });
  }

  bool isOverPlanes(const Loop &loop) const {
    const std::vector<Access> accesses = userAccessesOf(loop.statements);
    std::map<Expr, std::set<Polynomial>> addresses;
    for (const Access &access : accesses)
      if (dependsOn(access.bytes, loop.counter))
        addresses[access.array].insert(expandAddress(access.bytes));
    for (const auto &[array, ofArray] : addresses) // With neighbours along it, it is an axis, however short.
      for (const Polynomial &address : ofArray)
        if (const Polynomial stride = strideAlong(address, loop.counter);
            !stride.isZero() &&
            std::ranges::any_of(ofArray, [&](const Polynomial &other) { return isOneStep(other - address, stride); }))
          return false;
    return std::ranges::any_of(
        accesses, [&](const Access &access) { return access.writes && numbersPlanes(loop.counter, access); });
  }

  bool isOverSweeps(const Loop &loop) const {
    const std::vector<Access> accesses = userAccessesOf(loop.statements);
    std::set<size_t> nests;
    for (const Access &access : accesses)
      if (access.writes && depthOf(access) == depth_ && depth_ > 0)
        nests.insert(access.body);
    const auto isRow = [&](const Access &access) {
      return access.writes && movesWith(access, loop.counter) && tripsOf(loop.counter) > 2;
    };
    return !nests.empty() && std::ssize(nests) * tripsOf(loop.counter).value_or(0) <= kMaxSweepNests &&
           std::ranges::none_of(accesses, isRow);
  }

  PlainForm &form_;
  std::set<Expr> written_;
  std::map<Expr, std::set<std::pair<Polynomial, std::optional<std::int64_t>>>> axes_; // strides and trips of long loops
  size_t depth_ = 0;
  bool hasUnrolled_ = false;
};

} // namespace

bool unrollShortLoops(PlainForm &form) {
  Unroller unroller(form);
  unroller.unrollLoops(form.region.statements, false);
  unroller.unrollFolds();
  return unroller.hasUnrolled();
}

} // namespace systole
