#include "Stationary.h"

#include "PatchKernel.h"
#include "systole/IR/Build.h"
#include "systole/IR/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace systole {
namespace {

/// Whether it is a constant once the folds around it are unrolled, and so can name a register.
bool isFixed(Expr tap, const std::vector<Expr> &folds) {
  bool all = true;
  walk(tap->operands, [&](Expr e) {
    const bool isUnrolled = std::ranges::any_of(folds, [&](Expr fold) { return fold[0] == e; }) &&
                            tripsOf(e).value_or(INT64_MAX) <= kMaxUnrolledTrips;
    all &= e.is(Op::Constant) || isUnrolled || (e->op >= Op::Convert && e->op <= Op::Select && !e->loads);
    return all;
  });
  return all && std::ranges::all_of(tap->operands, [](Expr offset) { return reachOf(offset).has_value(); });
}

class StationaryKernel final : PatchKernel {
public:
  StationaryKernel(Host &host, Routine &kernel, const Fusion &fusion, Boxes &boxes, const PassArguments &arguments)
      : PatchKernel(host, kernel, fusion, boxes, arguments) {
    for (const Buffer &buffer : rim_.buffers) {
      const Expr shared = shared_[buffer.array] = fresh(Op::Temporary, Type::Pointer, buffer.array->name);
      onPatches_.arrays[shared].type = buffer.type;
    }
    for (const Update &update : rim_.updates)
      std::ranges::copy(collect(expressionsOf(update.body), Op::Fold), std::back_inserter(folds_));
  }

  void build() {
    kernel_.addTemplateParameter("class Own");
    const Code tiling = kernel_.addParameter(fmt::format("const __grid_constant__ Stationary<{}>", axes_.size()),
                                             "tiling", arguments_.shares);
    writer_.add(Perform{Code("awaitLastKernel")()});
    importAll();
    std::vector<Code> parameters = {"Own", labelled("Margin", rim_.step.radius())};
    if (wrapsOf(rim_) != "0")
      parameters.push_back(labelled("Wraps", wrapsOf(rim_)));
    patch_ = writer_.declare({instanceOf("StationaryTile", parameters), "tile", {}, {}, {tiling}});
    declareFields();
    loadBuffers();
    for (const Buffer &buffer : rim_.buffers)
      if (buffer.isLoaded)
        writer_.add(Perform{patchOf(buffer.array).dot("fetch")()});
    for (const Update &update : rim_.updates)
      if (const Code &box = boxes_.at(update.domain); !masks_.contains(update.domain))
        masks_[update.domain] = writer_.let("auto", "own_" + box.text, patch_.dot("maskOf")(box));
    runSteps(tiling.dot("steps"), stepsToUnroll());

    writer_.paragraph();
    for (const Buffer &buffer : rim_.buffers)
      if (!buffer.stored.empty())
        writer_.add(Perform{patchOf(buffer.array).dot("flush")()});
    wait("Neighbouring lanes store neighbouring cells.");
    storeBuffers();
    kernel_.finishKernel(
        fusion_.sites[0], "kStationaryThreads, 1",
        {"For a small grid. Each block holds a tile in registers, and runs the loops' own statements on it."});
  }

private:
  /// How far the reads of a field reach in any of its roles. Nothing if some may go to a thread's own cells in shared
  /// memory.
  std::optional<Cone> reachOfReads(Expr array) const {
    const std::vector<Expr> roles = rotationOf(array, arguments_.loop);
    Cone reach = {};
    for (const Update &update : rim_.updates)
      for (const Expr read : collect(expressionsOf(update.body), Op::Load)) {
        if (!read[1].is(Op::Tap) || std::ranges::count(roles, read[0]) == 0)
          continue;
        if (!isFixed(read[1], folds_))
          return std::nullopt;
        reach.include(coneOf(read[1]));
      }
    return reach;
  }

  void declareFields() {
    for (const Buffer &buffer : rim_.buffers) {
      std::vector<Code> arguments = {patch_};
      if (const std::optional<Cone> reach = reachOfReads(buffer.array))
        arguments.push_back(labelled("reach", codeOf(*reach, axes_.size())));
      const Code field = writer_.declare({fmt::format("StationaryField<{}, Own>", cudaNameOf(buffer.type)),
                                          buffer.array->name + "_field",
                                          {},
                                          {},
                                          arguments});
      writer_.bind(patches_.at(buffer.array), field);
      writer_.bind(shared_.at(buffer.array), field.dot("shared"));
    }
  }

