// The march of one nest. Every input is loaded, halo included, so tiles do not overlap and no lane is idle.
#include "March.h"

#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

class Sweep : March {
public:
  Sweep(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, const Code &tile)
      : March(writer, plan, dataflow, schedule, tile) {}

  void lower(const std::map<Expr, Code> &spans) {
    for (size_t i = 0; i < flow_.inputs.size(); ++i)
      openInput(flow_.inputs[i], schedule_.inputs[i], spans.at(flow_.inputs[i].array));
    for (const Output &output : flow_.outputs)
      openOutput(output);
    declareRegisters();
    eachRow(number(-schedule_.warmUp), [&] { step(); });
  }

private:
  struct Source {
    Code reader;
    std::optional<Code> waiting; // rows that are shuffled only when they are older
  };

  static std::string elementsOf(const Stream &stream) {
    return stream.rate == 1 ? "kCells" : fmt::format("{} * kCells", stream.rate);
  }
  int middleRowsOf(Reach reach) const { return schedule_.middleRows + reach.width() - 1; }

  void openInput(const Input &input, const Intake &intake, const Code &span) {
    const std::string window = fmt::format("Window<{}, {}, {}{}>", elementsOf(input), input.left(), input.right(),
                                           hasMiddle_ ? fmt::format(", {}", middleRowsOf(input.reach[kMiddle])) : "");
    std::vector<Code> arguments = {
        startOf(input, *writer_.find(input.array), intake.lead - intake.warmUp, input.reach[kMiddle].min),
        strideOf(input, kMarch), code(atom(rows_) + intake.warmUp), span};
    if (hasMiddle_)
      arguments.push_back(strideOf(input, kMiddle));
    Source &source = sources_.emplace_back();
    source.reader = writer_.declare({fmt::format("RowReader<{}, {}{}>", cudaNameOf(input.type), window, fetching()),
                                     input.array->name + "_rows",
                                     {},
                                     {},
                                     arguments});
    if (intake.shuffled && intake.shuffled->min > 0)
      source.waiting =
          writer_.declare({fmt::format("RowReader<{}, {}{}>::Rows", cudaNameOf(input.type), window, fetching()),
                           input.array->name + "_loaded",
                           braces({}),
                           {number(intake.shuffled->min + 1)}});
  }

  void openOutput(const Output &output) {
    const auto elements = [&](const char *cell) {
      return output.rate == 1 ? tile_.dot(cell) : infix(number(output.rate), "*", tile_.dot(cell));
    };
    std::vector<Code> arguments = {startOf(output, *writer_.find(output.array), 0, 0), strideOf(output, kMarch),
                                   elements("firstCell"), elements("endCell")};
    if (hasMiddle_)
      arguments.push_back(strideOf(output, kMiddle));
    sinks_.push_back(writer_.declare(
        {fmt::format("RowWriter<{}, {}, {}>", cudaNameOf(output.type), elementsOf(output), schedule_.warps),
         output.array->name + "_rows",
         {},
         {},
         arguments}));
  }

  Code isWarm(int warmUp) {
    return warmUp == schedule_.warmUp ? "true" : infix(code(atom(row_)), ">=", number(-warmUp));
  }

  void takeIn(size_t stream) override {
    writer_.when(isWarm(schedule_.inputs[stream].warmUp), [&] { load(stream); });
  }

  void load(size_t stream) {
    const Input &input = flow_.inputs[stream];
    const auto &[reader, waiting] = sources_[stream];
    const Code newest =
        waiting ? (*waiting)["0"] : writer_.let("auto", input.array->name + "_loaded", reader.dot("next")());
    if (waiting)
      writer_.add(Assign{newest, reader.dot("next")()});
    const Code own = cellsTimes(input.rate);
    eachWindowRow(stream, input.reach[kMiddle].min, middleRowsOf(input.reach[kMiddle]), [&](const Code &middle) {
      writer_.forEach("i", "0", own, [&](const Code &i) {
        writer_.add(Assign{windowRow(stream, 0, middle)[plus(i, input.left())], newest[middle].dot("own")(i)});
      });
    });
    const std::optional<Reach> &shuffled = schedule_.inputs[stream].shuffled;
    if (!shuffled)
      return;
    const Code ripe = waiting ? (*waiting)[number(shuffled->min)] : newest;
    eachWindowRow(stream, input.shuffledRows.min, middleRowsOf(input.shuffledRows), [&](const Code &middle) {
      const auto shuffle = [&](const Code &i) {
        writer_.add(
            Assign{windowRow(stream, shuffled->min, middle)[plus(i, input.left())],
                   Code("__shfl_sync")("kAllLanes", ripe[middle].dot("offer")(i), ripe[middle].dot("holder")(i))});
      };
      writer_.forEach("i", number(-input.left()), "0", shuffle);
      writer_.forEach("i", own, plus(own, input.right()), shuffle);
    });
  }

  bool differsInTile(Expr e) const {
    const auto tiled = flow_.axes.begin() + std::min<std::ptrdiff_t>(std::ssize(flow_.axes), 3);
    return isData(e) || std::any_of(flow_.axes.begin(), tiled, [&](Expr axis) { return dependsOn(e, axis); });
  }

  /// Cells outside the tile compute on garbage, which must not lead them anywhere.
  void adapt(Dialect &dialect, const Code &column, const Code &row, const Code &middle) override {
    active_ = writer_.let("bool", "active", tile_.dot("has")(column, row, middle));
    dialect.permission = [this](const std::vector<Expr> &steering) {
      return std::ranges::any_of(steering, [&](Expr e) { return differsInTile(e); }) ? active_ : "true";
    };
  }

  void storeRow() {
    std::vector<Code> rows;
    rows.reserve(flow_.outputs.size());
    for (const Output &output : flow_.outputs)
      rows.push_back(writer_.declare(
          {std::string(cudaNameOf(output.type)), output.array->name + "_row", {}, {cellsTimes(output.rate)}}));
    eachCell(0, resultsOf(flow_), {}, [&](Evaluator &evaluate) {
      for (size_t i = 0; i < rows.size(); ++i)
        for (int element = 0; const Expr value : flow_.outputs[i].values)
          writer_.add(Assign{rows[i][code(atom(cell_) * flow_.outputs[i].rate + element++)], evaluate.assigned(value)});
      evaluate.accumulate(flow_.terms, active_);
      evaluate.store(flow_.stores, active_);
    });
    for (size_t i = 0; i < rows.size(); ++i)
      writer_.add(Perform{hasMiddle_ ? sinks_[i].dot("store")(rows[i], middle()) : sinks_[i].dot("store")(rows[i])});
  }

  void step() {
    computeAll();
    writer_.paragraph();
    writer_.when(isWarm(0), [&] {
      eachMiddleRow([&] {
        writer_.when(schedule_.middleRows > 1 ? infix(middle(), "<", tile_.dot("middleRows")) : "true",
                     [&] { storeRow(); });
      });
      for (const Code &sink : marches_ ? sinks_ : std::vector<Code>{})
        writer_.add(Perform{sink.dot("advance")()});
    });
    advanceRegisters();
    for (const Source &source : sources_)
      if (source.waiting)
        writer_.add(Perform{Code("advanceRows")(*source.waiting)});
  }

  std::vector<Source> sources_;
  std::vector<Code> sinks_;
  Code active_;
};

} // namespace

void lowerSweep(Writer &writer, const Plan &plan, const Dataflow &dataflow, const Schedule &schedule, const Code &tile,
                const std::map<Expr, Code> &spans) {
  Sweep(writer, plan, dataflow, schedule, tile).lower(spans);
}

} // namespace systole
