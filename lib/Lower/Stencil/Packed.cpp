// The systolic march for a batch of images with weights of their own. Such images are often small, so they have no rim
// and a warp takes several: each lane fetches its cells by the source's own border rule, and keeps its weights.
#include "Contraction/Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

namespace systole {
namespace {

constexpr int kAhead = 2; // rows that are loaded before their use

class PackedMarch {
public:
  PackedMarch(Host &host, const Launch &launch, const Contraction &contraction)
      : host_(host), launch_(launch), contraction_(contraction), across_(contraction.window[0]),
        down_(contraction.window[1]), columns_(tripsOf(across_.tap).value_or(1)), rows_(tripsOf(down_.tap).value_or(1)),
        image_(heldToSpans(host, contraction.operands[0])), weights_(heldToSpans(host, contraction.operands[1])),
        kernel_(host, "_systolic"), writer_(kernel_.writer()), epilogue_(launch, contraction, host.plan, false) {}

  void lower() {
    const std::string type = fmt::format("const Packing<{}>", contraction_.batches.size());
    const Code shape = host_.writer.declare(
        {type,
         "packing",
         {},
         {},
         {cellsOf(host_.evaluate, std::vector{across_.cell, down_.cell}), cellsOf(host_.evaluate, contraction_.batches),
          number(contraction_.cells), number(columns_), number(rows_)}});
    packing_ = kernel_.addParameter(type, "packing", shape);
    std::vector<Expr> roots = expressionsOf(launch_);
    std::ranges::copy(epilogue_.roots(), std::back_inserter(roots));
    roots.insert(roots.end(), {image_.value, weights_.value, contraction_.initial, contraction_.step, across_.position,
                               down_.position, across_.cell, down_.cell});
    kernel_.importFromHost(roots, countersOf(launch_, contraction_));

    writer_.add(Declare{"constexpr int", "kCells", number(contraction_.cells)});
    lane_ = writer_.let("PackedLane", "lane", packing_.dot("findLane")());
    bindNumbered(kernel_, contraction_.batches, "batch", packing_.dot("batches"), lane_.dot("batch"));
    loadWeights();
    loaded_ = declare(image_.self, "_loaded", {number(kAhead), "kCells"});
    sums_ = declare(contraction_.partial, "_after", {number(rows_ + 1), "kCells"});
    if (contraction_.addsZeros)
      sureRows_ = writer_.declare({"int", "sure_rows", packing_.dot("rows")});
    writer_.paragraph();
    row_ = writer_.name("row");
    writer_.add(For{Declare{"int", row_.text, number(1 - rows_ - kAhead)}, infix(row_, "<", packing_.dot("rows")),
                    prefix("++", row_), 1, writer_.nested([&] { takeIn(), moveSums(), finishRow(); })});
    if (contraction_.addsZeros)
      redoRows();

    kernel_.finishKernel(launch_.nest.site(), "kPackingThreads", describe(launch_, host_.plan));
    host_.writer.add(kernel_.launch(Mapping::Systolic, kernel_.kernel(), shape.dot("grid"), "kPackingThreads"));
  }

private:
  Code declare(Expr like, const char *suffix, std::vector<Code> extents) {
    return writer_.declare({variableTypeOf(like.type()), like->name + suffix, braces({}), std::move(extents)});
  }
  void assign(Code target, Expr value, Dialect dialect = {}) {
    writer_.add(Assign{std::move(target), Evaluator(writer_, host_.plan, {value}, std::move(dialect)).assigned(value)});
  }
  void bind(Expr counter, Code offset) { bindOffset(writer_, host_.plan, counter, std::move(offset)); }

  /// Runs `action` for each of the lane's cells in a row, with whether it has that cell.
  void eachCell(const Code &row, const std::function<void(const Code &, const Code &)> &action) {
    bind(down_.cell, lane_.dot("rows")(row));
    writer_.forEach("c", "0", "kCells", [&](const Code &c) {
      bind(across_.cell, lane_.dot("columns")(c));
      action(c, infix(c, "<", lane_.dot("cellsIn")(row)));
    });
  }

  void loadWeights() {
    held_ = declare(weights_.self, "_held", {number(rows_), number(columns_)});
    writer_.forEach("j", "0", number(rows_), [&](const Code &j) {
      writer_.forEach("i", "0", number(columns_), [&](const Code &i) {
        bind(down_.tap, j), bind(across_.tap, i);
        assign(held_[j][i], weights_.value);
      });
    });
  }

  void takeIn() {
    const Code width = plus("kCells", columns_ - 1);
    window_ = declare(image_.self, "_window", {width});
    writer_.forEach("i", "0", width, [&](const Code &i) {
      const Code own = loaded_[number(kAhead - 1)][infix(i, "%", "kCells")];
      writer_.add(Assign{window_[i], conditional(infix(i, "<", "kCells"), own,
                                                 Code("__shfl_down_sync")("kAllLanes", own, infix(i, "/", "kCells")))});
    });
    writer_.add(Perform{Code("advanceRows")(loaded_)});
    bind(down_.position, lane_.dot("rows")(plus(row_, rows_ - 1 + kAhead), number(2 - rows_)));
    writer_.forEach("c", "0", "kCells", [&](const Code &c) {
      bind(across_.position, lane_.dot("columns")(c, number(2 - columns_)));
      assign(loaded_["0"][c], image_.value);
    });
  }

