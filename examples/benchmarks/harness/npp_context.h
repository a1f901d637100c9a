// What every call of NPP needs.
#pragma once

#include <cuda_runtime.h>
#include <npp.h>

#include <stdexcept>
#include <string>

/// NPP's functions without a border rule get a region this far inside the image, which keeps it aligned.
constexpr int kNppInset = 128;

inline void checkNpp(NppStatus status) {
  if (status != NPP_SUCCESS)
    throw std::runtime_error("NPP status " + std::to_string(status));
}

inline NppStreamContext nppContext() {
  cudaDeviceProp device{};
  if (const cudaError_t status = cudaGetDeviceProperties(&device, 0))
    throw std::runtime_error(cudaGetErrorString(status));
  NppStreamContext context{};
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}
