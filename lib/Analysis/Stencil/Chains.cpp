// Outside the cells that a store writes, the new version of its field is the old one. That costs least if nothing
// reads those cells. If no stage ever writes them, they are read from the array itself, which is how each step sees
// the border of its own buffer. Only otherwise is the old version carried along in registers.
#include "systole/Analysis/Stencil/Chains.h"

#include "Borders.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

using Versions = std::map<Expr, size_t>; // the input that is each array's present contents

class ChainBuilder {
public:
  ChainBuilder(const Plan &plan, std::span<const Command> launches, const Repeat *loop)
      : plan_(plan), launches_(launches), loop_(loop), model_(plan.precision), fields_(model_, plan, launches, loop),
        flow_(chain_.dataflow) {}

  Chain build() {
    flow_.isChain = true;
    chain_.applies = fields_.distinct();
    for (const Command &command : launches_)
      noteWriters(std::get<Launch>(command));
    for (const Field &field : fields_.all())
      containOccasionalStores(field);
    for (const Field &field : fields_.all())
      for (const Expr array : field.arrays)
        if (field.hasUntouchedCells && !plan_.arrays.at(array).isPlane)
          chain_.rewritten.push_back(array);
    nameAxes();
    for (const Command &command : launches_)
      addNest(std::get<Launch>(command));
    loop_ ? addCarriedOutputs() : addFinalOutputs();
    measureTaps();
    if (!loop_)
      refuseOverwrittenInputs();
    return chain_;
  }

private:
  struct Writers {
    std::set<size_t> domains;    // around the cells that are written in every iteration, and so may be stored to
    std::set<size_t> occasional; // the same for stores that depend on the step
    bool masked = false;
    bool agree() const { return domains.size() == 1 && !masked; }
  };

  size_t numberOf(const Sides &domain) {
    if (std::ranges::count(chain_.domains, domain) == 0)
      chain_.domains.push_back(domain);
    return static_cast<size_t>(std::ranges::find(chain_.domains, domain) - chain_.domains.begin());
  }

  Expr whenInStep(const Launch &launch, bool varying) const {
    Expr all = boolean(true);
    for (const Expr condition : conjunctsOf(launch.when))
      if (varying == (loop_ && dependsOn(condition, loop_->loop.counter)))
        all = both(all, condition);
    return all;
  }

  void noteWriters(const Launch &launch) {
    chain_.sites.push_back(launch.nest.site());
    chain_.applies = both(chain_.applies, whenInStep(launch, false));
    for (const Store &store : launch.nest.body.stores) {
      const Placement placement = fields_.place(launch.nest, store);
      Writers &writers = writers_[fields_.find(store.array)];
      const Sides &box = isTrue(store.guard) ? placement.domain : fields_.boxOf(store);
      const bool isOccasional = loop_ && dependsOn(both(store.guard, launch.when), loop_->loop.counter);
      const size_t domain = *(isOccasional ? writers.occasional : writers.domains).insert(numberOf(box)).first;
      if (!placement.isThin())
        narrowInterior(box);
      else
        chain_.avoided.push_back(domain);
      writers.masked |= !isTrue(both(store.guard, whenInStep(launch, true)));
      for (const auto &[counter, position] : placement.counters)
        axisNames_.emplace(position.first, counter->name);
    }
  }

  /// A pass stores the same cells whatever its steps were, so those must include any that only some steps write.
  void containOccasionalStores(const Field &field) {
    const Writers &writers = writers_[&field];
    for (const size_t inner : writers.occasional) {
      Expr contained = boolean(false);
      for (const size_t outer : writers.domains) {
        Expr holds = boolean(true);
        for (size_t axis = 0; axis < fields_.axes(); ++axis) {
          const auto &a = chain_.domains[outer][axis], &b = chain_.domains[inner][axis];
          holds = both(holds, both(lessEqual(a.first, b.first), lessEqual(b.second, a.second)));
        }
        contained = either(contained, holds);
      }
      if (isFalse(contained))
        throw Obstacle{fmt::format("some cells of '{}' are written only in some steps", field.arrays[0]->name)};
      chain_.applies = both(chain_.applies, contained);
    }
  }

  void nameAxes() {
    for (size_t axis = 0; axis < fields_.axes(); ++axis)
      flow_.axes.push_back(fresh(Op::Counter, Type::I64, axisNames_[axis], {index(0), index(INT64_MAX)}));
    edge_ = intern(Op::Inside, Type::Bool, flow_.axes, -1);
  }

  size_t addInput(Expr array, Expr value) {
    flow_.inputs.push_back({fields_.find(array)->streamOf(array), {}, {}, value, value ? nextAge() : 0});
    return flow_.inputs.size() - 1;
  }
  size_t initialOf(Expr array) {
    return initials_.contains(array) ? initials_.at(array) : initials_[array] = addInput(array, {});
  }
  size_t versionOf(Expr array, const Versions &versions) {
    return versions.contains(array) ? versions.at(array) : initialOf(array);
  }

