#include "GraphBuilder.h"

#include "Probes.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr int kWidestMiddle = 13;
constexpr size_t kMaxSources = 24;
constexpr std::int64_t kMaxUnrolledTrips = 32;

bool isSameStream(const Stream &a, const Stream &b) {
  return a.array == b.array && a.origin == b.origin && a.strides == b.strides;
}

/// In elements for each cell. The rows that steps hand on, and those that warps exchange, have one.
int maxRateOf(const StageGraph &graph) {
  if (graph.halo == Halo::Loaded)
    return 32;
  return graph.halo == Halo::Recomputed && !graph.repeats && graph.axes.size() <= kMiddle ? kMaxChannels : 1;
}

/// Whether a window, which always holds the lane's own cells, is small enough for registers and shuffles.
bool fitsWindow(Axis axis, Reach reach, int rate) {
  if (axis != kLane)
    return reach.width() <= (axis == kMarch ? kWidestWindow : kWidestMiddle);
  return ceilDivide(-std::min(reach.min, 0), rate) + std::max(reach.max, 0) / rate <= kWidestWindow;
}

} // namespace

/// An address in elements: origin + stride * (counter + offset), summed over the axes.
struct GraphBuilder::Place {
  std::array<Polynomial, 3> strides, offsets; // the lane's offset is in elements
  Polynomial origin;

  Polynomial unit(Axis axis) const { return axis == kLane ? Polynomial(1) : strides.at(axis); }
  int rate() const { return static_cast<int>(strides[kLane].constantTerm()); }
  Reach reach(Axis axis) const { return reachOf(offsets.at(axis).toExpr()).value_or(Reach{}); }
  /// Moves a constant part of an offset into the origin.
  void rebase(Axis axis, std::int64_t by) {
    offsets.at(axis) += -by;
    origin += unit(axis) * by;
  }
  Stream streamOf(Expr array, Type type) const {
    return {array, type, origin.toExpr(), {strides[0].toExpr(), strides[1].toExpr(), strides[2].toExpr()}, rate()};
  }
};

GraphBuilder::GraphBuilder(const Plan &plan, Knowledges knowledge, std::vector<Expr> axes, Halo halo, Expr step)
    : plan_(&plan), knowledge_(std::move(knowledge)), step_(step) {
  graph.axes = std::move(axes);
  graph.halo = halo;
  graph.repeats = static_cast<bool>(step);
}

bool GraphBuilder::movesWithCell(Expr e) const {
  return e->loads || std::ranges::any_of(graph.axes, [&](Expr axis) { return dependsOn(e, axis); });
}

bool GraphBuilder::isExact(Expr array) const {
  return !knowledge_.contains(array) || knowledge_.at(array) <= Knowledge::Masked;
}

std::optional<GraphBuilder::Place> GraphBuilder::placeOf(Expr array, Expr bytes) {
  if (array.is(Op::Table) || plan_->arrays.at(array).mixed || plan_->arrays.at(array).table ||
      (step_ && dependsOn(bytes, step_)))
    return std::nullopt;
  Polynomial rest = expandAddress(bytes).dividedBy(unitOf(plan_->arrays.at(array)));
  Place place;
  const std::span tiled(graph.axes.data(), std::min(graph.axes.size(), kAxes.size()));
  for (size_t axis = 0; axis < tiled.size(); ++axis) {
    place.strides.at(axis) = rest.extractFactorOf(tiled[axis]);
    if (place.strides.at(axis).hasAtom([](Expr atom) { return !isInvariant(atom); }))
      return std::nullopt;
  }
  const auto rate = place.strides[kLane].asConstant();
  const auto differsInTile = [&](Expr atom) {
    return isData(atom) || std::ranges::any_of(tiled, [&](Expr axis) { return dependsOn(atom, axis); });
  };
  if (!rate || *rate < 1 || *rate > maxRateOf(graph) || rest.hasAtom(differsInTile))
    return std::nullopt;

  for (const Axis axis : {kMarch, kMiddle, kLane})
    if (axis < tiled.size() && !place.unit(axis).isZero())
      place.offsets.at(axis) = takeMultiples(rest, place.unit(axis));
  place.origin = rest;
  const auto isIrregular = [&](Expr atom) {
    return std::ranges::any_of(atom->variables, [&](Expr variable) {
      return movesWithCell(variable) ? std::ranges::count(graph.axes, variable) == 0 : tapCounters_.contains(variable);
    });
  };
  const bool regular = !rest.hasAtom(isIrregular) && std::ranges::all_of(place.offsets, [](const Polynomial &offset) {
    return reachOf(offset.toExpr()).has_value();
  });
  wantsUnrolling |= !regular;
  return regular ? std::optional(place) : std::nullopt;
}

