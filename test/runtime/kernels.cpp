// What the emulator's device functions compute.
#include "check.h"

#include <systole/device/common/copy_groups.cuh>

#include <cuda_fp16.h>

#include <thread>
#include <vector>

namespace {

constexpr unsigned kAll = ~0U;

__global__ void shuffles() {
  const int lane = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x) % 32;
  CHECK(__shfl_sync(kAll, lane * 0.5, 35) == 1.5);
  CHECK(__shfl_sync(kAll, lane, 1, 8) == lane / 8 * 8 + 1);
  CHECK(__shfl_up_sync(kAll, static_cast<short>(-lane), 2) == (lane < 2 ? -lane : 2 - lane));
  CHECK(__shfl_down_sync(kAll, (1LL << 40) + lane, 3, 16) == (1LL << 40) + (lane % 16 < 13 ? lane + 3 : lane));
  CHECK(__shfl_xor_sync(kAll, lane, 5) == (lane ^ 5));
  CHECK(__ballot_sync(kAll, lane % 4 == 1) == 0x22222222);
  CHECK(__any_sync(kAll, lane == 31) && !__all_sync(kAll, lane != 31));
  if (lane < 16)
    CHECK(__shfl_sync(0xffff, lane, 3) == 3);
  else
    CHECK(__ballot_sync(0xffff0000, 1) == 0xffff0000);
  __syncwarp();
}

__global__ void partialWarp() { CHECK(__ballot_sync(kAll, 1) == (threadIdx.x < 32 ? kAll : 0xff)); }

__global__ void sumBlocks(long long *total) {
  __shared__ __align__(16) unsigned partial[256];
  partial[threadIdx.x] = blockIdx.x * 256 + threadIdx.x;
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    atomicAdd(total, partial[0]);
}

__global__ void countVisits(int *visits) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  ++visits[((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

__global__ void race(unsigned *last) { *last = threadIdx.x; }

/// A copy lands when its group is waited for, and not before.
__global__ void copyAhead(const int *values) {
  __shared__ int slots[32][2];
  int *mine = slots[threadIdx.x];
  for (int i = 0; i < 2; ++i)
    systole::startCopy(&mine[i], &values[i]), systole::commitCopies();
  __syncwarp();
  CHECK(mine[0] == -1 && mine[1] == -1);
  systole::awaitCopies<1>();
  CHECK(mine[0] == values[0] && mine[1] == -1);
  systole::awaitCopies<0>();
  CHECK(mine[1] == values[1]);
}

void grids() {
  std::vector<int> visits(size_t{2} * 3 * 4 * 5 * 6 * 7);
  launch(countVisits, dim3(2, 3, 4), dim3(5, 6, 7), visits.data());
  CHECK(visits == std::vector<int>(visits.size(), 1));

  unsigned once = 0, again = 0;
  launch(race, 1, 64, &once);
  launch(race, 1, 64, &again);
  CHECK(once != again);
}

void hostThreads() {
  long long total = 0;
  const auto work = [&total] {
    for (int i = 0; i < 50; ++i)
      launch(sumBlocks, 4, 256, &total);
  };
  std::thread first(work), second(work);
  work();
  first.join();
  second.join();
  CHECK(total == 150LL * 1023 * 1024 / 2);
}

void intrinsics() {
  CHECK(__funnelshift_r(0x44332211, 0x88776655, 40) == 0x55443322);
  CHECK(__byte_perm(0x44332211, 0x88776655, 0x7150) == 0x88226611);
  CHECK(__half_as_ushort(__float2half(1.0F) + __half(0.5)) == 0x3e00);
  CHECK(__half2float(__ushort_as_half(1)) == 0x1p-24F);
  CHECK(__half_as_ushort(__double2half(1 + 0x1p-11 + 0x1p-40)) == 0x3c01); // through float, it would round to even
}

} // namespace

int main() {
  for (int direction = 0; direction < 2; ++direction)
    launch(shuffles, 3, dim3(16, 4));
  launch(partialWarp, 2, 40);
  const int values[] = {10, 20};
  launch(copyAhead, 2, 32, +values);
  grids();
  hostThreads();
  intrinsics();
}
