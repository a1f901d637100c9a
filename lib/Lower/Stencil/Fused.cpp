// A fusion's march kernel, and the launcher's passes with it and its rim.
#include "Fringes.h"
#include "Host/Choices.h"
#include "Lists.h"
#include "March.h"
#include "Stationary.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace systole {
namespace {

class Passes {
public:
  Passes(Host &host, const Fusion &fusion, const Repeat *loop)
      : host_(host), writer_(host.writer), fusion_(fusion), graph_(fusion.graph), schedule_(fusion.schedule),
        loop_(loop), axes_(graph_.axes.size()), boxes_(host), march_(host, loop ? "_steps" : "_fused"),
        rim_(host, "_rim") {
    if (graph_.hasRim || (loop && !fusion.alternatives.empty()))
      declareRim();
    declareMarch();
    tiling_ = writer_.name("tiling");
    patches_ = writer_.name("rim");
    workspace_ = writer_.name("workspace");
    if (!fusion.scalars.empty())
      reducer_.emplace(host, fusion, *loop);
  }

  void lowerOnce() {
    PassArguments arguments;
    for (const Buffer &buffer : fusion_.rim.buffers)
      if (buffer.hasFringes)
        arguments.targets[buffer.array] = host_.arrays.at(buffer.array).dot(instance("aside", buffer.type).text)();
    if (!arguments.targets.empty())
      fringes_ = writer_.name("fringes");
    buildKernels(arguments);
    const Code kernel = declareShares(march_.kernel(), "1");
    if (!arguments.targets.empty())
      declareFringes(host_, fusion_, fringes_, tiling_, graph_.hasRim ? written_ : interior_);
    launchBoth(kernel);
    if (!arguments.targets.empty())
      copyFringes(host_, fusion_, fringes_, boxes_, arguments.targets);
  }

  void lowerLoop(const TimeLoop &loop, const Code &all) {
    Code areUsable = "true";
    for (const Update &update : fusion_.rim.updates)
      if (update.list) {
        const Code listing = lowerListing(host_, update, *loop_, boxes_);
        lists_[&update] = listing.dot("list");
        areUsable = conjunction(areUsable, listing.dot("isUsable")());
      }
    writer_.when(areUsable, [&] {
      if (loop.leg)
        return lowerAlternatives(loop, *loop.leg, all);
      lowerDepths(loop, infix(all, "-", loop.done), number(fusion_.depths[0]));
      writer_.add(Perform{host_.call.dot("settle")()});
    });
  }

private:
  StepReducer *reducer() { return reducer_ ? &*reducer_ : nullptr; }

  /// Single sweeps come after the passes in any case, and take what is left of the leg.
  void lowerAlternatives(const TimeLoop &loop, const Code &leg, const Code &all) {
    const Alternatives &alternatives = fusion_.alternatives;
    std::optional<StationaryPasses> stationary;
    if (alternatives.has(Alternative::Stationary))
      stationary.emplace(host_, loop, fusion_, boxes_, rimShape_);
    std::vector<Code> plans;
    for (const Alternative &alternative : alternatives)
      plans.push_back(stationary && alternative.kind == Alternative::Stationary ? stationary->planOf(alternative, all)
                                                                                : planOf(alternative));
    Code cells = touched_;
    if (fusion_.batch)
      cells = Code("batchOf")(cells, gridsOf(host_, *fusion_.batch));
    const Code choice = choose(host_, leg, cells, plans, alternatives.areTimed);
    const bool hasShapes = std::ranges::count(alternatives, Alternative::Stationary, &Alternative::kind) > 1;
    const Code chosen = hasShapes ? writer_.let("int", "chosen", choice) : Code();
    if (!hasShapes)
      writer_.add(Perform{choice});
    const Code left = infix(writer_.let("Index", "last", Code("min")(leg.dot("end")(), all)), "-", loop.done);
    const auto is = [&](const char *kind) { return infix(leg.dot("plan")().dot("kind"), "==", kind); };
    writer_.when(is("Plan::Fused"), [&] { lowerDepths(loop, left, leg.dot("plan")().dot("depth")); });
    if (stationary)
      asAlternative(host_,
                    [&] { writer_.when(is("Plan::Stationary"), [&] { stationary->lower(chosen, left, reducer()); }); });
    writer_.add(onlyIf(prefix("!", leg.dot("handsOver")(loop.done)), Perform{host_.call.dot("settle")()}));
  }

