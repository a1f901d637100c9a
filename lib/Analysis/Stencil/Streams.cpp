#include "Streams.h"

#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr int kMaxRate = 32;      // elements for each cell
constexpr int kWidestWindow = 32; // cells or rows, along any axis
constexpr int kWidestMiddle = 13;
constexpr size_t kMaxInputs = 24;
constexpr std::int64_t kMaxUnrolledTrips = 32;

/// An address in elements: origin + stride * (counter + offset), summed over the axes.
struct Place {
  std::array<Polynomial, 3> strides, offsets; // the lane's offset is in elements
  Polynomial origin;

  Polynomial unit(Axis axis) const { return axis == kLane ? Polynomial(1) : strides.at(axis); }
  int rate() const { return static_cast<int>(strides[kLane].constantTerm()); }
  Reach reach(Axis axis) const { return reachOf(offsets.at(axis).toExpr()).value_or(Reach{}); }
  /// Moves a constant part of an offset into the origin.
  void rebase(Axis axis, std::int64_t by) { offsets.at(axis) += -by, origin += unit(axis) * by; }
};

class DataflowBuilder {
public:
  DataflowBuilder(const Nest &nest, const Plan &plan, const std::map<Expr, Knowledge> &knowledge,
                  std::vector<Expr> axes)
      : nest_(nest), plan_(plan), knowledge_(knowledge) {
    flow_.axes = std::move(axes);
  }

  /// Whether some read would be a tap if the folds around it were written out.
  bool wantsUnrolling() const { return wantsUnrolling_; }

  Dataflow build(const Body &body, const std::optional<Box> &box) {
    const std::vector<Expr> counters = nest_.counters();
    for (const Expr fold : collect(expressionsOf(body), Op::Fold))
      tapCounters_.insert(fold[0]);
    flow_.hasRim = box.has_value();
    flow_.hasInterior = box ? box->when : boolean(true);
    for (const Expr axis : flow_.axes) {
      const auto loop = static_cast<size_t>(std::ranges::find(counters, axis) - counters.begin());
      flow_.interior.push_back(box ? std::pair(box->ranges[loop].first, collectTerms(box->ranges[loop].last + index(1)))
                                   : std::pair(axis[0], axis[1]));
    }

    // Unconditional reads first: they show how far the others may be made early.
    std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
    std::ranges::stable_partition(reads, [](Expr read) { return isTrue(read[2]); });
    Substitution taps;
    for (const Expr read : reads)
      if (const Expr tap = tapFor(read))
        taps[read] = tap;
    for (size_t axis = 0; axis < std::min<size_t>(flow_.axes.size(), 3); ++axis) {
      flow_.interior[axis].first = flow_.interior[axis].first - index(margins_.at(axis).min);
      flow_.interior[axis].second = flow_.interior[axis].second - index(margins_.at(axis).max);
      flow_.hasRim |= margins_.at(axis).width() > 1;
    }

    Body tapped = body;
    Rewriter useTaps = substituter(std::move(taps));
    rewriteAll(tapped, std::ref(useTaps));
    addOutputs(tapped.stores);
    flow_.terms = tapped.terms;
    return flow_;
  }

private:
  bool isTapCounter(Expr atom) const { return tapCounters_.contains(atom) && !nest_.varies(atom); }

