#include "forecast.h"

#include "../call/stream.h"

#include <cstdio>
#include <cstdlib>
#include <limits>

namespace systole::detail {
namespace {

constexpr double kCyclesPerSecond = 1.8e9, kLanesPerCycle = 128; // of a multiprocessor, on any recent GPU

/// Factors on a plan's own figures, by its kind. examples/benchmarks/fit prints them.
struct Correction {
  double busy, latency;
};
constexpr Correction kCorrections[] = {{0.97, 1.78}, {1.00, 1.79}, {0.84, 2.28}, {1.13, 1.65}};

} // namespace

const char *nameOf(Plan::Kind kind) {
  static constexpr const char *kNames[] = {"fused", "stationary", "sweeps", "parallel"};
  return kNames[kind];
}

Forecast::Forecast(Site site, double cells, std::initializer_list<Plan> plans)
    : site_(site), cells_(cells), plans_(plans) {}

double Forecast::secondsPerCost() const {
  int multiprocessors = 1;
  checkCuda(site_, cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, currentDevice(site_)),
            "identify", "the GPU");
  return cells_ / (kLanesPerCycle * multiprocessors) / kCyclesPerSecond;
}

std::vector<double> Forecast::seconds() const {
  const double perCost = secondsPerCost();
  std::vector<double> all;
  for (const Plan &plan : plans_)
    all.push_back(plan.depth == 0 ? std::numeric_limits<double>::infinity()
                                  : kCorrections[plan.kind].busy * plan.cost * perCost +
                                        kCorrections[plan.kind].latency * plan.latency / kCyclesPerSecond);
  return all;
}

void Forecast::log(int plan, double measured) const {
  static const char *const path = std::getenv("SYSTOLE_TIMINGS");
  if (!path || !*path)
    return;
  std::FILE *file = std::fopen(path, "a");
  if (!file)
    raiseError(site_, "cannot append to " + quoted(path) + ", which SYSTOLE_TIMINGS names");
  const Plan &own = plans_.begin()[plan];
  std::fprintf(file, "%g %.0f %d %s %d %g %g %g %s:%d\n", plans_.begin()->cost, cells_, plan + 1, nameOf(own.kind),
               own.depth, own.cost * secondsPerCost(), own.latency / kCyclesPerSecond, measured, site_.file,
               site_.line);
  std::fclose(file);
}

} // namespace systole::detail
