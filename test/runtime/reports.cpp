// Provokes the report that its argument names. CMakeLists.txt has the text expected of each.
#include "check.h"

#include <systole/device/common/shared.cuh>

#include <csignal>
#include <map>

using namespace systole;

namespace {

__global__ void twoShuffles() {
  if (threadIdx.x < 16) // NOLINT(bugprone-branch-clone): the two call sites are the point.
    __shfl_sync(~0U, 1, 0);
  else
    __shfl_sync(~0U, 1, 0);
}

__global__ void exitedLane() {
  if (threadIdx.x != 5)
    __syncwarp();
}

__global__ void twoBarriers() {
  if (threadIdx.x < 32) // NOLINT(bugprone-branch-clone)
    __syncthreads();
  else
    __syncthreads();
}

__global__ void exitedWarp() {
  if (threadIdx.x < 32)
    __syncthreads();
}

template <int Bytes> __global__ void useShared() {
  __shared__ char declared[Bytes];
  counted(declared)[0] = 1;
  sharedMemory()[threadIdx.x] = 1;
}

template <int StaticBytes> void launchShared(size_t dynamicBytes) {
  Call("shared.c", 1).launch("test", useShared<StaticBytes>, 1, Block(32, dynamicBytes));
  cudaDeviceSynchronize();
}

__global__ void fill(float *out) {
  __syncwarp();
  out[threadIdx.x] = 1;
}

void fillFromHost(int threads, bool overlapping) {
  static float in[8], out[8];
  Call call("fill.c", 9);
  Array source(call, "in", overlapping ? out : in, 4), result(call, "out", out, 4);
  source.reads({{0, 7, 4}});
  result.writes({{0, 1, 16}, {0, 2, 4}});
  if (!call.begin())
    return;
  call.launch("parallel", fill, dim3(1), dim3(threads), result.device<float>());
  call.finish();
}

void handlerReturns() {
  systole_set_error_handler([](const char *, int, const char *) { std::fputs("handled\n", stderr); });
  char byte = 0;
  Call call("big.c", 3);
  Array(call, "big", &byte, 1).writes({{0, Index{1} << 50, 1}});
  call.begin();
}

} // namespace

int main(int argc, char **argv) {
  // CTest fails a test that dies of a signal, whatever it printed.
  std::signal(SIGABRT, [](int) { std::_Exit(1); });
  const std::map<std::string, void (*)()> reports{
      {"two_shuffles", [] { launch(twoShuffles, 1, 32); }},
      {"exited_lane", [] { launch(exitedLane, 1, 32); }},
      {"two_barriers", [] { launch(twoBarriers, 1, 64); }},
      {"exited_warp", [] { launch(exitedWarp, 1, 64); }},
      {"large_block", [] { launch(exitedWarp, 1, dim3(32, 33)); }},
      {"tall_grid", [] { launch(exitedWarp, dim3(1, 65536), 32); }},
      {"static_shared", [] { launchShared<(48 << 10) + 16>(32); }},
      {"unasked_shared", [] { launchShared<16>(48 << 10); }},
      {"shared_overrun", [] { launchShared<16>(31); }},
      {"overrun", [] { fillFromHost(8, false); }},
      {"trace", [] { fillFromHost(7, false); }},
      {"fallback", [] { fillFromHost(7, true); }},
      {"handler_returns", handlerReturns},
  };
  CHECK(argc == 2 && reports.count(argv[1]));
  reports.find(argv[1])->second();
}
