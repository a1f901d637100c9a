// A fusion's march kernel, and the launcher's passes with it and its rim.
#include "Fringes.h"
#include "Lists.h"
#include "March.h"
#include "Rim.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

class Passes {
public:
  Passes(Host &host, const Fusion &fusion, const Repeat *loop)
      : host_(host), writer_(host.writer), fusion_(fusion), graph_(fusion.graph), schedule_(fusion.schedule),
        loop_(loop), axes_(graph_.axes.size()), boxes_(host), march_(host, loop ? "_steps" : "_fused"),
        rim_(host, "_rim") {
    if (graph_.hasRim)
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

  void lowerLoop(const std::vector<Code> &rings, const Code &done, const Code &all) {
    Code areUsable = "true";
    for (const Update &update : fusion_.rim.updates)
      if (update.list) {
        const Code listing = lowerListing(host_, update, *loop_, boxes_);
        lists_[&update] = listing.dot("list");
        areUsable = conjunction(areUsable, listing.dot("isUsable")());
      }
    writer_.when(areUsable, [&] { lowerDepths(rings, done, all); });
  }

private:
  /// Deep passes come first. A depth that does not fit the GPU is left to the shorter ones.
  void lowerDepths(const std::vector<Code> &rings, const Code &done, const Code &all) {
    std::vector<Code> depths;
    std::ranges::transform(fusion_.depths, std::back_inserter(depths), number);
    const auto plan = [&](Code deepest) {
      return Code("planPasses")(infix(all, "-", done), labelled("depths", braces(depths)), std::move(deepest));
    };
    const Code passes = writer_.name("passes"), depth = passes.dot("depth");
    const Code deepest = fusion_.depthIsSet || graph_.keepsBorder || !graph_.hasRim
                             ? depths[0]
                             : Code("maxDepthFor")(shape_, interior_, labelled("depths", braces(depths)), allRim_);
    Block body = writer_.nested([&] {
      const std::string kernel = writer_.name("kernel"), pass = writer_.name("pass");
      Block onePass = writer_.nested([&] { lowerPass(rings, done, depth, kernel); });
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
        writer_.add(For{Declare{"Index", pass, "0"}, infix(pass, "<", passes.dot("count")), prefix("++", pass),
                        kUnrollAsUsual, onePass});
      });
    });
    writer_.add(For{Declare{"Passes", passes.text, plan(deepest)}, infix(passes.dot("count"), ">", "0"),
                    infix(passes, "=", plan(plus(depth, -1))), kUnrollAsUsual, std::move(body)});
    writer_.add(Perform{host_.call.dot("settle")()});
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
    if (const auto &batch = fusion_.batch)
      shape.push_back(labelled("grids", host_.evaluate(collectTerms(batch->counter[1] - batch->counter[0]))));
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
    writer_.add(Declare{"const " + rimTypeOf(fusion_), patches_.text, {}, {}, arguments});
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
    march_.importFromHost(roots, own);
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

  bool isOutput(Expr array) const {
    return std::ranges::any_of(fusion_.rim.buffers,
                               [&](const Buffer &buffer) { return buffer.array == array && !buffer.stored.empty(); });
  }

  /// Where a pass must write an output, so as not to overwrite what it reads.
  Code targetOf(const Buffer &buffer, const std::vector<Code> &rings, const Code &depth) const {
    const std::string method = instance("replace", buffer.type).text;
    for (size_t i = 0; i < rings.size(); ++i) {
      const std::vector<Expr> &roles = loop_->rings[i].roles;
      unsigned read = 0;
      for (size_t role = 0; role < roles.size(); ++role)
        read |= isOutput(roles[role]) ? 1U << role : 0;
      if (const auto role = std::ranges::find(roles, buffer.array); role != roles.end())
        return rings[i].dot(method)(labelled("role", role - roles.begin()), depth,
                                    labelled("read", fmt::format("{:#b}", read)));
    }
    return host_.arrays.at(buffer.array).dot(method)(labelled("reads", "true"));
  }

  void lowerPass(const std::vector<Code> &rings, const Code &done, const Code &depth, const Code &kernel) {
    // Finding the targets moves the arrays, so where they were is noted first.
    std::map<Expr, Code> arrays = host_.arrays;
    for (const Buffer &buffer : fusion_.rim.buffers)
      arrays[buffer.array] = writer_.let("View", buffer.array->name + "_before", arrays.at(buffer.array).dot("view")());
    const NestLoop &loop = loop_->loop;
    PassArguments arguments = {{},
                               loop_,
                               loop.descending ? infix(host_.evaluate(loop.counter[1] - index(1)), "-", done)
                                               : infix(host_.evaluate(loop.counter[0]), "+", done)};
    for (const Buffer &buffer : fusion_.rim.buffers)
      if (!buffer.stored.empty())
        arguments.targets[buffer.array] =
            writer_.let("auto", buffer.array->name + "_target", targetOf(buffer, rings, depth));
    std::swap(arrays, host_.arrays);
    buildKernels(arguments);
    host_.arrays = arrays;

    launchBoth(kernel);
    if (reducer_)
      reducer_->finish(arguments.firstStep, depth);
    for (const Code &ring : rings)
      writer_.add(Perform{ring.dot("turn")(depth)});
    writer_.add(Assign{done, infix(done, "+", depth)});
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

void lowerPasses(Host &host, const Repeat &repeat, const Fusion &fusion, const std::vector<Code> &rings,
                 const Code &done) {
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
    Passes(host, fusion, &repeat).lowerLoop(rings, done, all);
  };
  host.evaluate.when(applies, passes, mayRewrite(host, fusion));
}

} // namespace systole
