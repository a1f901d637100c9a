// Makes two programs of consecutive nests. The rim gets their statements as they are, and the march gets what is left
// of them in the interior. Both read the same inputs, and neither writes what the other reads.
#include "systole/Analysis/Stencil/Fusion.h"

#include "Domains.h"
#include "GraphBuilder.h"
#include "Lifetimes.h"
#include "Lists.h"
#include "Patches.h"
#include "Probes.h"
#include "Scalars.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <ranges>

namespace systole {
namespace {

/// The cells of a halo may lie anywhere, and must make no load outside the interior.
Body withLoadsWithin(const Sides &interior, const std::vector<Expr> &axes, Body body) {
  Rewriter guard([&](Expr e) {
    if (!e.is(Op::Load))
      return e;
    Expr inside = boolean(true);
    for (size_t axis = 0; axis < axes.size(); ++axis)
      if (const Expr at = toIndex(axes[axis]); dependsOn(e, axes[axis]) || isData(e[2]))
        inside = both(inside, both(lessEqual(interior[axis].first, at), less(at, interior[axis].second)));
    return rebuild(e, {e[0], e[1], both(inside, e[2])});
  });
  rewriteAll(body, std::ref(guard));
  return body;
}

/// An axis is an int if the counters along it are, so that the kernels read as the source does.
std::vector<Expr> axesFor(const std::vector<Placement> &placements, size_t mainNest) {
  std::vector<Expr> axes;
  for (size_t axis = 0; axis < placements.front().cell.size(); ++axis) {
    std::string name;
    Type type = Type::I32;
    for (const Placement &placement : placements)
      for (const auto &[counter, place] : placement.counters) {
        name = place.axis == axis && placement.source == mainNest && name.empty() ? counter->name : name;
        if (place.axis == axis && (counter.type() != Type::I32 || place.sign < 0 || !place.offset.isZero()))
          type = Type::I64;
      }
    axes.push_back(fresh(Op::Counter, type, name, {index(0), index(INT64_MAX)}));
  }
  return axes;
}

Substitution positionsOf(const Placement &placement, const std::vector<Expr> &axes) {
  Substitution positions;
  for (const auto &[counter, place] : placement.counters)
    positions[counter] =
        convert(counter.type(),
                ((Polynomial::atom(axes[place.axis]) - place.offset) * place.sign).toExpr(axes[place.axis].type()));
  return positions;
}

/// The rim is slow, and would be all of a grid whose few planes have walls between them.
void requireDepth(const StageGraph &graph) {
  constexpr std::int64_t kShallowest = 8;
  for (const auto &[first, end] : graph.interior)
    if (asInteger(collectTerms(end - first)).value_or(kShallowest) < kShallowest)
      throw Obstacle{fmt::format("fewer than {} cells lie between its walls along one axis", kShallowest)};
}

/// A copy needs no stage, and nor does a value that only an output takes.
void dropIdleStages(StageGraph &graph) {
  const auto isOwnCell = [&](Expr e) { return e.is(Op::Tap) && coneOf(e) == Cone{} && graph.stageOf(e).rate == 1; };
  Rewriter skipCopies([&](Expr e) {
    while (e.is(Op::Tap) && graph.stageOf(e).value && !graph.stageOf(e).hasBorder && isOwnCell(graph.stageOf(e).value))
      e = graph.tap(static_cast<size_t>(graph.stageOf(e).value->value), e->operands);
    return e;
  });
  rewriteAll(graph, std::ref(skipCopies));
  normalise(graph);
  std::map<std::int64_t, int> users;
  for (const Expr root : expressionsOf(graph))
    for (const Expr tap : collect(root, Op::Tap))
      ++users[tap->value];
  for (Output &output : graph.outputs)
    for (Expr &tap : output.values)
      if (isOwnCell(tap) && users[tap->value] == 1 && graph.stageOf(tap).value && !graph.stageOf(tap).hasBorder)
        tap = graph.stageOf(tap).value;
  normalise(graph);
}

class FusionBuilder {
public:
  FusionBuilder(const Plan &plan, std::span<const Command> launches, const PartedStep &parted, const Repeat *loop)
      : plan_(plan), launches_(launches), parted_(parted), step_(loop ? loop->loop.counter : Expr()),
        preconditions_(plan.precision, parted.nests, parted.records, step_),
        fields_(preconditions_, plan, parted.nests, loop, parted.records),
        placements_(placeStores(preconditions_, fields_, parted.nests, step_)), offsets_(preconditions_, fields_),
        domains_(preconditions_.sample(), fields_, placements_, preconditions_.mainNest()),
        builder_(plan, {}, axesFor(placements_, preconditions_.mainNest()), Halo::Recomputed, step_) {}

