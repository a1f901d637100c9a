// A filter as a banded product: a block fetches its weights and its part of the image, border rule and all.
#include "Products.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

namespace systole {

void lowerBanded(Host &host, const Launch &launch, const Contraction &contraction) {
  constexpr int kRowsAtOnce = 24; // whose loads are in flight together
  const Slide &across = contraction.window[0], &down = contraction.window[1];
  const Expr pixel = heldToSpans(contraction.operands[0], host.plan).value,
             weight = heldToSpans(contraction.operands[1], host.plan).value;
  TileKernel kernel(host, launch, contraction, {down.cell}, {across.cell});
  kernel.begin({pixel, weight, across.position, down.position});
  Writer &writer = kernel.routine.writer();
  const Code &sums = kernel.sums, depth = kernel.product.dot("depth");

  writer.paragraph();
  const std::string tap = writer.name("tap"), row = writer.name("row");
  Block weights = writer.nested([&] {
    kernel.routine.bindNumbered(contraction.depth, "term", depth, tap);
    writer.add(Perform{sums.dot("setWeight")(tap, Evaluator(writer, host.plan, {weight}).assigned(weight))});
  });
  writer.add(For{Declare{"int", tap, Code("threadIdx").dot("x")}, infix(tap, "<", depth.dot("count")()),
                 infix(tap, "+=", "Sums::kThreads"), 1, std::move(weights)});

  Block pixels = writer.nested([&] {
    bindOffset(writer, host.plan, down.position, sums.dot("imageRow")(row));
    writer.forEach("column", "0", "Sums::kImageColumns", [&](const Code &column) {
      bindOffset(writer, host.plan, across.position, sums.dot("imageColumn")(column));
      writer.add(Perform{sums.dot("setPixel")(row, column, Evaluator(writer, host.plan, {pixel}).assigned(pixel))});
    });
  });
  writer.add(For{Declare{"int", row, "0"}, infix(row, "<", "Sums::kImageRows"), prefix("++", row), kRowsAtOnce,
                 std::move(pixels)});

  writer.paragraph();
  writer.add(Perform{sums.dot("multiply")()});
  kernel.end();

  const std::string type =
      fmt::format("BandedSums<{}, {}, {}, /*WindowRows=*/{}, /*WindowColumns=*/{}>",
                  cudaNameOf(contraction.partial.type()), cudaNameOf(pixel.type()), cudaNameOf(weight.type()),
                  tripsOf(down.tap).value_or(1), tripsOf(across.tap).value_or(1));
  const std::string band = host.writer.declare({"using", "Shape", type}).text;
  kernel.launch(Code("launchOf<" + band + ">")(kernel.hostProduct, kernel.routine.kernel(band)));
}

} // namespace systole
