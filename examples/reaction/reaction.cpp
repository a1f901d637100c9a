// Two chemicals react and diffuse on a torus, by the Gray-Scott model, and grow a maze from a few drops. The border
// wraps around by a remainder, and Systole still takes several time steps in each pass. The picture tiles without a
// seam.
//
//   reaction OUTPUT [SIDE [STEPS]]     writes a binary PPM file
#include "../blur/picture.h"

#include <algorithm>
#include <cstdio>
#include <random>
#include <stdexcept>

using Field = std::vector<float>;

/// The catalyst `v` turns the food `u` into more of itself. Food flows in at the rate `feed`, and the catalyst decays
/// at the rate `kill`.
void react(Field &u, Field &v, int n, int steps, float feed, float kill) {
  Field nextU(u.size()), nextV(v.size());
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 0; y < n; ++y)
      for (int x = 0; x < n; ++x) {
        const int north = (y + n - 1) % n, south = (y + 1) % n, west = (x + n - 1) % n, east = (x + 1) % n;
        const auto laplacian = [&](const Field &f) {
          return f[north * n + x] + f[y * n + west] - 4 * f[y * n + x] + f[y * n + east] + f[south * n + x];
        };
        const float food = u[y * n + x], catalyst = v[y * n + x], eaten = food * catalyst * catalyst;
        nextU[y * n + x] = food + 0.2F * laplacian(u) - eaten + feed * (1 - food);
        nextV[y * n + x] = catalyst + 0.1F * laplacian(v) + eaten - (feed + kill) * catalyst;
      }
    u.swap(nextU);
    v.swap(nextV);
  }
}

struct Dish {
  Field food, catalyst;
};

/// Food everywhere, and square drops of the catalyst. Some lie across the edges.
static Dish startingDish(int n) {
  constexpr int kDrop = 6, kCellsForEachDrop = 500;
  Dish dish = {Field(n * n, 1), Field(n * n, 0)};
  std::minstd_rand random(n);
  for (int drop = 0; drop <= n * n / kCellsForEachDrop; ++drop) {
    const int top = static_cast<int>(random() % n), left = static_cast<int>(random() % n);
    for (int y = top; y < top + kDrop; ++y)
      for (int x = left; x < left + kDrop; ++x) {
        dish.food[y % n * n + x % n] = 0.5F;
        dish.catalyst[y % n * n + x % n] = 0.25F;
      }
  }
  return dish;
}

constexpr float kVisible = 0.17F; // of the catalyst

static void describe(const char *when, const Dish &dish) {
  const auto covered = std::ranges::count_if(dish.catalyst, [](float amount) { return amount > kVisible; });
  std::printf("%s: the catalyst covers %zu%%\n", when, 100 * covered / dish.catalyst.size());
}

int main(int argc, char **argv) try {
  const int n = argc > 2 ? std::stoi(argv[2]) : 128, steps = argc > 3 ? std::stoi(argv[3]) : 1200;
  if (argc < 2 || argc > 4 || n < 1 || n > 32768 || steps < 0)
    throw std::runtime_error("usage: reaction OUTPUT [SIDE [STEPS]], with a side from 1 to 32768");
  Dish dish = startingDish(n);
  describe("Before", dish);
  react(dish.food, dish.catalyst, n, steps, 0.029F, 0.057F);
  describe("After", dish);
  for (float &amount : dish.catalyst)
    amount -= kVisible;
  writePicture(paintField(dish.catalyst, n, n, kVisible), argv[1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "reaction: %s\n", error.what());
  return 1;
}
