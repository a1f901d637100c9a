// Regions and data scopes before CUDA starts, before and after main, in a forked child, and after CUDA has shut down.
// The emulator runs this too.
//
// max-fallbacks: 6
// sanitize: no
#include <cuda_runtime.h>
#include <systole/runtime.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>

constexpr int kCells = 1000;

void addTo(float *values, float term, int stride = 1) {
#pragma systole
  for (int i = 0; i < kCells / stride; ++i)
    values[i * stride] += term;
}

void addToPositive(float *values, float term) {
#pragma systole
  for (int i = 0; i < kCells; ++i)
    if (values[i] > 0)
      values[i] += term;
}

static float plain[kCells], kept[kCells], input[kCells], late[kCells];

static void report(const char *when) {
  errno = EDOM;
  addTo(plain, 1);
  std::printf("%s: %g%s\n", when, plain[kCells - 1], errno == EDOM ? "" : ", and errno has changed");
}

[[gnu::constructor(101)]] static void first() {
  const systole::Data scope(plain, kCells);
  report("before CUDA starts");
}

[[gnu::destructor]] static void last() { report("after all exit handlers"); }

/// It is older than the first use of CUDA, and so outlasts it.
static struct Old {
  std::optional<systole::Data> keptScope, inputScope;
  ~Old() {
    systole::updateHost(kept, 2);
    std::printf("an update after CUDA: %g %g %g\n", kept[0], kept[1], kept[2]);
    kept[4] = 50, systole::updateDevice(kept + 4, 1);
    addTo(kept, 100);
    keptScope.reset();
    std::printf("a scope that ends after CUDA: %g %g %g\n", kept[2], kept[3], kept[4]);
    input[8] = 7; // The host has the only say on a cell that no region wrote.
    addTo(input, 100);
    inputScope.reset();
    std::printf("what regions wrote to an input: %g %g\n", input[8], input[9]);
    const systole::Data scope(plain, kCells);
    report("after CUDA");
  }
} old;

/// It is younger than that, but older than the first region on the GPU.
static struct Young {
  float *device = nullptr;
  Young() noexcept {
    cudaMalloc(&device, kCells * sizeof(float)), cudaMemset(device, 0, kCells * sizeof(float));
    std::printf("device memory before main: %g\n", addOne());
  }
  float addOne() const {
    float value = 0;
    addTo(device, 1);
    cudaMemcpy(&value, device + 9, sizeof value, cudaMemcpyDeviceToHost);
    return value;
  }
  ~Young() {
    std::printf("device memory after main: %g\n", addOne());
    addTo(kept, 10, 2);
  }
} young;

int main() {
  input[9] = 1;
  old.keptScope.emplace(kept, kCells);
  old.inputScope.emplace(input, kCells, SYSTOLE_IN);
  addTo(kept, 1, 2), addToPositive(input, 1);
  std::atexit([] {
    const systole::Data scope(late, kCells);
    addTo(late, 1), report("in an exit handler");
  });

  std::fflush(stdout);
  if (fork() == 0)
    report("in a child"), std::fflush(stdout), _exit(0);
  wait(nullptr);

  // Nothing may be stored to it at exit.
  auto *abandoned = new float[kCells]();
  systole_enter_data(abandoned, kCells * sizeof(float), SYSTOLE_INOUT);
  addTo(abandoned, 1);
  delete[] abandoned;
}
