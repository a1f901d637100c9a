#include <nvtx3/nvToolsExt.h>

__attribute__((weak)) int nvtxRangePushA(const char *) { return NVTX_NO_PUSH_POP_TRACKING; }

__attribute__((weak)) int nvtxRangePop() { return NVTX_NO_PUSH_POP_TRACKING; }
