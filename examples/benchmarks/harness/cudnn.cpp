#include "cudnn_handles.h"
#include "kernels.h"
#include "peers.h"

#include <array>

namespace {

/// One channel in f32 with zero padding, by the fastest algorithm that cuDNN finds.
double convolution(const Images &images, int window) {
  const auto handle = owned(cudnnCreate, cudnnDestroy);
  const auto image = owned(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  const auto filter = owned(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  const auto operation = owned(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  checkCudnn(
      cudnnSetTensor4dDescriptor(image.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, images.side, images.side));
  checkCudnn(cudnnSetFilter4dDescriptor(filter.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, window, window));
  checkCudnn(cudnnSetConvolution2dDescriptor(operation.get(), window / 2, window / 2, 1, 1, 1, 1,
                                             CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  checkCudnn(cudnnSetConvolutionMathType(operation.get(), CUDNN_FMA_MATH)); // no TF32

  Buffer<float> weights(static_cast<size_t>(window) * window);
  fillRandom(weights, 3);
  const Buffer<char> workspace(size_t{2} << 30);
  std::array<cudnnConvolutionFwdAlgoPerf_t, CUDNN_CONVOLUTION_FWD_ALGO_COUNT> ranked{};
  int found = 0;
  checkCudnn(cudnnFindConvolutionForwardAlgorithmEx(handle.get(), image.get(), images.in, filter.get(), weights.data(),
                                                    operation.get(), image.get(), images.out, ranked.size(), &found,
                                                    ranked.data(), workspace.data(), workspace.size()));
  checkCudnn(ranked[0].status);

  const float one = 1, zero = 0;
  const double seconds = medianSeconds([&] {
    checkCudnn(cudnnConvolutionForward(handle.get(), &one, image.get(), images.in, filter.get(), weights.data(),
                                       operation.get(), ranked[0].algo, workspace.data(), workspace.size(), &zero,
                                       image.get(), images.out));
  });
  return static_cast<double>(images.side) * images.side / seconds;
}

} // namespace

Peers cudnnPeers() { return {{"cudnn", convolution}}; }