/// Takes out of `rest` the multiples of `stride` by constants and by tap counters.
Polynomial GraphBuilder::takeMultiples(Polynomial &rest, const Polynomial &stride) const {
  const auto &[lead, factor] = *stride.terms().begin();
  Polynomial multiples;
  for (const auto &[monomial, coefficient] : rest.terms()) {
    Monomial others;
    std::ranges::set_difference(monomial, lead, std::back_inserter(others));
    if (!std::ranges::includes(monomial, lead) || others.size() > 1)
      continue;
    // A literal pitch leaves the nearest column; a run-time one leaves a phase, as in downsampling.
    if (others.empty())
      multiples += floorDivide(coefficient + (lead.empty() ? (factor - (factor > 0 ? 1 : -1)) / 2 : 0), factor);
    else if (tapCounters_.contains(others[0]) && !movesWithCell(others[0]) && coefficient % factor == 0)
      multiples += Polynomial(others, coefficient / factor);
  }
  rest = rest - multiples * stride;
  return multiples;
}

/// The source whose window has room for a read, which is restated in that source's terms.
GraphBuilder::Source *GraphBuilder::sourceFor(Expr read, Place &place) {
  for (Source &source : sources_) {
    const Stage &stage = graph.stages[source.stage];
    Place moved = place;
    bool room = true;
    for (const Axis axis : kAxes) {
      moved.rebase(axis, source.anchor.at(axis));
      Reach reach = source.reach.at(axis);
      reach.include(moved.reach(axis));
      room = room && fitsWindow(axis, reach, stage.rate);
    }
    if (room && isSameStream(stage, moved.streamOf(read[0], read.type()))) {
      place = moved;
      return &source;
    }
  }
  if (sources_.size() == kMaxSources || (!isTrue(read[2]) && !isExact(read[0])))
    return nullptr;
  Source source = {graph.stages.size(), {}, {}, {}};
  for (const Axis axis : kAxes) {
    if (std::abs(place.reach(axis).min) > kWidestWindow * (axis == kLane ? place.rate() : 1) / 2 + 4)
      place.rebase(axis, source.anchor.at(axis) = place.reach(axis).min);
    if (!fitsWindow(axis, place.reach(axis), place.rate()))
      return nullptr;
    source.reach.at(axis) = source.certain.at(axis) = place.reach(axis);
  }
  graph.stages.push_back({place.streamOf(read[0], read.type())});
  return &sources_.emplace_back(source);
}

Expr GraphBuilder::streamTapFor(Expr read) {
  const bool isLoose = knowledge_.contains(read[0]) && knowledge_.at(read[0]) == Knowledge::Loose;
  std::optional<Place> place = isLoose ? std::nullopt : placeOf(read[0], read[1]);
  Source *source = place ? sourceFor(read, *place) : nullptr;
  if (!place || !source)
    return {};
  std::vector<Expr> offsets;
  for (const Axis axis : kAxes) {
    const Reach reach = place->reach(axis), certain = source->certain.at(axis);
    source->reach.at(axis).include(reach);
    offsets.push_back(place->offsets.at(axis).toExpr(Type::I32));
    const int scale = axis == kLane ? place->rate() : 1;
    if (!isTrue(read[2]) && !isExact(read[0]))
      margins.at(axis).include({static_cast<int>(floorDivide(reach.min - certain.min, scale)),
                                static_cast<int>(ceilDivide(reach.max - certain.max, scale))});
  }
  return graph.tap(source->stage, offsets);
}

Expr GraphBuilder::fieldTapFor(Expr read) {
  std::vector<Expr> offsets;
  for (const Expr offset : read[1]->operands) {
    const Polynomial fixed = withoutWrapping(offset);
    if (fixed.hasAtom([&](Expr atom) { return !tapCounters_.contains(atom); }) || !reachOf(fixed.toExpr())) {
      wantsUnrolling = true;
      return {};
    }
    offsets.push_back(fixed.toExpr(Type::I32));
  }
  return graph.tap(stageOf(read[0]), offsets);
}