  /// Registers then take turns without being copied, which is worth the code only for a light step.
  int stepsToUnroll() const {
    constexpr double kLightCost = 24;
    const auto tile = std::ranges::find(fusion_.alternatives, Alternative::Stationary, &Alternative::kind);
    int period = 1;
    for (const Ring &ring : arguments_.loop->rings)
      period = std::lcm(period, static_cast<int>(ring.roles.size()));
    return tile->cost * period <= 2 * kLightCost ? period : 1;
  }

  /// Whether, between the barriers around an update, one thread reads a field's cells while another writes some.
  bool readsWhileWriting(const Update &update) const {
    std::set<Expr> read, written;
    for (const Update &other : rim_.updates) {
      if (other.waits && &other > &update)
        break;
      if (other.waits)
        read.clear(), written.clear();
      for (const Expr load : collect(expressionsOf(other.body), Op::Load))
        if (load[1].is(Op::Tap) && !(isFixed(load[1], folds_) && coneOf(load[1]).isPoint()))
          read.insert(load[0]);
      for (const Store &store : other.body.stores)
        written.insert(store.array);
    }
    return std::ranges::any_of(read, [&](Expr array) { return written.contains(array); });
  }

  /// Whether a thread may compute all of its cells, and drop those outside the domain. Whatever lies around them must
  /// not lead to a slow path or a stray read.
  bool mayComputeAll(const Update &update) const {
    bool may = !update.observes && std::ranges::count(rim_.avoided, update.domain) == 0 && !readsWhileWriting(update);
    walk(expressionsOf(update.body), [&](Expr e) {
      if (e.is(Op::Load) && e[1].is(Op::Tap))
        may &= isFixed(e[1], folds_) && coneOf(e[1]).radius() <= rim_.step.radius();
      else if (e.is(Op::Load))
        may &= !isData(e[1]) && !isData(e[2]) && !isUnguardedAndMoves(e);
      else if (e.is(Op::Fold))
        may &= !isData(e[0]) && isTrue(Fold::of(e).proceed);
      else
        may &= !isData(e) || (!e.is(Op::Div) && !e.is(Op::Rem) && !isSquareRoot(e));
      return may;
    });
    return may;
  }

  bool isUnguardedAndMoves(Expr read) const {
    return !read[0].is(Op::Table) && host_.plan.arrays.at(read[0]).table &&
           std::ranges::any_of(axes_, [&](Expr axis) { return dependsOn(read[1], axis); });
  }

  Code importBox(const Code &box) override {
    return kernel_.addParameter(fmt::format("GridCells<{}>", axes_.size()), box.text,
                                arguments_.shares.dot("inGrid")(box));
  }

  Visit visitOf(const Update &update, const Code &step) override {
    const bool computesAll = mayComputeAll(update);
    Visit visit = {visitorOf(update, computesAll ? "allAtOnce" : "each", masks_.at(update.domain), step), {}, {}};
    Code isInside = "true";
    visit.body = writer_.nested([&] {
      const Body body = enterCell(update, visit.parameters, [&](Expr read) {
        return (isFixed(read[1], folds_) ? patches_ : shared_).at(read[0]);
      });
      if (computesAll)
        isInside = visit.parameters.emplace_back("bool", writer_.name("is_inside")).name;
      std::set<std::vector<Expr>> ofFields;
      for (const Expr read : collect(expressionsOf(body), Op::Load))
        if (std::ranges::count(patches_ | std::views::values, read[0]) > 0)
          ofFields.insert({read[1], read[2]});
      Dialect dialect;
      dialect.permission = [&](const std::vector<Expr> &steering) {
        const bool isFold = std::ranges::any_of(folds_, [&](Expr fold) { return fold[0] == steering[0]; });
        return isFold || ofFields.contains(steering) ? Code("true") : isInside;
      };
      evaluate(body, dialect);
    });
    storeBySetting(visit.body, isInside);
    return visit;
  }

  /// `u_field[here] = value` becomes `u_field.set(here, value)`.
  void storeBySetting(Block &body, const Code &isInside) const {
    forEachInstruction(body, [&](Instruction &instruction) {
      const auto *assign = std::get_if<Assign>(&instruction);
      const auto isTarget = [&](const Buffer &buffer) { return assign->target.operands[0] == patchOf(buffer.array); };
      if (!assign || assign->target.kind != Code::Subscript || std::ranges::none_of(rim_.buffers, isTarget))
        return;
      std::vector<Code> arguments = {assign->target.operands[1], assign->value};
      if (isInside != "true")
        arguments.push_back(isInside);
      instruction.emplace<Perform>(Perform{assign->target.operands[0].dot("set").with(arguments)});
    });
  }

