// The models were fitted on an H100 SXM5. Other GPUs take its costs, with their own limits and rates from NVIDIA's data
// sheets. docs/benchmarks.md sets the predictions against measurements.
#include "systole/Target/Target.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace systole {
namespace {

struct DataSheet {
  std::string_view option, name, architecture;
  int capability, multiprocessors, lanesPerCycle, doubleSlowdown, sharedKibibytes;
  double gigahertz, gigabytes, tensorHalfTeraflops, tensorDoubleTeraflops; // Tensor rates are dense, with f32 sums.
};

// By capability. The first of each stands for it.
// clang-format off
constexpr DataSheet kDataSheets[] = {
    {"v100",    "a V100",      "sm_70",   70,  80,  64,  2,  96, 1.53,  900,  125,   0},
    {"t4",      "a T4",        "sm_75",   75,  40,  64, 32,  64, 1.59,  320,   65,   0},
    {"a100",    "an A100",     "sm_80",   80, 108,  64,  2, 163, 1.41, 2039,  312,  19.5},
    {"rtx3090", "an RTX 3090", "sm_86",   86,  82, 128, 64,  99, 1.70,  936,   71,   0},
    {"rtx4090", "an RTX 4090", "sm_89",   89, 128, 128, 64,  99, 2.52, 1008,  165,   0},
    {"l4",      "an L4",       "sm_89",   89,  58, 128, 64,  99, 2.04,  300,  121,   0},
    {"h100",    "an H100",     "sm_90a",  90, 132, 128,  2, 227, 1.98, 3350,  989,  67},
    {"h200",    "an H200",     "sm_90a",  90, 132, 128,  2, 227, 1.98, 4800,  989,  67},
    {"b200",    "a B200",      "sm_100", 100, 148, 128,  2, 227, 1.96, 7700, 2250,  37},
    {"rtx5090", "an RTX 5090", "sm_120", 120, 170, 128, 64,  99, 2.41, 1792,  210,   0},
};
// clang-format on

/// An architecture that is not listed takes the nearest older one.
const DataSheet &dataSheetOf(std::string_view name) {
  if (const auto *named = std::ranges::find(kDataSheets, name, &DataSheet::option); named != std::end(kDataSheets))
    return *named;
  int capability = 0;
  if (name.starts_with("sm_"))
    if (const std::string_view rest(std::from_chars(&name[3], name.end(), capability).ptr, name.end());
        !rest.empty() && rest != "a" && rest != "f")
      capability = 0;
  const DataSheet *found = nullptr;
  std::string options;
  for (const DataSheet &sheet : kDataSheets) {
    if (sheet.capability <= capability && (!found || found->capability < sheet.capability))
      found = &sheet;
    options += std::string(sheet.option) + ", ";
  }
  if (!found)
    throw std::runtime_error("--gpu knows no '" + std::string(name) + "'; it takes " + options + "or sm_70 and newer");
  return *found;
}

Target targetOf(const DataSheet &sheet) {
  constexpr double kOfBandwidth = 0.9, kOfArithmetic = 0.98; // what kernels reach on an H100
  Target target = h100();
  if (sheet.name == target.name)
    return target;
  target.name = sheet.name, target.architecture = sheet.architecture;
  target.multiprocessors = sheet.multiprocessors;
  target.sharedBytesPerBlock = target.sharedBytesOnAll = sheet.sharedKibibytes << 10;
  target.bytesPerSecond = kOfBandwidth * sheet.gigabytes * 1e9;
  target.instructionsPerSecond = kOfArithmetic * sheet.multiprocessors * sheet.lanesPerCycle * sheet.gigahertz * 1e9;
  target.doubleInstructionsPerSecond = target.instructionsPerSecond / sheet.doubleSlowdown;
  target.tensorHalfFmasPerSecond = sheet.tensorHalfTeraflops * 1e12 / 2;
  target.tensorDoubleFmasPerSecond =
      std::max(sheet.tensorDoubleTeraflops * 1e12 / 2, target.doubleInstructionsPerSecond);
  if (sheet.capability < 90)
    target.pipes.pairedMinimum = 5; // as ptxas spells it out
  target.costs.perByte = target.instructionsPerSecond / target.bytesPerSecond;
  target.costs.perCachedByte = std::min(target.costs.perCachedByte, target.costs.perByte / 2);
  return target;
}

} // namespace

