// A kernel in which each lane runs one line of a recurrence. A result goes on to the lane's later cells in registers,
// and to the next lines by shuffle. The steps are written twice: inner chunks test nothing.
#include "Reduction.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

Expr firstOf(const NestLoop &loop) {
  return loop.descending ? collectTerms(loop.counter[1] - index(1)) : loop.counter[0];
}

class WavefrontLowering {
public:
  WavefrontLowering(Host &host, const Launch &launch, const Wavefront &front)
      : host_(host), launch_(launch), front_(front), kernel_(host, front.skew > 0 ? "_wavefront" : "_lines"),
        writer_(kernel_.writer()) {}

  void lower(const std::optional<Code> &sweeps) {
    const size_t axes = std::max<size_t>(front_.batches.size(), 1);
    std::vector<Code> arguments = {host_.call, shape(), cellsOf(host_.evaluate, front_.batches),
                                   host_.evaluate(lengthOf(front_.lines)), host_.evaluate(lengthOf(front_.cells))};
    if (sweeps)
      arguments.push_back(*sweeps);
    const Code banding = host_.writer.declare({fmt::format("const Banding<{}>", axes), "banding", {}, {}, arguments});
    Reducer reducer(host_, launch_, banding);
    const Code bands = kernel_.addParameter(fmt::format("const Bands<{}>", axes), "bands", banding.dot("bands"));
    import();
    reducer.start(kernel_);
    const Code batch = writer_.declare({fmt::format("Cell<{}>", axes), "batch"});
    bandType_ = writer_
                    .declare({"using", "Lanes",
                              instanceOf("Band", {labelled("Chunk", front_.chunk), labelled("Ahead", front_.ahead),
                                                  labelled("Skew", front_.skew)})})
                    .text;
    band_ = writer_.declare({bandType_, "band", {}, {}, {bands, batch}});
    kernel_.bindCell(front_.batches, batch);
    bindCounter(front_.lines, band_.dot("line")());
    openInputs(), openOutputs();
    std::vector<Code> movers;
    for (const std::vector<Stream> *streams : {&inputs_, &outputs_})
      std::ranges::transform(*streams, std::back_inserter(movers), &Stream::object);
    writer_.when(band_.dot("moves")(), [&] {
      writer_.add(Perform{band_.dot("move").with(movers)});
      reducer.leave(writer_), writer_.add(Leave{"return"});
    });

    writer_.paragraph();
    const std::vector<Store> homes = loadCarries();
    writer_.add(For{std::nullopt, band_.dot("advance")(), {}, kUnrollAsUsual, writer_.nested([&] { runChunk(); })});
    Evaluator(writer_, host_.plan, {}).store(homes, band_.dot("hasLine")());
    reducer.leave(writer_);
    if (isPaired())
      kernel_.addAttribute("SYSTOLE_PAIRED");
    kernel_.finishKernel(launch_.nest.site(), "kBandThreads", describe(launch_, host_.plan));
    host_.writer.add(kernel_.launch(launch_.mapping(), kernel_.kernel(), banding.dot("grid"), banding.dot("block")));
    reducer.finish();
  }

private:
  /// A reader or a writer, and by line offset the registers whose element n is n steps old.
  struct Stream {
    Code object;
    std::map<int, Code> registers;
  };

  static int exchangeBytesOf(const Wavefront::Output &output) {
    return output.depth() * 2 * std::max(bytesOf(output.type), 4);
  }

  bool isPaired() const {
    return front_.skew == 0 && !front_.outputs.empty() &&
           std::ranges::none_of(front_.outputs, &Wavefront::Grid::isAlongCells);
  }

  Code shape() const {
    int oldestInput = 0, oldestResult = 0, lead = 0, exchangeBytes = 0;
    for (const Wavefront::Input &input : front_.inputs)
      oldestInput = std::max(oldestInput, input.steps.width() - 1), lead = std::max(lead, input.steps.max);
    for (const Wavefront::Output &output : front_.outputs) {
      for (const auto &[back, age] : output.ages)
        oldestResult = std::max(oldestResult, age);
      exchangeBytes += exchangeBytesOf(output);
    }
    const int margin = collect(expressionsOf(front_), Op::Inside).empty() ? 0 : Wavefront::kFarthestCell;
    return braces({labelled("warmUp", oldestInput + oldestResult), labelled("lead", lead), labelled("margin", margin),
                   labelled("exchangeBytes", exchangeBytes), labelled("isPaired", isPaired() ? "true" : "false")},
                  "BandShape");
  }

