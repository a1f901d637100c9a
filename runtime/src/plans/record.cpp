#include "record.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace systole::detail {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr int kTrials = 3;        // The fastest counts, since the first loads the kernel, and others may share the GPU.
constexpr int kShortTrials = 12;  // of a call that is far shorter than kTrialSeconds, and so is mostly the host's noise
constexpr double kClearly = 0.97; // A smaller gain may be noise.
constexpr double kHopeless = 4, kOptimism = 0.75;      // factors on a prediction
constexpr double kFreeSeconds = 0.5e-3, kShare = 0.02; // that trials may lose: in any case, and of the time so far
constexpr double kTrialSeconds = 60e-6;                // Events are good to a few microseconds.
constexpr Index kFewSteps = 48;                        // In such a call, its start and its end count too.

} // namespace

int predictedPlan(const std::vector<double> &predictions) {
  const auto least = std::min_element(predictions.begin(), predictions.end());
  return *least < kClearly * predictions[0] ? static_cast<int>(least - predictions.begin()) : 0;
}

PlanRecord::PlanRecord(const std::vector<double> &predictions, std::initializer_list<Plan> plans)
    : predicted_(predictedPlan(predictions)), allowance_(kFreeSeconds) {
  for (const Plan &plan : plans)
    entries_.push_back({predictions[entries_.size()], kNever, plan.depth});
}

int PlanRecord::best() const {
  const auto fastest = std::min_element(entries_.begin(), entries_.end(),
                                        [](const Entry &a, const Entry &b) { return a.measured < b.measured; });
  return fastest->measured < kClearly * entries_[predicted_].measured ? static_cast<int>(fastest - entries_.begin())
                                                                      : predicted_;
}

Index PlanRecord::trialSteps(const Entry &entry, Index first, Index steps) const {
  const double passes = std::ceil(kTrialSeconds / (entry.predicted * entry.depth));
  return steps < kFewSteps ? steps - first : static_cast<Index>(passes) * entry.depth;
}

bool PlanRecord::mightWin(const Entry &entry, const Entry &best, Index steps) const {
  constexpr double kLost = 1.5;
  const int trials =
      steps < kFewSteps && entry.measured * static_cast<double>(steps) < kTrialSeconds / 2 ? kShortTrials : kTrials;
  if (entry.started >= trials || entry.predicted == kNever)
    return false;
  if (entry.finished > trials / 2)
    return entry.measured < kLost * best.measured;
  // A single step costs little to try, and is the plan that no other may lose to.
  return entry.predicted < (entry.depth == 1 ? kHopeless : kHopeless / 2) * best.measured;
}

PlanRecord::Decision PlanRecord::bestSoFar(Index first, Index steps) const {
  return {best(), steps - first, entries_[predicted_].finished > 0 ? Decision::Fastest : Decision::Predicted};
}

PlanRecord::Decision PlanRecord::decide(Index first, Index steps) {

  Decision decision = bestSoFar(first, steps);
  const Entry &best = entries_[decision.plan];
  const bool isMeasured = entries_[predicted_].finished >= kTrials;
  bool isSettled = true;
  for (int plan = 0; plan < static_cast<int>(entries_.size()); ++plan) {
    Entry &entry = entries_[plan];
    isSettled &= entry.finished == entry.started;
    if (!mightWin(entry, best, steps))
      continue;
    isSettled = false;
    const Index length = trialSteps(entry, first, steps);
    const double loss = plan == predicted_ ? 0 : std::max(kOptimism * entry.predicted - best.measured, 0.0) * length;
    const bool fits = length < decision.steps || (first == 0 && steps < kFewSteps);
    if (isWarm_ && fits && (plan == predicted_ || (isMeasured && loss <= allowance_))) {
      allowance_ -= loss;
      ++entry.started;
      return {plan, length, Decision::OnTrial};
    }
  }
  // Results may come in during a long call, so it goes on in legs that double.
  const Index length = std::max(first / best.depth * best.depth, trialSteps(best, first, steps));
  if (!isSettled && 2 * length < decision.steps)
    decision.steps = length;
  isWarm_ = true; // Sizes that never come again are never timed.
  allowance_ += kShare * std::min(best.measured, best.predicted * kHopeless) * static_cast<double>(decision.steps);
  return decision;
}

void PlanRecord::note(int plan, double secondsPerStep) {
  Entry &entry = entries_[plan];
  entry.measured = std::min(entry.measured, secondsPerStep);
  ++entry.finished;
}

} // namespace systole::detail