  Fusion build() {
    for (const Command &command : launches_)
      fusion_.sites.push_back(std::get<Launch>(command).nest.site());
    if (preconditions_.model().truthOf(allOf(parted_.conditions)).it.is_empty())
      throw Obstacle{"the nests are in different arms of a branch"};
    preconditions_.assume(allOf(parted_.conditions));
    std::vector<Nest> nests = parted_.nests;
    std::ranges::copy(parted_.lists | std::views::values, std::back_inserter(nests));
    requireOwners(preconditions_, plan_, nests, parted_.records, step_);
    results_ = parted_.records;
    fusion_.scalars = parted_.scalars;
    fusion_.members = parted_.members;
    fusion_.totals = parted_.totals;
    fusion_.trailingSteps = parted_.dropsScalars ? 1 : 0;
    std::ranges::transform(parted_.totals.parts, std::back_inserter(builder_.graph.terms),
                           &Accumulation::Part::identity);
    for (const Field &field : fields_.all())
      for (const Expr array : field.arrays)
        builder_.addField(field.streamOf(array));
    for (size_t source = 0; source <= parted_.nests.size(); ++source) {
      for (auto [list, end] = parted_.lists.equal_range(source); list != end; ++list)
        addList(list->second);
      for (const Placement &placement : placements_)
        if (placement.source == source)
          add(uses_.emplace_back(placement));
    }
    requireRoomForLists();
    for (const Field &field : fields_.all())
      addOutputs(field);
    if (std::ranges::none_of(builder_.graph.outputs, &Output::isStored) && (step_ || builder_.graph.stores.empty()))
      throw Obstacle{"none of them writes a whole grid that is used afterwards"};
    finishRim();
    finishGraph();
    fusion_.batch = parted_.batch;
    if (parted_.batch)
      keepGridsApart(*parted_.batch);
    fusion_.applies = preconditions_.all();
    return fusion_;
  }

private:
  /// The stages that one placement has become.
  struct Sweep {
    Sides interior;
    Cone reach = {};      // of its reads of fields
    bool isWhole = false; // Its interior is all of its cells.
    std::vector<size_t> stages = {};
  };

  void add(const Placement &placement) {
    auto [body, reads] = offsets_.restate(placement);
    const Substitution positions = positionsOf(placement, builder_.graph.axes);
    Update update = {body, placement.domain};
    update.observes = placement.observes;
    Rewriter toAxes = substituter(positions);
    rewriteAll(update.body, std::ref(toAxes));
    updates_.push_back({update, placement.phase, reads});

    Nest wide = {placement.nest.loops, {}};
    const auto isWide = [&](const Sides &box) {
      const bool isNarrow = domains_.isNarrow(placement, box);
      if (isNarrow && std::ranges::count(fusion_.rim.avoided, box) == 0)
        fusion_.rim.avoided.push_back(box);
      hasWalls_ |= isNarrow && placement.counters.size() > 1;
      return !isNarrow;
    };
    for (size_t i = 0; i < placement.boxes.size(); ++i)
      if (isWide(placement.boxes[i]))
        wide.body.stores.push_back(body.stores[i]);
    if (placement.observes && isWide(placement.domain))
      wide.body = body;
    if (!expressionsOf(wide.body).empty())
      addStages(placement, wide, positions, reads);
  }

  void addList(const Nest &nest) {
    std::set<Expr> written = parted_.records;
    for (const Field &field : fields_.all())
      written.insert(field.arrays.begin(), field.arrays.end());
    for (const Launch &scalar : parted_.scalars)
      std::ranges::transform(scalar.nest.body.stores, std::inserter(written, written.end()), &Store::array);
    PlacedList list =
        placeList(nest, fields_, written, step_, [&](const Field &field) { return sweepOf(field, true); });
    for (const Store &store : list.placed.update.observes ? nest.body.stores : std::vector<Store>{})
      if (!parted_.records.contains(store.array))
        throw Obstacle{
            fmt::format("line {} stores to '{}', which takes turns, or which the steps use in other ways too",
                        store.site.line, store.array->name)};
    list.placed.phase = SIZE_MAX - updates_.size();
    updates_.push_back(list.placed);
    std::ranges::move(list.reads, std::back_inserter(uses_));
  }

