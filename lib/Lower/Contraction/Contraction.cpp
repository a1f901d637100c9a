// A matrix product in tiles. A block fetches a step's worth of both operands into shared memory, and multiplies the
// step that it fetched before: term by term, or on tensor cores.
#include "Products.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

namespace systole {
namespace {

/// The elements from each term of an operand to the next, if that is all that tells its terms apart. Its offset along
/// the depth is then that of the first term, and a multiple of this.
Expr termStrideOf(const Operand &operand, const std::vector<Expr> &depth) {
  if (!operand.sideOffset)
    return {};
  Polynomial rest = toPolynomial(operand.depthOffset, 64);
  const Polynomial stride = Polynomial(rest).extractFactorOf(depth[0]);
  for (Polynomial expected = stride; const Expr counter : depth) {
    if (rest.extractFactorOf(counter) != expected)
      return {};
    expected = expected * toPolynomial(counter[1] - counter[0], 64);
  }
  return rest.isZero() && isInvariant(stride.toExpr()) ? stride.toExpr() : Expr();
}

class TiledProduct {
public:
  TiledProduct(Host &host, const Launch &launch, const Contraction &contraction)
      : host_(host), launch_(launch), contraction_(contraction),
        kernel_(host, launch, contraction, contraction.operands[0].axes, contraction.operands[1].axes),
        writer_(kernel_.routine.writer()), isOrdered_(contraction.mapping == Mapping::Contraction) {}

  void lower() {
    std::vector<Expr> roots = {contraction_.initial};
    if (isOrdered_)
      roots.push_back(contraction_.step);
    for (const size_t side : {0, 1}) {
      operands_[side] = heldToSpans(contraction_.operands[side], host_.plan, isInVectors_);
      std::ranges::copy(rootsOf(operands_[side]), std::back_inserter(roots));
      if (operands_[side].vectors)
        inVectors_[side] = kernel_.routine.addParameter("bool", operands_[side].self->name + "_in_vectors",
                                                        testVectors(operands_[side]));
    }
    kernel_.begin(roots);
    if (isOrdered_)
      start();
    for (const size_t side : {0, 1})
      addFetcher(side);
    eachStep();
    writer_.paragraph();
    writer_.add(Perform{kernel_.sums.dot("stage")()});
    kernel_.end();

    const std::string shapes = host_.writer.declare({"using", "Shapes", shapesType()}).text;
    kernel_.launch(Code("chooseTiles<" + shapes + ">")(kernel_.hostProduct, kernel_.routine.kernel(shapes + "::Small"),
                                                       kernel_.routine.kernel(shapes + "::Large")));
  }

private:
  static std::vector<Expr> rootsOf(const Operand &operand) {
    if (!operand.sideOffset)
      return {operand.value};
    return {operand.value[0], operand.sideOffset, operand.depthOffset, operand.value[2]};
  }

  std::string shapesType() const {
    const auto kindOf = [](const Operand &operand) {
      return fmt::format("Operand<{}, Along::{}>", cudaNameOf(operand.value.type()),
                         operand.liesAlongDepth ? "Depth" : "Side");
    };
    return fmt::format("{}Shapes<{}, {}, {}>", isOrdered_ ? "Ordered" : "Tensor",
                       variableTypeOf(contraction_.partial.type()), kindOf(operands_[0]), kindOf(operands_[1]));
  }

  Code testVectors(const Operand &operand) {
    const auto boxOf = [&](const std::vector<Stride> &strides) {
      std::vector<Code> ranges;
      ranges.reserve(strides.size());
      for (const auto &[first, last, elements] : strides)
        ranges.push_back(
            braces({host_.evaluate(first), host_.evaluate(last), labelled("stride", host_.evaluate(elements))}));
      return braces(ranges);
    };
    const Code &array = host_.arrays.at(operand.value[0]);
    std::vector<Code> arguments = {array.dot(instance("device", operand.value.type()).text)(),
                                   host_.evaluate(operand.vectors->origin), boxOf(operand.vectors->along),
                                   boxOf(operand.vectors->across)};
    if (operand.mayStray)
      arguments.push_back(array.dot("span")());
    return host_.writer.let("bool", operand.self->name + "_in_vectors", Code("isInVectors").with(arguments));
  }

