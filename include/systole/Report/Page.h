// What --report writes: one HTML page that needs no other file, and no script.
#pragma once

#include "systole/Report/Explanation.h"
#include "systole/Report/Resources.h"

#include <functional>

namespace systole {

struct PageContents {
  std::string path, source, kernels;
  Resources resources;
  std::function<std::string(const std::string &)> format; // breaks and indents a kernel's code
};

std::string asPage(const Explanation &explanation, const PageContents &contents);

} // namespace systole
