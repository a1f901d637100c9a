#include "CounterSteps.h"
#include "Guesses.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxGhostLayers = 4;

std::set<Expr> pitchesIn(Expr bytes) {
  std::set<Expr> pitches;
  for (const CounterSteps &steps : counterStepsOf(bytes))
    for (const auto &[counter, step] : steps)
      for (const auto &[factors, coefficient] : step.terms())
        if (step.terms().size() == 1) // `w + 2 * g` holds a depth too.
          pitches.insert(factors.begin(), factors.end());
  return pitches;
}

/// Half the span of the constant offsets at which these read one array.
std::int64_t radiusOf(const std::vector<Access> &accesses) {
  std::int64_t radius = 1;
  for (const auto &[array, group] : byArray(accesses)) {
    std::set<std::int64_t> offsets;
    for (const Access &access : group)
      offsets.insert(expandAddress(access.bytes).constantTerm() / bytesOf(access.type));
    radius = std::max(radius, (*offsets.rbegin() - *offsets.begin()) / 2);
  }
  return radius;
}

} // namespace

std::vector<Reading> ghostDepthsOf(const Loop &timeLoop) {
  const std::vector<Access> accesses = userAccessesOf(timeLoop.statements);
  std::map<size_t, std::vector<Access>> bodies;
  for (const Access &access : accesses)
    bodies[access.body].push_back(access);
  const std::vector<Access> &main = std::ranges::max_element(bodies, {}, [](const auto &entry) {
                                      return std::pair(entry.second[0].loops.size(), entry.second.size());
                                    })->second;
  std::vector<Expr> places;
  std::ranges::transform(main, std::back_inserter(places), &Access::bytes);
  std::set<Expr> depths, sizes = sizesOf(main[0]);
  for (const Expr place : places)
    sizes.merge(pitchesIn(place));
  const std::vector<Expr> margins = hostScalarsOf(places);
  for (const Access &access : accesses) {
    std::set<Expr> own = sizesOf(access);
    std::erase_if(own, [&](Expr variable) { return sizes.contains(variable); });
    const bool isWall =
        access.writes && !access.bytes->loads && access.loops.size() == main[0].loops.size() && own.size() == 1;
    for (const Expr variable : own)
      for (const Expr counter : access.counters())
        if (withoutWrapping(counter[1] - counter[0]) == Polynomial::atom(variable) && isHostScalar(variable) &&
            (isWall || std::ranges::count(margins, variable) > 0))
          depths.insert(variable);
  }

  std::vector<Reading> readings;
  const std::int64_t radius = radiusOf(main);
  for (std::int64_t depth = radius; !depths.empty() && depth <= std::min(radius + 1, kMaxGhostLayers); ++depth) {
    Reading &reading = readings.emplace_back();
    for (const Expr variable : depths)
      reading[variable] = depth;
  }
  return readings;
}

} // namespace systole