  /// Each sum starts from the source's own value, so that it rounds as the source's does.
  void start() {
    const Expr initial = contraction_.initial;
    if (!isData(initial) && !launch_.nest.varies(initial))
      return writer_.add(Perform{kernel_.sums.dot("startFrom")(Evaluator(writer_, host_.plan, {initial})(initial))});
    const Code cells = writer_.let("auto", "initial", kernel_.sums.dot("cells")());
    const TileKernel::CellAction set = [&](const Code &round, const Code &i) {
      Evaluator evaluate(writer_, host_.plan, {initial}, dialectFor(cells.dot("has")(round, i)));
      evaluate.when(launch_.inBounds,
                    [&] { writer_.add(Assign{cells.dot("sum")(round, i), evaluate.assigned(initial)}); });
    };
    kernel_.eachCell(kernel_.routine, kernel_.product, cells, {set});
    writer_.add(Perform{kernel_.sums.dot("startFromCells")()});
  }

  void eachStep() {
    const Code &sums = kernel_.sums;
    writer_.paragraph();
    const std::string step = writer_.name("step");
    Block body = writer_.nested([&] {
      writer_.when(infix(step, ">=", "0"), [&] {
        writer_.add(Perform{sums.dot("await")()});
        isOrdered_ ? multiply(step) : writer_.add(Perform{sums.dot("multiply")(step)});
      });
      const Code ahead = writer_.let("int", "ahead", infix(step, "+", "Sums::kAhead"));
      writer_.when(infix(ahead, "<", sums.dot("steps")()), [&] {
        for (const size_t side : {0, 1}) {
          const Perform elements = callOn(*fetchers_[side], tileOf(side, ahead).dot("elements")());
          if (operands_[side].vectors)
            writer_.add(If{inVectors_[side],
                           {callOn(*fetchers_[side], places_[side].dot("in")(tileOf(side, ahead)))},
                           {elements}});
          else
            writer_.add(elements);
        }
      });
      writer_.add(Perform{sums.dot("commit")()});
    });
    writer_.add(For{Declare{"int", step, prefix("-", "Sums::kAhead")}, infix(step, "<", sums.dot("steps")()),
                    prefix("++", step), 1, std::move(body)});
  }

  Code tileOf(size_t side, Code step) const { return kernel_.sums.dot(side == 0 ? "left" : "right")(std::move(step)); }

  void addFetcher(size_t side) {
    constexpr int kPiecesAtOnce = 8;
    const Operand &operand = operands_[side];
    const char *const sides = side == 0 ? "rows" : "columns";
    Routine &routine = fetchers_[side].emplace(host_, "_fetch_" + operand.self->name);
    Writer &writer = routine.writer();
    routine.addTemplateParameter("class Pieces");
    const Code pieces = routine.addParameter("const Pieces", "pieces", {});
    const Code product = routine.addParameter(kernel_.productType + " &", "axes", kernel_.product);
    std::vector<Expr> own = contraction_.depth;
    own.insert(own.end(), operand.axes.begin(), operand.axes.end());
    routine.importFrom(writer_, rootsOf(operand), own);
    writer.bind(isInVectors_, infix("Pieces::kWidth", ">", "1"));

    const std::string piece = writer.name("piece");
    Block body = writer.nested([&] {
      routine.bindCell(operand.axes,
                       writer.let("auto", side == 0 ? "row" : "column", pieces.dot("find")(piece, product.dot(sides))));
      routine.bindNumbered(contraction_.depth, "term", product.dot("depth"), pieces.dot("term")(piece));
      Evaluator evaluate(writer, host_.plan, rootsOf(operand));
      if (!operand.sideOffset)
        return writer.add(Perform{pieces.dot("set")(piece, evaluate.assigned(operand.value))});
      Expr start = operand.sideOffset, along = operand.depthOffset;
      if (const Expr stride = termStrideOf(operand, contraction_.depth)) {
        Substitution first;
        for (const Expr counter : contraction_.depth)
          first[counter] = convert(counter.type(), counter[0]);
        const Expr number = fresh(Op::Carried, Type::I64, "term");
        writer.bind(number, pieces.dot("anyTerm")(piece));
        start = start + substitute(along, first), along = number * stride;
      }
      const Code line = writer.let("auto", "line",
                                   pieces.dot("line")(piece, infix(evaluate(operand.value[0]), "+", evaluate(start))));
      std::vector<Code> arguments = {piece, infix(line, "+", evaluate(along))};
      if (!isTrue(operand.value[2]))
        arguments.push_back(evaluate(operand.value[2]));
      writer.add(Perform{pieces.dot("copy").with(arguments)});
    });
    writer.add(For{Declare{"int", piece, "0"}, infix(piece, "<", "Pieces::kCount"), prefix("++", piece), kPiecesAtOnce,
                   std::move(body)});
    routine.finishFunction({fmt::format("The calling thread's part of a tile of {}.", operand.self->name)});

    if (!operand.vectors)
      return;
    places_[side] = writer_.declare(
        {"VectorPlaces", operand.self->name + "_places", {}, {}, {tileOf(side, "0"), kernel_.product.dot(sides)}});
    writer_.add(onlyIf(conjunction(inVectors_[side], infix(kernel_.sums.dot("steps")(), ">", "0")),
                       callOn(routine, places_[side].dot("locating")())));
  }

