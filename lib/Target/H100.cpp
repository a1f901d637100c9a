// An H100 SXM5. The ratios of its costs differ little on other recent GPUs. docs/benchmarks.md sets the predictions
// against measurements.
#include "systole/Target/Target.h"

namespace systole {

const Target &h100() {
  static constexpr Target kH100 = {
      .name = "an H100",

      // The limits of compute capability 9.0.
      .lanes = 32,
      .multiprocessors = 132,
      .registersPerMultiprocessor = 64 << 10,
      .registersPerThread = 255,
      .sharedBytesPerBlock = 227 << 10,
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
              .perCopy = 1,      // a move for each element
              .perDivision = 12, // by the instructions of divideRow
              .perTerm = 3,      // by the instructions of a masked maximum
              .perHeldRow = 1.5,
              .perMissingByte = 1.0 / 24,
              .perExcessByte = 1.0 / 400,
              .waiting = 1.25, // from 1.0 for a 5 x 5 box to 1.5 for red-black sweeps
              .sweepCrowding = {.bySquare = 0.1, .knee = 0.68, .pastKnee = 2},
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
          },
  };
  return kH100;
}

} // namespace systole
