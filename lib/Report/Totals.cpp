// What a whole step costs, beside the least that it could. Each kernel may be at its roofline while the step still
// moves far more than it must:
//
//   b = f(a); a = g(b)    in two kernels moves a, b, b and a;    one pass would read a and write a
//
// See test/report/totals.test.
#include "Totals.h"

#include "Taps.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <numeric>

namespace systole {
namespace {

/// A loop of up to so many trips runs over components or ghost layers, unless it is along a short side of the grid.
constexpr std::int64_t kMaxComponents = 32, kThickestGhosts = 4;

/// Whether the nest reads an array at two places along this loop.
bool readsNeighboursAlong(const Nest &nest, Expr counter) {
  std::map<Expr, std::set<Polynomial>> places;
  for (const Expr read : collect(expressionsOf(nest.body), Op::Load))
    if (dependsOn(read[1], counter) && !read[1]->loads)
      places[read[0]].insert(withoutWrapping(read[1]));
  return std::ranges::any_of(places, [&](const auto &entry) {
    return std::ranges::any_of(entry.second, [&](const Polynomial &place) {
      const Polynomial step = Polynomial(place).extractFactorOf(counter);
      return step.isZero() || entry.second.contains(place + step);
    });
  });
}

std::set<std::int64_t> shortSidesOf(const Plan &plan) {
  std::set<std::int64_t> sides;
  forEachLaunch(plan.commands, [&](const Launch &launch) {
    for (const Expr counter : launch.nest.counters())
      if (const auto trips = tripsOf(counter);
          trips > 2 * kThickestGhosts && readsNeighboursAlong(launch.nest, counter))
        sides.insert(*trips);
  });
  return sides;
}

/// A nest's loops, as those over the grid and the others.
struct GridShape {
  std::vector<Expr> counters = {};
  std::multiset<Polynomial> sides = {}; // roughly: n - 2 counts as n, and 1022 as 1024
  double components = 1;
};

GridShape gridShapeOf(const Nest &nest, const std::set<std::int64_t> &shortSides) {
  GridShape shape;
  for (const Expr counter : nest.counters()) {
    const Polynomial side = toPolynomial(counter[1] - counter[0], 64);
    const auto trips = tripsOf(counter);
    const auto isAsLong = [&](std::int64_t known) { return std::abs(known - *trips) <= kThickestGhosts; };
    if (trips && *trips <= kMaxComponents && std::ranges::none_of(shortSides, isAsLong)) {
      shape.components *= static_cast<double>(*trips);
    } else {
      shape.counters.push_back(counter);
      shape.sides.insert(trips
                             ? Polynomial(std::max<std::int64_t>((*trips + kMaxComponents) / (2 * kMaxComponents), 1) *
                                          2 * kMaxComponents)
                             : side - side.constantTerm());
    }
  }
  return shape;
}

/// The bytes of each array that one iteration of a nest must read and write.
struct Usage {
  std::map<Expr, double> reads, writes;
};

Usage usageOf(const Launch &launch, const GridShape &shape, const Plan &plan) {
  const auto sweeps = [&](Expr bytes) {
    return std::ranges::all_of(shape.counters, [&](Expr counter) { return dependsOn(bytes, counter); });
  };
  Usage usage;
  for (const Expr load : collect(expressionsOf(launch.nest.body), Op::Load))
    if (!load[0].is(Op::Table) && !plan.arrays.at(load[0]).table)
      usage.reads[load[0]] = std::max<double>(usage.reads[load[0]], sweeps(load[1]) ? bytesOf(load.type()) : 0);
  if (const StageGraph *graph = launch.graph()) {
    std::set<std::pair<Expr, Expr>> streams;
    std::map<Expr, double> streamed;
    for (const Stage &stage : graph->stages)
      if (!stage.value && streams.emplace(stage.array, stage.origin).second)
        usage.reads[stage.array] = streamed[stage.array] += stage.rate * bytesOf(stage.type);
  }
  std::set<std::pair<Expr, Expr>> places;
  for (const Store &store : launch.nest.body.stores)
    if (places.emplace(store.array, store.bytes).second)
      usage.writes[store.array] += sweeps(store.bytes) ? bytesOf(store.value.type()) : 0;
  return usage;
}

std::vector<std::string> namesIn(const std::map<Expr, double> &bytes) {
  std::vector<Expr> arrays;
  std::ranges::transform(bytes, std::back_inserter(arrays), &std::pair<const Expr, double>::first);
  std::vector<std::string> names = distinctNamesOf(arrays);
  std::ranges::sort(names);
  return names;
}

/// The call decides how many launches thin nests share. Opposite walls run alike and share one, and others meet.
double usualLaunchesOf(const std::vector<const Launch *> &parts) {
  std::map<Expr, std::set<std::set<std::pair<Polynomial, Polynomial>>>> directions;
  size_t most = 1;
  for (const Launch *launch : parts)
    for (const Walk &walk : launch->part ? launch->part->touches : std::vector<Walk>{}) {
      std::set<std::pair<Polynomial, Polynomial>> direction;
      for (const Range &range : walk.ranges) {
        const Polynomial length = toPolynomial(range.last - range.first, 64), stride = toPolynomial(range.stride, 64);
        direction.emplace(length - length.constantTerm(), stride * stride);
      }
      if (walk.writes)
        directions[walk.array].insert(direction);
      most = std::max(most, directions[walk.array].size());
    }
  return static_cast<double>(most);
}

/// The launches of one time step, or those of a call that are in no time loop.
class StepTally {
public:
  StepTally(const Plan &plan, const Repeat *loop) : plan_(plan), loop_(loop), shortSides_(shortSidesOf(plan)) {
    const bool isOnHost = plan.hostLoop && loop == std::get_if<Repeat>(plan.commands.data());
    totals_.isStep = loop;
    totals_.counter = loop && !isOnHost ? loop->loop.counter->name : "";
    totals_.line = loop ? loop->loop.site.line : plan.site.line;
  }