  void requireRoomForLists() const {
    constexpr size_t kMaxLists = 4; // as in the runtime's Rim
    if (parted_.lists.size() > kMaxLists)
      throw Obstacle{fmt::format("it has more than {} lists of sources or receivers", kMaxLists)};
    for (const PlacedUpdate &placed : updates_) {
      const Update &update = placed.update;
      // The march would have counted or recorded the cells of a hole already.
      if (update.list && (!builder_.graph.terms.empty() || (!update.observes && !builder_.graph.stores.empty())))
        throw Obstacle{fmt::format("it has a list at line {}, and each step also {} the whole grid",
                                   update.body.stores.front().site.line,
                                   builder_.graph.terms.empty() ? "records" : "totals")};
    }
  }

  void addStages(const Placement &placement, const Nest &nest, const Substitution &positions,
                 const std::map<Expr, Cone> &reads) {
    Intersection interior(fields_.axes());
    const Expr mask = domains_.maskOf(placement, builder_.graph.axes, interior);
    auto [builder, resolved] = tapInterior(preconditions_.model(), nest, plan_, positions, [&](const Body &) {
      builder_.wantsUnrolling = false;
      return builder_;
    });
    builder_ = std::move(builder);
    for (const Expr read : collect(expressionsOf(resolved.body), Op::Load))
      if (fields_.find(read[0]))
        throw Obstacle{fmt::format("which neighbour of '{}' line {} reads differs from cell to cell", read[0]->name,
                                   read->site.line)};
    if (resolved.box) {
      interior.narrowTo(placement, *resolved.box);
      hasInterior_ = both(hasInterior_, resolved.box->when);
    }
    Sweep sweep = {interior.sides()};
    for (const auto &[array, cone] : reads)
      sweep.reach.include(cone);
    sweep.isWhole = isTrue(mask) && !resolved.box && sweep.interior == placement.domain;
    const Body body =
        withLoadsWithin(sweep.interior, builder_.graph.axes, onlyWhere(mask, resolved.body, parted_.totals));
    for (size_t i = 0; i < body.terms.size(); ++i)
      if (body.terms[i] != parted_.totals.parts[i].identity)
        builder_.graph.terms[i] = body.terms[i];
    if (placement.observes && step_)
      std::ranges::copy(body.stores, std::back_inserter(builder_.graph.stores));
    else if (placement.observes)
      builder_.addOutputs(body.stores);
    else
      for (const Store &store : body.stores) {
        builder_.addStage(store);
        sweep.stages.push_back(builder_.stageOf(store.array));
      }
    sweeps_.push_back(sweep);
  }

  bool isUsedElsewhere(Expr array) const {
    bool found = false;
    forEachLaunch(plan_.commands, [&](const Launch &launch) {
      const bool isOurs = std::ranges::any_of(launches_, [&](const Command &command) {
        return std::get<Launch>(command).nest.body.stores.data() == launch.nest.body.stores.data();
      });
      found |= !isOurs && byArray(accessesOf(launch.nest.body, {})).contains(array);
    });
    return found;
  }

  std::vector<Sides> boxesOf(const Field &field) const {
    std::vector<Sides> boxes;
    for (const Placement &placement : placements_)
      for (size_t i = 0; i < placement.boxes.size(); ++i)
        if (&fields_.of(placement.nest.body.stores[i].array) == &field &&
            std::ranges::count(boxes, placement.boxes[i]) == 0)
          boxes.push_back(placement.boxes[i]);
    return boxes;
  }

  /// With only that store.
  std::optional<Placement> sweepOf(const Field &field, bool maySkipCells) const {
    for (Placement placement : placements_)
      for (size_t i = 0; i < placement.boxes.size(); ++i)
        if (const Store store = placement.nest.body.stores[i]; &fields_.of(store.array) == &field &&
                                                               (maySkipCells || isTrue(store.guard)) &&
                                                               !domains_.isNarrow(placement, placement.boxes[i])) {
          placement.nest.body = {{store}};
          placement.boxes = {Sides(placement.boxes[i])};
          return placement;
        }
    return std::nullopt;
  }