  Substitution shared_; // an array for the shared memory of each buffer
  std::vector<Expr> folds_;
  std::map<Sides, Code> masks_;
};

} // namespace

StationaryPasses::StationaryPasses(Host &host, const TimeLoop &loop, const Fusion &fusion, Boxes &boxes,
                                   const Code &reach)
    : host_(host), loop_(loop), fusion_(fusion), boxes_(boxes) {
  const size_t axes = fusion.graph.axes.size();
  std::vector<Code> members = {reach,
                               boxes(fusion.rim.touched, "touched"),
                               labelled("wraps", wrapsOf(fusion.rim)),
                               labelled("margin", fusion.rim.step.radius()),
                               labelled("firstDepth", fusion.alternatives.firstDepth),
                               labelled("depthStride", fusion.alternatives.depthStride)};
  if (fusion.batch)
    members.push_back(gridsOf(host, *fusion.batch));
  whole_ = host.writer.declare({fmt::format("const StationaryGrid<{}>", axes), "whole", braces(members)});
  for (const Alternative &tile : fusion.alternatives) {
    if (tile.kind != Alternative::Stationary)
      continue;
    std::vector<Code> cells;
    std::ranges::transform(tile.cells, std::back_inserter(cells), number);
    const char *name = shapes_.empty() ? "large_tile" : "small_tile";
    shapes_[&tile] = host.writer.declare(
        {fmt::format("const StationaryShape<{}>", axes), name,
         braces({labelled("cells", braces(cells)), labelled("cost", fmt::format("{:.1f}", tile.cost))})});
  }
}

Code StationaryPasses::planOf(const Alternative &tile, const Code &steps) const {
  return Code("stationaryPlan")(shapes_.at(&tile), whole_, steps);
}

Code StationaryPasses::ofChosen(const Code &chosen, const std::function<Code(const Alternative &)> &codeOf) const {
  std::optional<Code> code;
  for (const Alternative *tile : shapes_ | std::views::keys | std::views::reverse)
    code = code ? conditional(infix(chosen, "==", number(tile - fusion_.alternatives.data())), codeOf(*tile), *code)
                : codeOf(*tile);
  return code.value();
}

void StationaryPasses::lower(const Code &chosen, const Code &left, StepReducer *reducer) {
  Writer &writer = host_.writer;
  Routine routine(host_, "_stationary");
  const auto plan = [&](Code deepest) { return Code("planPasses")(left, whole_, std::move(deepest)); };
  forEachRun(writer, loop_.leg.value().dot("plan")().dot("depth"), plan, [&](const Code &passes) {
    const std::string kernel = writer.name("kernel"), tiling = writer.name("tiling");
    For run = forEachPass(host_, loop_, fusion_, passes, reducer, [&](PassArguments arguments) {
      arguments.shares = tiling;
      arguments.reducer = fusion_.totals.parts.empty() ? nullptr : reducer;
      arguments.tally = "ofMarch";
      const std::map<Expr, Code> arrays = std::exchange(host_.arrays, arguments.arrays);
      StationaryKernel(host_, routine, fusion_, boxes_, arguments).build();
      host_.arrays = arrays;
      writer.add(routine.launch("stationary", kernel, Code(tiling).dot("grid"), Code(tiling).dot("block")));
    });
    const auto instanceFor = [&](const Alternative &tile) {
      std::vector<Code> sides;
      sides.reserve(tile.cells.size());
      for (const int cells : tile.cells)
        sides.push_back(labelled(identifierFrom(fusion_.graph.axes[sides.size()]->name), cells));
      return routine.kernel(instanceOf("OwnCells", sides));
    };
    writer.add(Declare{"const auto", kernel, ofChosen(chosen, instanceFor)});
    const Code shape = ofChosen(chosen, [&](const Alternative &tile) { return shapes_.at(&tile); });
    writer.add(Declare{fmt::format("const Stationary<{}>", fusion_.graph.axes.size()),
                       tiling,
                       {},
                       {},
                       {host_.call, kernel, shape, whole_, passes.dot("depth")}});
    if (reducer)
      reducer->declare(passes.dot("depth"), tiling, std::nullopt);
    writer.add(std::move(run));
  });
}

} // namespace systole
