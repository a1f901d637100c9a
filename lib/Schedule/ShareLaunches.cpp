// A wall takes less time than its launch. So the twenty loops that mirror five fields at four walls become one kernel,
// which the runtime launches twice: for the top and the bottom, and then for the sides, which read their corners.
// Whether a nest is thin is only a guess, on which no result depends. See test/differential/thin_nests.c.
#include "systole/Schedule/ShareLaunches.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Accesses.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kDeepestLayer = 16, kShortestRowBytes = 128;
constexpr size_t kMaxRoundBytes = 2560; // Older GPUs take 4 KB of arguments in all.

Polynomial tripsAlong(Expr counter) { return toPolynomial(counter[1] - counter[0], 64); }

/// Of the widest window of a stencil; 1 for any other nest.
int widthOf(const Launch &launch) {
  int width = 1;
  if (const StageGraph *graph = launch.graph())
    for (const Stage &stage : graph->stages)
      for (const Reach reach : stage.cone)
        width = std::max(width, reach.width());
  return width;
}

/// Tells thin nests by having fewer long loops than the grid has dimensions.
class Thinness {
public:
  explicit Thinness(const Plan &plan) : plan_(plan) {
    forEachLaunch(plan.commands, [&](const Launch &launch) {
      for (const Expr axis :
           widthOf(launch) > 1 && launch.threadAxes.size() > 1 ? launch.threadAxes : std::vector<Expr>{})
        for (const Polynomial trips = tripsAlong(axis); const auto &[monomial, coefficient] : trips.terms())
          if (coefficient > 0)
            sizes_.insert(monomial.begin(), monomial.end());
    });
    forEachLaunch(plan.commands, [&](const Launch &launch) { rank_ = std::max(rank_, rankOf(launch.threadAxes)); });
  }

  bool operator()(const Launch &launch) const {
    std::vector<Expr> inThread;
    for (const Expr fold : collect(expressionsOf(launch.nest.body), Op::Fold))
      inThread.push_back(fold[0]);
    if (std::ranges::any_of(inThread,
                            [](Expr counter) { return tripsOf(counter).value_or(INT64_MAX) > kDeepestLayer; }))
      return false;
    size_t rank = rank_;
    for (const Access &access : accessesOf(launch.nest.body, {}))
      rank = std::max(rank, dimensionsOf(access.array));
    return rankOf(launch.nest.counters()) < rank || (sizes_.empty() && mirrors(launch.nest.body));
  }

private:
  /// A bound that no stencil's loops grow with is taken for the depth of a layer, or the length of a list.
  size_t rankOf(const std::vector<Expr> &counters) const {
    size_t rank = 0;
    for (const Expr counter : counters) {
      const Polynomial trips = tripsAlong(counter);
      size_t degree = trips.asConstant() > kDeepestLayer ? 1 : 0;
      for (const auto &[monomial, coefficient] : trips.terms())
        degree = std::max<size_t>(degree, std::ranges::count_if(monomial, [&](Expr atom) {
                                    return sizes_.empty() || sizes_.contains(atom) || atom->op >= Op::Convert;
                                  }));
      rank += degree;
    }
    return rank;
  }

  size_t dimensionsOf(Expr array) const {
    size_t most = 0;
    for (const auto &[touch, box] : plan_.arrays.at(array).boxes)
      most = std::max<size_t>(most, 1 + std::ranges::count_if(box.ranges, [](const Range &range) {
                                      return std::abs(asInteger(range.stride).value_or(kShortestRowBytes)) >=
                                             kShortestRowBytes;
                                    }));
    return most;
  }

  /// Whether it only copies from one part of its arrays to another, as a ghost layer does.
  static bool mirrors(const Body &body) {
    const std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
    return reads.size() == body.stores.size() && std::ranges::all_of(reads, [&](Expr read) {
             return std::ranges::count(body.stores, read[0], &Store::array) > 0 &&
                    std::ranges::count(body.stores, read[1], &Store::bytes) == 0;
           });
  }

  const Plan &plan_;
  std::set<Expr> sizes_;
  size_t rank_ = 1;
};

