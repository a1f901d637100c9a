// From a tree of loops to a sequence of launches.
//
// A loop around several statements is split into one nest for each, if dependences allow. A nest is
// launched if at least one of its loops is free, or it is a recurrence (Order.h). A loop for which either
// fails stays on the host, and its statements are tried again with that counter fixed.
#include "systole/Analysis/Analysis.h"

#include "Arrays.h"
#include "Markers.h"
#include "Merge.h"
#include "OverlappingPatches.h"
#include "Recurrence/LineFolds.h"
#include "Recurrence/Order.h"
#include "Recurrence/SplitAxes.h"
#include "Scatters.h"
#include "Surveys.h"
#include "Walls.h"
#include "systole/Analysis/RotatingBuffers.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>
#include <isl/version.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr int kMaxThreadLoops = 6;

void refuseDataInShapes(const std::vector<Access> &accesses) {
  for (const Access &access : accesses)
    for (const NestLoop &loop : access.loops)
      if (loop.counter->loads)
        throw Refusal{loop.site, "the bounds of this loop over cells depend on data that varies in the region",
                      "loop over the whole range, and skip cells with continue"};
}

class Planner {
public:
  Planner(const Region &region, FpMode fp, Precision precision, unsigned long budget)
      : region_(region), statements_(region.statements), model_(precision, budget) {
    plan_.file = region.file, plan_.function = region.function, plan_.site = region.site, plan_.fp = fp;
    plan_.checks = region.checks, plan_.certainFields = region.certainFields, plan_.precision = precision;
  }

  Plan run() {
    addLiveOuts();
    std::vector<Access> accesses = accessesOf(statements_, {});
    refuseDataInShapes(accesses);
    roles_.addAll(statements_);
    const std::vector<Access> inRoles = std::exchange(accesses, roles_.toArrays(accesses));
    describeArrays(accesses, plan_);
    roles_.describe(plan_);
    scatters_ = findScatters(model_, statements_, inRoles, roles_, plan_);
    findEnds(accesses, plan_);
    plan_.commands = planAll(statements_, {});
    placeLiveOuts(accesses);
    if (std::ranges::all_of(launched_, [](const auto &launch) {
          return launch.first.loops.empty() && collect(expressionsOf(launch.first.body), Op::Fold).empty();
        }))
      throw Refusal{{},
                    "this region has no loop that writes an array",
                    "put the pragma on a loop nest that stores a value for each cell"};
    keepEarlierReads(accesses);
    for (const Trap &trap : region_.traps)
      addTrap(model_, trap, plan_);
    roles_.handOverBoxes(plan_);
    for (auto &[pointer, array] : plan_.arrays) {
      array.isScratch = isScratch(pointer);
      array.isPlane = isLocalArray(pointer);
      if (region_.objectBytes.contains(pointer) && (array.has(Touch::MayRead) || array.has(Touch::MayReadAnywhere)) &&
          !scatters_.lists.contains(pointer))
        array.objectBytes = region_.objectBytes.at(pointer);
    }
    if (plan_.hasUnmarkedStores)
      plan_.markers.clear();
    dropNeedlessLoadChecks(plan_);
    chooseTables(plan_);
    allowInPlace(region_, plan_);

    size_t number = 0;
    forEachLaunch(plan_.commands,
                  [&](Launch &launch) { addStageGraph(model_, launch, plan_, launched_[number++].second); });
    dropDeadLaunches(plan_);
    if (const Expr wraps = model_.toExpr(model_.misjudged()); !isFalse(wraps))
      plan_.checks.push_back(
          {negate(wraps), "a counter is too large, or a size is negative, for the 32-bit arithmetic done on it"});
    return plan_;
  }

private:
  bool isScratch(Expr array) const {
    return isLocalArray(array) || (region_.scratch.contains(array) && !roles_.exchanges(array));
  }