  void multiply(const Code &step) {
    constexpr int kRunsAtOnce = 16;
    const Code terms = writer_.let("int", "terms", kernel_.sums.dot("termsFrom")(step));
    Block whole = writer_.nested([&] { takeTerms(step, "Sums::kDepth", "Sums::kRun", kRunsAtOnce); });
    writer_.add(If{infix(terms, ">=", "Sums::kDepth"), std::move(whole),
                   writer_.nested([&] { takeTerms(step, terms, "1", 1); })});
  }

  /// Each lane reads `run` terms of its rows and columns at once, and gives them to all of its sums.
  void takeTerms(const Code &step, const Code &count, const Code &run, int unroll) {
    const std::string first = writer_.name("first");
    Block body = writer_.nested([&] {
      const auto declare = [&](const Operand &operand, const char *sides) {
        return writer_.declare(
            {std::string(cudaNameOf(operand.value.type())), operand.self->name + "_run", {}, {run, sides}});
      };
      const Code left = declare(operands_[0], "Sums::kLaneRows"), right = declare(operands_[1], "Sums::kLaneColumns");
      writer_.add(Perform{kernel_.sums.dot("read")(step, first, left, right)});
      const auto take = [&](const Code &term) {
        writer_.forEach("i", "0", "Sums::kLaneRows", [&](const Code &i) {
          writer_.forEach("j", "0", "Sums::kLaneColumns", [&](const Code &j) {
            const Code sum = kernel_.sums.dot("at")[i][j];
            writer_.bind(operands_[0].self, left[term][i]), writer_.bind(operands_[1].self, right[term][j]);
            writer_.bind(contraction_.partial, sum);
            writer_.add(Assign{sum, Evaluator(writer_, host_.plan, {contraction_.step}).assigned(contraction_.step)});
          });
        });
      };
      run == "1" ? take("0") : writer_.forEach("term", "0", run, take);
    });
    writer_.add(For{Declare{"int", first, "0"}, infix(first, "<", count),
                    run == "1" ? prefix("++", first) : infix(first, "+=", run), unroll, std::move(body)});
  }

  Host &host_;
  const Launch &launch_;
  const Contraction &contraction_;
  TileKernel kernel_;
  Writer &writer_;
  const bool isOrdered_;
  const Expr isInVectors_ = fresh(Op::Carried, Type::Bool, "in_vectors");
  std::array<Operand, 2> operands_;
  std::array<std::optional<Routine>, 2> fetchers_;
  std::array<Code, 2> inVectors_, places_;
};

} // namespace

void lowerContraction(Host &host, const Launch &launch, const Contraction &contraction) {
  if (contraction.window.empty())
    TiledProduct(host, launch, contraction).lower();
  else
    lowerBanded(host, launch, contraction);
}

} // namespace systole
