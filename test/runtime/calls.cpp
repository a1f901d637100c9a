// Calls shaped like generated launchers, on each kind of memory.
#include "check.h"

#include <systole/device/common/inspector.cuh>

#include <climits>
#include <numeric>
#include <vector>

using namespace systole;

namespace {

__global__ void addNeighbours(const float *in, float *out, int n) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) + 1;
  if (x < n - 1)
    out[x] = in[x - 1] + in[x + 1];
}

bool smooth(const float *in, float *out, int n) {
  Call call("smooth.c", 7);
  Array source(call, "in", in, sizeof *in), result(call, "out", out, sizeof *out);
  if (n > 2) {
    source.reads({{0, n - 1, 4}});
    result.writes({{1, n - 2, 4}});
  }
  if (!call.begin())
    return false;
  call.launch("parallel", addNeighbours, dim3((n + 31) / 32), dim3(32), source.device<const float>(),
              result.device<float>(), n);
  call.finish();
  return true;
}

template <class T> T *upload(const std::vector<T> &values) {
  T *device = nullptr;
  CHECK(cudaMalloc(&device, values.size() * sizeof(T)) == cudaSuccess);
  CHECK(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice) == cudaSuccess);
  return device;
}

size_t freeBytes() {
  size_t available = 0, total = 0;
  cudaMemGetInfo(&available, &total);
  return available;
}

void everyKindOfMemory() {
  const std::vector<float> in{1, 2, 3, 4, 5}, blank(5, -1), expected{-1, 4, 6, 8, -1};
  std::vector<float> out = blank;
  CHECK(smooth(in.data(), out.data(), 5) && out == expected);
  CHECK(smooth(nullptr, nullptr, 0));

  float *deviceIn = upload(in), *deviceOut = upload(blank), *managed = nullptr, *pinned = nullptr;
  CHECK(smooth(deviceIn, deviceOut, 5));
  cudaMemcpy(out.data(), deviceOut, 20, cudaMemcpyDeviceToHost);
  CHECK(out == expected);

  cudaMallocManaged(&managed, 20);
  cudaMallocHost(&pinned, 20);
  for (float *memory : {managed, pinned}) {
    std::copy(blank.begin(), blank.end(), memory);
    CHECK(smooth(deviceIn, memory, 5) && std::equal(expected.begin(), expected.end(), memory));
    CHECK(!smooth(memory, memory, 5));
  }
  CHECK(errorOf([&] { smooth(deviceIn, deviceIn, 5); }) ==
        "smooth.c:7: 'out' is written and overlaps 'in'; the original loop cannot run instead, because 'in' is in "
        "device memory");
  cudaFree(deviceIn), cudaFree(deviceOut), cudaFree(managed), cudaFreeHost(pinned);
}

void inPlace() {
  std::vector<float> image(64);
  const auto allowed = [&](Index shift, Index outputBytes) {
    Call call("scale.c", 1);
    Array in(call, "in", image.data(), 4), out(call, "out", image.data() + shift, outputBytes);
    in.reads({{0, 3, 32}, {0, 3, 4}});
    out.writes({{0, 3, 32}, {0, 3, 4}});
    call.allowInPlace(out, in);
    return call.begin();
  };
  CHECK(allowed(0, 4));
  CHECK(!allowed(1, 4));
  CHECK(!allowed(0, 2));
}

void loadedValues() {
  const std::vector<int> header{10, 20, 30};
  int *device = upload(header);
  for (const Index written : {1, 2}) {
    Call call("load.c", 1);
    CHECK(call.load<int>("p->height", header.data(), 4) == 20);
    CHECK(call.load<int>("p->height", nullptr, 4) == 0);
    Array(call, "out", header.data(), 4).writes({{written, written, 4}});
    CHECK(call.begin() == (written == 2));
  }
  Call call("load.c", 2);
  CHECK(call.load<int>("p->depth", device, 8) == 30);
  call.require(false, "the pitch is negative");
  CHECK(contains(errorOf([&] { call.begin(); }), "'p->depth' is in device memory"));
  cudaFree(device);
}

// A failed check on a bound leaves boxes that may lead into another allocation.
void boxesAfterAFailedCheck() {
  const std::vector<int> host{10, 20, 30};
  int *device = upload(host);
  const auto apart = static_cast<Index>(reinterpret_cast<uintptr_t>(device) - reinterpret_cast<uintptr_t>(host.data()));
  const auto begins = [](const void *pointer, Index bytes) {
    Call call("bound.c", 1);
    call.require(false, "the bound is huge");
    Array(call, "in", pointer, 4).reads({{bytes / 4, bytes / 4, 4}});
    return call.begin();
  };
  CHECK(!begins(host.data(), apart));
  CHECK(contains(errorOf([&] { begins(device, -apart); }), "'in' is in device memory"));
  cudaFree(device);
}

void tables() {
  const std::vector<float> weights{1, 2, 3, 4, 5, 6};
  float *device = upload(weights);
  Call call("table.c", 1);
  Array onHost(call, "a", weights.data() + 2, 4, Array::Weights), onDevice(call, "b", device + 2, 4, Array::Weights);
  onHost.reads({{-1, 1, 4}});
  onDevice.reads({{-1, 1, 4}});
  CHECK(call.begin());
  const auto a = onHost.table<float, 5>(-2), b = onDevice.table<float, 5>(-2);
  CHECK(std::vector<float>(a.values, a.values + 5) == std::vector<float>({0, 2, 3, 4, 0}));
  CHECK(!a.device && a.begin == 1 && a.end == 4);
  CHECK(b.device == device && b.begin == 1 && b.end == 4);
  cudaFree(device);
}