  /// Those that need memory are stores like any other, to a temporary array.
  void addLiveOuts() {
    Body body;
    for (const LiveOut &liveOut : region_.liveOuts) {
      const bool needsKernel = liveOut.value->loads || isHalf(liveOut.value.type());
      if (needsKernel && liveOut.value.type() == Type::Pointer)
        throw Refusal{liveOut.site,
                      fmt::format("the pointer '{}' is used after the region, and where it points depends on the data",
                                  liveOut.address->name),
                      "keep an index instead"};
      const bool isThere = liveOut.value.is(Op::Load) && liveOut.value[0].is(Op::Temporary);
      const Expr slot = isThere       ? liveOut.value[0]
                        : needsKernel ? temporaryElement(liveOut.address->name + "_last", liveOut.value.type()).array
                                      : Expr();
      plan_.liveOuts.push_back({liveOut, slot});
      if (slot && !isThere)
        body.stores.push_back({slot, index(0), liveOut.value, boolean(true), liveOut.site});
    }
    if (!body.stores.empty())
      statements_.emplace_back(std::move(body));
  }

  /// What the last cell of an in-place nest read is still there before the nest, if its cells are independent.
  void placeLiveOuts(std::vector<Access> &accesses) {
    const bool afterOneNest = plan_.commands.size() == 2 && launched_.size() == 2 &&
                              statements_.size() > region_.statements.size() &&
                              std::holds_alternative<Launch>(plan_.commands[0]) && scatters_.arrays.empty() &&
                              std::ranges::none_of(launched_[0].first.loops, &NestLoop::serial);
    const auto seesNest = [&](const Access &a) {
      return a.body == 1 && !a.writes && !a.earlier && plan_.arrays.at(a.array).written;
    };
    if (!afterOneNest || std::ranges::any_of(accesses, seesNest))
      return;
    std::swap(plan_.commands[0], plan_.commands[1]);
    std::swap(launched_[0], launched_[1]);
    for (Access &access : accesses)
      access.earlier &= access.body == 0;
  }

  std::vector<Command> planAll(const std::vector<Statement> &written, const std::vector<NestLoop> &outer) {
    std::vector<Statement> statements = openLoneFolds(written);
    const std::vector<Access> accesses = accessesOf(statements, outer);
    refuseDataInShapes(accesses);
    for (const Access &access : accesses)
      if (access.writes && access.bytes->loads && !scatters_.arrays.contains(access.array))
        throw scatteredWrite(access);
    for (const Access &access : accesses)
      if (access.array.is(Op::Temporary) && !plan_.arrays.contains(access.array))
        plan_.arrays[access.array].type = access.type, plan_.arrays[access.array].written = true;
    statements = mergeNests(model_, plan_, statements, outer, [&](const Nest &nest) {
      return scatteredBy(asStatement(nest), outer).empty() && orderOf(nest, outer).isSweep();
    });
    std::vector<Command> commands;
    for (const Statement &statement : statements)
      std::ranges::move(planOne(statement, outer), std::back_inserter(commands));
    return commands;
  }

  std::vector<Command> planOne(const Statement &statement, const std::vector<NestLoop> &outer) {
    model_.extendBudget();
    if (const auto *loop = std::get_if<Loop>(&statement); loop && holdsRing(*loop))
      return keepOnHost(*loop, outer);
    const std::set<Expr> scattered = scatteredBy(statement, outer);
    if (const auto nest = asNest(statement))
      return scattered.empty()              ? planNest(*nest, outer)
             : scatters_.hasList(scattered) ? planScatter(*nest, outer, scattered)
                                            : planHistogram(*nest, outer, scattered);
    std::vector<Access> ordered = accessesOf({statement}, outer);
    if (!scattered.empty() && !countsApart(statement, ordered, scattered))
      return keepOnHost(std::get<Loop>(statement), outer);
    std::erase_if(ordered, [&](const Access &access) { return scattered.contains(access.array); });

    const Dependences dependences(model_, plan_, ordered, outer.size());
    const Verdict verdict = dependences.canDistribute();
    if (verdict.blocked && !scattered.empty())
      return keepOnHost(std::get<Loop>(statement), outer);
    if (verdict.blocked)
      return repeat(std::get<Loop>(statement), outer, *verdict.blocked);
    if (const Loop &loop = std::get<Loop>(statement); holdsLoop(loop) && isLikelySerial(loop, verdict))
      return keepOnHost(loop, outer);
    const Plan plan = plan_;
    const auto launched = launched_;
    try {
      dependences.rely(verdict, plan_);
      std::vector<Command> commands = planAll(distributed(statement), outer);
      // A loop on the host reuses its temporary elements, so all that touches them must stay inside it.
      if (!hasTemporaries(statement) || std::ranges::none_of(commands, [](const Command &command) {
            return std::holds_alternative<Repeat>(command);
          }))
        return commands;
    } catch (const Refusal &) { // On its own, a statement of a time loop may be a loop with nothing to run in parallel.
      if (!holdsLoop(std::get<Loop>(statement)))
        throw;
    }
    plan_ = plan, launched_ = launched;
    return keepOnHost(std::get<Loop>(statement), outer);
  }

