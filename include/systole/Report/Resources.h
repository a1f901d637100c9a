// What ptxas gives each kernel.
#pragma once

#include <string>
#include <vector>

namespace systole {

struct Resources {
  struct Instance {
    std::string name; // qualified, with its template arguments
    int registers = 0, spilledBytes = 0, sharedBytes = 0;
  };

  std::vector<Instance> instances = {};
  std::string whyNone = {}, log = {}; // the second is what nvcc printed, if it failed
};

/// Compiles a .cu file's text with the nvcc on the PATH.
Resources measureResources(const std::string &kernels, const std::string &runtimeHeaders,
                           std::string_view architecture);

} // namespace systole