  /// Deep passes come first. A depth that does not fit the GPU is left to the shorter ones.
  void lowerDepths(const TimeLoop &loop, const Code &left, Code deepest) {
    std::vector<Code> depths;
    std::ranges::transform(fusion_.depths, std::back_inserter(depths), number);
    const auto plan = [&](Code most) {
      return Code("planPasses")(left, labelled("depths", braces(depths)), std::move(most));
    };
    if (!fusion_.depthIsSet && !graph_.keepsBorder && graph_.hasRim)
      deepest = Code("maxDepthFor")(shape_, interior_, labelled("depths", braces(depths)), deepest, allRim_);
    forEachRun(writer_, deepest, plan, [&](const Code &passes) {
      const Code depth = passes.dot("depth");
      const std::string kernel = writer_.name("kernel");
      For run = forEachPass(host_, loop, fusion_, passes, reducer(), [&](const PassArguments &arguments) {
        const std::map<Expr, Code> arrays = std::exchange(host_.arrays, arguments.arrays);
        buildKernels(arguments);
        host_.arrays = arrays;
        launchBoth(kernel);
      });
      writer_.release(kernel);
      std::optional<Code> choice;
      for (const int steps : fusion_.depths | std::views::reverse) {
        const Code instance = march_.kernel(std::to_string(steps));
        choice = choice ? conditional(infix(depth, "==", number(steps)), instance, *choice) : instance;
      }
      declareShares(choice.value(), depth);
      writer_.when(conjunction(tiling_.dot("fits")(), graph_.hasRim ? patches_.dot("fits")() : "true"), [&] {
        if (reducer_)
          reducer_->declare(depth, tiling_, graph_.hasRim ? std::optional(patches_) : std::nullopt);
        writer_.add(std::move(run));
      });
    });
  }

  std::string typeOf(std::string_view name) const { return fmt::format("const {}<{}>", name, axes_); }

  void declareRim() {
    const Rim &rim = fusion_.rim;
    std::set<Sides> stored;
    std::optional<Code> written;
    const auto include = [&](const Sides &sides, const std::string &wish) {
      if (stored.insert(sides).second)
        written = written ? Code("hull")(*written, boxes_(sides, wish)) : boxes_(sides, wish);
    };
    for (const Update &update : rim.updates)
      boxes_(update.domain, nameOfCells(update));
    for (const Update &update : rim.updates)
      if (update.observes && !update.list) // Some patch must own each of its cells.
        include(update.domain, nameOfCells(update));
    for (const Buffer &buffer : rim.buffers) {
      const std::string wish = buffer.array->name + "_cells";
      for (const Sides &sides : buffer.stored)
        include(sides, wish);
      if (buffer.isLoaded && buffer.overwritten)
        boxes_(*buffer.overwritten, wish);
    }
    written_ = stored.size() == 1 ? written.value() : writer_.let("auto", "written", written.value());
    touched_ = boxes_(rim.touched, "touched");
    for (const Sides &sides : rim.avoided)
      avoided_.push_back(boxes_(sides, "avoided"));
    rimShape_ = writer_.declare({typeOf("RimShape"), "rim_shape", rimShapeOf(fusion_)});
    const auto truth = [](bool is) { return is ? "true" : "false"; };
    allRim_ = writer_.declare(
        {"const AllRim", "all_rim",
         braces({labelled("ifSmall", truth(!fusion_.alwaysMarches && !rim.readsOutputs)),
                 labelled("ifHoled", truth(rim.readsOutputs || !graph_.terms.empty() || !graph_.stores.empty()))})});
  }

  void declareMarch() {
    interior_ =
        isTrue(graph_.hasInterior)
            ? boxes_(graph_.interior, "interior")
            : writer_.let("auto", "interior",
                          conditional(host_.evaluate(graph_.hasInterior), cellsOf(host_.evaluate, graph_.interior),
                                      braces({}, fmt::format("Cells<{}>", axes_))));

    const TileSize size = tileSizeOf(graph_, schedule_);
    // A row of fringes goes to memory and back once more, at about the cost of a row of the march.
    const int lostRows = schedule_.warmUp + (graph_.hasFringes() ? graph_.cone()[kMarch].width() - 1 : 0) * 2;
    std::vector<Code> shape = {labelled("cells", schedule_.cells),
                               labelled("middleRows", schedule_.middleRows),
                               labelled("warps", schedule_.warps),
                               labelled("rows", schedule_.tileRows),
                               labelled("vector", size.vector),
                               labelled("queueBytes", size.queueBytes),
                               labelled("warmUp", lostRows),
                               labelled("stepBytes", size.stepBytes),
                               labelled("cone", codeOf(graph_.cone(), axes_)),
                               labelled("keepsBorder", graph_.keepsBorder ? "true" : "false")};
    if (fusion_.batch)
      shape.push_back(gridsOf(host_, *fusion_.batch));
    shape_ = writer_.declare({typeOf("PassShape"), "shape", braces(shape)});
  }