  Expr tap(size_t input, std::vector<Expr> offsets = {}) const {
    offsets.resize(3, zero(Type::I32));
    const Input &source = flow_.inputs[input];
    return named(intern(Op::Tap, source.type, offsets, static_cast<std::int64_t>(input), std::to_string(edge_->age)),
                 source.array->name);
  }

  /// The tap that the border rule chooses, along this axis and those after it.
  Expr chooseTap(size_t input, const std::vector<Offset> &offsets, std::vector<Expr> chosen, Rewriter &toAxes) {
    if (chosen.size() == offsets.size())
      return tap(input, chosen);
    const Offset &offset = offsets[chosen.size()];
    chosen.push_back(toPolynomial(offset.value, 64).toExpr(Type::I32));
    if (offset.choices.empty())
      return chooseTap(input, offsets, chosen, toAxes);
    Expr value;
    for (const int choice : offset.choices) {
      chosen.back() = integer(Type::I32, choice);
      const Expr other = chooseTap(input, offsets, chosen, toAxes);
      value = value ? select(both(edge_, equal(toAxes(offset.value), index(choice))), other, value) : other;
    }
    return value;
  }

  /// In a grid two cells wide, the right border is filled from what has just gone to the left. That is left unfused.
  Body withoutCoincidences(const Nest &nest) {
    Substitution never;
    for (const Expr choice : collect(expressionsOf(nest.body), Op::Select))
      if (const Expr test = choice[0];
          test.is(Op::Eq) && isInvariant(test) && test[0].type() == Type::I64 && isFalse(test[1]))
        never[test] = boolean(false), chain_.applies = both(chain_.applies, negate(test));
    Body body = nest.body;
    Rewriter simplify = substituter(never);
    rewriteAll(body, std::ref(simplify));
    return body;
  }

