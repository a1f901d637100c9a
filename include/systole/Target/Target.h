// What the compiler knows of a GPU: its hardware, and the numbers that the models were fitted with.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace systole {

struct Target {
  std::string_view name; // as in "on an H100"

  std::string_view architecture; // as nvcc names it

  int lanes; // of a warp
  int multiprocessors;
  int registersPerMultiprocessor, registersPerThread;
  int sharedBytesPerBlock; // if a kernel asks for them at its launch
  int sharedBytesOnAll;    // the same on every GPU that the program is built for
  int staticSharedBytes;   // that it may declare
  std::int64_t sectorBytes, lineBytes;
  std::int64_t vectorBytes; // the widest access of one lane

  double bytesPerSecond;                                     // to and from device memory
  double instructionsPerSecond, doubleInstructionsPerSecond; // each for one lane
  double tensorHalfFmasPerSecond, tensorDoubleFmasPerSecond;

  /// In the time that the GPU takes to issue one instruction for one lane.
  struct Costs {
    double perByte;       // to or from device memory
    double perCachedByte; // to or from the L2 cache
    double perThread;     // to start one, and find its cell
    double perCachedLoad; // that the L1 cache serves
    double unalignedRows; // a factor, where rows do not start at a multiple of `vectorBytes`
  } costs;

  /// Likewise, for operations on 32 bits that take more than one instruction, or a narrower pipe.
  struct Pipes {
    double conversion; // to or from floating point
    double division;   // or square root
    double integerDivision, constantDivision;
    double function;      // of the math library, such as exp
    double pairedMinimum; // or maximum, of two halves at once
  } pipes;

  struct Overlap {
    double exponent; // of the norm that joins the times of traffic and instructions: 1 adds them, infinity hides one
    double memoryBoundShare; // of memory's ceiling, from which on a kernel counts as bound by it
  } overlap;

  /// A factor on a march's time, for the share of a thread's registers that it uses: many leave few warps.
  struct Crowding {
    double bySquare, knee, pastKnee;
    double at(double used) const { return 1 + bySquare * used * used + (used > knee ? pastKnee * (used - knee) : 0); }
  };

  /// Costs as above, and factors on them.
  struct March {
    double perRow;                       // to go round the loop
    double perAccess, perDirectLoad;     // a vector of a stream, and a load that one cell makes
    double perShuffle, perLoadedShuffle; // The latter first chooses what to offer.
    double perSeamAccess;                // a vector to or from another warp
    double perCopy;                      // of a register that is held

    double perTerm;                       // that a time loop adds to a total
    double perHeldRow;                    // what a row of a shared value must save to be worth its registers
    double perMissingByte, perExcessByte; // by which a lane's cells are short of a vector, or exceed it
    double waiting;                       // for memory, in a deep pass without a queue
    Crowding sweepCrowding, passCrowding;
    int warpsAtABarrier; // that a block needs to hide it
    double perMissingWarp;

    int baseRegisters, overlapRegisters, streamRegisters, borderRegisters;
    int divisionRegisters; // for each cell of a row that is divided at once
    // The registers that a pass takes for each one that it holds. In an unrolled march, ptxas starts early on what
    // needs only the old rows of a window, and keeps the results.
    double slack, unrolledSlack, seamSlack;

    int typicalRows;                      // of a tile that fills a wave
    std::array<double, 3> typicalSides;   // of a grid with one, two and three axes
    std::array<double, 3> patchOverheads; // likewise: a cell of a patch, over one with a thread to itself
  } march;

  /// In cycles: what no more multiprocessors would shorten.
  struct Latencies {
    double launch;
    double row;  // that a single sweep takes in before it stores one
    double pass; // for each step of its depth, and each unit of a cell's cost: warming up, and the rim
  } latencies;

  struct Recurrences {
    int scannedBytes;                          // that each lane of a scan takes
    int bandSharedBytes;                       // at most, for a band of lines
    int lineChunksAhead, wavefrontChunksAhead; // that a band fetches before their use
    double perScannedLine;                     // as in Costs: to start a block, and to scan it
  } recurrences;

  /// The cost of traffic and instructions together. They overlap, but not perfectly.
  double overlapped(double traffic, double instructions) const;
  /// The cost of a cell that has a thread to itself.
  double threadCost(double bytes, double operations, double loads) const;
};

const Target &h100();

/// For names such as "a100" and "sm_89". The first sets the rates, and what cannot do without shared memory fits all of
/// them. Throws std::runtime_error if one is unknown.
Target targetFor(const std::vector<std::string> &names);

} // namespace systole