  void addLaunch(const Launch &launch, size_t kernel) {
    const auto *front = launch.as<Wavefront>();
    totals_.launches += (launch.reduction ? 2.0 : 1.0) / (front ? std::max(front->sweeps, 1) : 1);
    addNest(launch, kernel);
  }

  void addSharedLaunches(const std::vector<const Launch *> &parts) {
    totals_.launches += parts.empty() ? 0 : usualLaunchesOf(parts);
  }

  void addFusion(const Fusion &fusion, const std::vector<Command> &commands, size_t kernel) {
    totals_.launches +=
        (1.0 + fusion.graph.hasRim + fusion.graph.hasFringes() + !fusion.scalars.empty()) / fusion.schedule.steps;
    isMerged_ = fusion.schedule.steps > 1;
    forEachLaunch(commands, [&](const Launch &launch) { addNest(launch, kernel); });
  }

  /// A nest that is no launch of its own.
  void addNest(const Launch &launch, size_t kernel) {
    const GridShape shape = gridShapeOf(launch.nest, shortSides_);
    nests_.push_back({&launch, kernel, shape, usageOf(launch, shape, plan_)});
    axes_ = std::max(axes_, shape.counters.size());
  }

  void addInnerLoop() { totals_.leavesOutLoops = true; }
  bool isEmpty() const { return nests_.empty(); }

  Totals finish(const std::vector<KernelFacts> &kernels) {
    linkNests();
    totals_.bytes = bytesMoved(kernels);
    if (totals_.bytes && !totals_.leavesOutLoops)
      totals_.leastBytes = isMerged_ ? leastBytes() : std::min(leastBytes(), *totals_.bytes);
    return totals_;
  }

private:
  struct Entry {
    const Launch *launch;
    size_t kernel;
    GridShape shape;
    Usage usage;
  };

  /// The others run over a wall or a point, and have too few cells to count.
  bool isWide(const Entry &nest) const { return nest.shape.counters.size() == axes_ || isFlat(nest); }

  /// One loop over all elements of its arrays, as in `for (i = 0; i < cells; ++i) x[i] += p[i]`.
  bool isFlat(const Entry &nest) const {
    const auto hasItsSide = [&](const Entry &other) {
      return other.shape.counters.size() == axes_ && other.shape.sides.contains(*nest.shape.sides.begin());
    };
    if (nest.shape.counters.size() != 1 || std::ranges::any_of(nests_, hasItsSide))
      return false;
    const Expr counter = nest.shape.counters[0];
    return std::ranges::all_of(nest.launch->nest.body.stores, [&](const Store &store) {
      Polynomial address = withoutWrapping(store.bytes);
      return address.extractFactorOf(counter).asConstant() && address.asConstant();
    });
  }

  bool overwrites(const Entry &nest, Expr array) const {
    return isWide(nest) && std::ranges::any_of(nest.launch->nest.body.stores, [&](const Store &store) {
             return store.array == array && !isData(store.guard);
           });
  }

  void linkNests() {
    std::map<Expr, std::vector<size_t>> writers;
    for (const Entry &nest : nests_) {
      NestFacts facts = {nest.launch->nest.site().line, nest.kernel, namesIn(nest.usage.reads),
                         namesIn(nest.usage.writes)};
      for (const auto &[array, bytes] : nest.usage.reads)
        facts.sources.insert(writers[array].begin(), writers[array].end());
      for (const auto &[array, bytes] : nest.usage.writes) {
        // What updates an array in place stands for the writers before it.
        if (overwrites(nest, array) || nest.usage.reads.contains(array))
          writers[array].clear();
        writers[array].push_back(totals_.nests.size());
      }
      totals_.nests.push_back(std::move(facts));
    }
  }