  void moveSums() {
    writer_.paragraph();
    const Code entering = plus(row_, rows_ - 1);
    writer_.when(packing_.dot("has")(entering), [&] {
      eachCell(entering, [&](const Code &c, const Code &active) {
        Evaluator(writer_, host_.plan, {}).when(launch_.inBounds, [&] {
          assign(sums_["0"][c], contraction_.initial, dialectFor(active));
        });
      });
    });
    writer_.add(Comment{fmt::format(
        "Each partial result takes this row's taps and moves one place on; number {} is finished.", rows_)});
    writer_.forEach("lead", "0", number(rows_), [&](const Code &lead) {
      const Code j = writer_.let("int", "j", infix(number(rows_ - 1), "-", lead));
      writer_.when(packing_.dot("has")(infix(row_, "+", lead)), [&] {
        writer_.forEach("i", "0", number(columns_), [&](const Code &i) {
          writer_.forEach("c", "0", "kCells", [&](const Code &c) {
            writer_.bind(contraction_.partial,
                         writer_.let(variableTypeOf(contraction_.partial.type()), contraction_.partial->name,
                                     sums_[conditional(infix(i, "==", "0"), j, plus(j, 1))][c]));
            writer_.bind(image_.self, window_[infix(c, "+", i)]), writer_.bind(weights_.self, held_[j][i]);
            assign(sums_[plus(j, 1)][c], contraction_.step);
          });
        });
      });
    });
  }

  /// The subscript of a store, if a lane's cells are consecutive elements.
  Expr subscriptOfRun(size_t number) const {
    const Store &store = epilogue_.stores()[number];
    const int size = bytesOf(store.value.type());
    const Polynomial bytes = toPolynomial(store.bytes, 64);
    Polynomial rest = bytes;
    const bool isRun = rest.extractFactorOf(across_.cell) == size && !dependsOn(rest.toExpr(), across_.cell);
    return isRun && isTrue(store.guard) && !host_.plan.arrays.at(store.array).mixed ? bytes.dividedBy(size).toExpr()
                                                                                    : Expr();
  }

  void storeRow() {
    const Code sums = sums_[number(rows_)];
    epilogue_.declare(writer_, "kCells");
    eachCell(row_, [&](const Code &c, const Code &active) { epilogue_.compute(writer_, c, sums[c], active); });
    for (size_t number = 0; number < epilogue_.stores().size(); ++number) {
      const Expr subscript = subscriptOfRun(number);
      if (!subscript) {
        eachCell(row_, [&](const Code &c, const Code &active) { epilogue_.store(writer_, c, active, number); });
        continue;
      }
      bind(across_.cell, lane_.dot("columns")("0"));
      Evaluator evaluate(writer_, host_.plan, {subscript});
      writer_.add(
          Perform{Code("storeCells")(infix(evaluate(epilogue_.stores()[number].array), "+", evaluate(subscript)),
                                     epilogue_.valuesOf(number), lane_.dot("cellsIn")(row_))});
    }
  }

  void finishRow() {
    writer_.paragraph();
    writer_.when(infix(row_, ">=", "0"), [&] {
      if (!contraction_.addsZeros)
        return storeRow();
      eachCell(row_, [&](const Code &c, const Code &active) {
        writer_.bind(contraction_.partial, sums_[number(rows_)][c]);
        Evaluator(writer_, host_.plan, {}, dialectFor(active))
            .when(both(launch_.inBounds, isInDoubt(contraction_)),
                  [&] { writer_.add(Assign{sureRows_, Code("min")(sureRows_, row_)}); });
      });
      writer_.when(infix(row_, "<", sureRows_), [&] { storeRow(); });
    });
  }

  void redoRows() {
    writer_.paragraph("From its first sum in doubt on, a lane runs the loop's own body.");
    const std::string c = writer_.name("c");
    Block cell = writer_.nested([&] {
      bind(down_.cell, lane_.dot("rows")(row_)), bind(across_.cell, lane_.dot("columns")(c));
      Evaluator evaluate(writer_, host_.plan, expressionsOf(launch_), dialectFor("true"));
      inCell(evaluate, launch_, [&] { evaluate.store(launch_.nest.body.stores); });
    });
    const For cells = {Declare{"int", c, "0"}, infix(c, "<", lane_.dot("cellsIn")(row_)), prefix("++", c), 1, cell};
    writer_.add(For{
        Declare{"int", row_.text, sureRows_}, infix(row_, "<", packing_.dot("rows")), prefix("++", row_), 1, {cells}});
  }

  Host &host_;
  const Launch &launch_;
  const Contraction &contraction_;
  const Slide &across_, &down_;
  const std::int64_t columns_, rows_; // of the window
  const Operand image_, weights_;
  Routine kernel_;
  Writer &writer_;
  Epilogue epilogue_;
  Code packing_, lane_, row_, held_, loaded_, window_, sums_, sureRows_;
};

} // namespace

void lowerPacked(Host &host, const Launch &launch, const Contraction &contraction) {
  PackedMarch(host, launch, contraction).lower();
}

} // namespace systole
