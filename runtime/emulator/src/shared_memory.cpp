#include "shared_memory.h"

#include "driver.h"
#include "errors.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace systole::emulator {

__thread unsigned char *dynamicSharedMemory;

namespace {

__thread SharedMemory *runningMemory = nullptr;

/// Kernels belong to one copy of CUDA's runtime, and so does this.
struct Grants {
  std::mutex mutex;
  std::map<const void *, size_t> bytes;
};

Grants &grants() {
  static Grants &instance = *new Grants;
  return instance;
}

size_t chooseMostSharedBytes() {
  constexpr std::pair<std::string_view, size_t> kKibibytes[] = {{"sm_70", 96},   {"sm_75", 64}, {"sm_80", 163},
                                                                {"sm_86", 99},   {"sm_89", 99}, {"sm_90", 227},
                                                                {"sm_100", 227}, {"sm_120", 99}};
  const char *named = std::getenv("SYSTOLE_EMULATED_GPU"), *gpu = named && *named ? named : "sm_90";
  for (const auto &[name, kibibytes] : kKibibytes)
    if (name == gpu)
      return kibibytes << 10;
  abortWith("SYSTOLE_EMULATED_GPU is '%s'; set it to sm_70, sm_75, sm_80, sm_86, sm_89, sm_90, sm_100 or sm_120", gpu);
}

} // namespace

size_t mostSharedBytes() {
  static const size_t bytes = chooseMostSharedBytes();
  return bytes;
}

size_t grantedSharedBytes(const void *kernel) {
  const std::lock_guard lock(grants().mutex);
  const auto found = grants().bytes.find(kernel);
  return found == grants().bytes.end() ? 0 : found->second;
}

// A heap block of exactly its size, so that a sanitizer guards both ends.
SharedMemory::SharedMemory(size_t dynamicBytes, size_t mostBytes) : dynamicBytes_(dynamicBytes), mostBytes_(mostBytes) {
  void *memory = nullptr;
  if (dynamicBytes > 0 && posix_memalign(&memory, 1024, dynamicBytes) != 0)
    abortWith("out of memory");
  dynamicSharedMemory = static_cast<unsigned char *>(memory);
  std::fill_n(dynamicSharedMemory, dynamicBytes, kPoison);
  runningMemory = this;
  count(nullptr, 0);
}

SharedMemory::~SharedMemory() {
  std::free(std::exchange(dynamicSharedMemory, nullptr));
  runningMemory = nullptr;
}

void SharedMemory::count(const void *variable, size_t bytes) {
  if (std::find(variables_.begin(), variables_.end(), variable) != variables_.end())
    return;
  variables_.push_back(variable);
  staticBytes_ += bytes;
  if (staticBytes_ > kSureSharedBytes)
    abortWith("invalid kernel: %zu bytes of static shared memory; CUDA takes at most %zu", staticBytes_,
              kSureSharedBytes);
  if (staticBytes_ + dynamicBytes_ > mostBytes_)
    abortWith("invalid launch: %zu bytes of static and %zu of dynamic shared memory; the kernel may have %zu in all",
              staticBytes_, dynamicBytes_, mostBytes_);
}

void countSharedVariable(const void *variable, size_t bytes) { runningMemory->count(variable, bytes); }

} // namespace systole::emulator

using namespace systole::emulator;

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute, int value) {
  if (value < 0 || static_cast<size_t>(value) > mostSharedBytes())
    return fail(cudaErrorInvalidValue);
  const std::lock_guard lock(grants().mutex);
  grants().bytes[kernel] = value;
  return admit();
}
