#include "CounterSteps.h"
#include "Guesses.h"
#include "PadWindows.h"
#include "systole/IR/Build.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr std::int64_t kLongestTapLoop = 32;

bool hasFactor(const Polynomial &step, Expr variable) {
  return step.hasAtom([&](Expr atom) { return atom == variable; });
}

class TapSpacing {
public:
  explicit TapSpacing(const std::vector<Access> &accesses) {
    for (const Access &access : accesses) {
      excluded_.merge(sizesOf(access));
      for (const CounterSteps &steps : access.writes ? counterStepsOf(access.bytes) : std::vector<CounterSteps>{})
        for (const auto &[counter, step] : steps) {
          cells_.insert(counter);
          for (const auto &[factors, coefficient] : step.terms())
            excluded_.insert(factors.begin(), factors.end());
        }
    }
    for (const Access &access : accesses)
      for (const CounterSteps &steps : counterStepsOf(unclipped(access.bytes)))
        look(steps);
  }

  std::vector<Reading> readings() const {
    std::vector<Reading> all;
    for (const auto &[stride, dilation] : {std::pair(1, 1), {2, 1}, {1, 2}}) {
      Reading reading;
      for (const auto &[variable, isStride] : found_)
        reading[variable] = isStride ? stride : dilation;
      if (!reading.empty() && std::ranges::count(all, reading) == 0)
        all.push_back(std::move(reading));
    }
    return all;
  }

private:
  /// With such a variable as 1, each tap moves the read as a cell does.
  void look(const CounterSteps &steps) {
    CounterSteps taps, cells;
    for (const auto &[counter, step] : steps)
      if (cells_.contains(counter))
        cells.emplace(counter, step);
      else if (widthOf(counter).value_or(INT64_MAX) <= kLongestTapLoop)
        taps.emplace(counter, step);
    const auto scaledBy = [](const CounterSteps &some, Expr variable) {
      return std::ranges::count_if(some, [&](const auto &entry) { return hasFactor(entry.second, variable); });
    };
    // What scales only taps may be a dilation, and what scales only cells, each with a tap of its own, a stride.
    const auto without = [&](const Polynomial &step, const CounterSteps &others, bool isStride) {
      const Monomial factors = step.terms().begin()->first;
      std::vector<std::pair<Polynomial, Expr>> ways = {{step, Expr()}};
      for (const Expr factor : factors)
        if (isHostScalar(factor) && !excluded_.contains(factor) && scaledBy(others, factor) == 0 &&
            (!isStride || scaledBy(cells, factor) <= std::ssize(taps)))
          ways.emplace_back(Polynomial(step).extractFactorOf(factor), factor);
      return ways;
    };
    for (const auto &[tap, tapStep] : taps) {
      std::vector<std::pair<Expr, Expr>> matches; // a stride and a dilation, either of which may be empty
      for (const auto &[cell, cellStep] : cells | std::views::reverse) // Planes are `h` rows apart, which is no stride.
        for (const auto &[ofCell, stride] : without(cellStep, taps, true))
          for (const auto &[ofTap, dilation] : without(tapStep, cells, false))
            if (ofCell * ofTap.content() == ofTap * ofCell.content() &&
                std::abs(ofCell.content() / ofTap.content()) <= kLongestTapLoop)
              matches.emplace_back(stride, dilation);
      if (matches.empty())
        continue;
      const auto [stride, dilation] = std::ranges::min(
          matches, {}, [](const auto &match) { return (match.first ? 1 : 0) + (match.second ? 1 : 0); });
      if (stride)
        found_[stride] = true;
      if (dilation)
        found_[dilation] = false;
    }
  }

  std::set<Expr> cells_, excluded_;
  std::map<Expr, bool> found_; // whether each is a stride
};

} // namespace

std::vector<Reading> tapSpacingsOf(const std::vector<Access> &accesses) { return TapSpacing(accesses).readings(); }

} // namespace systole
