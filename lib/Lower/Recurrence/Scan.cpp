// A kernel that loads the terms of a tile, has the runtime total them, and then runs each cell as the source has it,
// on the values that its carries have there.
#include "Reduction.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

class ScanLowering {
public:
  ScanLowering(Host &host, const Launch &launch, const Scan &scan)
      : host_(host), launch_(launch), scan_(scan), record_(declarePartialResult(host, scan.accumulation)),
        cells_(host, "_tile"), writer_(cells_.writer()) {}

  void lower() {
    const std::string types =
        fmt::format("<{}, /*N=*/{}, /*Axes=*/{}>", record_.name, scan_.cells, std::max<size_t>(scan_.lines.size(), 1));
    Expr length = index(1);
    for (const NestLoop &loop : scan_.along)
      length = length * lengthOf(loop);
    const Code scanning =
        host_.writer.declare({"const Scanning" + types,
                              "scanning",
                              {},
                              {},
                              {host_.call, cellsOf(host_.evaluate, scan_.lines), host_.evaluate(length)}});
    Reducer reducer(host_, launch_, scanning);

    Routine kernel(host_, "_scan");
    const Code shape = kernel.addParameter("const ScanShape" + types, "shape", scanning.dot("shape"));
    std::vector<Expr> roots = expressionsOf(scan_);
    std::ranges::copy(counters(), std::back_inserter(roots));
    kernel.importFromHost(roots, launch_.nest.counters());
    reducer.start(kernel);
    const Code tile = kernel.writer().declare({"const ScanTile" + types, "tile", {}, {}, {shape}});

    tile_ = cells_.addParameter("const ScanTile" + types + " &", "tile", tile);
    cells_.importFrom(kernel.writer(), roots, launch_.nest.counters());
    reducer.passTo(cells_);
    lowerTile();

    kernel.writer().add(If{tile.dot("isFull")(), {cells_.call("<true>")}, {cells_.call("<false>")}});
    reducer.leave(kernel.writer());
    kernel.finishKernel(launch_.nest.site(), fmt::format("kMaxScanThreads, {}", blocksThatFit()),
                        describe(launch_, host_.plan));
    host_.writer.add(kernel.launch(Mapping::Scan, kernel.kernel(), scanning.dot("grid"), scanning.dot("block")));
    reducer.finish();
  }

private:
  /// Only other blocks keep memory busy while one looks back, and left alone nvcc takes twice the registers.
  int blocksThatFit() const {
    constexpr int kRegistersOfAll = 256; // for each thread of a block
    int registers = 24 + 2 * bytesOf(scan_.accumulation);
    for (const auto &[read, cells] : held_)
      registers += scan_.cells * std::max(bytesOf(read.type()) / 4, 1);
    return std::clamp(kRegistersOfAll / registers, 1, 5);
  }

  void lowerTile() {
    cells_.addTemplateParameter("bool kAllCells");
    writer_.add(Declare{"constexpr int", "kCells", number(scan_.cells)});
    cells_.bindCell(scan_.lines, tile_.dot("line"));
    loadStarts();
    computeTerms();
    writer_.add(Perform{tile_.dot("scan")()});
    runCells();
    cells_.finishFunction({"One tile of a line. All but the last have all of their cells, and test nothing."});
  }

  /// The values of the scanned counters in cell `cell_` of a lane whose first is at `first_`, outermost first.
  std::vector<Expr> counters() const {
    const bool isAlone = scan_.along.size() == 1;
    std::vector<Expr> values;
    Expr rest = isAlone ? first_ : first_ + toIndex(cell_) * index(32);
    for (const NestLoop &loop : scan_.along | std::views::reverse) {
      const Expr trip = &loop == scan_.along.data() ? rest : binary(Op::Rem, rest, lengthOf(loop));
      const Expr counter = loop.counter;
      values.insert(values.begin(),
                    convert(counter.type(), loop.descending ? counter[1] - index(1) - trip : counter[0] + trip));
      rest = binary(Op::Div, rest, lengthOf(loop));
    }
    // In the counter's own type, so that nvcc sees constant distances between the addresses.
    if (const Type type = values[0].type(); isAlone)
      values[0] = values[0] + convert(type, cell_) * integer(type, scan_.along[0].descending ? -32 : 32);
    return values;
  }

