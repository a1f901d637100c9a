// Data scopes through the runtime's API, and the copies that serve them.
#include "../../runtime/src/call/staging.h"
#include "check.h"

#include <systole/host.h>

#include <random>
#include <vector>

using namespace systole;

/// Counts what the program takes from the heap.
extern "C" int __sanitizer_install_malloc_and_free_hooks( // NOLINT(bugprone-reserved-identifier)
    void (*allocated)(const volatile void *, size_t), void (*freed)(const volatile void *));

namespace {

// NOLINTNEXTLINE(bugprone-random-generator-seed, bugprone-throwing-static-initialization): failures must repeat.
std::mt19937 generator(1);

Index between(Index least, Index most) { return least + static_cast<Index>(generator() % (most - least + 1)); }

/// A region that stores `value` in a box, or else checks that the device holds `expected` there. The emulator's device
/// memory can be reached without a kernel.
void visit(char *array, Box box, char value, std::vector<char> &expected) {
  Call call("visit.c", 4);
  Array a(call, "a", array, 1);
  value ? a.writes(box) : a.reads(box);
  CHECK(call.begin() && cudaDeviceSynchronize() == cudaSuccess);
  const Range *r = box.begin();
  for (Index z = r[0].first; z <= r[0].last; ++z)
    for (Index y = r[1].first; y <= r[1].last; ++y)
      for (Index x = r[2].first; x <= r[2].last; ++x) {
        const Index at = z * r[0].stride + y * r[1].stride + x * r[2].stride;
        if (value)
          a.device<char>()[at] = expected[at] = value;
        CHECK(a.device<char>()[at] == expected[at]);
      }
  call.finish();
}

Range randomRange(Index stride) {
  const Index first = between(0, 3);
  return {first, first + between(0, 3), between(0, 4) == 0 ? between(1, stride + 2) : stride};
}

/// Regions and updates at random. Bytes that no region wrote must never be stored to.
void randomHistories() {
  constexpr Index kBytes = 512;
  for (int history = 0; history < 300; ++history) {
    std::vector<char> host(kBytes, 1), expected = host;
    {
      const Data scope(host.data(), kBytes);
      for (char step = 2; step < 30; ++step) {
        const Index first = between(0, kBytes - 100), count = between(0, 100), choice = between(0, 4);
        const Box box = {randomRange(64), randomRange(8), randomRange(1)};
        if (choice <= 2) {
          visit(host.data(), box, choice == 0 ? '\0' : step, expected);
        } else if (choice == 3) {
          updateHost(&host[first], count);
          CHECK(std::equal(&host[first], &host[first + count], &expected[first]));
        } else {
          std::fill_n(&host[first], count, step), std::fill_n(&expected[first], count, step);
          updateDevice(&host[first], count);
        }
      }
      for (Index i = 0; i < kBytes; ++i)
        if (expected[i] == 1)
          host[i] = expected[i] = -1;
    }
    CHECK(host == expected);
  }
}

void partlyResident() {
  std::vector<char> host(100), expected(100);
  const Data scope(&host[10], 50, SYSTOLE_INOUT, "middle", "scope.c", 2);
  CHECK(errorOf([&] { visit(host.data(), {{0, 0, 0}, {0, 0, 0}, {5, 20, 1}}, 1, expected); }) ==
        "visit.c:4: 'a' is only partly resident: this needs bytes [-5, 11) of the section 'middle' at scope.c:2, which "
        "has 50; make that section cover them");
  CHECK(contains(errorOf([&] { updateHost(&host[59], 2); }), "partly resident"));
  CHECK(contains(errorOf([&] { Data(host.data(), 100); }), "partly resident"));
  CHECK(contains(errorOf([&] { systole_section_bytes(&host[0], &host[9], 5, 1, "a", "a.c", 1); }), "not contiguous"));
  CHECK(contains(errorOf([&] { Data(&host[60], size_t{1} << 50); }), "out of memory"));
}

__global__ void addOne(int *values, const int *zeros) { values[threadIdx.x] += 1 + zeros[threadIdx.x]; }

void increment(int *values) {
  Call call("increment.c", 1);
  Array array(call, "values", values, 4);
  array.mayWrite({{0, 3, 4}});
  CHECK(call.begin());
  const Workspace zeros(call, 16, true);
  call.launch("parallel", addOne, dim3(1), dim3(4), array.device<int>(), zeros.device<const int>());
  call.finish();
}

/// A graph writes resident data each time that it runs, and keeps its workspace whatever the runtime frees.
void graphs() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  int resident[4] = {}, plain[4] = {};
  cudaStreamCreate(&stream);
  systole_set_stream(stream);
  {
    const Data scope(resident, 4);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    increment(resident);
    CHECK(contains(errorOf([&] { increment(plain); }), "cannot capture this in a graph, because 'values' must cross"));
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    cudaGraphInstantiate(&runnable, graph);
    systole_release_memory();
    cudaGraphLaunch(runnable, stream);
    updateHost(resident, 4);
    CHECK(resident[3] == 1);
    cudaGraphLaunch(runnable, stream);
  }
  CHECK(resident[3] == 2);
  systole_set_stream(nullptr);
  cudaGraphExecDestroy(runnable), cudaGraphDestroy(graph), cudaStreamDestroy(stream);