  std::optional<Place> placeOf(Expr array, Expr bytes) {
    if (array.is(Op::Table) || plan_.arrays.at(array).mixed || plan_.arrays.at(array).table)
      return std::nullopt;
    Polynomial rest = expandAddress(bytes).dividedBy(unitOf(plan_.arrays.at(array)));
    Place place;
    const size_t axes = std::min<size_t>(flow_.axes.size(), 3);
    for (size_t axis = 0; axis < axes; ++axis) {
      place.strides.at(axis) = rest.extractFactorOf(flow_.axes[axis]);
      if (place.strides.at(axis).hasAtom([](Expr atom) { return !isInvariant(atom); }))
        return std::nullopt;
    }
    const auto rate = place.strides[kLane].asConstant();
    const auto movesWithCell = [&](Expr atom) {
      return atom->loads || std::ranges::any_of(atom->variables, [&](Expr v) {
               return v.is(Op::Carried) ||
                      std::count(flow_.axes.begin(), flow_.axes.begin() + static_cast<std::ptrdiff_t>(axes), v) > 0;
             });
    };
    if (!rate || *rate < 1 || *rate > kMaxRate || rest.hasAtom(movesWithCell))
      return std::nullopt;

    for (const Axis axis : {kMarch, kMiddle, kLane})
      if (axis < axes && !place.unit(axis).isZero())
        place.offsets.at(axis) = takeMultiples(rest, place.unit(axis));
    place.origin = rest;
    const bool regular = !rest.hasAtom([&](Expr atom) {
      return std::ranges::any_of(atom->variables, [&](Expr v) {
        return !nest_.varies(v) ? isTapCounter(v) : std::ranges::count(flow_.axes, v) == 0;
      });
    }) && std::ranges::all_of(place.offsets,
                              [](const Polynomial &offset) { return reachOf(offset.toExpr()).has_value(); });
    wantsUnrolling_ |= !regular;
    return regular ? std::optional(place) : std::nullopt;
  }

