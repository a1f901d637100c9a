// General routines take a dilation, a stride, a pixel's size or a depth of ghost layers as an argument, and nearly
// every call passes one of two values. Only with those as constants do the reads have fixed offsets. See
// small_arguments.cpp.
#include "CounterSteps.h"
#include "PadWindows.h"
#include "Statements.h"
#include "systole/IR/Build.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr std::int64_t kLongestTapLoop = 32, kMaxGhostLayers = 4, kMostChannels = 4;

/// The variables with which some loop gets longer.
std::set<Expr> sizesOf(const Access &access) {
  std::set<Expr> sizes;
  for (const Expr counter : access.counters())
    for (const Polynomial trips = withoutWrapping(counter[1] - counter[0]); const auto &[factors, sign] : trips.terms())
      if (sign > 0)
        sizes.insert(factors.begin(), factors.end());
  return sizes;
}

std::set<Expr> pitchesIn(Expr bytes) {
  std::set<Expr> pitches;
  for (const CounterSteps &steps : counterStepsOf(bytes))
    for (const auto &[counter, step] : steps)
      for (const auto &[factors, coefficient] : step.terms())
        if (step.terms().size() == 1) // `w + 2 * g` holds a depth too.
          pitches.insert(factors.begin(), factors.end());
  return pitches;
}

bool hasFactor(const Polynomial &step, Expr variable) {
  return step.hasAtom([&](Expr atom) { return atom == variable; });
}

/// In `in[y * s + j * d]`, with a cell y and a tap j, s is a stride and d a dilation.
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

/// Where `p = image + x * channels` is read at p[0] to p[2], a pixel most likely has three channels, or four.
std::vector<Reading> pixelSizesOf(const std::vector<Access> &accesses) {
  std::map<Expr, std::int64_t> spans;
  std::set<Expr> excluded;
  for (const auto &[array, group] : byArray(accesses)) {
    std::map<size_t, Expr> candidates; // by the depth of the loop that they multiply
    std::set<std::int64_t> offsets;
    bool isDense = false;
    for (const Access &access : group) {
      excluded.merge(sizesOf(access));
      const std::int64_t unit = bytesOf(access.type), offset = expandAddress(access.bytes).constantTerm() / unit;
      offsets.insert(offset);
      for (const auto &[varying, step] : coefficientsOf(expandAddress(access.bytes))) {
        const auto &[factors, coefficient] = *step.terms().begin();
        const auto trips = varying.size() == 1 && varying[0].is(Op::Counter) ? tripsOf(varying[0]) : std::nullopt;
        if (step == unit && trips && *trips <= kMostChannels)
          offsets.insert(offset + *trips - 1);
        else if (!varying.empty() && factors.empty())
          isDense = true;
        else if (!varying.empty() && step == Polynomial::atom(factors[0]) * unit && isHostScalar(factors[0]))
          for (size_t depth = 0; depth < access.loops.size(); ++depth)
            if (dependsOn(varying[0], access.loops[depth].counter))
              candidates[depth] = factors[0];
      }
    }
    if (!isDense && !candidates.empty()) {
      std::int64_t &span = spans[candidates.rbegin()->second];
      span = std::max(span, *offsets.rbegin() - *offsets.begin() + 1);
    }
  }
  std::erase_if(spans, [&](const auto &entry) {
    return excluded.contains(entry.first) || entry.second < 2 || entry.second > kMostChannels;
  });
  std::vector<Reading> readings;
  for (const std::int64_t spare : spans.empty() ? std::vector<std::int64_t>{} : std::vector<std::int64_t>{0, 1}) {
    Reading reading;
    for (const auto &[variable, span] : spans)
      reading[variable] = span == 3 ? span + spare : span;
    if (std::ranges::count(readings, reading) == 0)
      readings.push_back(std::move(reading));
  }
  return readings;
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

/// A loop of `g` trips fills ghost layers if it runs along a side of the main nest, or that lies `g` cells in. They are
/// most likely as deep as it reads, or one more.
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

} // namespace

std::vector<PlainForm> guessSmallValues(const PlainForm &form) {
  const std::vector<Access> accesses = userAccessesOf(form.region.statements);
  std::vector<Reading> readings = TapSpacing(accesses).readings();
  std::ranges::copy(pixelSizesOf(accesses), std::back_inserter(readings));
  for (const Statement &statement : form.region.statements)
    if (const auto *loop = std::get_if<Loop>(&statement); loop && isTimeLoop(*loop))
      std::ranges::copy(ghostDepthsOf(*loop), std::back_inserter(readings));
  std::vector<PlainForm> forms;
  forms.reserve(readings.size());
  for (const Reading &reading : readings)
    forms.push_back(withValues(form, reading, PlainForm::IfSystolic));
  return forms;
}

} // namespace systole