Target targetFor(const std::vector<std::string> &names) {
  Target target = names.empty() ? h100() : targetOf(dataSheetOf(names.front()));
  for (const std::string &name : names)
    target.sharedBytesOnAll = std::min(target.sharedBytesOnAll, dataSheetOf(name).sharedKibibytes << 10);
  return target;
}

const Target &h100() {
  static constexpr Target kH100 = {
      .name = "an H100",
      .architecture = "sm_90a",

      // The limits of compute capability 9.0.
      .lanes = 32,
      .multiprocessors = 132,
      .registersPerMultiprocessor = 64 << 10,
      .registersPerThread = 255,
      .sharedBytesPerBlock = 227 << 10,
      .sharedBytesOnAll = 227 << 10,
      .staticSharedBytes = 48 << 10,
      .sectorBytes = 32,
      .lineBytes = 128,
      .vectorBytes = 16,

      .bytesPerSecond = 3.0e12,         // 90% of the data sheet's 3.35 TB
      .instructionsPerSecond = 32.7e12, // 98% of 128 lanes in each multiprocessor at 1.98 GHz
      .doubleInstructionsPerSecond = 32.7e12 / 2,
      .tensorHalfFmasPerSecond = 494.7e12, // dense, from the data sheet
      .tensorDoubleFmasPerSecond = 33.5e12,

      .costs =
          {
              .perByte = 11,        // instructionsPerSecond / bytesPerSecond
              .perCachedByte = 5.5, // The L2 cache is about twice as fast as memory.
              .perThread = 60,
              .perCachedLoad = 4,    // The L1 cache serves a quarter as many lanes as the ALUs.
              .unalignedRows = 1.05, // as measured for a 7 x 7 filter
          },
      .pipes =
          {
              .conversion = 4, // A pipe an eighth as wide, beside which others work.
              .division = 12,  // by the instructions of divideRow
              .integerDivision = 24,
              .constantDivision = 3,
              .function = 20,
              .pairedMinimum = 1,
          },
      .overlap =
          {
              .exponent = 4,
              .memoryBoundShare = 0.83, // Traffic that takes as long as the instructions gets 2^(-1/4) of its ceiling.
          },
      // Fitted to the tuner's trials of the benchmarks, and the registers to ptxas's reports on them.
      .march =
          {
              .perRow = 24,
              .perAccess = 6,
              .perDirectLoad = 8,
              .perShuffle = 2,
              .perLoadedShuffle = 4,
              .perSeamAccess = 16,
              .perCopy = 1, // a move for each element

              .perTerm = 3, // by the instructions of a masked maximum
              .perHeldRow = 1.5,
              .perMissingByte = 1.0 / 24,
              .perExcessByte = 1.0 / 400,
              .waiting = 1.25, // from 1.0 for a 5 x 5 box to 1.5 for red-black sweeps
              .sweepCrowding = {.bySquare = 0.1, .knee = 0.70, .pastKnee = 2},
              .passCrowding = {.bySquare = 0, .knee = 0.75, .pastKnee = 0.3},
              .warpsAtABarrier = 12,
              .perMissingWarp = 0.05,
              .baseRegisters = 24,
              .overlapRegisters = 8,
              .streamRegisters = 6,
              .borderRegisters = 10,
              .divisionRegisters = 4,
              .slack = 1.08,
              .unrolledSlack = 1.3,
              .seamSlack = 1.2,

              .typicalRows = 256,
              .typicalSides = {1 << 24, 6000, 500},
              .patchOverheads = {1, 1.5, 4.5}, // In a volume, two faces have every cell in a row of its own.
          },
      .latencies = {.launch = 6000, .row = 300, .pass = 22},
      .recurrences =
          {
              .scannedBytes = 128, // a cache line
              .bandSharedBytes = 46 << 10,
              .lineChunksAhead = 8,      // A few warps must keep all of memory busy.
              .wavefrontChunksAhead = 2, // What a band waits for holds up the next one.
              .perScannedLine = 40000,
          },
  };
  return kH100;
}

} // namespace systole
