#include "cudnn_handles.h"
#include "device.h"
#include "layers.h"

#include <array>

/// The convolution alone, by the fastest algorithm that cuDNN finds. It is spared the bias and the ReLU.
double cudnnSeconds(const Tensors &t, const Geometry &g) {
  const auto handle = owned(cudnnCreate, cudnnDestroy);
  const auto in = owned(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  const auto out = owned(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  const auto weights = owned(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  const auto layer = owned(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  const bool isHalf = g.elementBytes == 2;
  const cudnnDataType_t type = isHalf ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
  const cudnnTensorFormat_t order = g.kind == Geometry::Dense ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
  const int groups = g.kind == Geometry::Depthwise ? g.channels : 1, padding = g.window / 2;
  checkCudnn(cudnnSetTensor4dDescriptor(in.get(), order, type, g.batch, g.channels, g.height, g.width));
  checkCudnn(cudnnSetTensor4dDescriptor(out.get(), order, type, g.batch, g.filters, g.height, g.width));
  checkCudnn(
      cudnnSetFilter4dDescriptor(weights.get(), type, order, g.filters, g.channels / groups, g.window, g.window));
  checkCudnn(cudnnSetConvolution2dDescriptor(layer.get(), padding, padding, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                             CUDNN_DATA_FLOAT));
  checkCudnn(cudnnSetConvolutionGroupCount(layer.get(), groups));
  checkCudnn(cudnnSetConvolutionMathType(layer.get(), isHalf ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH));

  const Buffer<char> workspace(size_t{2} << 30);
  std::array<cudnnConvolutionFwdAlgoPerf_t, CUDNN_CONVOLUTION_FWD_ALGO_COUNT> ranked{};
  int found = 0;
  checkCudnn(cudnnFindConvolutionForwardAlgorithmEx(handle.get(), in.get(), t.in, weights.get(), t.weights, layer.get(),
                                                    out.get(), t.out, ranked.size(), &found, ranked.data(),
                                                    workspace.data(), workspace.size()));
  checkCudnn(ranked[0].status);
  const float one = 1, zero = 0;
  return medianSeconds([&] {
    checkCudnn(cudnnConvolutionForward(handle.get(), &one, in.get(), t.in, weights.get(), t.weights, layer.get(),
                                       ranked[0].algo, workspace.data(), workspace.size(), &zero, out.get(), t.out));
  });
}
