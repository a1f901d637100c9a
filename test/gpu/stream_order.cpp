// Regions among an application's own streams, graphs and kinds of memory. The emulator runs this too.
// max-fallbacks: 6
// sanitize: no
#include <cuda_runtime.h>
#include <systole/runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

constexpr int kCells = 1 << 14, kPage = 1024;

void scale(const float *in, float *out, const float &gain) {
#pragma systole
  for (int i = 0; i < kCells; ++i)
    out[i] = in[i] * gain;
}

void filter(const float *in, float *out, const float *weights) {
#pragma systole
  for (int i = 1; i < kCells - 1; ++i)
    out[i] = weights[0] * in[i - 1] + weights[1] * in[i] + weights[2] * in[i + 1];
}

void gather(const float *table, float *out, const float *places, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] = table[static_cast<int>(places[i])];
}

void addUp(const float *in, float &total) {
#pragma systole fp(reassociate)
  for (int i = 0; i < kCells; ++i)
    total += in[i];
}

void fillAndNote(float *out, float value, float &note) {
#pragma systole
  for (int i = 0; i < kCells; ++i)
    out[i] = note = value;
}

void add(const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i] = in[i] + in[i + 1];
}

void fill(float *out, float value, int n, int stride = 1) {
#pragma systole
  for (int i = 0; i < n; ++i)
    out[i * stride] = value;
}

/// The two kernels run side by side.
void addAndSmooth(const float *in, float *sums, float *smooth, int n) {
#pragma systole
  {
    for (int y = 1; y < n; ++y)
      for (int x = 1; x < n; ++x)
        sums[y * n + x] += in[(y - 1) * n + x];
    for (int y = 1; y < n; ++y)
      for (int x = 1; x < n; ++x)
        smooth[y * n + x] += smooth[y * n + x - 1] * 0 + in[y * n + x];
  }
}

void countUp(float *out, const float *limit) {
#pragma systole
  for (int step = 0; step < 9; ++step) {
    if (std::printf("%s", static_cast<float>(step) < limit[0] ? "+" : "") == 0)
      break;
    for (int i = 0; i < kCells; ++i)
      out[i] = static_cast<float>(step);
  }
}

static void must(cudaError_t status) {
  if (status != cudaSuccess)
    std::printf("%s\n", cudaGetErrorString(status)), std::exit(1);
}

static float *onDevice(float value) {
  const std::vector<float> values(kCells, value);
  float *device = nullptr;
  must(cudaMalloc(&device, kCells * sizeof(float)));
  must(cudaMemcpy(device, values.data(), kCells * sizeof(float), cudaMemcpyHostToDevice));
  must(cudaDeviceSynchronize());
  return device;
}

static float peek(const float *element) {
  float value = 0;
  must(cudaDeviceSynchronize());
  must(cudaMemcpy(&value, element, sizeof value, cudaMemcpyDefault));
  return value;
}

/// Sixteen pages, of which those in the mask are registered one by one.
static float *partlyRegistered(unsigned mask) {
  auto *pages = static_cast<float *>(std::aligned_alloc(kPage * sizeof(float), kCells * sizeof(float)));
  std::fill_n(pages, kCells, 0.0F);
  for (int page = 0; page < kCells / kPage; ++page)
    if (mask >> page & 1)
      must(cudaHostRegister(pages + page * kPage, kPage * sizeof(float), cudaHostRegisterDefault));
  return pages;
}

static float *ones, *fives, *output;

/// Three elements are 1 now, and 5 once the stream gets that far.
static void changeLater(float *three) {
  must(cudaMemcpy(three, ones, 3 * sizeof(float), cudaMemcpyDefault));
  must(cudaDeviceSynchronize());
  const auto dawdle = [](void *) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  must(cudaLaunchHostFunc(systole_get_stream(), dawdle, nullptr));
  must(cudaMemcpyAsync(three, fives, 3 * sizeof(float), cudaMemcpyDefault, systole_get_stream()));
}

static void readInOrder(const char *kind, float *three, bool hostCanRead) {
  std::vector<float> ramp{0, 10, 20, 30, 40, 50}, gathered(3);
  std::printf("%s:", kind);
  changeLater(three), scale(ones, output, three[0]), std::printf(" scalar %g,", peek(output + 9));
  changeLater(three), filter(ones, output, three), std::printf(" weights %g,", peek(output + 9));
  changeLater(three), gather(ramp.data(), gathered.data(), three, 3), std::printf(" index %g,", gathered[2]);
  changeLater(three), addUp(ones, three[0]), std::printf(" total %g,", peek(three));
  changeLater(three), fillAndNote(output, 7, three[0]), std::printf(" result %g", peek(three));
  if (hostCanRead) {
    changeLater(three), add(three, three + 1, 2), std::printf(", fallback %g, ", peek(three + 2));
    changeLater(three), countUp(output, three);
  }
  std::printf("\n");
}

template <class Action> cudaGraphExec_t capture(Action action) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  must(cudaStreamBeginCapture(systole_get_stream(), cudaStreamCaptureModeGlobal));
  try {
    action();
  } catch (const std::runtime_error &error) {
    std::printf("error: %.30s\n", error.what());
  }
  must(cudaStreamEndCapture(systole_get_stream(), &graph));
  must(cudaGraphInstantiate(&runnable, graph, 0));
  must(cudaGraphDestroy(graph));
  return runnable;
}