  /// Whether these arrays are histograms that one body each updates, and so in any order.
  bool countsApart(const Statement &statement, const std::vector<Access> &accesses,
                   const std::set<Expr> &scattered) const {
    std::map<Expr, size_t> bodies;
    return !scatters_.hasList(scattered) && !hasTemporaries(statement) &&
           std::ranges::all_of(accesses, [&](const Access &a) {
             return !scattered.contains(a.array) || bodies.try_emplace(a.array, a.body).first->second == a.body;
           });
  }

  static bool hasTemporaries(const Statement &statement) {
    return std::ranges::any_of(accessesOf({statement}, {}),
                               [](const Access &a) { return a.writes && a.array.is(Op::Temporary); });
  }

  /// A time loop rewrites its cells, and so does one over rows that share a buffer. Its statements are then likely to
  /// depend on each other, and a check at the call would only send it to the CPU. That goes for the check on rows too:
  /// beside a sweep, `u[source]` seems to lie in the first row.
  static bool isLikelySerial(const Loop &loop, const Verdict &verdict) {
    return std::ranges::any_of(byArray(accessesOf(loop.statements, {})), [&](const auto &entry) {
      const std::vector<Access> &accesses = entry.second;
      const auto rewrites = [&](const Access &a) { return a.writes && !dependsOn(a.bytes, loop.counter); };
      // A short row is written out, and its stores then lie in no inner loop.
      const auto sweeps = [](const Access &a) { return !a.loops.empty(); };
      return !entry.first.is(Op::Temporary) && std::ranges::any_of(accesses, rewrites) &&
             std::ranges::any_of(accesses, sweeps) &&
             (!verdict.checks.empty() || accesses.front().body != accesses.back().body);
    });
  }

  static bool holdsLoop(const Loop &loop) {
    return std::ranges::any_of(loop.statements,
                               [](const Statement &inner) { return std::holds_alternative<Loop>(inner); });
  }

  static std::vector<Statement> distributed(const Statement &statement) {
    std::vector<Statement> nests;
    forEachBody({statement}, [&](const Body &body, const std::vector<const Loop *> &loops) {
      Nest nest = {{}, body};
      for (const Loop *around : loops)
        nest.loops.push_back({around->counter, around->descending, around->site});
      nests.push_back(asStatement(nest));
    });
    return nests;
  }

  std::vector<Command> repeat(const Loop &loop, const std::vector<NestLoop> &outer,
                              const std::pair<Access, Access> &conflict) {
    if (!holdsLoop(loop))
      throw refusalFor(conflict);
    return keepOnHost(loop, outer);
  }

  std::vector<Command> keepOnHost(Loop loop, std::vector<NestLoop> outer) {
    shareTemporaries(loop);
    outer.push_back({loop.counter, loop.descending, loop.site, true});
    return {Repeat{outer.back(), planAll(loop.statements, outer), loop.rings}};
  }