  /// Nothing if the kernels have no cell in common, as a product and a stencil have not.
  std::optional<double> bytesMoved(const std::vector<KernelFacts> &kernels) {
    std::map<size_t, const Entry *> deepest;
    std::set<Polynomial> sizes;
    for (const Entry &nest : nests_)
      if (isWide(nest) && !nest.launch->nest.loops.empty()) {
        const Entry *&known = deepest.try_emplace(nest.kernel, &nest).first->second;
        known = nest.launch->nest.loops.size() > known->launch->nest.loops.size() ? &nest : known;
        sizes.insert(
            std::accumulate(nest.shape.sides.begin(), nest.shape.sides.end(), Polynomial(1), std::multiplies()));
      }
    totals_.assumesOneSize = sizes.size() > 1;
    double bytes = 0;
    for (const auto &[kernel, nest] : deepest) {
      const std::optional<Prediction> &prediction = kernels.at(kernel).prediction;
      if (!prediction || prediction->isPerTerm)
        return std::nullopt;
      bytes += prediction->bytes * (axes_ > 0 ? nest->shape.components : 1);
    }
    return deepest.empty() ? std::nullopt : std::optional(bytes);
  }

  /// Each array that comes in is read once, and each that is needed afterwards is written once.
  double leastBytes() const {
    std::map<Expr, double> read, written;
    std::set<Expr> overwritten;
    for (const Entry &nest : nests_) {
      const double components = !isWide(nest) ? 0 : axes_ > 0 ? nest.shape.components : 1;
      for (const auto &[array, bytes] : nest.usage.reads)
        if (!overwritten.contains(array) && components * bytes > 0)
          read[array] = std::max(read[array], components * bytes);
      for (const auto &[array, bytes] : nest.usage.writes) {
        written[array] = std::max(written[array], components * bytes);
        if (overwrites(nest, array))
          overwritten.insert(array);
      }
    }
    double sum = 0;
    for (auto [array, bytes] : read) {
      // Reads that are no constant distance apart count as streams of their own, though they may be neighbours.
      for (const Expr role : rotationOf(array, loop_))
        bytes = overwritten.contains(role) ? std::min(bytes, written.at(role)) : bytes;
      sum += bytes;
    }
    for (const auto &[array, bytes] : written)
      sum += (loop_ ? outlivesStep(array, read) : outlivesCall(array)) ? bytes : 0;
    return sum;
  }

  bool outlivesCall(Expr array) const {
    const ArrayPlan &planned = plan_.arrays.at(array);
    return !planned.isScratch && !planned.isPlane && !array.is(Op::Temporary);
  }

  /// The next step reads it in some role, or each step writes another part of it.
  bool outlivesStep(Expr array, const std::map<Expr, double> &read) const {
    const auto keepsHistory = [&](const Entry &nest) {
      return std::ranges::any_of(nest.launch->nest.body.stores, [&](const Store &store) {
        return store.array == array && dependsOn(store.bytes, loop_->loop.counter);
      });
    };
    return std::ranges::any_of(rotationOf(array, loop_), [&](Expr role) { return read.contains(role); }) ||
           std::ranges::any_of(nests_, keepsHistory);
  }

  const Plan &plan_;
  const Repeat *loop_;
  const std::set<std::int64_t> shortSides_;
  std::vector<Entry> nests_;
  size_t axes_ = 0;
  bool isMerged_ = false;
  Totals totals_;
};

/// Goes through the commands in the order in which their kernels are listed.
class TotalsLister {
public:
  TotalsLister(const Plan &plan, const std::vector<KernelFacts> &kernels) : plan_(plan), kernels_(kernels) {}

  void list(const std::vector<Command> &commands, const Repeat *loop) {
    StepTally tally(plan_, loop);
    if (loop && loop->fusion)
      tally.addFusion(*loop->fusion, commands, takeKernel());
    else
      addCommands(tally, commands);
    if (!tally.isEmpty())
      all.push_back(tally.finish(kernels_));
  }

  std::vector<Totals> all;

private:
  void addCommands(StepTally &tally, const std::vector<Command> &commands) {
    for (size_t i = 0; i < commands.size(); ++i) {
      const auto *launch = std::get_if<Launch>(&commands[i]);
      if (i > 0 && finishesWith(commands[i - 1], commands[i])) {
        tally.addNest(*launch, next_ - 1);
      } else if (launch && launch->part) {
        tally.addSharedLaunches(partsFrom(commands, i));
        tally.addNest(*launch, takeKernel());
      } else if (launch) {
        tally.addLaunch(*launch, takeKernel());
      } else if (const auto *pipeline = std::get_if<Pipeline>(&commands[i])) {
        tally.addFusion(pipeline->fusion, pipeline->commands, takeKernel());
      } else {
        const auto &repeat = std::get<Repeat>(commands[i]);
        tally.addInnerLoop();
        list(repeat.commands, &repeat);
      }
    }
  }

  size_t takeKernel() {
    while (kernels_.at(next_).role == KernelFacts::Fallback)
      ++next_;
    return next_++;
  }

  const Plan &plan_;
  const std::vector<KernelFacts> &kernels_;
  size_t next_ = 0;
};

} // namespace

std::vector<Totals> totalsOf(const Plan &plan, const std::vector<KernelFacts> &kernels) {
  TotalsLister lister(plan, kernels);
  lister.list(plan.commands, nullptr);
  return std::move(lister.all);
}

} // namespace systole
