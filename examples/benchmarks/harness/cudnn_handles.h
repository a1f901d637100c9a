// cuDNN's objects and errors, in C++.
#pragma once

#include <cudnn.h>

#include <memory>
#include <stdexcept>

inline void checkCudnn(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(cudnnGetErrorString(status));
}

template <class T> auto owned(cudnnStatus_t (*create)(T **), cudnnStatus_t (*destroy)(T *)) {
  T *object = nullptr;
  checkCudnn(create(&object));
  return std::unique_ptr<T, decltype(destroy)>(object, destroy);
}
