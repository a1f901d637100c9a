// Lowers a kernel of each family, plants a fault in it, and expects the verifier to name that fault.
#include "systole/Driver/Driver.h"
#include "systole/Kernel/Emit.h"
#include "systole/Kernel/Passes.h"

#include <fmt/format.h>

#include <algorithm>

namespace {

using namespace systole;

/// Gives what to put before a statement, from a copy of that statement.
using Plant = std::function<Block(const Instruction &)>;

Plant under(const Code &test) {
  return [=](const Instruction &copy) { return Block{onlyIf(test, copy)}; };
}
Plant afterReturnIf(const Code &test) {
  return [=](const Instruction &) { return Block{onlyIf(test, Leave{"return"})}; };
}
Plant repeated(const Code &count) {
  return [=](const Instruction &copy) {
    return Block{For{Declare{"int", "planted", "0"}, infix("planted", "<", count), prefix("++", "planted"), 1, {copy}}};
  };
}
/// The break comes last, and so matters only to the next trip.
Plant repeatedUntil(const Code &test) {
  return [=](const Instruction &copy) {
    return Block{For{std::nullopt, "true", {}, 1, {copy, onlyIf(test, Leave{"break"})}}};
  };
}
Plant underFlagSetIf(const Code &test) {
  return [=](const Instruction &copy) {
    return Block{Declare{"bool", "planted", "false"}, onlyIf(test, Assign{"planted", "true"}), onlyIf("planted", copy)};
  };
}
Plant inLambda() {
  return [](const Instruction &copy) { return Block{Visit{Code("discard")(), {}, {copy}}}; };
}
Plant instead(const Code &call) {
  return [=](const Instruction &) { return Block{Perform{call}}; };
}

struct Fault {
  std::string family;
  std::string statement; // some of the text of the one that gets the fault
  Plant plant;
  std::string error; // some of it; empty if the verifier must accept the change
};

std::vector<Fault> faults() {
  const Code thread = Code("threadIdx").dot("x"), someLanes = infix(Code("laneIndex")(), "<", "16"),
             someWarps = infix(Code("warpIndex")(), "==", "0"),
             someBlocks = infix(Code("blockIdx").dot("x"), "==", "0");
  const Code tile = "tile", band = "band", sums = "sums";
  const std::string lanes = "only some lanes of a warp would reach ", warps = "only some warps of a block would reach ";
  return {
      {"sweep", "__shfl", under(someLanes), lanes + "__shfl"},
      {"sweep", "__shfl", underFlagSetIf(someLanes), lanes + "__shfl"},
      {"sweep", "__shfl", repeatedUntil(someLanes), lanes + "__shfl"},
      {"sweep", "__shfl", inLambda(), lanes + "__shfl"},
      {"sweep", "__shfl", under(someWarps), ""},
      {"sweep", "__shfl", under(Code("__any_sync")("kAllLanes", someLanes)), ""},
      {"sweep", "__shfl", instead(conjunction(someLanes, Code("__any_sync")("kAllLanes", "true"))),
       lanes + "__any_sync"},
      {"sweep", "__shfl", instead(Code("__syncthreads")()), warps + "__syncthreads"},
      {"sweep", "__shfl", instead(Code("mystery")()), "uses mystery, which"},

      {"fused", "__shfl", afterReturnIf(someLanes), lanes},
      {"fused", "__syncthreads", under(someWarps), warps + "__syncthreads"},
      {"fused", "__syncthreads", under(someBlocks), ""},

      {"reduction", "tally.add(", under(infix(Code("threads").dot("first")(), "<", "9")), lanes + "Tally::add"},
      {"reduction", "tally.add(", under(infix(Code("totals").dot("total"), "!=", "0")), lanes + "Tally::add"},
      {"reduction", "totals = ", afterReturnIf(someBlocks), lanes + "Tally::add"}, // Lanes differ in their trips.
      {"reduction", "tally.finish(", afterReturnIf(someWarps), warps + "Tally::finish"},

      {"scan", "tile.scan(", under(tile.dot("has")("0")), lanes + "ScanTile::scan"},
      {"scan", "tile.scan(", under(tile.dot("isFull")()), ""},
      {"scan", "scan_tile<true>(", under(infix(tile.dot("first"), "<", "n")), lanes + "ScanTile::scan"},
      {"scan", "> tile(", afterReturnIf(someWarps), warps + "ScanTile"},

      {"wavefront", "__shfl", under(band.dot("hasLine")()), lanes + "__shfl_up_sync"},
      {"wavefront", ".send(", afterReturnIf(band.dot("has")("0")), lanes},
      {"wavefront", "band.move(", repeated(band.dot("line")()), lanes + "Band::move"},

      {"contraction", "sums.await(", under(someWarps), warps + "Sums::await"},
      {"contraction", "sums.stage(", under(infix(sums.dot("at")["0"]["0"], ">", "0")), lanes + "Sums::stage"},
      {"contraction", "pieces.copy(", instead(Code("__syncwarp")()), ""},

      {"tensor", "sums.multiply(", repeated(thread), lanes + "Sums::multiply"},
      {"tensor", "sums.commit(", afterReturnIf(someWarps), warps + "Sums::await"},
  };
}

/// Without the blocks inside it.
std::string textOf(Instruction instruction) {
  for (Block *block : blocksOf(instruction))
    block->clear();
  return emit(Function{{}, {}, {}, {}, {instruction}});
}

bool plantIn(Block &block, const Fault &fault) {
  for (auto place = block.begin(); place != block.end(); ++place) {
    if (!std::holds_alternative<Comment>(*place) && textOf(*place).find(fault.statement) != std::string::npos) {
      const Block planted = fault.plant(*place);
      block.insert(place, planted.begin(), planted.end());
      return true;
    }
    if (std::ranges::any_of(blocksOf(*place), [&](Block *inner) { return plantIn(*inner, fault); }))
      return true;
  }
  return false;
}

std::string errorOf(Program program, const Fault &fault) try {
  if (std::ranges::none_of(program.functions, [&](Function &function) { return plantIn(function.body, fault); }))
    return "there is no such statement";
  inferTypes(program);
  verifyConvergence(program);
  return "";
} catch (const std::logic_error &error) {
  return error.what();
}

} // namespace

int main() {
  const Translation translation = translate({FAMILIES, {}, RUNTIME_HEADERS}, {}).value();
  int failures = 0;
  for (const Fault &fault : faults()) {
    const std::string error = errorOf(*std::ranges::find(translation.programs, fault.family, &Program::name), fault);
    if (fault.error.empty() ? !error.empty() : error.find(fault.error) == std::string::npos) {
      fmt::print("{}, at '{}': expected '{}', got '{}'\n", fault.family, fault.statement, fault.error, error);
      ++failures;
    }
  }
  return failures;
}
