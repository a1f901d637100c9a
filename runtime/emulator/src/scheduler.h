// Runs a grid on one host thread: a block at a time, and in it a warp at a time, until all its lanes have exited or
// reached a barrier. A thread starts on whichever fiber is free, and keeps it only if it has to wait.
//
// Every other grid runs its blocks, warps and lanes backwards, so that code which lacks a barrier goes wrong.
#pragma once

#include "async_copies.h"
#include "block.h"
#include "device_limits.h"
#include "fibers.h"

namespace systole::emulator {

class Scheduler {
public:
  Scheduler();

  void run(dim3 grid, dim3 block, BoundKernel &kernel);

  /// The scheduler of the calling kernel thread.
  static Scheduler &current();

  /// As a `source`: receive a bit from every lane, set if it gave anything but zero.
  static constexpr unsigned kBallot = ~0U;

  /// Waits for the lanes that the rendezvous names, and returns what lane `source` gave.
  std::uint64_t exchange(Rendezvous rendezvous, std::uint64_t given, unsigned source);
  void waitForBlock(Rendezvous rendezvous);

  /// Those of the calling thread.
  AsyncCopies &copies() { return copies_[(warp_ - block_.data()) * warpSize + *lane_]; }

private:
  void layOut(dim3 block);
  void startBlock();
  bool findReadyWarp();
  void pickThread();
  void suspend();
  void runThread();

  Fibers fibers_;
  Block block_;
  std::array<AsyncCopies, kMaxThreadsPerBlock> copies_;
  bool backwards_ = true;

  dim3 grid_;
  std::uint64_t blockCount_ = 0, blocksStarted_ = 0;
  BoundKernel *kernel_ = nullptr;

  Warp *warp_ = nullptr;
  Thread *thread_ = nullptr; // null once the grid is done

  // Idle fibers move between host threads, and a compiler may keep a thread-local address across a switch.
  uint3 *threadIdx_ = nullptr, *blockIdx_ = nullptr;
  unsigned *lane_ = nullptr;
};

} // namespace systole::emulator
