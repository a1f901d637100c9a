#include "systole/Tuning/Search.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace systole {
namespace {

// Standard deviations, in the logarithm of a time.
constexpr double kNoise = 0.01;     // of a measurement, and of all that no neighbour tells of
constexpr double kAlone = 0.04;     // of one dimension's effect
constexpr double kTogether = 0.05;  // of the effect of all dimensions in combination
constexpr double kModelSlope = 0.5; // of how much of a predicted difference comes true

/// The model does not price every knob, but its own choice of each has been right before.
constexpr double kPerDeparture = 0.01;
/// How much slower than this a spilling kernel is says nothing of its neighbours.
constexpr double kSlowest = 0.4;

/// A row for each candidate, and a column for each dimension that varies. Amounts run from 0 to 1 on a logarithmic
/// scale. Other values lie far apart.
std::vector<std::vector<double>> coordinatesOf(const Space &space) {
  std::vector<Setting> settings = {space.modelChoice};
  for (size_t i = 1; i < space.candidates.size(); ++i)
    settings.push_back(space.candidates[i].setting);
  std::map<std::string, std::set<int>> values;
  for (const Setting &setting : settings)
    for (const auto &[name, value] : setting)
      values[name].insert(value);

  constexpr double kApart = 2;
  std::vector<std::vector<double>> rows(settings.size());
  for (const auto &[name, taken] : values) {
    const auto lacksIt = [&](const Setting &setting) { return !setting.contains(name); };
    if (taken.size() == 1 && (isAmount(name) || std::ranges::none_of(settings, lacksIt)))
      continue;
    const double min = std::log1p(*taken.begin()), range = std::log1p(*taken.rbegin()) - min;
    for (size_t i = 0; i < settings.size(); ++i) {
      const auto found = settings[i].find(name);
      rows[i].push_back(found == settings[i].end() ? -kApart
                        : isAmount(name)           ? (std::log1p(found->second) - min) / range
                                                   : kApart * found->second);
    }
  }
  return rows;
}

} // namespace

Search::Search(const Space &space)
    : size_(space.candidates.size()), means_(size_), covariances_(size_ * size_), isTried_(size_) {
  const std::vector<std::vector<double>> at = coordinatesOf(space);
  std::vector<double> predicted(size_);
  for (size_t i = 0; i < size_; ++i) {
    means_[i] = predicted[i] = std::clamp(std::log(space.candidates[i].predicted), -kSlowest, kSlowest);
    for (size_t d = 0; d < at[i].size(); ++d)
      means_[i] += at[i][d] != at[0][d] ? kPerDeparture : 0;
  }
  for (size_t i = 0; i < size_; ++i)
    for (size_t j = 0; j <= i; ++j) {
      double alone = 0, together = 1;
      for (size_t d = 0; d < at[i].size(); ++d) {
        const double distance = std::min(std::abs(at[i][d] - at[j][d]), 2.0);
        alone += std::exp(-3 * distance * distance);
        together *= std::exp(-distance / 2);
      }
      covariances_[i * size_ + j] = covariances_[j * size_ + i] =
          kAlone * kAlone * alone + kTogether * kTogether * together +
          kModelSlope * kModelSlope * predicted[i] * predicted[j] + (i == j ? kNoise * kNoise : 0);
    }
}

void Search::condition(size_t candidate, double logTime) {
  const auto start = covariances_.begin() + static_cast<std::ptrdiff_t>(candidate * size_);
  const std::vector<double> links(start, start + static_cast<std::ptrdiff_t>(size_));
  const double surprise = logTime - means_[candidate];
  isTried_[candidate] = true;
  for (size_t i = 0; i < size_; ++i) {
    if (isTried_[i])
      continue;
    const double gain = links[i] / links[candidate];
    means_[i] += gain * surprise;
    for (size_t j = 0; j < size_; ++j)
      covariances_[i * size_ + j] -= gain * links[j];
  }
  best_ = std::min(best_, logTime);
}

void Search::record(size_t candidate, double relativeTime) {
  if (!isTried_[candidate])
    condition(candidate, std::min(std::log(relativeTime), best_ + kSlowest));
}

double Search::expectedImprovement(size_t candidate) const {
  const double deviation = std::sqrt(covariances_[candidate * size_ + candidate]);
  const double z = (best_ - means_[candidate]) / deviation;
  return deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 +
                      std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

std::vector<size_t> Search::wishes(size_t count, const std::function<double(size_t)> &convenience) const {
  std::vector<size_t> chosen;
  for (Search imagined = *this; chosen.size() < count;) {
    std::optional<size_t> next;
    double greatest = 0;
    for (size_t i = 0; i < size_; ++i)
      if (!imagined.isTried_[i])
        if (const double promise = imagined.expectedImprovement(i) * convenience(i); !next || promise > greatest) {
          next = i;
          greatest = promise;
        }
    if (!next)
      break;
    chosen.push_back(*next);
    imagined.condition(*next, imagined.means_[*next]);
  }
  return chosen;
}

double medianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

size_t winnerOf(const std::vector<std::vector<double>> &times) {
  constexpr double kMinGain = 1.01;
  size_t winner = 0;
  double fastest = medianOf(times[0]) / kMinGain;
  for (size_t i = 1; i < times.size(); ++i)
    if (std::ranges::equal(times[i], times[0], std::less()) && medianOf(times[i]) < fastest) {
      winner = i;
      fastest = medianOf(times[i]);
    }
  return winner;
}

} // namespace systole
