#include "rescued.h"

#include <new>

namespace systole::detail {

// On a stream of its own, since the program may have destroyed or be capturing any other.
Rescued::Rescued(Address device, Interval bytes) noexcept
    : contents_(new (std::nothrow) char[bytes.size()]), begin_(bytes.begin) {
  cudaStream_t stream = nullptr;
  if (!contents_ || cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess ||
      cudaMemcpyAsync(contents_.get(), byteAt(device, bytes.begin), bytes.size(), cudaMemcpyDeviceToHost, stream) !=
          cudaSuccess ||
      cudaStreamSynchronize(stream) != cudaSuccess)
    contents_.reset();
  if (stream)
    cudaStreamDestroy(stream);
}

} // namespace systole::detail