  /// A time loop stores the buffers that the next step needs, and a pipeline those that something may read later.
  void addOutputs(const Field &field) {
    Lifetimes lifetimes(preconditions_, field, uses_, step_);
    const bool isSwept = std::ranges::any_of(field.arrays, [&](Expr array) { return builder_.isWritten(array); });
    if (lifetimes.readsUnwrittenCells())
      readAround_.insert(field.arrays.begin(), field.arrays.end());
    bool isStored = false;
    for (const Expr array : step_ ? field.arrays : std::vector<Expr>{})
      if (!builder_.isWritten(array) && (isSwept || field.arrays.size() > 1))
        builder_.loadedStageOf(array); // It passes through to its next role.
    for (size_t role = 0; role < field.arrays.size(); ++role) {
      const Expr array = field.arrays[role], giver = field.arrays[(role + 1) % field.arrays.size()];
      const Lifetime lifetime = lifetimes.of(array);
      // The last step's scalars may read what the step before left, and that must then run on its own too.
      const auto isReadAtLast = [&](Expr some) { return parted_.readAtLast.contains(some); };
      const bool isNeededEarly =
          lifetime.stepsToOverwrite == 1 ? isReadAtLast(array) : std::ranges::any_of(field.arrays, isReadAtLast);
      const bool outlives = !plan_.arrays.at(array).isScratch || isUsedElsewhere(array) || isNeededEarly;
      // After a pass that ran ahead, the host may ask for just one more step.
      const int maxTrailing = plan_.hostLoop && plan_.hostLoop->looksAhead ? 1 : INT_MAX - 1;
      const bool isRewritten = lifetime.stepsToOverwrite.value_or(INT_MAX) <= maxTrailing;
      const bool isOutput =
          lifetime.isRead || (step_ ? builder_.isLoaded(array) || (outlives && !isRewritten) : outlives);
      const bool needsOldValues = isOutput && (step_ || lifetime.isRead || lifetimes.hasGaps());

      Buffer &buffer = fusion_.rim.buffers.emplace_back(field.streamOf(array));
      buffer.isLoaded =
          needsOldValues || builder_.isLoaded(array) || field.arrays.size() > 1 || readAround_.contains(array);
      if (const auto sweep = needsOldValues ? std::nullopt : sweepOf(field, false))
        buffer.overwritten = sweep->boxes.front();
      if (!isOutput) {
        fusion_.unstored.push_back(array);
        if (step_ && outlives)
          fusion_.trailingSteps =
              std::max(fusion_.trailingSteps, lifetime.stepsToOverwrite.value_or(0) + (isNeededEarly ? 1 : 0));
        continue;
      }
      buffer.stored = boxesOf(field);
      isStored = true;
      results_.insert(giver);
      fusion_.rim.readsOutputs |= !step_ && needsOldValues;
      if (lifetime.isRead)
        updatedInPlace_.insert(array);
      if (isSwept || (step_ && builder_.isLoaded(array)))
        addOutput(field.streamOf(array), builder_.stageOf(giver), isSwept);
    }
    if (isStored && lifetimes.hasUntouchedCells())
      std::ranges::copy_if(field.arrays, std::back_inserter(fusion_.rewritten),
                           [&](Expr array) { return !plan_.arrays.at(array).isPlane; });
  }

  void addOutput(const Stream &stream, size_t stage, bool isStored) {
    StageGraph &graph = builder_.graph;
    const bool feeds = step_ && builder_.isLoaded(stream.array);
    graph.outputs.push_back({stream,
                             {graph.tap(stage)},
                             graph.stages[stage].site,
                             feeds ? std::optional(builder_.loadedStageOf(stream.array)) : std::nullopt,
                             isStored});
  }

  void finishRim() {
    Rim &rim = fusion_.rim;
    const std::map<Expr, Cone> needed = addUpdates(rim, updates_, results_, static_cast<bool>(step_));
    std::erase_if(rim.buffers, [&](const Buffer &buffer) {
      return !needed.contains(buffer.array) && fields_.of(buffer.array).arrays.size() == 1;
    });
    for (size_t axis = 0; axis < fields_.axes(); ++axis)
      if (const auto &period = offsets_.periodOf(axis)) {
        rim.wraps.at(axis) = true;
        rim.touched[axis] = *period;
      }

    // Tiles overlap, so one must not write what another still reads. A time loop alternates between two copies.
    for (const auto &[array, cone] : step_ ? std::map<Expr, Cone>{} : needed) {
      const bool mayBeOutput = std::ranges::count(plan_.inPlace, array, &InPlace::input) > 0;
      rim.readsOutputs |= mayBeOutput;
      if (mayBeOutput && !cone.isPoint())
        throw Obstacle{
            fmt::format("'{}' may be updated in place, while neighbouring cells need its old values", array->name)};
      if (updatedInPlace_.contains(array) && !cone.isPoint())
        giveFringes(array);
    }
  }

  /// Blocks of different grids do not wait for each other, so none may read what another writes.
  void keepGridsApart(const Batch &batch) {
    constexpr std::int64_t kMaxLayers = 65535; // of a launch
    const Expr counter = batch.counter;
    preconditions_.assume(lessEqual(collectTerms(counter[1] - counter[0]), index(kMaxLayers)));
    for (const Field &field : fields_.all()) {
      const std::optional<Box> box = field.layout.boxAround(field.touched);
      if (!box)
        throw Obstacle{fmt::format("reads of '{}' may run from one grid into the next", field.arrays.front()->name)};
      const Range &planes = box->ranges.front();
      const Polynomial extent = (toPolynomial(planes.last - planes.first, 64) + 1) * field.strides.front();
      preconditions_.assume(lessEqual(extent.toExpr(), unary(Op::Abs, batch.strides.at(field.arrays.front()))));
    }
  }