  static std::vector<NestLoop> joined(std::vector<NestLoop> outer, const Nest &nest) {
    outer.insert(outer.end(), nest.loops.begin(), nest.loops.end());
    return outer;
  }

  Nest untiled(const Nest &nest, const std::vector<NestLoop> &outer) {
    Nest merged = nest;
    while (auto fewer = untile(merged))
      merged = std::move(*fewer);
    if (merged.loops.size() == nest.loops.size())
      return nest;
    const Dependences dependences(model_, plan_, accessesOf(merged.body, joined(outer, merged)), outer.size());
    bool isSweep = true;
    for (size_t i = 0; i < merged.loops.size(); ++i)
      isSweep = isSweep && !dependences.isFree(outer.size() + i).blocked;
    if (isSweep)
      return merged;
    // Tiles keep the order of two cells if one comes no later than the other along every axis.
    const auto kept = std::ranges::mismatch(merged.loops, nest.loops, {}, &NestLoop::counter, &NestLoop::counter).in1 -
                      merged.loops.begin();
    const Verdict verdict =
        dependences.judgeDistances([&](const Access &, const Access &, const Dependences::Distance &distance) {
          const std::span tiled = std::span(distance).subspan(outer.size() + static_cast<size_t>(kept));
          return std::ranges::all_of(tiled, [](const auto &apart) { return apart && *apart >= 0; }) ||
                 std::ranges::all_of(tiled, [](const auto &apart) { return apart && *apart <= 0; });
        });
    if (verdict.blocked || std::ranges::any_of(nest.loops, &NestLoop::descending))
      return nest;
    dependences.rely(verdict, plan_);
    return merged;
  }

  std::vector<Command> planNest(const Nest &written, const std::vector<NestLoop> &outer) {
    if (startsOverlappingPatches(written, outer))
      return keepOnHost(std::get<Loop>(asStatement(written)), outer);
    const Nest nest = untiled(written, outer);
    Order order = orderOf(nest, outer);
    if (const auto opened = order.isSweep() ? withLineFoldOpened(nest, order.reduces()) : std::nullopt) {
      order.rely(plan_);
      return planAll(distributed(*opened), outer);
    }
    const bool isRecurrence = !order.isSweep() && order.findRecurrence();
    if (const auto &lines = order.lines(); lines && lines->lines.serial && !order.reduces())
      if (const auto passes = splitAxes(order.nest(), *lines, order.when(), plan_.fp); !passes.empty()) {
        order.rely(plan_);
        return planAll(passes, outer);
      }
    const auto free = std::ranges::count(order.nest().loops, false, &NestLoop::serial);
    // One thread may fill a table of the region's own, once. See TabulateScalars.cpp.
    const bool fillsTable = outer.empty() && nest.loops.size() == 1 && !order.reduces() &&
                            std::ranges::all_of(nest.body.stores, isLocalArray, &Store::array);
    if (free == 0 && !nest.loops.empty() && !isRecurrence && !fillsTable) {
      if (const auto commands = planApart(independentParts(nest), outer))
        return *commands;
      if (nest.loops.size() == 1)
        throw order.refusal();
      return keepOnHost(std::get<Loop>(asStatement(nest)), outer);
    }
    // In the threads, a time loop would need its cells to be independent across steps as well.
    if (nest.loops.size() > 2 && order.nest().loops[0].serial && !isRecurrence && !order.reduces() && order.hasChecks())
      return keepOnHost(std::get<Loop>(asStatement(nest)), outer);
    if (free > kMaxThreadLoops)
      throw Refusal{nest.site(), fmt::format("more than {} loops over cells nest here", kMaxThreadLoops),
                    "put the pragma on an inner loop"};

    if (isRecurrence || order.reduces() || !checkAsWall(order.nest(), order.when(), plan_))
      order.rely(plan_);
    const std::vector<Access> accesses = order.accesses();
    std::set<Expr> masked = addFootprints(model_, roles_.toArrays(order.accessesOfTotals()), plan_).masked;
    Coverage coverage = addFootprints(model_, roles_.toArrays(accesses), plan_);
    const Knowledges knowledge = roles_.toRoles(accesses, coverage.knowledge);
    launched_.emplace_back(order.nest(), knowledge);
    masked.merge(coverage.masked);
    std::erase_if(masked, [&](Expr array) { return array.is(Op::Temporary) || isScratch(array); });
    addMarker(model_, nest, outer, masked, knowledge, roles_, plan_);
    Launch launch = order.launch(knowledge);
    surveyAhead(model_, launch, nest, outer, roles_, plan_);
    if (region_.forgoesSurveys)
      forgoSurvey(launch, roles_, plan_);
    return {std::move(launch)};
  }

