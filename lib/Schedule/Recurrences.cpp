#include "Recurrences.h"

#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

namespace systole {
namespace {

/// What a kernel keeps for a ticket and alignment.
constexpr int kSpareSharedBytes = 256;

/// What is left of a kernel's shared memory where its tables are staged there.
int roomBesideTables(const Launch &launch, const Plan &plan) {
  std::set<Expr> arrays;
  for (const Expr load : collect(expressionsOf(launch.nest.body), Op::Load))
    arrays.insert(load[0]);
  int room = plan.target->staticSharedBytes - kSpareSharedBytes;
  for (const auto &[pointer, array] : plan.arrays)
    if (array.table && arrays.contains(pointer))
      room -= (array.table->width() * bytesOf(array.type) + 15) / 16 * 16;
  return room;
}

/// The size of ScanTile::Shared, in the runtime's scan.cuh.
int sharedBytesOfScan(int cells, int totalBytes) {
  constexpr int kWarps = 8, kLanes = 32;
  return kWarps * (totalBytes * (cells * (kLanes + 1) + 1) + 4 * kLanes);
}

/// As far ahead as the target likes, or the user asks, and shared memory allows.
void chooseChunks(Wavefront &front, const Target &target, const Tuning &tuning, int room) {
  Schedule wished;
  wished.tileRows = target.lanes;
  wished.queue = front.skew > 0 ? target.recurrences.wavefrontChunksAhead : target.recurrences.lineChunksAhead;
  for (const auto &[field, value] : tuning)
    wished.*field = value;
  front.chunk = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(wished.tileRows, target.lanes))));
  front.ahead = std::max(wished.queue, 1);
  while (sharedBytesOf(front) > std::min(target.recurrences.bandSharedBytes, room) &&
         (front.ahead > 1 || front.chunk > 1))
    if (front.ahead > (front.chunk > 16 ? 2 : 1) || front.chunk == 1)
      front.ahead -= 1;
    else
      front.chunk /= 2;
}

} // namespace

bool overlapSweeps(Repeat &repeat, const Requests &requests) {
  auto *launch =
      repeat.commands.size() == 1 && repeat.rings.empty() ? std::get_if<Launch>(repeat.commands.data()) : nullptr;
  if (!launch || !launch->is<Wavefront>() || launch->reduction)
    return false;
  auto &front = std::get<Wavefront>(launch->algorithm);
  std::vector<Expr> all = expressionsOf(launch->nest.body);
  std::ranges::copy(launch->nest.counters(), std::back_inserter(all));
  all.push_back(launch->when);
  // A store that is not an output may be anywhere, and so have no place in the order of the bands.
  const auto masked = std::ranges::count(front.outputs, true, &Wavefront::Output::isMasked);
  if (front.skew == 0 || !front.carries.empty() || std::ssize(front.body.stores) > masked ||
      std::ranges::any_of(all, [&](Expr e) { return dependsOn(e, repeat.loop.counter); }))
    return false;
  front.sweeps = requests.steps ? requests.steps->value : kMaxSteps;
  return front.sweeps > 1;
}

void scheduleRecurrence(Launch &launch, const Plan &plan, const Requests &requests, const Tuning &tuning) {
  if (requests.mapping && requests.mapping->value == Mapping::Parallel) {
    if (!launch.threadAxes.empty()) {
      launch.algorithm = Parallel{};
      return;
    }
    if (requests.mapping->clause)
      throw Refusal{requests.mapping->clause,
                    "mapping(parallel) cannot be honoured: each cell needs the ones before",
                    fmt::format("remove the clause, and the nest runs as a {}", nameOf(launch.mapping())),
                    {{launch.nest.site(), "the nest is here"}}};
  }
  const int room = roomBesideTables(launch, plan);
  if (auto *front = launch.as<Wavefront>())
    chooseChunks(*front, *plan.target, tuning, room);
  if (auto *scan = launch.as<Scan>()) {
    const int totalBytes = bytesOf(scan->accumulation);
    int max = plan.target->recurrences.scannedBytes / totalBytes;
    while (max > 1 &&
           sharedBytesOfScan(static_cast<int>(std::bit_floor(static_cast<unsigned>(max))), totalBytes) > room)
      max /= 2;
    const int cells = requests.cells ? requests.cells->value : max;
    scan->cells = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(cells, max))));
    if (scan->cells != cells && requests.cells && requests.cells->clause)
      throw Refusal{requests.cells->clause,
                    fmt::format("cells() cannot be honoured: this scan takes a power of two up to {}", max),
                    fmt::format("write cells({})", scan->cells),
                    {{launch.nest.site(), "the nest is here"}}};
  }
}

} // namespace systole
