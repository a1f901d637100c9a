// Canny's edges, on bytes. Smoothing, gradients and thinning are one kernel, and the picture stays on the GPU while
// strong edges spread along weak ones.
//
//   canny [INPUT] OUTPUT     PNG or JPEG files; with no input, the program draws one
#include "../blur/photo.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

using Bytes = std::vector<std::uint8_t>;

constexpr int kWeak = 60, kStrong = 160; // gradients
constexpr std::uint8_t kMaybe = 1, kEdge = 255;

Bytes findEdges(const Bytes &grey, int w, int h) {
  static constexpr int kBinomial[5] = {1, 4, 6, 4, 1};
  Bytes smooth(grey.size()), heading(grey.size()), edges(grey.size());
  std::vector<std::int16_t> slope(grey.size());
#pragma systole
  {
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) {
        int sum = 0;
        for (int dy = -2; dy <= 2; ++dy)
          for (int dx = -2; dx <= 2; ++dx)
            sum += kBinomial[dy + 2] * kBinomial[dx + 2] *
                   grey[std::clamp(y + dy, 0, h - 1) * w + std::clamp(x + dx, 0, w - 1)];
        smooth[y * w + x] = (sum + 128) / 256;
      }
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        const auto at = [&](int dy, int dx) { return smooth[(y + dy) * w + x + dx]; };
        const int east = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
        const int south = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
        const int across = std::abs(east), down = std::abs(south);
        slope[y * w + x] = static_cast<std::int16_t>(across + down);
        heading[y * w + x] = 12 * down < 5 * across ? 0 : 12 * across < 5 * down ? 1 : east * south > 0 ? 2 : 3;
      }
    for (int y = 2; y < h - 2; ++y)
      for (int x = 2; x < w - 2; ++x) {
        const int i = y * w + x, way = heading[i];
        const auto isRidge = [&](int step) { return slope[i] > slope[i - step] && slope[i] >= slope[i + step]; };
        const bool isPeak = way == 0 ? isRidge(1) : way == 1 ? isRidge(w) : way == 2 ? isRidge(w + 1) : isRidge(w - 1);
        edges[i] = !isPeak || slope[i] < kWeak ? 0 : slope[i] < kStrong ? kMaybe : kEdge;
      }
  }
  return edges;
}

void followEdges(Bytes &edges, int w, int h) {
  Bytes next = edges;
#pragma systole
  for (int joined = 1; joined > 0; std::swap(edges, next)) {
    joined = 0;
    for (int y = 1; y < h - 1; ++y)
      for (int x = 1; x < w - 1; ++x) {
        std::uint8_t strongest = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx)
            strongest = std::max(strongest, edges[(y + dy) * w + x + dx]);
        next[y * w + x] = edges[y * w + x] == kMaybe ? strongest : edges[y * w + x];
        joined += next[y * w + x] != edges[y * w + x] ? 1 : 0;
      }
  }
}

int main(int argc, char **argv) try {
  if (argc != 2 && argc != 3)
    throw std::runtime_error("usage: canny [INPUT] OUTPUT");
  const Picture input = argc == 3 ? readPhoto(argv[1]) : drawPicture(256, 192);
  const std::vector<float> grey = greyOf(input);
  Bytes edges = findEdges({grey.begin(), grey.end()}, input.width, input.height);
  followEdges(edges, input.width, input.height);
  writePhoto({input.width, input.height, {{edges.begin(), edges.end()}}}, argv[argc - 1]);
  std::printf("Drew %td pixels of edges in %s\n", std::ranges::count(edges, kEdge), argv[argc - 1]);
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "canny: %s\n", error.what());
  return 1;
}
