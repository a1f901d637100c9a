#include "Drawings.h"
#include "Svg.h"
#include "Words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace systole {
namespace {

/// Whole powers of ten, spread over the pixels from `start` to `end`.
struct LogScale {
  int min, max;
  double start, end;

  void include(double value) {
    min = std::min(min, static_cast<int>(std::floor(std::log10(value / 1.2))));
    max = std::max(max, static_cast<int>(std::ceil(std::log10(value * 1.2))));
  }
  double operator()(double value) const { return start + (end - start) * (std::log10(value) - min) / (max - min); }
};

} // namespace

std::string drawRoofline(const std::map<int, Prediction> &predictions, const Target &target) {
  constexpr double kWidth = 520, kHeight = 320, kTera = 1e12;
  const double slope = target.bytesPerSecond / kTera;
  LogScale across = {-1, 2, 46, kWidth - 16}, up = {0, 2, kHeight - 44, 28};
  std::set<double> peaks;
  std::map<int, Point> kernels;
  for (const auto &[number, prediction] : predictions)
    if (prediction.bytes > 0 && prediction.operations > 0) {
      const Point &point = kernels[number] = {prediction.operations / prediction.bytes,
                                              prediction.operations * prediction.speed / kTera};
      peaks.insert(prediction.peak / kTera);
      across.include(point.x);
      across.include(prediction.peak / target.bytesPerSecond);
      up.include(point.y);
      up.include(prediction.peak / kTera);
    }
  if (kernels.empty())
    return {};

  Svg svg;
  svg.heading({8, 10}, fmt::format("10¹² operations each second, as predicted for {}", target.name));
  svg.text({(across.start + across.end) / 2, kHeight - 10}, "operations for each byte of device memory", Svg::Middle);
  for (int power = across.min; power <= across.max; ++power) {
    const double value = std::pow(10, power);
    svg.line({across(value), up.start}, {across(value), up.end}, paler(kGrey, 0.25));
    svg.text({across(value), up.start + 12}, rounded(value), Svg::Middle);
  }
  for (int power = up.min; power <= up.max; ++power) {
    const double value = std::pow(10, power);
    svg.line({across.start, up(value)}, {across.end, up(value)}, paler(kGrey, 0.25));
    svg.text({across.start - 6, up(value)}, rounded(value), Svg::End);
  }

  const double lowest = std::max(std::pow(10, up.min), slope * std::pow(10, across.min)), highest = *peaks.rbegin();
  svg.line({across(lowest / slope), up(lowest)}, {across(highest / slope), up(highest)}, kGrey, 2);
  svg.text({across(highest / 4 / slope) - 14, up(highest / 4) - 8}, fmt::format("memory, {} TB/s", rounded(slope)),
           Svg::End);
  for (const double peak : peaks) {
    svg.line({across(peak / slope), up(peak)}, {across.end, up(peak)}, kGrey, 2);
    svg.text({across.end - 4, up(peak) - 9}, "peak, " + rounded(peak), Svg::End);
  }

  // Kernels that would hide each other share a dot.
  std::vector<std::pair<Point, std::vector<std::string>>> dots;
  for (const auto &[number, point] : kernels) {
    const Point at = {across(point.x), up(point.y)};
    const auto near = std::ranges::find_if(
        dots, [&](const auto &dot) { return std::hypot(dot.first.x - at.x, dot.first.y - at.y) < 8; });
    (near != dots.end() ? *near : dots.emplace_back(at, std::vector<std::string>{}))
        .second.push_back(std::to_string(number));
  }
  for (const auto &[at, numbers] : dots) {
    svg.dot(at, 4.5, kBlue);
    svg.text({at.x + 6, at.y + 10}, listOf(numbers), Svg::Start, kBlue);
  }
  return svg.finish("roofline", "The kernels under the ceilings of memory and arithmetic", kWidth, kHeight);
}

} // namespace systole
