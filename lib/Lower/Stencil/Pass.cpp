// The march of a fused kernel. A row goes through every stage of every time step before the next is loaded, each
// working some rows behind the one before. Neighbours come from the lanes and warps beside, so the outermost of
// those compute only a halo.
#include "March.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

class Pass : March {
public:
  Pass(Writer &writer, const Plan &plan, const Fusion &fusion, const Repeat *loop, const PassArguments &arguments)
      : March(writer, plan, fusion.chain.dataflow, fusion.schedule, arguments.tile), chain_(fusion.chain), loop_(loop),
        arguments_(arguments) {}

  void lower() {
    writer_.bind(steps_, "kSteps");
    for (size_t i = 0; i < flow_.inputs.size(); ++i)
      lead_ = flow_.inputs[i].value ? lead_ : schedule_.inputs[i].lead;
    open();
    synchronise(1, false);

    const std::optional<Code> counter = loop_ ? std::optional<Code>(writer_.name("step")) : std::nullopt;
    declareRegisters(counter);
    eachRow(code(warmUp_ * -1), [&] {
      loadRows();
      if (counter) {
        writer_.bind(step_, *counter);
        present_ = atom(row_) + (depth_ - 1 - atom(step_)) * lead_;
        writer_.add(For{Declare{"int", counter->text, "0"}, infix(*counter, "<", "kSteps"), prefix("++", *counter),
                        kUnrollFully, writer_.nested([&] { iterate(); })});
      } else {
        iterate();
      }
      storeRows();
      synchronise(copiedAhead(schedule_), std::ranges::any_of(flow_.inputs, [&](const Input &input) {
                    return seamBytesOf(input, schedule_) > 0;
                  }));
    });
  }

private:
  /// Waits for what the next step takes from shared memory, which was asked for `ahead` steps before that.
  void synchronise(int ahead, bool hasSeams) {
    const Code atSide = infix("kPlace", "==", "Place::Side");
    if (overlap_.queueBytes > 0 || chain_.hasSideTiles)
      writer_.when(overlap_.queueBytes > 0 ? "true" : atSide,
                   [&] { writer_.add(Perform{Code(fmt::format("receiveRows<{}>", ahead))()}); });
    if (hasSeams || chain_.hasSideTiles) {
      writer_.add(Comment{hasSeams ? "The next step fetches the seams that this one has published."
                                   : "Each thread has copied some of the border for the others."});
      writer_.when(hasSeams ? "true" : atSide, [&] { writer_.add(Perform{Code("__syncthreads")()}); });
    }
  }

  /// In shared memory, the queues are followed by each version's seams and border, for all time steps.
  Polynomial sharedPlaceOf(size_t version) const {
    int bytes = 0;
    for (size_t i = 0; i < version; ++i)
      bytes += seamBytesOf(flow_.inputs[i], schedule_) + borderBytesOf(flow_.inputs[i], chain_, schedule_);
    return depth_ * bytes + overlap_.queueBytes;
  }

  void open() {
    writer_.add(Declare{"constexpr bool", "kEdge", infix("kPlace", "!=", "Place::Inner")});
    shared_ = writer_.let("auto", "shared",
                          Code(fmt::format("sharedMemory<{} + {}{}>", overlap_.queueBytes, loop_ ? "kSteps * " : "",
                                           overlap_.sharedBytesPerStep))());
    for (const Code &cells : arguments_.domains)
      domains_.push_back(
          writer_.declare({fmt::format("[[maybe_unused]] const Domain<{}, kCells, kPlace>", flow_.axes.size()),
                           "domain",
                           {},
                           {},
                           {cells, tile_}}));
    for (size_t i = 0; i < flow_.inputs.size(); ++i) {
      if (!flow_.inputs[i].value)
        readers_[i] = openInput(i, depth_ * lead_ - warmUp_);
      if (const auto domain = flow_.inputs[i].keeps)
        borders_[i] = openBorder(i, arguments_.domains[*domain]);
    }
    for (size_t i = 0; i < flow_.outputs.size(); ++i)
      if (const Output &output = flow_.outputs[i]; !output.domains.empty())
        sinks_[i] = writer_.declare(
            {fmt::format("FieldWriter<{}, kCells>", cudaNameOf(output.type)),
             output.array->name + "_results",
             {},
             {},
             {startOf(output, arguments_.targets[i], 0, 0), strideOf(output, kMarch), strideOf(output, kMiddle)}});
  }