  void eachCell(const std::vector<Expr> &roots, const std::function<void(Evaluator &, const Code &)> &action) {
    writer_.forEach("c", "0", "kCells", [&](const Code &c) {
      writer_.when(infix("kAllCells", "||", tile_.dot("has")(c)), [&] {
        writer_.bind(first_, tile_.dot("first")), writer_.bind(cell_, c);
        const std::vector<Expr> values = counters();
        for (size_t i = 0; const NestLoop &loop : scan_.along)
          writer_.bind(loop.counter, writer_.let(variableTypeOf(loop.counter.type()), loop.counter->name,
                                                 Evaluator(writer_, host_.plan, {}).assigned(values[i++])));
        for (const auto &[read, registers] : held_)
          writer_.bind(read, registers[c]);
        Evaluator evaluate(writer_, host_.plan, roots);
        action(evaluate, c);
      });
    });
  }

  void loadStarts() {
    for (const Carry &carry : scan_.accumulation.carries) {
      Code start;
      writer_.withOwnValues([&] { start = Evaluator(writer_, host_.plan, {}).assigned(carry.initial); });
      starts_.push_back(writer_.let(variableTypeOf(carry.self.type()), carry.self->name + "_start",
                                    carry.home ? tile_.dot("loaded")(start) : start));
    }
  }

  /// All loads come first, so that they are under way together, and are kept for the cells.
  void computeTerms() {
    std::vector<Expr> reads;
    walk(scan_.terms, [&](Expr e) {
      if (e.is(Op::Load) && !e[0].is(Op::Table) && launch_.nest.varies(e[1]))
        reads.push_back(e);
      return e->loads && !e.is(Op::Load) && !e.is(Op::Fold);
    });
    std::map<Expr, Code> registers;
    writer_.paragraph();
    for (const Expr read : reads)
      registers[read] =
          writer_.declare({variableTypeOf(read.type()), read[0]->name + "_cells", braces({}), {"kCells"}});
    if (!reads.empty())
      eachCell(reads, [&](Evaluator &evaluate, const Code &c) {
        for (const Expr read : reads)
          writer_.add(Assign{registers.at(read)[c], evaluate.assigned(read)});
      });
    held_ = registers;

    eachCell(scan_.terms, [&](Evaluator &evaluate, const Code &c) {
      std::vector<Code> parts;
      std::ranges::transform(scan_.terms, std::back_inserter(parts), std::ref(evaluate));
      writer_.add(Perform{tile_.dot("put")(c, braces(parts))});
    });
  }

  void runCells() {
    const Accumulation &accumulation = scan_.accumulation;
    std::vector<Store> homes;
    Substitution atStart;
    for (size_t i = 0; const Carry &carry : accumulation.carries) {
      writer_.bind(atStart[carry.self] = fresh(Op::Carried, carry.self.type(), "start"), starts_[i++]);
      if (carry.home)
        homes.push_back(carry.storeHome(atStart[carry.self], carry.next));
    }
    Body all = scan_.body;
    all.stores.insert(all.stores.end(), homes.begin(), homes.end());

    writer_.paragraph();
    eachCell(expressionsOf(all), [&](Evaluator &evaluate, const Code &c) {
      bindParts(writer_, accumulation, record_, writer_.let(record_.name, "before", tile_.dot("before")(c)));
      for (size_t i = 0; const Carry &carry : accumulation.carries)
        writer_.bind(carry.self, writer_.let(variableTypeOf(carry.self.type()), carry.self->name,
                                             evaluate.assigned(substitute(accumulation.after[i++], atStart))));
      evaluate.accumulate(scan_.body.terms);
      writer_.when(tile_.dot("endsLine")(c), [&] { evaluate.store(homes); });
      evaluate.store(scan_.body.stores);
    });
  }

  Host &host_;
  const Launch &launch_;
  const Scan &scan_;
  const Record record_;
  Routine cells_;
  Writer &writer_;
  const Expr first_ = fresh(Op::Carried, Type::I64, "first"), cell_ = fresh(Op::Carried, Type::I32, "c");
  Code tile_;
  std::vector<Code> starts_; // by carry
  std::map<Expr, Code> held_;
};

} // namespace

void lowerScan(Host &host, const Launch &launch, const Scan &scan) { ScanLowering(host, launch, scan).lower(); }

} // namespace systole
