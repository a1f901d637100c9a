// What holds for a region as a whole: its checks, its copies and its layouts.
#include "systole/Report/Report.h"

#include "Kernels.h"
#include "Taps.h"
#include "Totals.h"
#include "Words.h"
#include "systole/Kernel/Emit.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace systole {
namespace {

bool touches(const ArrayPlan &array, std::initializer_list<Touch> ways) {
  return std::ranges::any_of(array.boxes, [&](const auto &box) { return std::ranges::count(ways, box.first) > 0; });
}

ArrayFacts factsOf(Expr pointer, const ArrayPlan &array) {
  const bool isCopied = !array.table && !(array.isUnstored && isTrue(array.isUnstored));
  // Where the loop may skip cells, their old values show which ones it has written.
  const bool isNeeded = touches(array, {Touch::Reads, Touch::ReadsWithin, Touch::Speculates, Touch::MayRead,
                                        Touch::MayReadAnywhere, Touch::MayWrite});
  return {pointer->name, array.mixed ? "mixed" : std::string(nameOf(array.type)), isCopied && isNeeded,
          isCopied && !array.isScratch && touches(array, {Touch::Writes, Touch::MayWrite, Touch::Scatters}),
          array.table.has_value()};
}

void addRunTime(VariantFacts &variant, const Plan &plan) {
  std::vector<Expr> written, pitched;
  const auto fallsBackIf = [&](const std::string &reason) {
    if (std::ranges::count(variant.fallbacks, reason) == 0)
      variant.fallbacks.push_back(reason);
  };
  for (const Check &check : plan.checks)
    fallsBackIf(check.reason);
  for (const CellCheck &check : plan.cellChecks)
    fallsBackIf(fmt::format("one cell writes an element of '{}' that another uses", check.name));
  for (const RangeCheck &check : plan.rangeChecks)
    fallsBackIf(check.reason);
  for (const auto &[pointer, array] : plan.arrays) {
    if (array.isRotating || array.isPlane || array.marked || pointer.is(Op::Temporary))
      continue;
    variant.arrays.push_back(factsOf(pointer, array));
    if (array.written)
      written.push_back(pointer);
    if (array.has(Touch::RequireDistinct))
      pitched.push_back(pointer);
    if (array.refusesDataScope)
      fallsBackIf(fmt::format("a data scope holds '{}'", pointer->name));
  }
  if (!pitched.empty())
    fallsBackIf("the rows of one array overlap each other: " + listOf(distinctNamesOf(pitched)));
  for (const LiveOutPlan &planned : plan.liveOuts)
    written.push_back(planned.liveOut.address);
  variant.exclusive = distinctNamesOf(written);
}

std::vector<Detail> detailsOf(const VariantFacts &variant, bool isTentative) {
  const auto namesWith = [&](bool ArrayFacts::*property) {
    std::vector<std::string> names;
    for (const ArrayFacts &array : variant.arrays)
      if (array.*property && std::ranges::count(names, array.name) == 0)
        names.push_back(array.name);
    return names.empty() ? "nothing" : listOf(names);
  };
  std::vector<Detail> details = detailsOf(variant.totals);
  details.push_back({"fp", variant.fp});
  if (std::ranges::any_of(variant.arrays, &ArrayFacts::isArgument))
    details.push_back(
        {"tables", namesWith(&ArrayFacts::isArgument) + ": kernel arguments, or shared memory if on the device"});
  details.push_back({"checks", "at each call, that nothing else overlaps " + listOf(variant.exclusive)});
  for (const std::string &reason : variant.fallbacks)
    details.push_back({"", (isTentative ? "and it takes the next plan if " : "and it runs on the host if ") + reason});
  details.push_back({"copies", fmt::format("from host memory at each call: {}; and back: {}",
                                           namesWith(&ArrayFacts::isCopiedIn), namesWith(&ArrayFacts::isCopiedOut))});
  for (const LayoutFacts &layout : variant.layouts)
    details.push_back(
        {"layout", fmt::format("{}: {}, {}", listOf(layout.arrays), layout.arrangement, layout.description)});
  return details;
}

VariantFacts explainVariant(const Variant &variant, std::span<const Function> &functions) {
  const Plan &plan = variant.plan;
  VariantFacts facts = {variant.qualifier, std::string(nameOf(plan.fp)),
                        explainKernels(plan, variant.qualifier, functions)};
  facts.totals = totalsOf(plan, facts.kernels);
  addRunTime(facts, plan);
  for (const Conversion &conversion : plan.conversions)
    facts.layouts.push_back(
        {distinctNamesOf(conversion.arrays), std::string(nameOf(conversion.arrangement)), conversion.description});
  facts.details = detailsOf(facts, variant.isTentative);
  if (variant.isTentative)
    facts.fallbacks.clear();
  if (!plan.markers.empty())
    facts.details.push_back({"marks", "in a data scope, a kernel first marks the cells that guards let it store to"});
  return facts;
}

std::vector<HostNote> hostNotesIn(llvm::StringRef text) {
  std::vector<HostNote> notes;
  for (; !text.empty(); text = text.split('\n').second) {
    const auto [line, words] = text.split('\n').first.split("line ").second.split(": ");
    notes.push_back({static_cast<unsigned>(std::stoul(line.str())), words.str()});
  }
  return notes;
}

} // namespace

Explanation Report::explain() const {
  Explanation explanation;
  for (const auto &[variants, program, hostNotes] : regions_) {
    const Plan &general = variants.back().plan;
    explanation.target = general.target;
    RegionFacts region = {general.file, general.function, general.site.line, symbolOf(program)};
    std::span<const Function> functions = program.functions;
    for (const Variant &variant : variants)
      region.variants.push_back(explainVariant(variant, functions));
    region.host = hostNotesIn(hostNotes);
    explanation.regions.push_back(std::move(region));
  }
  return explanation;
}

} // namespace systole