  std::set<Expr> scatteredBy(const Statement &statement, const std::vector<NestLoop> &outer) {
    std::set<Expr> arrays;
    for (const Access &access : scatters_.arrays.empty() ? std::vector<Access>{} : accessesOf({statement}, outer))
      if (scatters_.arrays.contains(access.array) && isScattered(model_, access, plan_))
        arrays.insert(access.array);
    return arrays;
  }

  /// Its other stores are a nest of their own, and come second: they may overwrite what it counts.
  std::vector<Command> planHistogram(const Nest &nest, const std::vector<NestLoop> &outer,
                                     const std::set<Expr> &scattered) {
    Nest counting = {nest.loops, {}}, rest = counting;
    for (const Store &store : nest.body.stores)
      (scattered.contains(store.array) ? counting : rest).body.stores.push_back(store);
    std::vector<Access> shared = accessesOf({asStatement(counting), asStatement(rest)}, outer);
    std::erase_if(shared, [&](const Access &access) { return scattered.contains(access.array); });
    const Dependences dependences(model_, plan_, shared, outer.size());
    const Verdict verdict = dependences.canDistribute();
    if (verdict.blocked)
      throw Refusal{counting.body.stores[0].site,
                    fmt::format("what this nest counts depends on '{}', which its earlier cells change",
                                verdict.blocked->first.array->name),
                    "store the values in an array, and count them in a loop of their own"};
    dependences.rely(verdict, plan_);
    std::vector<Command> commands = planScatter(counting, outer, scattered);
    if (!rest.body.stores.empty())
      std::ranges::move(planNest(rest, outer), std::back_inserter(commands));
    return commands;
  }

  std::vector<Command> planScatter(const Nest &nest, const std::vector<NestLoop> &outer,
                                   const std::set<Expr> &scattered) {
    std::vector<Access> regular, anywhere;
    std::ranges::partition_copy(accessesOf({asStatement(nest)}, outer), std::back_inserter(anywhere),
                                std::back_inserter(regular),
                                [&](const Access &access) { return scattered.contains(access.array); });
    Coverage coverage = addFootprints(model_, roles_.toArrays(regular), plan_);
    Knowledges knowledge = roles_.toRoles(regular, coverage.knowledge);
    for (const Expr array : scattered)
      knowledge[array] = Knowledge::Loose;
    const bool isList = scatters_.hasList(scattered);
    for (const Access &access : roles_.toArrays(anywhere)) {
      plan_.arrays.at(access.array).add(Touch::Scatters, {boolean(true), {}});
      if (isList)
        plan_.arrays.at(access.array).add(Touch::MayReadAnywhere, {boolean(true), {}});
      else if (access.writes)
        addPossibleReads(model_, access, plan_);
      coverage.masked.insert(access.array);
    }
    launched_.emplace_back(nest, knowledge);

    Launch launch = launchOfScatter(model_, nest, outer, knowledge, plan_);
    if (!isList)
      freeItsOrder(launch, plan_);
    surveyAhead(model_, launch, nest, outer, roles_, plan_);
    std::erase_if(coverage.masked, [&](Expr array) { return array.is(Op::Temporary) || isScratch(array); });
    addMarker(model_, nest, outer, coverage.masked, knowledge, roles_, plan_);
    // A marker must not run before its places are known to exist.
    plan_.hasUnmarkedStores |= !launch.isSurveyed && !std::ranges::all_of(nest.body.stores, usesOldValue);
    return {std::move(launch)};
  }