  void import() {
    std::vector<Expr> roots = expressionsOf(front_);
    roots.insert(roots.end(), {firstOf(front_.lines), firstOf(front_.cells)});
    const auto include = [&](const Wavefront::Grid &grid) {
      roots.insert(roots.end(), {grid.array, grid.origin, grid.lineStride, grid.cellStride});
    };
    std::ranges::for_each(front_.inputs, include), std::ranges::for_each(front_.outputs, include);
    kernel_.importFromHost(roots, launch_.nest.counters());
    for (const Wavefront::Input &input : front_.inputs)
      if (!spans_.contains(input.array))
        spans_[input.array] =
            kernel_.addParameter("Span", input.array->name + "_span", host_.arrays.at(input.array).dot("span")());
  }

  Code plain(Expr e) {
    Dialect dialect;
    dialect.keepsNames = false;
    return Evaluator(writer_, host_.plan, {}, dialect).assigned(e);
  }

  void bindCounter(const NestLoop &loop, const Code &trip) {
    const Expr first = firstOf(loop);
    writer_.bind(loop.counter, writer_.let(variableTypeOf(loop.counter.type()), loop.counter->name,
                                           isFalse(first) && !loop.descending
                                               ? trip
                                               : infix(plain(first), loop.descending ? "-" : "+", trip)));
  }

  Code open(const std::string &instance, const Wavefront::Grid &grid, const std::string &suffix,
            const std::vector<Code> &more) {
    const std::string type = writer_.declare({"using", grid.array->name + suffix + "_type", instance}).text;
    const Code memory = writer_.declare({"__shared__ " + type + "::Memory", grid.array->name + suffix + "_memory"});
    const Code array = *writer_.find(grid.array);
    std::vector<Code> arguments = {memory, band_, isFalse(grid.origin) ? array : infix(array, "+", plain(grid.origin)),
                                   labelled("lineStride", plain(grid.lineStride)),
                                   labelled("cellStride", plain(grid.cellStride))};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return writer_.declare({type, grid.array->name + suffix, {}, {}, arguments});
  }

  Code declareRegisters(const Wavefront::Grid &grid, const std::string &suffix, int line, int count) {
    const std::string where = line == 0 ? "" : fmt::format("_{}{}", line < 0 ? "above" : "below", std::abs(line));
    return writer_.declare({variableTypeOf(grid.type), grid.array->name + suffix + where, braces({}), {number(count)}});
  }

  void openInputs() {
    for (const Wavefront::Input &input : front_.inputs) {
      Stream &stream = inputs_.emplace_back();
      stream.object =
          open(fmt::format("LineReader<{}, {}, /*Least=*/{}, /*Most=*/{}, /*Lead=*/{}, /*AlongCells=*/{}{}>",
                           cudaNameOf(input.type), bandType_, *input.lines.begin(), *input.lines.rbegin(),
                           input.steps.max, input.isAlongCells, input.isOnlyBorder ? ", /*OnlyBorder=*/true" : ""),
               input, "_in", {spans_.at(input.array)});
      for (const int line : input.lines)
        stream.registers[line] = declareRegisters(input, "_old", line, input.steps.width());
    }
  }

  void openOutputs() {
    int exchangeAt = 0;
    for (const Wavefront::Output &output : front_.outputs) {
      Stream &stream = outputs_.emplace_back();
      stream.object =
          open(fmt::format("LineWriter<{}, {}, /*AlongCells=*/{}, /*Depth=*/{}{}>", cudaNameOf(output.type), bandType_,
                           output.isAlongCells, output.depth(), output.isMasked ? ", /*Masked=*/true" : ""),
               output, "_out",
               output.depth() > 0 ? std::vector{spans_.at(output.array), labelled("exchangeAt", exchangeAt)}
                                  : std::vector<Code>{});
      exchangeAt += exchangeBytesOf(output);
      stream.registers[0] = declareRegisters(output, "_new", 0, 1 + (output.ages.contains(0) ? output.ages.at(0) : 1));
      for (const auto &[back, age] : output.ages)
        if (back > 0)
          stream.registers[-back] = declareRegisters(output, "_new", -back, 1 + age);
    }
  }

  /// Gives the stores that end a line.
  std::vector<Store> loadCarries() {
    for (const Carry &carry : front_.carries)
      writer_.bind(carry.self, writer_.declare({variableTypeOf(carry.self.type()), carry.self->name, braces({})}));
    writer_.when(band_.dot("hasLine")(), [&] {
      for (const Carry &carry : front_.carries)
        writer_.add(Assign{*writer_.find(carry.self), plain(carry.initial)});
    });
    std::vector<Store> homes;
    for (const Carry &carry : front_.carries)
      if (carry.home) {
        const Expr start = fresh(Op::Carried, carry.self.type(), carry.self->name + "_start");
        writer_.bind(start, writer_.let(variableTypeOf(start.type()), start->name, *writer_.find(carry.self)));
        homes.push_back(carry.storeHome(start, carry.self));
      }
    return homes;
  }

