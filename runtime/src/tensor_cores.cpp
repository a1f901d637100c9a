#include "report.h"

namespace systole {

// Declared in product/fragments.cuh, which only a CUDA compiler can read.
void requireTensorCores(const char *file, int line, const void *kernel) {
  constexpr int kFirstArchitecture = 80;
  cudaFuncAttributes attributes{};
  detail::checkCuda({file, line}, cudaFuncGetAttributes(&attributes, kernel), "launch", "a kernel");
  if (attributes.ptxVersion < kFirstArchitecture)
    detail::raiseError({file, line}, "the tensor clause needs sm_80 or newer, but this kernel was compiled for sm_" +
                                         std::to_string(attributes.ptxVersion) +
                                         "; compile it for a newer GPU, or remove the clause");
}

} // namespace systole