  increment(plain);
  cudaDeviceReset();
  increment(plain);
  CHECK(plain[0] == 2);
}

bool needsMarks(int *out, const int *mask, int scalar) {
  static char marker;
  Call call("marks.c", 1);
  Array output(call, "out", out, 4), input(call, "mask", mask, 4);
  output.mayWrite({{0, 3, 4}}), input.reads({{0, 3, 4}});
  CHECK(call.begin());
  const bool isNeeded = call.needsMarks(&marker, {&output}, {&input}, {scalar});
  if (isNeeded) {
    const Array marks("marks", output);
    call.endMarks();
  }
  call.finish();
  return isNeeded;
}

/// A marker runs again only if its marks are gone, or could differ.
void markersAreRemembered() {
  int out[4] = {}, mask[4] = {}, plain[4] = {};
  CHECK(!needsMarks(out, mask, 0));
  const Data outScope(out, 4), maskScope(mask, 4);
  CHECK(needsMarks(out, mask, 0) && needsMarks(out, mask, 1));
  CHECK(!needsMarks(out, mask, 0) && !needsMarks(out, mask, 1));
  increment(mask);
  CHECK(needsMarks(out, mask, 0) && !needsMarks(out, mask, 0));
  updateHost(out, 1);
  CHECK(needsMarks(out, mask, 0) && !needsMarks(out, mask, 0));
  CHECK(needsMarks(out, plain, 0) && needsMarks(out, plain, 0));

  for (int *pointer : {out, plain}) {
    Call call("marks.c", 2);
    Array array(call, "out", pointer, 4);
    array.refusesDataScope(), array.mayWrite({{0, 3, 4}});
    CHECK(call.begin() == (pointer == plain));
  }
}

int allocations = 0;

void steadyStateTakesNoHeap() {
  __sanitizer_install_malloc_and_free_hooks([](const volatile void *, size_t) { ++allocations; },
                                            [](const volatile void *) {});
  char *device = nullptr, resident[64] = {};
  cudaMalloc(&device, 4096);
  const Data scope(resident, sizeof resident);
  for (int round = 0; round < 2; ++round) {
    cudaDeviceSynchronize();
    allocations = 0;
    Call call("steady.c", 1);
    for (int i = 0; i < 40; ++i)
      Array(call, "a", i == 0 ? resident : device + 64 * i, 4).writes({{0, 3, 16}, {0, 2, 4}});
    CHECK(call.begin());
    const Workspace workspace(call, 100, true);
    call.finish();
  }
  CHECK(allocations == 0);
  cudaFree(device);
}

/// More pieces than the ring has slots, and rows that straddle them.
void stagedCopies() {
  using namespace detail;
  constexpr Index kPitch = 10007, kRows = 3700, kBytes = kPitch * kRows;
  std::vector<char> source(kBytes), target(kBytes, -1);
  for (Index i = 0; i < kBytes; i += 1009)
    source[i] = static_cast<char>(i % 101);
  char *device = nullptr;
  cudaMalloc(&device, kBytes);
  CHECK(copyStaged({cudaMemcpyHostToDevice, addressOf(source.data()), addressOf(device), {0, kBytes}, true}, 3) ==
        cudaSuccess);
  CHECK(copyStaged({cudaMemcpyDeviceToHost,
                    addressOf(target.data()),
                    addressOf(device),
                    {1, kPitch - 2, 1, {{{kRows, kPitch}}}}},
                   3) == cudaSuccess);
  for (Index row = 0; row < kBytes; row += kPitch)
    source[row] = source[row + kPitch - 1] = -1;
  CHECK(source == target);

  // With a snapshot, only what differs from it is stored.
  char *before = nullptr;
  cudaMalloc(&before, kBytes);
  cudaMemcpy(before, device, kBytes, cudaMemcpyDeviceToDevice);
  cudaMemset(device + kBytes - 5000, 111, 4000);
  std::fill(source.begin(), source.end(), 7), std::fill(target.begin(), target.end(), 7);
  std::fill(source.end() - 5000, source.end() - 1000, 111);
  CHECK(copyStaged({cudaMemcpyDeviceToHost,
                    addressOf(target.data()),
                    addressOf(device),
                    {0, kBytes},
                    false,
                    {addressOf(before), 1}},
                   3) == cudaSuccess);
  CHECK(source == target);

  // And what is marked.
  char *marks = nullptr;
  cudaMalloc(&marks, kBytes);
  cudaMemset(marks, 0, kBytes), cudaMemset(marks + 1009, 1, 1), cudaMemset(marks + 30000 * 1009, 1, 1);
  source[1009] = 1009 % 101, source[30000 * 1009] = 30000 * 1009 % 101;
  CHECK(copyStaged({cudaMemcpyDeviceToHost,
                    addressOf(target.data()),
                    addressOf(device),
                    {0, kBytes},
                    false,
                    {addressOf(before), 1, true, addressOf(marks)}},
                   3) == cudaSuccess);
  CHECK(source == target);
  cudaFree(device), cudaFree(before), cudaFree(marks);
}

} // namespace

int main() {
  randomHistories();
  partlyResident();
  graphs();
  markersAreRemembered();
  stagedCopies();
  steadyStateTakesNoHeap();
}