  /// Takes out of `rest` the multiples of `stride` by constants and by tap counters.
  Polynomial takeMultiples(Polynomial &rest, const Polynomial &stride) const {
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
      else if (isTapCounter(others[0]) && coefficient % factor == 0)
        multiples += Polynomial(others, coefficient / factor);
    }
    rest = rest - multiples * stride;
    return multiples;
  }

  static Stream streamAt(Expr array, Type type, const Place &place) {
    return {array,
            type,
            place.origin.toExpr(),
            {place.strides[0].toExpr(), place.strides[1].toExpr(), place.strides[2].toExpr()},
            place.rate()};
  }
  static bool isSame(const Stream &a, const Stream &b) {
    return a.array == b.array && a.origin == b.origin && a.strides == b.strides;
  }

  /// Whether a window, which always holds the lane's own cells, is small enough for registers and shuffles.
  static bool fits(Axis axis, Reach reach, int rate) {
    if (axis != kLane)
      return reach.width() <= (axis == kMarch ? kWidestWindow : kWidestMiddle);
    return ceilDivide(-std::min(reach.min, 0), rate) + std::max(reach.max, 0) / rate <= kWidestWindow;
  }

  /// The input whose window has room for a read, which is restated in that input's terms.
  std::optional<size_t> inputFor(Expr read, Place &place) {
    for (size_t i = 0; i < flow_.inputs.size(); ++i) {
      const Input &input = flow_.inputs[i];
      Place moved = place;
      bool room = true;
      for (const Axis axis : {kLane, kMarch, kMiddle}) {
        moved.rebase(axis, anchors_[i].at(axis));
        Reach reach = input.reach.at(axis);
        reach.include(moved.reach(axis));
        room = room && fits(axis, reach, input.rate);
      }
      if (room && isSame(input, streamAt(read[0], read.type(), moved)))
        return place = moved, i;
    }
    if (flow_.inputs.size() == kMaxInputs || (!isTrue(read[2]) && knowledge_.at(read[0]) != Knowledge::Exact))
      return std::nullopt;
    std::array<int, 3> anchor = {};
    for (const Axis axis : {kLane, kMarch, kMiddle}) {
      if (std::abs(place.reach(axis).min) > kWidestWindow * (axis == kLane ? place.rate() : 1) / 2 + 4)
        place.rebase(axis, anchor.at(axis) = place.reach(axis).min);
      if (!fits(axis, place.reach(axis), place.rate()))
        return std::nullopt;
    }
    const std::array reach = {place.reach(kLane), place.reach(kMarch), place.reach(kMiddle)};
    flow_.inputs.push_back({streamAt(read[0], read.type(), place), reach, {reach[kMiddle].min, reach[kMiddle].min}});
    anchors_.push_back(anchor);
    certain_.push_back(reach);
    shuffles_.push_back(false);
    return flow_.inputs.size() - 1;
  }

  Expr tapFor(Expr read) {
    std::optional<Place> place =
        read[0].is(Op::Table) || knowledge_.at(read[0]) == Knowledge::Loose ? std::nullopt : placeOf(read[0], read[1]);
    const auto number = place ? inputFor(read, *place) : std::nullopt;
    if (!place || !number)
      return {};
    Input &input = flow_.inputs[*number];
    std::vector<Expr> offsets;
    for (const Axis axis : {kLane, kMarch, kMiddle}) {
      const Reach reach = place->reach(axis), certain = certain_[*number].at(axis);
      input.reach.at(axis).include(reach);
      offsets.push_back(place->offsets.at(axis).toExpr(Type::I32));
      // A read that the data decides on is made early only where another cell is certain to make it.
      const int scale = axis == kLane ? input.rate : 1;
      if (!isTrue(read[2]) && knowledge_.at(read[0]) != Knowledge::Exact)
        margins_.at(axis).include({static_cast<int>(floorDivide(reach.min - certain.min, scale)),
                                   static_cast<int>(ceilDivide(reach.max - certain.max, scale))});
    }
    if (place->reach(kLane).min < 0 || place->reach(kLane).max >= input.rate) {
      if (!shuffles_[*number])
        input.shuffledRows = place->reach(kMiddle);
      input.shuffledRows.include(place->reach(kMiddle));
      shuffles_[*number] = true;
    }
    const Expr tap =
        intern(Op::Tap, read.type(), offsets, static_cast<std::int64_t>(*number), std::to_string(read[0]->age));
    return named(tap, read[0]->name);
  }

  /// An array is streamed out if each of its streams has every element of each cell stored.
  void addOutputs(const std::vector<Store> &stores) {
    std::set<Expr> direct;
    for (const Store &store : stores) {
      std::optional<Place> place = isTrue(store.guard) ? placeOf(store.array, store.bytes) : std::nullopt;
      if (!place) {
        direct.insert(store.array);
        continue;
      }
      const std::int64_t cell = floorDivide(place->reach(kLane).min, place->rate()) * place->rate();
      for (const Axis axis : {kLane, kMarch, kMiddle})
        place->rebase(axis, axis == kLane ? cell : place->reach(axis).min);
      const Stream stream = streamAt(store.array, store.value.type(), *place);
      auto output = std::ranges::find_if(flow_.outputs, [&](const Output &other) { return isSame(other, stream); });
      if (output == flow_.outputs.end())
        output = flow_.outputs.insert(output, {stream, std::vector<Expr>(static_cast<size_t>(stream.rate))});
      output->values.at(static_cast<size_t>(place->reach(kLane).min)) = store.value;
    }
    for (const Output &output : flow_.outputs)
      if (std::ranges::count(output.values, Expr()) > 0)
        direct.insert(output.array);
    std::erase_if(flow_.outputs, [&](const Output &output) { return direct.contains(output.array); });
    std::ranges::copy_if(stores, std::back_inserter(flow_.stores),
                         [&](const Store &store) { return direct.contains(store.array); });
  }

  const Nest &nest_;
  const Plan &plan_;
  const std::map<Expr, Knowledge> &knowledge_;
  Dataflow flow_;
  std::set<Expr> tapCounters_;
  std::vector<std::array<int, 3>> anchors_;   // by input: what was moved from its offsets into its origin
  std::vector<std::array<Reach, 3>> certain_; // by input: the reach of its first read
  std::vector<bool> shuffles_;                // by input
  std::array<Reach, 3> margins_;
  bool wantsUnrolling_ = false;
};