  /// Nothing unless each is launched whole.
  std::optional<std::vector<Command>> planApart(const std::vector<Nest> &nests, const std::vector<NestLoop> &outer) {
    const auto needsHost = [&](const Nest &nest) {
      Order order = orderOf(nest, outer);
      return std::ranges::all_of(order.nest().loops, &NestLoop::serial) && !order.findRecurrence();
    };
    if (nests.size() < 2 || std::ranges::any_of(nests, needsHost))
      return std::nullopt;
    std::vector<Command> commands;
    for (const Nest &nest : nests)
      std::ranges::move(planNest(nest, outer), std::back_inserter(commands));
    return commands;
  }

  Order orderOf(const Nest &nest, const std::vector<NestLoop> &outer) {
    model_.extendBudget();
    return {model_, plan_, region_.requests.reductions, nest, outer};
  }

  /// A value read before a loop is read again by each cell that uses it, so it must not have changed.
  void keepEarlierReads(std::vector<Access> accesses) {
    std::set<Expr> arrays;
    for (const Access &access : accesses)
      if (access.earlier)
        arrays.insert(access.array);
    std::erase_if(accesses, [&](const Access &a) { return !arrays.contains(a.array) || (!a.writes && !a.earlier); });
    const Dependences dependences(model_, plan_, accesses, 0);
    const Verdict verdict = dependences.keepsEarlierReads();
    if (verdict.blocked)
      throw Refusal{verdict.blocked->second.site,
                    fmt::format("this element of '{}' is kept in a variable while the region overwrites it",
                                verdict.blocked->first.array->name),
                    "read it before the region, or copy it to another array in a nest of its own",
                    {{verdict.blocked->first.site, "it is written here"}}};
    dependences.rely(verdict, plan_);
  }

  const Region &region_;
  std::vector<Statement> statements_;
  RotatingBuffers roles_;
  Model model_;
  Plan plan_;
  Scatters scatters_;
  std::vector<std::pair<Nest, Knowledges>> launched_; // in order, as the source has them
};

/// A coarse analysis may take a row for longer than its pitch, and every call would then fall back.
bool hasRowsThatOverlap(const Plan &plan) {
  for (const auto &[pointer, array] : plan.arrays)
    for (const auto &[touch, box] : array.boxes)
      for (size_t i = 1; touch == Touch::RequireDistinct && i < box.ranges.size(); ++i)
        if (const Range &row = box.ranges[i];
            toPolynomial((row.last - row.first) * row.stride - box.ranges[i - 1].stride, 64).asConstant() >= 0)
          return true;
  return false;
}

} // namespace

Plan analyse(const Region &region, FpMode fp, Precision finest) {
  checkSize(region);
  const auto attempt = [&](Precision precision, unsigned long budget) -> std::optional<Plan> {
    try {
      return Planner(region, fp, precision, budget).run();
    } catch (const isl::exception_quota &) {
      return std::nullopt;
    } catch (const Refusal &) { // What it blames may be only the lack of precision.
      if (precision == Precision::Full)
        throw;
      return std::nullopt;
    }
  };
  for (const Precision precision : {Precision::Full, Precision::Coarse, Precision::Linear})
    if (auto plan = precision < finest ? std::nullopt : attempt(precision, Model::kBudget)) {
      auto finer = precision > finest && hasRowsThatOverlap(*plan) ? attempt(finest, 2 * Model::kBudget) : std::nullopt;
      return std::move(finer ? *finer : *plan);
    }
  // The result may rest on the very guard that is dear, as in a red-black sweep.
  if (auto plan = attempt(finest, 2 * Model::kBudget))
    return std::move(*plan);
  throw Refusal{{},
                "the bounds, guards and subscripts of this region are too intricate to analyse",
                "simplify its conditions on counters, or split it into several regions"};
}

std::string islVersion() { return isl_version(); }

} // namespace systole