  Code openInput(size_t stream, const Polynomial &firstRow) {
    const Input &input = flow_.inputs[stream];
    std::string type = fmt::format("RowReader<{}, Window<kCells, 0, 0{}>{}>", cudaNameOf(input.type),
                                   hasMiddle_ ? ", kMiddleRows" : "", fetching());
    std::vector<Code> arguments = {startOf(input, *writer_.find(input.array), firstRow, 0), strideOf(input, kMarch),
                                   code(atom(rows_) + warmUp_), arguments_.spans.at(input.array),
                                   strideOf(input, kMiddle)};
    if (queueBytesOf(input, schedule_) > 0) {
      int place = 0;
      for (size_t i = 0; i < stream; ++i)
        place += queueBytesOf(flow_.inputs[i], schedule_);
      type = fmt::format("RowQueue<{}, kCells, {}, {}>", cudaNameOf(input.type), hasMiddle_ ? "kMiddleRows" : "1",
                         schedule_.queue);
      arguments[2] = conditional(tile_.dot("matters"), arguments[2], "0");
      arguments.insert(arguments.begin(), {plus(shared_, place), tile_.dot("warp")});
    }
    return writer_.declare({type, input.array->name + "_rows", {}, {}, arguments});
  }

  Code openBorder(size_t version, const Code &written) {
    const Input &input = flow_.inputs[version];
    std::vector<Code> turns;
    for (const Expr array : rotationOf(input.array, loop_))
      turns.push_back(braces({startOf(input, *writer_.find(array), 0, 0), arguments_.spans.at(array)}));
    const Polynomial firstRow = (depth_ - 1) * lead_ + schedule_.inputs[version].lead - warmUp_;
    return writer_.declare(
        {fmt::format("Border<{}, BorderShape<kCells, {}, {}, {}, {}, {}>, {}, {}, kPlace>", cudaNameOf(input.type),
                     hasMiddle_ ? "kMiddleRows" : "1", schedule_.warps, borderWidthOf(chain_, schedule_, kLane),
                     borderWidthOf(chain_, schedule_, kMiddle), copiedAhead(schedule_), code(depth_).text,
                     turns.size()),
         input.array->name + "_border",
         {},
         {},
         {infix(shared_, "+", code(sharedPlaceOf(version) + depth_ * seamBytesOf(input, schedule_))), written, tile_,
          braces(turns),
          braces({code(firstRow), number(lead_), strideOf(input, kMarch), strideOf(input, kMiddle)}, "BorderRows")}});
  }

  Code declareRow(const Stream &stream) {
    return writer_.declare({variableTypeOf(stream.type),
                            stream.array->name + "_row",
                            {},
                            hasMiddle_ ? std::vector<Code>{"kMiddleRows", "kCells"} : std::vector<Code>{"kCells"}});
  }
  Code inMiddle(const Code &rows) { return hasMiddle_ ? rows[middle()] : rows; }
  void eachOwnCell(const std::function<void(const Code &)> &action) {
    eachMiddleRow([&] { writer_.forEach("c", "0", "kCells", action); });
  }

  void loadRows() {
    for (const auto &[version, border] : borders_)
      writer_.add(Perform{border.dot("next")()});
    for (const auto &[i, reader] : readers_) {
      const Code loaded = writer_.let("auto", flow_.inputs[i].array->name + "_loaded", reader.dot("next")());
      const Code row = inputRows_[i] = declareRow(flow_.inputs[i]);
      eachOwnCell([&](const Code &c) { writer_.add(Assign{inMiddle(row)[c], loaded[middle()].dot("own")(c)}); });
    }
    for (const Output &output : flow_.outputs)
      outputRows_.push_back(output.feeds ? inputRows_.at(*output.feeds) : declareRow(output));
    writer_.paragraph();
  }

  void iterate() {
    if (loop_) {
      const Expr counter = loop_->loop.counter;
      writer_.bind(counter,
                   writer_.let(variableTypeOf(counter.type()), counter->name,
                               infix(arguments_.firstStep, loop_->loop.descending ? "-" : "+", code(atom(step_)))));
    }
    computeAll();
    writer_.paragraph();
    eachMiddleRow([&] {
      eachCell(0, resultsOf(flow_), {}, [&](Evaluator &evaluate) {
        for (size_t i = 0; i < outputRows_.size(); ++i)
          writer_.add(
              Assign{inMiddle(outputRows_[i])[code(atom(cell_))], evaluate.assigned(flow_.outputs[i].values[0])});
      });
    });
    advanceRegisters();
  }

  Code ownRow(size_t version) {
    return windowRow(version, 0, plus(middle(), -flow_.inputs[version].reach[kMiddle].min));
  }

  void takeIn(size_t version) override {
    const Input &input = flow_.inputs[version];
    const int lead = schedule_.inputs[version].lead;
    if (!input.value) {
      eachOwnCell([&](const Code &c) {
        writer_.add(Assign{ownRow(version)[plus(c, input.left())], inMiddle(inputRows_.at(version))[c]});
      });
      return exchange(version);
    }
    writer_.paragraph();
    eachMiddleRow([&] {
      eachCell(lead, {input.value}, {}, [&](Evaluator &evaluate) {
        writer_.add(Assign{ownRow(version)[code(atom(cell_) + input.left())], evaluate.assigned(input.value)});
      });
    });
    if (input.keeps)
      restoreBorder(version, *input.keeps);
    exchange(version);
  }