/// Lanes lie along the smallest stride. The warp marches along the largest that has neighbours to reuse.
std::vector<Expr> chooseAxes(const Nest &nest, const Body &body) {
  const std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
  const auto hasNeighbours = [&](Expr counter) {
    std::map<Expr, std::set<Polynomial>> rows;
    return std::ranges::any_of(reads, [&](Expr read) {
      Polynomial address = expandAddress(read[1]);
      const Polynomial stride = address.extractFactorOf(counter);
      if (stride.isZero())
        return false;
      const auto &[lead, factor] = *stride.terms().begin();
      Polynomial row;
      for (const auto &[monomial, coefficient] : address.terms())
        if (std::ranges::includes(monomial, lead) && std::abs(coefficient) * 2 > std::abs(factor) &&
            monomial.size() <= lead.size() + 1 && (monomial == lead || std::ranges::any_of(monomial, [&](Expr atom) {
                                                     return atom.is(Op::Counter) && !nest.varies(atom);
                                                   })))
          row += Polynomial(monomial, coefficient);
      rows[read[0]].insert(row);
      return rows[read[0]].size() > 1 || row.hasAtom([](Expr atom) { return atom.is(Op::Counter); });
    });
  };
  std::vector<Expr> axes = byStride(nest.counters(), leadingAddressOf(body));
  std::reverse(axes.begin() + 1, axes.end());
  const auto batches = std::stable_partition(axes.begin() + 1, axes.end(), hasNeighbours);
  std::reverse(batches, axes.end());
  return axes;
}

} // namespace

Expr leadingAddressOf(const Body &body, Expr counter) {
  for (const Store &store : body.stores)
    if (!counter || dependsOn(store.bytes, counter))
      return store.bytes;
  Expr widest = index(0);
  for (const Expr read : collect(expressionsOf(body), Op::Load))
    if ((!counter || dependsOn(read[1], counter)) && read[1]->variables.size() > widest->variables.size())
      widest = read[1];
  return widest;
}

std::vector<Expr> byStride(std::vector<Expr> counters, Expr bytes) {
  const auto strideOf = [&](Expr counter) {
    const Polynomial stride = expandAddress(bytes).extractFactorOf(counter);
    return stride.isZero() ? std::pair<size_t, std::int64_t>(SIZE_MAX, 0)
                           : std::pair(stride.terms().begin()->first.size(), std::abs(stride.terms().begin()->second));
  };
  std::ranges::reverse(counters);
  std::ranges::stable_sort(counters, {}, strideOf);
  return counters;
}

std::variant<Dataflow, std::string> buildDataflow(const Nest &nest, const Interior &interior, const Plan &plan,
                                                  const std::map<Expr, Knowledge> &knowledge) {
  if (interior.body.stores.empty() && interior.body.terms.empty())
    return "only cells at the border are written";
  const std::vector<Expr> axes = chooseAxes(nest, interior.body);
  DataflowBuilder builder(nest, plan, knowledge, axes);
  Dataflow dataflow = builder.build(interior.body, interior.box);
  if (builder.wantsUnrolling()) {
    Body unrolled = interior.body;
    Rewriter unroll =
        unroller([](const Fold &fold) { return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxUnrolledTrips; });
    rewriteAll(unrolled, std::ref(unroll));
    const Dataflow second = DataflowBuilder(nest, plan, knowledge, axes).build(unrolled, interior.box);
    if (workOf(expressionsOf(second), plan).directLoads < workOf(expressionsOf(dataflow), plan).directLoads)
      dataflow = second;
  }
  if (!dataflow.inputs.empty())
    return dataflow;
  const std::vector<Expr> folds = collect(expressionsOf(interior.body), Op::Fold);
  if (std::ranges::any_of(folds, [](Expr fold) { return !tripsOf(fold[0]); }))
    return "the size of the window is not known when translating";
  if (std::ranges::any_of(knowledge, [](const auto &entry) { return entry.second != Knowledge::Exact; }))
    return "which elements are read depends on the data, or is not a box";
  return "no array is read in step with the cells, within a window of up to " + std::to_string(kWidestWindow) +
         " cells";
}

} // namespace systole