__global__ void surveyGather(const int *indices, Probe table) {
  bool lost = false;
  Surveyor(table).read<int>(true, Index{4} * indices[threadIdx.x], false, lost);
}

__global__ void gather(const int *indices, const int *table, int *out) {
  out[threadIdx.x] = table[indices[threadIdx.x]];
}

bool gatherThree(const std::vector<int> &indices, const int *table, int *out) {
  Call call("gather.c", 1);
  Array where(call, "indices", indices.data(), 4), source(call, "table", table, 4), result(call, "out", out, 4);
  where.reads({{0, 2, 4}});
  source.mayReadAnywhere();
  result.writes({{0, 2, 4}});
  CHECK(call.begin() && !call.survey({&where}, false));
  while (call.survey({&source}, false))
    call.launch("parallel", surveyGather, dim3(1), dim3(3), where.device<const int>(), source.probe());
  if (call.failed())
    return false;
  call.launch("parallel", gather, dim3(1), dim3(3), where.device<const int>(), source.device<const int>(),
              result.device<int>());
  call.finish();
  return true;
}

void surveys() {
  std::vector<int> memory(10);
  std::iota(memory.begin(), memory.end(), 100);
  CHECK(gatherThree({4, -2, 0}, &memory[5], memory.data()));
  CHECK(memory[0] == 109 && memory[1] == 103 && memory[2] == 105 && memory[3] == 103);
  CHECK(!gatherThree({4, -3, 0}, &memory[5], memory.data()));
}

__global__ void countUp(int *values, const int *zeros) {
  values[threadIdx.x] = static_cast<int>(threadIdx.x) + 10 + zeros[threadIdx.x];
}

/// Hands back elements 1 and 3 of a temporary array, and element 2 of it or of another.
bool handBackThree(int *first, int *second, int *third, bool apart) {
  Call call("results.c", 1);
  Array a(call, "a", nullptr, 4, Array::Temporary), b(call, "b", nullptr, 4, Array::Temporary);
  a.writes({{0, 3, 4}});
  b.writes({{0, 3, 4}});
  call.handBack("first", first, a, 4, 4);
  call.handBack("second", second, a, 12, 4);
  call.handBack("third", third, apart ? b : a, 8, 4);
  if (!call.begin())
    return false;
  for (const Array *array : {&a, &b}) {
    const Workspace zeros(call, 16, true), other(call, 16, false);
    CHECK(zeros.device<int>() != other.device<int>() && reinterpret_cast<uintptr_t>(zeros.device<int>()) % 256 == 0);
    call.launch("parallel", countUp, dim3(1), dim3(4), array->device<int>(), zeros.device<const int>());
  }
  call.finish();
  return true;
}

void temporaries() {
  int *device = upload(std::vector<int>(1)), copy = 0;
  for (const bool apart : {false, true}) {
    int first = 0, second = 0, third = 0;
    CHECK(handBackThree(&first, &second, &third, apart) && first == 11 && second == 13 && third == 12);
    CHECK(!handBackThree(&first, &first, &third, apart));
  }
  const size_t before = freeBytes();
  CHECK(handBackThree(device, nullptr, nullptr, false) && freeBytes() == before);
  CHECK(cudaMemcpy(&copy, device, 4, cudaMemcpyDeviceToHost) == cudaSuccess && copy == 11);
  cudaFree(device);
}

void extremeBoxes() {
  const auto within = [](Box box, Index least, Index most) {
    Call call("within.c", 1);
    call.requireWithin(box, least, most, "a subscript wraps around");
    return call.begin();
  };
  CHECK(within({{1, 3, 10}, {0, 4, -1}}, 6, 30));
  CHECK(!within({{1, 3, 10}, {0, 4, -1}}, 7, 30));
  CHECK(!within({{1, 3, 10}, {0, 4, -1}}, 6, 29));
  CHECK(within({{1, 0, 10}}, 0, -1));
  const Range huge{0, LLONG_MAX, LLONG_MAX};
  CHECK(!within({huge, huge, huge, huge}, LLONG_MIN, LLONG_MAX));

  char byte = 0;
  Call call("huge.c", 1);
  Array(call, "a", &byte, 1).writes({huge});
  CHECK(!call.begin());
}

void runningOutOfMemory() {
  systole_release_memory();
  const size_t before = freeBytes();
  std::vector<float> small(4, 1);
  const std::string error = errorOf([&] {
    Call call("big.c", 3);
    Array(call, "small", small.data(), 4).mayWrite({{0, 3, 4}});
    Array(call, "big", small.data() + 4, 4).writes({{0, Index{1} << 48, 4}});
    call.begin();
  });
  CHECK(contains(error, "big.c:3: cannot allocate device memory for big: out of memory"));
  systole_release_memory();
  CHECK(freeBytes() == before && small == std::vector<float>(4, 1) && cudaGetLastError() == cudaSuccess);
}

} // namespace

int main() {
  everyKindOfMemory();
  inPlace();
  loadedValues();
  boxesAfterAFailedCheck();
  tables();
  surveys();
  temporaries();
  extremeBoxes();
  runningOutOfMemory();
}
