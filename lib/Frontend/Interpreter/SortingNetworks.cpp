#include "SortingNetworks.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace systole {
namespace {

using Exchanges = std::vector<std::pair<int, int>>;

std::vector<int> positions(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Batcher's merge exchange, as in Knuth's algorithm 5.2.2M.
Exchanges mergeExchange(int count) {
  Exchanges exchanges;
  const int top = static_cast<int>(llvm::bit_ceil(static_cast<unsigned>(count))) / 2;
  for (int p = top; p > 0; p /= 2)
    for (int q = top, r = 0, distance = p; q >= p; distance = q - p, q /= 2, r = p)
      for (int i = 0; i + distance < count; ++i)
        if ((i & p) == r)
          exchanges.emplace_back(i, i + distance);
  return exchanges;
}

/// For each position, its value in every square of zeros and ones whose rows and columns are sorted.
std::vector<llvm::BitVector> staircases(int side) {
  std::vector<llvm::BitVector> values(static_cast<size_t>(side) * side);
  std::vector<int> zeros(side);
  const std::function<void(int, int)> extend = [&](int row, int most) {
    for (int i = 0; row == side && i < side * side; ++i)
      values[i].push_back(i % side >= zeros[i / side]);
    for (int count = 0; row < side && count <= most; ++count)
      extend(row + 1, zeros[row] = count);
  };
  extend(0, side);
  return values;
}

/// What sorts zeros and ones sorts anything. So an exchange that changes none of them is not needed.
Exchanges needed(const Exchanges &exchanges, const std::vector<int> &order, std::vector<llvm::BitVector> values) {
  Exchanges kept;
  for (const auto [low, high] : exchanges) {
    llvm::BitVector &a = values[order[low]], &b = values[order[high]], lesser = a;
    lesser &= b;
    if (lesser == a)
      continue;
    b |= a;
    a = lesser;
    kept.emplace_back(order[low], order[high]);
  }
  return kept;
}

int minimaAndMaximaFor(int position, const Exchanges &exchanges, int count) {
  std::vector<bool> isUsed(count);
  isUsed[position] = true;
  int operations = 0;
  for (const auto [low, high] : llvm::reverse(exchanges)) {
    operations += (isUsed[low] ? 1 : 0) + (isUsed[high] ? 1 : 0);
    isUsed[low] = isUsed[high] = isUsed[low] || isUsed[high];
  }
  return operations;
}

} // namespace

SortingNetwork stableNetwork(int count) {
  SortingNetwork network = {{}, positions(count)};
  for (int sorted = 1; sorted < count; ++sorted)
    for (int i = sorted; i > 0; --i)
      network.exchanges.emplace_back(i - 1, i);
  return network;
}

SortingNetwork shortNetwork(int count) {
  const int side = static_cast<int>(std::lround(std::sqrt(count)));
  if (side * side != count)
    return {mergeExchange(count), positions(count)};
  SortingNetwork network = {{}, positions(count)};
  for (const auto [across, along] : {std::pair{side, 1}, {1, side}})
    for (int line = 0; line < side; ++line)
      for (const auto [low, high] : mergeExchange(side))
        network.exchanges.emplace_back(line * across + low * along, line * across + high * along);
  // By how many elements are known to be smaller, less those known to be larger.
  std::ranges::sort(network.order, {}, [&](int i) {
    return std::pair((i / side + 1) * (i % side + 1) - (side - i / side) * (side - i % side), i);
  });
  const std::vector<llvm::BitVector> values = staircases(side);
  const Exchanges merging = needed(mergeExchange(count), network.order, values);
  const Exchanges inserting = needed(stableNetwork(count).exchanges, network.order, values);
  const auto costOf = [&](const Exchanges &rest) { return minimaAndMaximaFor(network.order[count / 2], rest, count); };
  llvm::append_range(network.exchanges, costOf(merging) < costOf(inserting) ? merging : inserting);
  return network;
}

} // namespace systole
