#include "Words.h"

#include <fmt/format.h>

#include <array>

namespace systole {

std::string_view nameOf(Source source) {
  static constexpr std::array kNames = {"register", "shuffle", "shared", "global", "argument", "constant"};
  return kNames.at(static_cast<size_t>(source));
}

std::string_view nameOf(Bound bound) {
  static constexpr std::array kNames = {"memory", "instructions", "tensor cores", "scattered accesses"};
  return kNames.at(static_cast<size_t>(bound));
}

std::string rounded(double value) { return value < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value); }

std::string amountOf(double count, std::string_view noun) {
  return fmt::format("{} {}{}", rounded(count), noun, rounded(count) == "1" ? "" : "s");
}

std::string rateOf(double perSecond, const Prediction &prediction) {
  return prediction.isPerTerm ? rounded(perSecond / 1e12) + " TTerm/s" : rounded(perSecond / 1e9) + " GCell/s";
}

std::string listOf(const std::vector<std::string> &names) { return fmt::format("{}", fmt::join(names, ", ")); }

std::string scopeOf(const Totals &totals) {
  if (!totals.isStep)
    return totals.leavesOutLoops ? "each call outside its time loops" : "each call";
  return fmt::format("each step of {}{}", totals.counter.empty() ? "the loop on the host" : totals.counter,
                     totals.leavesOutLoops ? " outside its inner loops" : "");
}

std::vector<Detail> detailsOf(const std::vector<Reads> &reads) {
  static constexpr std::array kSources = {"from registers",        "by shuffle",
                                          "from shared memory",    "from global memory",
                                          "from kernel arguments", "from a constant table"};
  static constexpr std::array kSupplies = {"", "; loaded from global memory",
                                           "; loaded from global memory through shared memory",
                                           "; computed in the kernel"};
  std::vector<Detail> details;
  for (const Reads &one : reads) {
    std::vector<std::string> parts;
    parts.reserve(one.counts.size());
    for (const auto &[source, count] : one.counts)
      parts.push_back(fmt::format("{} {}", rounded(count), kSources.at(static_cast<size_t>(source))));
    details.push_back(
        {details.empty() ? "reads" : "", fmt::format("{}: {}{}", one.array, listOf(parts), kSupplies.at(one.supply))});
  }
  return details;
}

std::vector<Detail> detailsOf(const Prediction &prediction) {
  std::vector<Detail> details = {
      {prediction.isPerTerm ? "per term" : "per cell",
       listOf({amountOf(prediction.bytes, "byte"), amountOf(prediction.operations, "operation"),
               amountOf(prediction.shuffles, "shuffle")})}};
  if (prediction.assumesTrips)
    details[0].text += fmt::format(", if each loop of unknown length makes {} trips", kAssumedTrips);
  if (prediction.haloWaste > 0)
    details.push_back({"waste", fmt::format("{:.0f}% of what a tile takes in is halo", 100 * prediction.haloWaste)});

  static constexpr std::array kCeilingLeads = {"", "; the ceiling is ", "; the ceilings are "};
  std::vector<std::string> ceilings;
  if (prediction.bytes > 0)
    ceilings.push_back(rateOf(prediction.memoryCeiling(), prediction) + " for memory");
  if (prediction.operations > 0)
    ceilings.push_back(rateOf(prediction.arithmeticCeiling(), prediction) + " for arithmetic");
  details.push_back({"bound", fmt::format("by {}{}{}", nameOf(prediction.bound), kCeilingLeads.at(ceilings.size()),
                                          fmt::join(ceilings, " and "))});
  details.push_back({"speed", fmt::format("{} {} on {}, as predicted", prediction.isRoofline ? "at most" : "about",
                                          rateOf(prediction.speed, prediction), prediction.target->name)});
  return details;
}

std::vector<Detail> detailsOf(const std::vector<Totals> &totals) {
  std::vector<Detail> details;
  for (const Totals &some : totals) {
    const std::string launches = rounded(some.launches);
    std::string text = fmt::format("{} takes {} launch{}", scopeOf(some), launches, launches == "1" ? "" : "es");
    if (some.bytes)
      text += fmt::format(" and {} for each cell{}", amountOf(*some.bytes, "byte"),
                          some.assumesOneSize ? ", if all its grids are of one size" : "");
    details.push_back({"total", text});
    if (some.leastBytes)
      details.push_back({"least", fmt::format("1 launch and {}{}", amountOf(*some.leastBytes, "byte"),
                                              some.isStep ? ", unless steps are merged" : "")});
  }
  return details;
}

} // namespace systole
