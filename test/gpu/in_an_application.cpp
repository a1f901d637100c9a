// What only a GPU can show: real graphs, overlapping streams, large staged copies, a full device and a reset one.
// sanitize: no
// alone: yes
#include <cuda_runtime.h>
#include <systole/runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

/// Adds 2 * steps to a's interior, if it and b are level. Merged steps need a second copy of a field.
void lift(float *a, float *b, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        b[y * n + x] = std::max(a[y * n + x], std::min(a[(y - 1) * n + x], a[y * n + x + 1])) + 1;
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        a[y * n + x] = std::max(b[y * n + x], std::min(b[(y + 1) * n + x], b[y * n + x - 1])) + 1;
  }
}

static void report(const char *name, const std::vector<float> &a, int n, float inside) {
  long wrong = 0;
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x)
      wrong += a[y * n + x] != (std::min({x, y, n - 1 - x, n - 1 - y}) > 0 ? inside : 0);
  std::printf("%s: %ld wrong\n", name, wrong);
}

struct OwnStream {
  cudaStream_t stream = nullptr;
  OwnStream() { cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), systole_set_stream(stream); }
  ~OwnStream() { systole_set_stream(nullptr), cudaStreamDestroy(stream); }
};

template <class Action> cudaGraphExec_t capture(Action action) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamBeginCapture(systole_get_stream(), cudaStreamCaptureModeGlobal);
  action();
  cudaStreamEndCapture(systole_get_stream(), &graph);
  cudaGraphInstantiate(&runnable, graph, 0);
  return runnable;
}

template <class Action> void expectError(const char *words, Action action) {
  try {
    action();
  } catch (const std::runtime_error &error) {
    std::printf("error: %s\n", std::strstr(error.what(), words) ? words : error.what());
  }
}

static void graphs() {
  constexpr int n = 2048;
  const OwnStream own;
  std::vector<float> a(n * n), b(n * n);
  float *device = nullptr;
  cudaMalloc(&device, 2 * n * n * sizeof(float));
  cudaMemsetAsync(device, 0, 2 * n * n * sizeof(float), own.stream);
  cudaGraphExec_t graph = capture([&] { lift(device, device + n * n, n, 20); });
  for (int i = 0; i < 3; ++i)
    cudaGraphLaunch(graph, own.stream), lift(device, device + n * n, n, 5);
  cudaMemcpyAsync(a.data(), device, n * n * sizeof(float), cudaMemcpyDeviceToHost, own.stream);
  cudaStreamSynchronize(own.stream);
  report("graph on device pointers", a, n, 150);
  cudaFree(device);

#pragma systole data(a, b)
  {
    graph = capture([&] { lift(a.data(), b.data(), n, 20); });
    cudaGraphLaunch(graph, own.stream);
#pragma systole update host(a)
    report("graph on resident data", a, n, 190);
    cudaGraphLaunch(graph, own.stream);
  }
  report("graph again", a, n, 230);
  capture([&] { expectError("cannot capture", [&] { lift(a.data(), b.data(), n, 1); }); });
}

static void threads() {
  constexpr int n = 4099;
  std::vector<float> a(n * n), b(n * n);
#pragma systole data(a, in : b)
  for (int i = 0; i < 6; ++i)
    std::thread([&] {
      const OwnStream own;
      lift(a.data(), b.data(), n, 100);
    }).join();
  report("one stream after another", a, n, 1200);

  std::vector<std::vector<float>> grids(8, std::vector<float>(n * n));
  std::vector<std::thread> workers;
  workers.reserve(4);
  for (int i = 0; i < 4; ++i)
    workers.emplace_back([&, i] {
      if (i % 2)
        systole_set_stream(cudaStreamPerThread);
      for (int call = 0; call < 3; ++call)
        lift(grids[i].data(), grids[i + 4].data(), n, 10 + i);
    });
  for (int i = 0; i < 4; ++i)
    workers[i].join(), report("at once", grids[i], n, 6.0F * static_cast<float>(10 + i));
}

static void fullAndReset() {
  constexpr int n = 6000;
  std::vector<float> a(n * n), b(n * n);
  size_t available = 0, total = 0;
  void *hog = nullptr;
  systole_release_memory();
  cudaMemGetInfo(&available, &total);
  cudaMalloc(&hog, available - 3 * a.size() * sizeof(float) / 2);
  expectError("out of memory", [&] { lift(a.data(), b.data(), n, 3); });
  report("after the error", a, n, 0);
  cudaFree(hog);
  lift(a.data(), b.data(), n, 3);
  cudaDeviceReset();
  lift(a.data(), b.data(), n, 3);
  report("after a reset", a, n, 12);
}

int main() {
  systole_set_error_handler([](const char *, int, const char *message) { throw std::runtime_error(message); });
  graphs();
  threads();
  fullAndReset();
}