Body GraphBuilder::withTaps(Body body) {
  for (const Expr fold : collect(expressionsOf(body), Op::Fold))
    tapCounters_.insert(fold[0]);
  // Unconditional reads first: they show how far the others may be made early.
  std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
  std::ranges::stable_partition(reads, [](Expr read) { return isTrue(read[2]); });
  Substitution taps;
  for (const Expr read : reads)
    if (const Expr tap = fields_.contains(read[0]) ? fieldTapFor(read) : streamTapFor(read))
      taps[read] = tap;
  Rewriter useTaps = substituter(std::move(taps));
  rewriteAll(body, std::ref(useTaps));
  return body;
}

size_t GraphBuilder::loadedStageOf(Expr field) {
  if (loaded_.try_emplace(field, graph.stages.size()).second)
    graph.stages.push_back({fields_.at(field)});
  return loaded_.at(field);
}

size_t GraphBuilder::stageOf(Expr field) { return isWritten(field) ? written_.at(field) : loadedStageOf(field); }

void GraphBuilder::addStage(const Store &store) {
  const Expr value =
      isTrue(store.guard) ? store.value : select(store.guard, store.value, graph.tap(stageOf(store.array)));
  written_[store.array] = graph.stages.size();
  graph.stages.push_back({fields_.at(store.array), value, store.site});
}

void GraphBuilder::addOutputs(const std::vector<Store> &stores) {
  std::set<Expr> direct;
  for (const Store &store : stores) {
    std::optional<Place> place = isTrue(store.guard) ? placeOf(store.array, store.bytes) : std::nullopt;
    if (!place) {
      direct.insert(store.array);
      continue;
    }
    const std::int64_t cell = floorDivide(place->reach(kLane).min, place->rate()) * place->rate();
    for (const Axis axis : kAxes)
      place->rebase(axis, axis == kLane ? cell : place->reach(axis).min);
    const Stream stream = place->streamOf(store.array, store.value.type());
    auto output = std::ranges::find_if(graph.outputs, [&](const Output &other) { return isSameStream(other, stream); });
    if (output == graph.outputs.end())
      output = graph.outputs.insert(output, {stream, std::vector<Expr>(static_cast<size_t>(stream.rate)), store.site});
    output->values.at(static_cast<size_t>(place->reach(kLane).min)) = store.value;
    output->site = output->site.line == store.site.line ? store.site : Site{};
  }
  for (const Output &output : graph.outputs)
    if (std::ranges::count(output.values, Expr()) > 0)
      direct.insert(output.array);
  std::erase_if(graph.outputs, [&](const Output &output) { return direct.contains(output.array); });
  std::ranges::copy_if(stores, std::back_inserter(graph.stores),
                       [&](const Store &store) { return direct.contains(store.array); });
}

Tapped tapInterior(Model &model, const Nest &nest, const Plan &plan, const Substitution &positions,
                   const std::function<GraphBuilder(const Body &)> &builderFor) {
  const auto rankOf = [&](const Tapped &tapped) {
    const std::vector<Expr> roots = expressionsOf(tapped.interior.body);
    return std::pair(collect(roots, Op::Tap).empty(), workOf(roots, plan).directLoads);
  };
  std::vector<Tapped> readings;
  for (const Sample &sample : samplesOf(nest)) {
    model.extendBudget();
    Interior interior = findInterior(model, nest, sample);
    Rewriter toAxes = substituter(positions);
    rewriteAll(interior.body, std::ref(toAxes));
    const GraphBuilder start = builderFor(interior.body);
    const auto read = [&] {
      Tapped &tapped = readings.emplace_back(start, interior);
      tapped.interior.body = tapped.builder.withTaps(interior.body);
      return tapped.builder.wantsUnrolling;
    };
    if (read()) {
      Rewriter unroll = unroller([](const Fold &fold) {
        return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxUnrolledTrips && fitsWrittenOut(fold);
      });
      rewriteAll(interior.body, std::ref(unroll));
      read();
    }
    const auto best = std::ranges::min_element(readings, {}, rankOf);
    if (rankOf(*best).second == 0 && (!rankOf(*best).first || !positions.empty()))
      break;
  }
  return std::ranges::min(readings, {}, rankOf);
}

} // namespace systole
