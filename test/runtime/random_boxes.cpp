// Holds the overlap checks and the copies against brute force, on seeded random boxes.
#include "check.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

using namespace systole;

namespace {

constexpr Index kBytes = 8192;

// NOLINTNEXTLINE(bugprone-random-generator-seed, bugprone-throwing-static-initialization): failures must repeat.
std::mt19937 generator(1);

Index between(Index least, Index most) { return least + static_cast<Index>(generator() % (most - least + 1)); }

using Ranges = std::array<Range, 4>;
using Counts = std::vector<int>; // for each byte, the number of elements that hold it

Ranges randomRanges(Index elementBytes) {
  constexpr Index kStrides[] = {0, 1, 1, 2, 3, 4, 5, 8, 8, 13, 32, 40, 64};
  Ranges ranges;
  for (Range &range : ranges) {
    range.first = between(-1, 1);
    range.last = range.first + (between(0, 40) == 0 ? -1 : between(0, 1) * between(1, 2));
    range.stride = kStrides[between(0, std::size(kStrides) - 1)] * (between(0, 3) == 0 ? -1 : 1) *
                   (between(0, 7) == 0 ? 1 : elementBytes);
  }
  return ranges;
}

void mark(Counts &counts, Index offset, Index elementBytes, const Ranges &ranges, size_t depth = 0) {
  if (depth == ranges.size()) {
    for (Index i = 0; i < elementBytes; ++i)
      ++counts.at(offset + i);
    return;
  }
  for (Index i = ranges[depth].first; i <= ranges[depth].last; ++i)
    mark(counts, offset + i * ranges[depth].stride, elementBytes, ranges, depth + 1);
}

void declare(Array &array, void (Array::*how)(Box), const Ranges &r) { (array.*how)({r[0], r[1], r[2], r[3]}); }

void overlaps(const std::vector<char> &memory) {
  const Index aBytes = between(1, 4), bBytes = between(1, 4), a = kBytes / 2, b = a + between(-24, 24);
  const Ranges aRanges = randomRanges(aBytes), bRanges = between(0, 1) ? aRanges : randomRanges(bBytes);
  Counts aCounts(kBytes), bCounts(kBytes);
  mark(aCounts, a, aBytes, aRanges);
  mark(bCounts, b, bBytes, bRanges);

  Call pair("random.c", 1);
  Array output(pair, "a", &memory[a], aBytes), other(pair, "b", &memory[b], bBytes);
  declare(output, &Array::writes, aRanges);
  declare(other, between(0, 1) ? &Array::reads : &Array::mayWrite, bRanges);
  CHECK(pair.begin() ==
        std::equal(aCounts.begin(), aCounts.end(), bCounts.begin(), [](int x, int y) { return x == 0 || y == 0; }));

  Call single("random.c", 2);
  Array alone(single, "a", &memory[a], aBytes);
  declare(alone, &Array::requireDistinct, aRanges);
  CHECK(single.begin() == (*std::max_element(aCounts.begin(), aCounts.end()) <= 1));
}

void copies(const std::vector<char> &original) {
  std::vector<char> memory = original;
  const Index elementBytes = between(1, 4), origin = kBytes / 2 + between(0, 15);
  Counts needed(kBytes), written(kBytes);
  Call call("random.c", 3);
  Array array(call, "a", &memory[origin], elementBytes);
  Ranges ranges = randomRanges(elementBytes);
  for (Index boxes = between(1, 4); boxes > 0; --boxes) {
    if (between(0, 1))
      ranges = randomRanges(elementBytes);
    ranges[0] = {boxes - 2, boxes - 2 + between(0, 1), ranges[0].stride};
    const Index kind = between(0, 2);
    declare(array, kind == 0 ? &Array::reads : kind == 1 ? &Array::mayWrite : &Array::writes, ranges);
    if (kind != 2)
      mark(needed, origin, elementBytes, ranges);
    if (kind != 0)
      mark(written, origin, elementBytes, ranges);
  }
  CHECK(call.begin());

  Index first = kBytes, end = 0;
  for (Index i = 0; i < kBytes; ++i)
    if (needed[i] || written[i])
      first = std::min(first, i), end = i + 1;
  const Span span = array.span();
  CHECK(span.end - span.begin == std::max<Index>(end - first, 0));
  if (first < end) {
    CHECK(span.begin - array.device<char>() == first - origin);
    CHECK(reinterpret_cast<uintptr_t>(span.begin) % 16 == reinterpret_cast<uintptr_t>(&memory[first]) % 16);
    std::vector<char> device(kBytes);
    CHECK(cudaMemcpy(&device[first], span.begin, end - first, cudaMemcpyDeviceToHost) == cudaSuccess);
    for (Index i = first; i < end; ++i) {
      CHECK(!needed[i] || device[i] == original[i]);
      device[i] = static_cast<char>(~original[i]);
    }
    CHECK(cudaMemcpy(const_cast<char *>(span.begin), &device[first], end - first, cudaMemcpyHostToDevice) ==
          cudaSuccess);
  }
  call.finish();
  for (Index i = 0; i < kBytes; ++i)
    CHECK(memory[i] == static_cast<char>(written[i] ? ~original[i] : original[i]));
}

/// Large interleaved arrays must be told apart without a search that runs out of steps.
void interleavedImages(const std::vector<char> &memory) {
  constexpr Index kRows = 1000000, kPitch = 8000;
  const auto apart = [&](Index shift, Box read, Box written) {
    Call call("images.c", 1);
    Array(call, "in", memory.data(), 4, Array::Weights).reads(read); // Weights, so that nothing is copied
    Array(call, "out", memory.data() + shift, 4, Array::Weights).writes(written);
    return call.begin();
  };
  const Box half = {{0, kRows - 1, kPitch}, {0, 999, 4}};
  CHECK(apart(4000, half, half));
  CHECK(!apart(3996, half, half));
  CHECK(apart(4, {{0, kRows - 1, kPitch}, {0, 999, 8}}, {{1, kRows - 2, kPitch}, {1, 998, 8}}));
}

} // namespace

int main() {
  std::vector<char> memory(kBytes);
  std::generate(memory.begin(), memory.end(), [] { return static_cast<char>(between(0, 127)); });
  for (int i = 0; i < 5000; ++i) {
    overlaps(memory);
    copies(memory);
  }
  interleavedImages(memory);
}
