// Holds the search against made-up GPUs, on which the cost model is wrong in ways that the search is not told of.
#include "systole/Tuning/Search.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

using namespace systole;

namespace {

constexpr int kLandscapes = 100;

struct Landscape {
  Space space;
  std::vector<double> times; // infinite for a candidate that fails
};

class Dice {
public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  /// The standard's distributions differ between libraries.
  double between(double least, double most) { return least + (most - least) * static_cast<double>(engine_()) / 0x1p32; }
  size_t below(size_t count) { return engine_() % count; }

private:
  std::mt19937 engine_;
};

/// The best depth and height are not the model's. Knobs help or harm, alone and in pairs, and past some number of
/// registers a kernel spills.
Landscape landscapeOf(Dice &dice) {
  const double depth = 12 * std::exp(dice.between(-0.5, 0.3)), height = 256 * std::exp(dice.between(-1.4, 0.7));
  const double wide = dice.between(-0.15, 0.1), queued = dice.between(-0.08, 0.08), ahead = dice.between(-0.05, 0.05);
  const double unrolled = dice.between(-0.05, 0.05), both = dice.between(-0.06, 0.06), cliff = dice.between(52, 90);
  const auto valley = [](double at, double best) { return std::pow(std::log(at / best), 2); };

  Landscape landscape;
  landscape.space.modelChoice = {{"cells", 4}, {"steps", 12}, {"rows", 256}, {"ahead", 3}, {"queue", 0}, {"unroll", 2}};
  for (const auto [cells, steps] :
       {std::pair{4, 12}, {4, 10}, {4, 14}, {4, 8}, {8, 7}, {8, 6}, {8, 8}, {8, 5}, {2, 12}})
    for (const int rows : {256, 64, 128, 512})
      for (const int fetch : {1, 0, 2})
        for (const int unroll : {2, 1}) {
          const double scaled = steps * std::sqrt(cells / 4.0), shape = cells == 4 ? 0 : cells == 8 ? 0.1 : 0.4;
          const double predicted = shape + 0.4 * valley(scaled, 12) + 0.04 * valley(rows, 256);
          const double real = shape + (cells == 8) * wide + 0.5 * valley(scaled, depth) + 0.05 * valley(rows, height) +
                              (fetch == 2) * queued + (fetch == 1) * ahead + (unroll == 2) * unrolled +
                              (unroll == 2 && fetch == 2) * both + (cells * steps + 6 * unroll > cliff + 12) * 0.8 +
                              dice.between(-0.01, 0.01);
          const bool isDefault = landscape.times.empty();
          const Setting setting = {{"cells", cells},
                                   {"steps", steps},
                                   {"rows", rows},
                                   {"ahead", 3 * (fetch == 1)},
                                   {"queue", 4 * (fetch == 2)},
                                   {"unroll", unroll}};
          landscape.space.candidates.push_back({isDefault ? Setting() : setting, std::exp(predicted)});
          landscape.times.push_back(!isDefault && dice.below(50) == 0 ? INFINITY : std::exp(real));
        }
  return landscape;
}

/// The best of all times over the best of those tried.
double shareOf(const Landscape &landscape, const std::vector<size_t> &tried) {
  double best = INFINITY;
  for (const size_t candidate : tried)
    best = std::min(best, landscape.times[candidate]);
  return std::ranges::min(landscape.times) / best;
}

/// As in the tuner, the next trial is whichever of the next few wishes happens to be compiled first.
std::vector<size_t> guided(const Landscape &landscape, size_t trials, Dice &dice) {
  Search search(landscape.space);
  std::vector<size_t> tried = {0};
  for (search.record(0, 1); tried.size() < trials;) {
    const auto wishes = search.wishes(std::min((trials + 3) / 4, trials - tried.size()), [](size_t) { return 1; });
    tried.push_back(wishes[dice.below(wishes.size())]);
    search.record(tried.back(), landscape.times[tried.back()] / landscape.times[0] * dice.between(0.99, 1.01));
  }
  return tried;
}

bool expect(bool holds, const char *claim) {
  if (!holds)
    std::printf("not so: %s\n", claim);
  return holds;
}

bool findsTheBestInATenth() {
  std::vector<double> ours, byChance, byModel;
  for (int seed = 0; seed < kLandscapes; ++seed) {
    Dice dice(seed);
    const Landscape landscape = landscapeOf(dice);
    const size_t size = landscape.times.size(), trials = (size + 9) / 10;
    std::vector<size_t> random = {0}, favourites(size);
    while (random.size() < trials)
      random.push_back(dice.below(size));
    std::iota(favourites.begin(), favourites.end(), 0);
    std::ranges::sort(favourites, {}, [&](size_t i) { return std::pair(landscape.space.candidates[i].predicted, i); });
    favourites.resize(trials);
    ours.push_back(shareOf(landscape, guided(landscape, trials, dice)));
    byChance.push_back(shareOf(landscape, random));
    byModel.push_back(shareOf(landscape, favourites));
  }
  const auto close = [](const std::vector<double> &shares) {
    return std::ranges::count_if(shares, [](double share) { return share >= 0.97; });
  };
  std::printf("within 3%% of the best: guided %td, at random %td, by the model alone %td; the worst guided is %.3f\n",
              close(ours), close(byChance), close(byModel), std::ranges::min(ours));
  return expect(close(ours) >= 90, "nine searches in ten come within 3% of the best") &&
         expect(close(ours) >= std::max(close(byChance), close(byModel)) + 25, "guidance beats chance and the model");
}

bool triesEachOnce() {
  Dice dice(0);
  const Landscape landscape = landscapeOf(dice);
  Search search(landscape.space);
  search.record(0, 1), search.record(5, INFINITY);
  std::vector<size_t> rest = search.wishes(1000, [](size_t) { return 1; });
  rest.insert(rest.end(), {0, 5});
  std::ranges::sort(rest);
  return expect(rest.size() == landscape.times.size() && std::ranges::adjacent_find(rest) == rest.end(),
                "an exhaustive search tries each candidate once");
}

bool picksOnlyClearWinners() {
  const std::vector<double> usual = {1, 1.02, 0.98, 1.01, 1};
  return expect(winnerOf({usual, {0.9, 0.91, 0.9, 0.9, 0.92}, {0.8, 0.8, 0.82, 0.8, 0.8}}) == 2, "the fastest wins") &&
         expect(winnerOf({usual, {0.9, 0.9, 1.1, 0.9, 0.9}}) == 0, "one that loses a round does not") &&
         expect(winnerOf({usual, {0.995, 1.01, 0.97, 1, 0.995}}) == 0, "nor one that gains under 1%") &&
         expect(winnerOf({usual}) == 0, "the default wins alone");
}

} // namespace

int main() { return findsTheBestInATenth() && triesEachOnce() && picksOnlyClearWinners() ? 0 : 1; }