  void restoreBorder(size_t version, size_t domain) {
    const Input &input = flow_.inputs[version];
    const Code rows = hasMiddle_ ? plus(windows_[version]["0"], -input.reach[kMiddle].min) : windows_[version];
    writer_.add(Perform{borders_.at(version).dot(fmt::format("template restore<{}>", input.left()))(
        rows, loop_ ? code(atom(step_)) : "0", domains_[domain])});
  }

  /// Completes a version's window with what the lanes and warps beside have.
  void exchange(size_t version) {
    const Input &input = flow_.inputs[version];
    const Reach seam = input.reach[kMiddle];
    if (seam.width() > 1) {
      const Polynomial place = sharedPlaceOf(version) + (loop_ ? atom(step_) * seamBytesOf(input, schedule_) : 0);
      const Code function = fmt::format("Seam<{}, kCells, {}, {}, kMiddleRows, {}, {}>::exchange",
                                        variableTypeOf(input.type), input.left(), -seam.min, seam.max, schedule_.warps);
      writer_.add(Perform{function(infix(shared_, "+", code(place)), tile_.dot("warp"), code(atom(row_)),
                                   windows_[version]["0"], windows_[version]["1"])});
    }
    const std::optional<Reach> &ages = schedule_.inputs[version].shuffled;
    if (!ages)
      return;
    const auto shuffle = [&](int first, int count, int age) {
      if (count > 0)
        eachWindowRow(version, first, count, [&](const Code &middle) {
          const Code row = windowRow(version, age, middle);
          const auto fill = [&](const char *function, int cells, const Code &to, const Code &from) {
            writer_.forEach("i", "0", number(cells), [&](const Code &i) {
              const auto at = [&](const Code &start) { return row[start == "0" ? i : infix(start, "+", i)]; };
              writer_.add(Assign{at(to), Code(function)("kAllLanes", at(from), "1")});
            });
          };
          fill("__shfl_up_sync", input.left(), "0", "kCells");
          fill("__shfl_down_sync", input.right(), plus("kCells", input.left()), number(input.left()));
        });
    };
    const Reach rows = input.shuffledRows;
    if (ages->min > 0)
      return shuffle(rows.min, schedule_.middleRows + rows.width() - 1, ages->min);
    shuffle(0, schedule_.middleRows, 0);
    shuffle(rows.min, -rows.min, 1), shuffle(schedule_.middleRows, rows.max, 1);
  }

  void adapt(Dialect &dialect, const Code &, const Code &row, const Code &middle) override {
    dialect.branches = false;
    dialect.stands = [stands = dialect.stands](Expr e) { return e.is(Op::Inside) || stands(e); };
    dialect.standIn = [this, row, middle, standIn = dialect.standIn](Expr e) -> Code {
      if (!e.is(Op::Inside))
        return standIn(e);
      return e->value < 0 ? "kEdge"
                          : domains_[static_cast<size_t>(e->value)].dot("has")(code(atom(cell_)), row, middle);
    };
  }

  void storeRows() {
    const Code row = code(atom(row_));
    writer_.paragraph();
    writer_.when(marches_ ? infix(row, ">=", "0") : "true", [&] {
      for (const auto &[i, sink] : sinks_) {
        const Code stored = writer_.declare({"unsigned", "stored", {}, {hasMiddle_ ? "kMiddleRows" : "1"}});
        eachMiddleRow([&] {
          std::optional<Code> written;
          bool sweeps = false;
          for (const size_t domain : flow_.outputs[i].domains) {
            const Code mask = domains_[domain].dot("mask")(row, middle());
            written = written ? infix(*written, "|", mask) : mask;
            sweeps |= std::ranges::count(chain_.avoided, domain) == 0;
          }
          const Code cells = conditional("kEdge", written.value_or("0"), sweeps ? "kAllCells<kCells>" : "0");
          writer_.add(Assign{stored[middle()], conditional(tile_.dot("stores")(middle()), cells, "0")});
        });
        writer_.add(Perform{sink.dot("store")(hasMiddle_ ? outputRows_[i] : prefix("&", outputRows_[i]), stored)});
      }
    });
  }

  const Chain &chain_;
  const Repeat *loop_;
  const PassArguments &arguments_;
  const Expr step_ = fresh(Op::Param, Type::I32, "step"), steps_ = fresh(Op::Param, Type::I32, "kSteps");
  const Polynomial depth_ = loop_ ? atom(steps_) : 1, warmUp_ = depth_ * schedule_.warmUp;
  int lead_ = 0; // of the loaded inputs, and so of each time step over the next
  std::vector<Code> domains_, outputRows_;
  std::map<size_t, Code> readers_, inputRows_, sinks_, borders_;
  const Overlap overlap_ = overlapOf(chain_, schedule_);
  Code shared_;
};

} // namespace

void lowerPass(Writer &writer, const Plan &plan, const Fusion &fusion, const Repeat *loop,
               const PassArguments &arguments) {
  Pass(writer, plan, fusion, loop, arguments).lower();
}

} // namespace systole