  void giveFringes(Expr array) {
    std::ranges::find(fusion_.rim.buffers, array, &Buffer::array)->hasFringes = true;
    for (Output &output : builder_.graph.outputs)
      output.hasFringes |= output.array == array;
  }

  /// Each stage must be in its own interior wherever a cell of the outputs needs it, and not read across a seam.
  Sides commonInterior(const StageGraph &graph) const {
    Intersection common(fields_.axes());
    for (const Sweep &sweep : sweeps_) {
      Cone cone = {};
      for (const size_t stage : sweep.stages)
        cone.include(graph.stages[stage].cone);
      common.narrowTo(sweep.interior, cone);
      for (size_t axis = 0; axis < fields_.axes(); ++axis)
        if (const auto &period = offsets_.periodOf(axis)) {
          const Reach reach = cone.at(axis) + sweep.reach.at(axis);
          common.narrowTo(axis, period->first - index(reach.min), period->second - index(reach.max));
        }
    }
    return common.sides();
  }

  /// In a volume, a rim is too slow for a border that is only kept. See the runtime's Border.
  bool mayKeepBorder() const {
    return fields_.axes() > kMiddle && !hasWalls_ && std::ranges::count(fusion_.rim.wraps, true) == 0 &&
           std::ranges::all_of(sweeps_, [&](const Sweep &sweep) {
             return sweep.isWhole && sweep.interior == sweeps_.front().interior;
           });
  }

  void finishGraph() {
    StageGraph &graph = fusion_.graph = std::move(builder_.graph);
    const Rim &rim = fusion_.rim;
    fitWindows(graph);
    graph.hasInterior = hasInterior_;
    graph.keepsBorder = mayKeepBorder();
    graph.interior = graph.keepsBorder ? sweeps_.front().interior : commonInterior(graph);
    if (hasWalls_)
      requireDepth(graph);
    for (Stage &stage : graph.stages)
      stage.hasBorder = graph.keepsBorder && stage.value && std::ranges::any_of(rim.buffers, [&](const Buffer &buffer) {
                          return buffer.array == stage.array && readAround_.contains(stage.array);
                        });
    normalise(graph);
    const bool shrinks = step_ && !graph.keepsBorder && !graph.cone().isPoint();
    graph.hasRim =
        shrinks || !isTrue(hasInterior_) || !rim.avoided.empty() || !parted_.lists.empty() ||
        std::ranges::any_of(rim.updates,
                            [&](const Update &update) { return update.observes && update.domain != graph.interior; }) ||
        std::ranges::any_of(rim.buffers, [&](const Buffer &buffer) {
          return std::ranges::count(buffer.stored, graph.interior) != std::ssize(buffer.stored);
        });

    // What a time loop only reads goes through every step beside the fields.
    for (size_t i = 0; step_ && i < graph.stages.size(); ++i)
      if (!graph.stages[i].value && !fields_.find(graph.stages[i].array))
        graph.outputs.push_back({graph.stages[i], {graph.tap(i)}, {}, i, false});

    dropIdleStages(graph);
  }

  const Plan &plan_;
  std::span<const Command> launches_;
  const PartedStep &parted_;
  Expr step_;
  Preconditions preconditions_;
  Fields fields_;
  std::vector<Placement> placements_;
  Offsets offsets_;
  Domains domains_;
  GraphBuilder builder_;

  Fusion fusion_;
  std::vector<Placement> uses_; // with those that stand for lists
  std::vector<PlacedUpdate> updates_;
  std::vector<Sweep> sweeps_;
  Expr hasInterior_ = boolean(true);
  bool hasWalls_ = false;
  std::set<Expr> results_, updatedInPlace_;
  std::set<Expr> readAround_; // fields whose unwritten cells are read
};

} // namespace

std::variant<Fusion, std::string> fusionOf(const Plan &plan, std::span<const Command> launches, const Repeat *loop) {
  try {
    return FusionBuilder(plan, launches, partStep(plan, launches, loop), loop).build();
  } catch (const Obstacle &obstacle) {
    return obstacle.reason;
  } catch (const isl::exception_quota &) {
    return "their bounds and subscripts are too intricate";
  }
}

} // namespace systole