  void addNest(const Launch &launch) {
    const Versions before = versions_;
    for (const Store &store : withoutCoincidences(launch.nest).stores) {
      const Placement placement = fields_.place(launch.nest, store);
      const Borders borders = bordersOf(model_, fields_, launch.nest, store, placement);
      const size_t domain = numberOf(placement.domain);
      const Expr member = intern(Op::Inside, Type::Bool, flow_.axes, static_cast<std::int64_t>(domain));
      const Expr inside = placement.isThin() ? both(edge_, member) : either(negate(edge_), member);
      if (!placement.isThin())
        narrowInterior(borders.interior);
      else if (std::ranges::count(chain_.avoided, domain) == 0)
        chain_.avoided.push_back(domain);

      Substitution positions;
      for (const auto &[counter, position] : placement.counters)
        positions[counter] =
            convert(counter.type(), collectTerms(flow_.axes[position.first] - position.second.toExpr()));
      Rewriter toAxes = substituter(positions);
      const Expr runs = both(whenInStep(launch, true), inside);
      Rewriter translate(
          [&](Expr e) { return requireSteady(e), e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(runs, e[2])}) : e; },
          [&](Expr e) {
            if (borders.offsets.contains(e))
              return chooseTap(versionOf(e[0], before), borders.offsets.at(e), {}, toAxes);
            if (borders.tests.contains(e))
              return borders.tests.at(e) ? either(negate(edge_), toAxes(e)) : both(edge_, toAxes(e));
            return positions.contains(e) ? positions.at(e) : Expr();
          });
      const Expr value = translate(borders.store.value);
      addVersion(store.array, value, both(runs, translate(borders.store.guard)),
                 placement.isThin() ? std::nullopt : std::optional(domain));
    }
  }

  /// The cells of a tile's halo compute on garbage, and nothing says which they are.
  static void requireSteady(Expr e) {
    if (e.is(Op::Load) && (isData(e[1]) || (isData(e[2]) && !e[1].is(Op::Constant))))
      throw Obstacle{fmt::format("the data decides what line {} reads of '{}'", e->site.line, e[0]->name)};
  }

  void addVersion(Expr array, Expr value, Expr stored, std::optional<size_t> domain) {
    const Field *field = fields_.find(array);
    const Writers &writers = writers_.at(field);
    const Versions &known = versions_.contains(array) ? versions_ : initials_;
    const bool isAtHand =
        known.contains(array) && std::ranges::binary_search(collect(value, Op::Tap), tap(known.at(array)));
    const bool replacesAll =
        domain && (field->covered ? writers.agree() || (!writers.masked && !versions_.contains(array))
                                  : writers.agree() && !isAtHand);
    if (!replacesAll)
      value = select(stored, value, tap(versionOf(array, versions_)));
    const size_t version = versions_[array] = addInput(array, value);
    if (replacesAll && !field->covered)
      flow_.inputs[version].keeps = domain;
  }

  void narrowInterior(const Sides &sides) {
    flow_.interior.resize(sides.size());
    for (size_t axis = 0; axis < sides.size(); ++axis) {
      auto &[first, end] = flow_.interior[axis];
      first = first ? binary(Op::Max, first, sides[axis].first) : sides[axis].first;
      end = end ? binary(Op::Min, end, sides[axis].second) : sides[axis].second;
    }
  }

  void addOutput(const Field &field, Expr array, size_t version, std::optional<size_t> feeds) {
    const std::set<size_t> &domains = writers_.at(&field).domains;
    flow_.outputs.push_back({field.streamOf(array), {tap(version)}, {domains.begin(), domains.end()}, feeds});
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

  void addFinalOutputs() {
    for (const auto &[array, version] : versions_) {
      const Field &field = *fields_.find(array);
      // What is read before it is written may come from an earlier run of these nests.
      if (!plan_.arrays.at(array).isScratch || isUsedElsewhere(array) || initials_.contains(array) ||
          (!field.covered && (plan_.arrays.at(array).isRotating || !writers_.at(&field).agree())))
        addOutput(field, array, version, std::nullopt);
      else
        chain_.unstored.push_back(array);
    }
  }

  /// An array that an iteration overwrites without reading it is not stored between passes.
  void addCarriedOutputs() {
    for (const Field &field : fields_.all())
      for (const Expr array : field.arrays)
        if (field.written && !versions_.contains(array))
          initialOf(array);
    for (const Field &field : fields_.all())
      for (size_t role = 0; role < field.arrays.size(); ++role) {
        const Expr array = field.arrays[role], giver = field.arrays[(role + 1) % field.arrays.size()];
        if (initials_.contains(array)) {
          addOutput(field, array, versionOf(giver, versions_), initials_.at(array));
        } else if (field.written) {
          chain_.unstored.push_back(array);
          chain_.needsLastIteration |= !plan_.arrays.at(array).isScratch || isUsedElsewhere(array);
        }
      }
  }

  void measureTaps() {
    if (flow_.interior.empty() ||
        std::ranges::all_of(flow_.outputs, [](const Output &output) { return output.domains.empty(); }))
      throw Obstacle{"no nest among them sweeps a whole field that is used afterwards"};
    std::vector<std::optional<std::array<Reach, 3>>> cones(flow_.inputs.size());
    const auto follow = [&](Expr value, const std::array<Reach, 3> &cone) {
      for (const Expr use : collect(value, Op::Tap)) {
        Input &input = flow_.inputs[static_cast<size_t>(use->value)];
        std::array<Reach, 3> reach, wider;
        for (const Axis axis : {kLane, kMarch, kMiddle}) {
          input.reach.at(axis).include(reach.at(axis) = reachOf(use[axis]).value_or(Reach{}));
          wider.at(axis) = {cone.at(axis).min + reach.at(axis).min, cone.at(axis).max + reach.at(axis).max};
        }
        if (reach[kLane].min < 0 || reach[kLane].max > 0)
          input.shuffledRows.include(reach[kMiddle]);
        auto &known = cones[static_cast<size_t>(use->value)];
        known = known.value_or(wider);
        for (const Axis axis : {kLane, kMarch, kMiddle})
          known->at(axis).include(wider.at(axis));
      }
    };
    for (const Output &output : flow_.outputs)
      follow(output.values[0], {});
    for (size_t i = flow_.inputs.size(); i-- > 0;)
      if (flow_.inputs[i].value)
        follow(flow_.inputs[i].value, cones[i].value_or(std::array<Reach, 3>{}));
    for (const auto &cone : cones)
      chain_.cones.push_back(cone.value_or(std::array<Reach, 3>{}));
  }

  /// Tiles overlap, so one must not write what another still reads. A time loop alternates between two copies instead.
  void refuseOverwrittenInputs() const {
    for (const auto &[array, input] : initials_) {
      const bool written = versions_.contains(array) || std::ranges::count(plan_.inPlace, array, &InPlace::input) > 0;
      if (written &&
          std::ranges::any_of(chain_.cones[input], [](Reach reach) { return reach.min != 0 || reach.max != 0; }))
        throw Obstacle{
            fmt::format("'{}' may be updated in place, while neighbouring cells need its old values", array->name)};
    }
  }

  const Plan &plan_;
  std::span<const Command> launches_;
  const Repeat *loop_;
  Model model_;
  Fields fields_;
  Chain chain_;
  Dataflow &flow_;
  Expr edge_;
  std::map<size_t, std::string> axisNames_;
  std::map<const Field *, Writers> writers_;
  Versions initials_, versions_;
};

} // namespace

std::variant<Chain, std::string> chainOf(const Plan &plan, std::span<const Command> launches, const Repeat *loop) {
  if (!std::ranges::all_of(launches, [](const Command &command) { return std::holds_alternative<Launch>(command); }))
    return "it holds another loop whose iterations depend on each other";
  try {
    return ChainBuilder(plan, launches, loop).build();
  } catch (const Obstacle &obstacle) {
    return obstacle.reason;
  } catch (const isl::exception_quota &) {
    return "their bounds and subscripts are too intricate";
  }
}

} // namespace systole