/// Its box is that of all the cells, whatever the guards.
Walk touchedBy(const Access &access, const Launch &launch, const Plan &plan) {
  std::vector<Expr> own = launch.nest.counters();
  for (const Expr fold : collect(expressionsOf(launch.nest.body), Op::Fold))
    own.push_back(fold[0]);
  const auto differs = [&](Expr e) {
    return isData(e) || std::ranges::any_of(own, [&](Expr counter) { return dependsOn(e, counter); });
  };
  Walk touched = {access.array, access.writes};
  Polynomial origin = expandAddress(access.bytes);
  for (const Expr counter : own) {
    const Polynomial stride = origin.extractFactorOf(counter);
    if (stride.isZero())
      continue;
    if (stride.hasAtom(differs) || differs(counter[0]) || differs(counter[1]))
      return {access.array, access.writes};
    touched.ranges.push_back({counter[0], collectTerms(counter[1] - index(1)), stride.toExpr()});
  }
  // The host may round a float otherwise than the GPU.
  const auto rounds = [](Expr atom) {
    bool found = false;
    walk(atom, [&](Expr e) { return !(found |= isFloat(e.type())); });
    return found && !isInvariant(atom);
  };
  if (origin.hasAtom(differs) || origin.hasAtom(rounds))
    return {access.array, access.writes};
  if (const int size = bytesOf(access.type); size > unitOf(plan.arrays.at(access.array)))
    touched.ranges.push_back({index(0), index(size - 1), index(1)});
  touched.origin = origin.toExpr();
  return touched;
}

void makeParts(const std::vector<Launch *> &launches, const Plan &plan) {
  std::map<Expr, std::set<const Launch *>> users;
  std::set<Expr> written;
  for (const Launch *launch : launches)
    for (const Access &access : accessesOf(launch->nest.body, {})) {
      users[access.array].insert(launch);
      if (access.writes)
        written.insert(access.array);
    }
  for (Launch *launch : launches) {
    Part &part = launch->part.emplace(launch == launches[0]);
    for (const Access &access : accessesOf(launch->nest.body, {}))
      if (written.contains(access.array) && users.at(access.array).size() > 1)
        if (const Walk touched = touchedBy(access, *launch, plan); std::ranges::count(part.touches, touched) == 0)
          part.touches.push_back(touched);
    launch->algorithm = Parallel{"it is thin, and takes less time than a launch"};
    launch->whyNotFused = part.isFirst ? launch->whyNotFused : "";
  }
}

class Sharer {
public:
  Sharer(const Plan &plan, const Requests &requests)
      : plan_(plan), isThin_(plan),
        keepsSystolic_(requests.cells || (requests.mapping && requests.mapping->value == Mapping::Systolic)) {}

  void visit(std::vector<Command> &commands) const {
    dissolveThinPipelines(commands);
    std::vector<Launch *> run;
    size_t axes = 1;
    const auto finishRun = [&] {
      if (run.size() > 1)
        makeParts(run, plan_);
      run.clear();
      axes = 1;
    };
    for (size_t i = 0; i < commands.size(); ++i) {
      if (auto *repeat = std::get_if<Repeat>(&commands[i]))
        visit(repeat->commands);
      else if (auto *pipeline = std::get_if<Pipeline>(&commands[i]))
        visit(pipeline->commands);
      auto *launch = std::get_if<Launch>(&commands[i]);
      if (!launch || !mayShare(*launch) || (i > 0 && finishesWith(commands[i - 1], commands[i]))) {
        finishRun();
        continue;
      }
      const size_t entryBytes =
          2 * sizeof(std::int64_t) * std::max(axes, launch->threadAxes.size()) + sizeof(std::int64_t);
      if ((run.size() + 1) * entryBytes > kMaxRoundBytes)
        finishRun();
      axes = std::max(axes, launch->threadAxes.size());
      run.push_back(launch);
    }
    finishRun();
  }

private:
  bool mayShare(const Launch &launch) const {
    const bool gainsLittle =
        launch.is<Systolic>() && !keepsSystolic_ && widthOf(launch) <= (launch.threadAxes.size() == 1 ? 3 : 1);
    return (launch.is<Parallel>() || gainsLittle) && !launch.reduction &&
           (launch.inspected.empty() || launch.isSurveyed) && isThin_(launch);
  }

  /// A fused pair of walls would keep the others apart.
  void dissolveThinPipelines(std::vector<Command> &commands) const {
    for (auto command = commands.begin(); command != commands.end(); ++command) {
      auto *pipeline = std::get_if<Pipeline>(&*command);
      if (!pipeline || keepsSystolic_ || !pipeline->fusion.unstored.empty() ||
          !std::ranges::all_of(pipeline->commands, [&](const Command &inner) {
            const auto *launch = std::get_if<Launch>(&inner);
            return launch && mayShare(*launch);
          }))
        continue;
      const std::vector<Command> inner = std::move(pipeline->commands);
      command = commands.insert(commands.erase(command), inner.begin(), inner.end());
    }
  }

  const Plan &plan_;
  const Thinness isThin_;
  const bool keepsSystolic_;
};

} // namespace

void shareLaunches(Plan &plan, const Requests &requests) { Sharer(plan, requests).visit(plan.commands); }

} // namespace systole