  /// Returns the variable for the march's kernel.
  Code declareShares(const Code &march, const Code &depth) {
    const auto stored = std::ranges::find_if(graph_.outputs, &Output::isStored);
    const Stream &aligned = stored != graph_.outputs.end() ? *stored : static_cast<const Stream &>(graph_.stages.at(0));
    const Code origin = host_.arrays.at(aligned.array).dot(instance("device", aligned.type).text)();
    const Code kernel = writer_.let("auto", "kernel", march);
    if (!graph_.hasRim) {
      writer_.add(
          Declare{typeOf("Overlapping"), tiling_.text, {}, {}, {kernel, shape_, depth, interior_, interior_, origin}});
      return kernel;
    }
    const Code parts = writer_.declare({typeOf("Partition"),
                                        "parts",
                                        {},
                                        {},
                                        {shape_, depth, interior_, labelled("avoided", braces(avoided_)), allRim_}});
    writer_.add(Declare{
        typeOf("Overlapping"), tiling_.text, {}, {}, {kernel, shape_, depth, parts.dot("marched"), interior_, origin}});
    std::vector<Code> arguments = {rim_.kernel(), rimShape_, depth, parts, written_, touched_}, lists;
    std::ranges::copy(lists_ | std::views::values, std::back_inserter(lists));
    if (!lists.empty())
      arguments.push_back(braces(lists));
    writer_.add(
        Declare{(runsBesideMarch(fusion_) ? "" : "const ") + rimTypeOf(fusion_), patches_.text, {}, {}, arguments});
    if (runsBesideMarch(fusion_))
      writer_.add(Perform{patches_.dot("startBesideMarch")(host_.call, rim_.kernel())});
    if (!fusion_.patchesAreShared)
      writer_.add(Declare{"const Workspace",
                          workspace_.text,
                          {},
                          {},
                          {host_.call, patches_.dot("workspaceBytes")(), labelled("zeroed", "false")}});
    return kernel;
  }

  void buildKernels(PassArguments arguments) {
    arguments.shares = tiling_;
    arguments.reducer = graph_.terms.empty() ? nullptr : &reducer_.value();
    buildMarch(arguments);
    if (!graph_.hasRim)
      return;
    arguments.shares = patches_;
    arguments.workspace = workspace_;
    arguments.lists = lists_;
    buildRim(host_, rim_, fusion_, boxes_, arguments);
  }

