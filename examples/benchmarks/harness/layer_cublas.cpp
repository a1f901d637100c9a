#include "device.h"
#include "layers.h"

#include <cublas_v2.h>

#include <memory>
#include <stdexcept>

namespace {

void checkCublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(cublasGetStatusString(status));
}

} // namespace

double cublasSeconds(const Tensors &t, const Geometry &g) {
  cublasHandle_t handle = nullptr;
  checkCublas(cublasCreate(&handle));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(handle, cublasDestroy);
  const bool isDouble = g.elementBytes == 8;
  const cudaDataType type = isDouble ? CUDA_R_64F : g.elementBytes == 4 ? CUDA_R_32F : CUDA_R_16F;
  const double doubles[] = {1, 0};
  const float floats[] = {1, 0};
  const auto factor = [&](int i) { return isDouble ? static_cast<const void *>(doubles + i) : floats + i; };
  // cuBLAS is column-major, so the operands change places.
  const double seconds = medianSeconds([&] {
    checkCublas(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, g.filters, g.width, g.channels, factor(0), t.weights,
                             type, g.filters, t.in, type, g.channels, factor(1), t.out, type, g.filters,
                             isDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  });
  if (countWrong(t, g) > 0)
    throw std::runtime_error("its result is not the loop's");
  return seconds;
}
