#pragma once

#include "footprint.h"

namespace systole::detail {

/// Queues copies of exactly the footprint's bytes, in as few CUDA calls as its strides allow.
cudaError_t copyFootprint(Address target, Address source, const Footprint &footprint, cudaMemcpyKind kind,
                          cudaStream_t stream);

} // namespace systole::detail