  void buildMarch(const PassArguments &arguments) {
    std::vector<Expr> own = graph_.axes;
    if (loop_) {
      own.push_back(loop_->loop.counter);
      march_.addTemplateParameter("int kSteps");
    }
    const Code tiling = march_.addParameter(typeOf("Overlapping"), "tiling", arguments.shares);
    std::vector<Expr> roots = importsOf(graph_);
    std::set<Expr> read;
    for (const Stage &stage : graph_.stages)
      for (const Expr array :
           stage.hasBorder ? rotationOf(stage.array, loop_) : std::vector(stage.value ? 0 : 1, stage.array)) {
        read.insert(array);
        roots.insert(roots.end(), {array, stage.strides[kMarch], stage.strides[kMiddle]});
      }
    if (graph_.hasFringes())
      march_.shareStores();
    noteBatch(fusion_, roots, own);
    march_.holdAndShareLoads(fusion_);
    march_.importFromHost(roots, own);
    if (runsBesideMarch(fusion_))
      march_.writer().add(Perform{Code("letNextKernelStart")()});
    const char *method = graph_.isSideBySide() ? "tile</*IsSideBySide=*/true>" : "tile";
    MarchArguments given = {march_.writer().let("auto", "tile", tiling.dot(method)()), {}};
    if (graph_.hasFringes())
      given.core = march_.writer().let(
          "auto", "core", march_.addParameter(typeOf("Fringes"), "fringes", fringes_).dot("coreOf")(given.tile));
    for (const Output &output : graph_.outputs)
      if (output.hasFringes)
        given.asides[output.array] =
            march_.addParameter(fmt::format("{} *", cudaNameOf(output.type)), output.array->name + "_aside",
                                arguments.targets.at(output.array));
    for (const Expr array : read) {
      const bool isField = std::ranges::count(fusion_.rim.buffers, array, &Buffer::array) > 0;
      given.spans[array] = march_.addParameter("Span", array->name + "_span",
                                               host_.arrays.at(array).dot(isField ? "span" : "readSpan")());
    }
    if (loop_) {
      for (const Output &output : graph_.outputs)
        if (output.isStored)
          given.targets[output.array] =
              march_.addParameter(fmt::format("{} *", cudaNameOf(output.type)), output.array->name + "_target",
                                  arguments.targets.at(output.array));
      enterGrid(march_.writer(), host_.plan, fusion_, given.targets);
      given.loop = loop_;
      given.firstStep = march_.addParameter("Index", "first_step", arguments.firstStep);
    }
    const Code tally = arguments.reducer ? arguments.reducer->passTo(march_, "ofMarch") : Code();
    if (arguments.reducer)
      given.totals = march_.writer().declare({arguments.reducer->type(), "totals", {}, {"kSteps"}});
    March(march_.writer(), host_.plan, graph_, schedule_, given).lower();
    if (arguments.reducer)
      march_.writer().forEach("i", "0", "kSteps", [&](const Code &step) {
        march_.writer().add(Perform{tally.dot("add")(step, given.totals[step])});
      });
    march_.finishKernel(fusion_.sites[0], launchBoundsOf(schedule_, graph_.axes.size() <= kMiddle),
                        describe(fusion_, host_.plan));
  }

  /// The rim comes second, since it stores the holes again.
  void launchBoth(const Code &kernel) {
    writer_.add(march_.launch("fused systolic", kernel, tiling_.dot("grid"), tiling_.dot("block")));
    if (graph_.hasRim)
      writer_.add(rim_.launch("rim", rim_.kernel(), patches_.dot("grid"), patches_.dot("block")));
  }

  Host &host_;
  Writer &writer_;
  const Fusion &fusion_;
  const StageGraph &graph_;
  const Schedule &schedule_;
  const Repeat *loop_;
  const size_t axes_;
  Boxes boxes_;
  Routine march_, rim_;
  Code interior_, written_, touched_, shape_, rimShape_, allRim_, tiling_, patches_, workspace_, fringes_;
  std::vector<Code> avoided_;
  std::map<const Update *, Code> lists_;
  std::optional<StepReducer> reducer_;
};

} // namespace

Code mayRewrite(const Host &host, const Fusion &fusion) {
  Code all = "true";
  for (const Expr array : fusion.rewritten)
    all = conjunction(all, host.arrays.at(array).dot("isPrivate")());
  return all;
}

Code reserveAsides(const Host &host, const Fusion &fusion) {
  Code all = "true";
  for (const Buffer &buffer : fusion.rim.buffers)
    if (buffer.hasFringes)
      all = conjunction(all, host.arrays.at(buffer.array).dot("reserveAside")());
  return all;
}

void lowerPipeline(Host &host, const Fusion &fusion) { Passes(host, fusion, nullptr).lowerOnce(); }

void lowerPasses(Host &host, const TimeLoop &loop, const Fusion &fusion) {
  const Repeat &repeat = loop.repeat;
  // A pass stores to each array of a ring where any statement does, so each must have had every role.
  const Expr trips = collectTerms(repeat.loop.counter[1] - repeat.loop.counter[0]);
  Expr applies = fusion.applies;
  for (const Ring &ring : repeat.rings)
    applies = both(applies, lessEqual(index(std::ssize(ring.roles)), trips));
  // Finding the cells of a list loads what only a step would.
  if (std::ranges::any_of(fusion.rim.updates, [](const Update &update) { return update.list.has_value(); }))
    applies = both(applies, less(index(fusion.trailingSteps + 1), trips));
  const auto passes = [&] {
    const Code all = host.evaluate(collectTerms(trips - index(fusion.trailingSteps)));
    Passes(host, fusion, &repeat).lowerLoop(loop, all);
  };
  host.evaluate.when(applies, passes, mayRewrite(host, fusion));
}

} // namespace systole
