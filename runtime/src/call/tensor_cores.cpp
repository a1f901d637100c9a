#include "report.h"

namespace systole {

// Declared in product/fragments.cuh, which only a CUDA compiler can read.
void checkArchitecture(const char *file, int line, cudaError_t status, int ptxVersion) {
  constexpr int kFirstArchitecture = 80;
  detail::checkCuda({file, line}, status, "launch", "a kernel");
  if (ptxVersion < kFirstArchitecture)
    detail::raiseError({file, line}, "the tensor clause needs sm_80 or newer, but this kernel was compiled for sm_" +
                                         std::to_string(ptxVersion) +
                                         "; compile it for a newer GPU, or remove the clause");
}

} // namespace systole