  void runChunk() {
    Block inner = writer_.nested(
        [&] { writer_.forEach("step", "0", number(front_.chunk), [&](const Code &step) { runStep(step, true); }); });
    Block edge = writer_.nested([&] {
      const std::string step = writer_.name("step");
      writer_.add(For{Declare{"int", step, band_.dot("firstStep")()}, infix(step, "<", band_.dot("endStep")()),
                      prefix("++", step), 4, writer_.nested([&] { runStep(step, false); })});
    });
    writer_.add(If{band_.dot("isInner")(), std::move(inner), std::move(edge)});
    for (size_t i = 0; i < outputs_.size(); ++i)
      if (front_.outputs[i].depth() > 0)
        writer_.add(Perform{outputs_[i].object.dot("send")()});
  }

  void takeIn(const Code &step, bool isInner) {
    for (size_t i = 0; i < inputs_.size(); ++i)
      for (const auto &[line, registers] : inputs_[i].registers)
        if (!isInner || !front_.inputs[i].isOnlyBorder)
          writer_.add(Assign{registers["0"], inputs_[i].object.dot("at")(number(line), step)});
    for (const auto &[object, registers] : outputs_)
      for (const auto &[line, above] : registers)
        if (line < 0)
          writer_.add(Assign{above["1"], object.dot("before")(number(-line), step,
                                                              Code("__shfl_up_sync")("kAllLanes", registers.at(0)["1"],
                                                                                     number(-line)))});
  }

  Code standIn(Expr e, bool isInner) {
    if (e.is(Op::Inside))
      return isInner
                 ? "true"
                 : Code("isWithin")(
                       spans_.at(e[0]),
                       infix(
                           *writer_.find(e[0]), "+",
                           plain(withoutWrapping(e[1]).dividedBy(bytesOf(host_.plan.arrays.at(e[0]).type)).toExpr())));
    const auto line = static_cast<int>(e[0]->value);
    if (e->value < 0)
      return outputs_[static_cast<size_t>(-1 - e->value)].registers.at(line)[number(-e[1]->value)];
    const auto input = static_cast<size_t>(e->value);
    return inputs_[input].registers.at(line)[number(front_.inputs[input].steps.max - e[1]->value)];
  }

  void runStep(const Code &step, bool isInner) {
    takeIn(step, isInner);
    bindCounter(front_.cells, band_.dot("cell")(step));
    Code active = isInner ? "true" : writer_.let("bool", "active", band_.dot("has")(step));
    Dialect dialect;
    dialect.stands = [](Expr e) { return e.is(Op::Tap) || e.is(Op::Inside); };
    dialect.standIn = [&](Expr e) { return standIn(e, isInner); };
    dialect.permission = [&](const std::vector<Expr> &) { return active; };
    Evaluator evaluate(writer_, host_.plan, expressionsOf(front_), dialect);

    for (size_t i = 0; const Wavefront::Output &output : front_.outputs) {
      const Code value = evaluate.assigned(output.value), result = outputs_[i].registers.at(0)["0"];
      writer_.add(
          Assign{result, isInner || !output.border ? value : conditional(active, value, evaluate(output.border))});
      writer_.add(Perform{outputs_[i++].object.dot("put")(step, result)});
    }
    std::vector<Code> nexts;
    nexts.reserve(front_.carries.size());
    for (const Carry &carry : front_.carries)
      nexts.push_back(
          writer_.let(variableTypeOf(carry.self.type()), carry.self->name + "_next", evaluate.assigned(carry.next)));
    evaluate.accumulate(front_.body.terms, active);
    evaluate.store(front_.body.stores, active);
    writer_.when(active, [&] {
      for (size_t i = 0; const Carry &carry : front_.carries)
        writer_.add(Assign{*writer_.find(carry.self), nexts[i++]});
    });
    for (size_t i = 0; i < inputs_.size(); ++i)
      for (const auto &[line, registers] : inputs_[i].registers)
        if (front_.inputs[i].steps.width() > 1)
          writer_.add(Perform{Code("advanceRows")(registers)});
    for (size_t i = 0; i < outputs_.size(); ++i)
      for (const auto &[line, registers] : outputs_[i].registers)
        if (front_.outputs[i].border)
          writer_.add(Perform{Code("advanceRows")(registers)});
  }

  Host &host_;
  const Launch &launch_;
  const Wavefront &front_;
  Routine kernel_;
  Writer &writer_;
  std::string bandType_;
  Code band_;
  std::map<Expr, Code> spans_;
  std::vector<Stream> inputs_, outputs_;
};

} // namespace

void lowerWavefront(Host &host, const Launch &launch, const Wavefront &wavefront, const std::optional<Code> &sweeps) {
  WavefrontLowering(host, launch, wavefront).lower(sweeps);
}

} // namespace systole