static float replay(cudaGraphExec_t graph) {
  must(cudaGraphLaunch(graph, systole_get_stream()));
  const float result = peek(output + 9);
  must(cudaGraphExecDestroy(graph));
  return result;
}

static void graphs(float *pinned) {
  cudaGraphExec_t graph = capture([&] { filter(ones, output, pinned); });
  changeLater(pinned);
  std::printf("pinned weights in a graph: %g\n", replay(graph));
  replay(capture([&] { scale(ones, output, pinned[0]); }));

  graph = capture([] {
    float *temporary = nullptr;
    const float two = 2;
    must(cudaMallocAsync(&temporary, kCells * sizeof(float), systole_get_stream()));
    fill(temporary, 3, kCells), scale(temporary, output, two);
    must(cudaFreeAsync(temporary, systole_get_stream()));
  });
  std::printf("a graph's own memory: %g\n", replay(graph));
}

static void addOneToBoth() { addAndSmooth(ones, output, output + kCells / 2, 40); }

static void reportBoth(const char *when) {
  std::printf("side by side, %s: %g %g\n", when, peek(output + 99), peek(output + kCells / 2 + 99));
}

static void sideBySide() {
  cudaStream_t captured = systole_get_stream(), other = nullptr;
  must(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  fill(output, 0, kCells), must(cudaDeviceSynchronize());
  cudaGraphExec_t graph = capture([&] {
    addOneToBoth();
    systole_set_stream(other), addOneToBoth(), systole_set_stream(captured);
  });
  reportBoth("on a stream that is not captured");
  replay(graph), reportBoth("in a graph");
  must(cudaStreamDestroy(other));
  std::atexit([] { addOneToBoth(), reportBoth("after the thread's variables have ended"); });
}

static void registeredPages() {
  for (const unsigned mask : {0x0001U, 0x8001U, 0x8000U, 0xffffU}) {
    float *pages = partlyRegistered(mask);
    std::vector<float> sums(kCells);
    fill(pages, 1, kCells), fill(pages + 1, 2, kCells / 4, 4), add(pages, sums.data(), kCells - 1);
    std::printf("registered pages %04x: %g %g\n", mask, sums[0], sums[kCells - 2]);
  }
  float *pages = partlyRegistered(0x0010), *middle = pages + 4 * kPage;
  changeLater(middle), filter(ones, output, middle - 1);
  std::printf("weights that end in a registered page: %g\n", peek(output + 9));
  changeLater(middle), add(pages, output, kCells - 1);
  std::printf("an array around a registered page: %g\n", peek(output + 4 * kPage));
}

/// Allocates, copies, waits and frees, while another thread's capture forbids that to all who do not say otherwise.
static void besideCapture(const char *what, unsigned flags) {
  std::promise<void> begun, finished;
  std::future<cudaError_t> ended = std::async(std::launch::async, [&] {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    must(cudaStreamCreateWithFlags(&stream, flags));
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    must(cudaMemsetAsync(output, 0, 4, stream));
    begun.set_value(), finished.get_future().wait();
    const cudaError_t status = cudaStreamEndCapture(stream, &graph);
    cudaGraphDestroy(graph), cudaStreamDestroy(stream);
    return status;
  });
  begun.get_future().wait();
  std::vector<float> a(kCells), places{1, 2, 3}, b(3);
  float total = 0;
  systole_release_memory();
  {
    const systole::Data scope(a.data(), a.size());
    fill(a.data(), 2, kCells), addUp(a.data(), total);
  }
  gather(a.data(), b.data(), places.data(), 3);
  systole_release_memory();
  finished.set_value();
  std::printf("%s: %g %g, %s\n", what, total, b[2], cudaGetErrorString(ended.get()));
}

int main() {
  systole_set_error_handler([](const char *, int, const char *message) { throw std::runtime_error(message); });
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  systole_set_stream(stream);
  ones = onDevice(1), fives = onDevice(5), output = onDevice(0);
  float *managed = nullptr, *pinned = nullptr;
  must(cudaMallocManaged(&managed, 3 * sizeof(float)));
  must(cudaMallocHost(&pinned, 3 * sizeof(float)));

  besideCapture("beside a capture", cudaStreamNonBlocking);
  besideCapture("beside a blocking stream's capture", cudaStreamDefault);
  readInOrder("device", onDevice(0), false);
  readInOrder("managed", managed, true);
  readInOrder("pinned", pinned, true);
  readInOrder("registered", partlyRegistered(1), true);
  graphs(pinned);
  registeredPages();
  std::thread([] { fill(output, 8, kCells); }).join();
  std::printf("a thread's first use of CUDA: %g\n", peek(output + 9));
  sideBySide();

  systole_set_stream(nullptr);
  must(cudaStreamDestroy(stream));
  besideCapture("on the default stream", cudaStreamNonBlocking);
  besideCapture("on the default stream, which the capture holds", cudaStreamDefault);
}
