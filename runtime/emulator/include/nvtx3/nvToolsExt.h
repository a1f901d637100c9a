/* NVTX's ranges. As without a profiler, they do nothing, unless the program defines both functions itself. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#define NVTX_NO_PUSH_POP_TRACKING (-2)

int nvtxRangePushA(const char *message);
int nvtxRangePop(void);

#ifdef __cplusplus
}
#endif
