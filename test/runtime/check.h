// The few things that the runtime's tests share.
#pragma once

#include <systole/call.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <stdexcept>
#include <string>

#define CHECK(condition) check(static_cast<bool>(condition), #condition, __FILE__, __LINE__)

inline void check(bool holds, const char *condition, const char *file, int line) {
  if (holds)
    return;
  std::fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
  std::exit(1);
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, const Arguments &...arguments) {
  systole::Call(__FILE__, __LINE__).launch("test", kernel, grid, block, arguments...);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

/// Runs `action`, and returns the message of the error that it raises, if any.
template <class Action> std::string errorOf(Action action) {
  const systole_error_handler previous = systole_set_error_handler([](const char *file, int line, const char *message) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
  });
  std::string message;
  try {
    action();
  } catch (const std::runtime_error &error) {
    message = error.what();
  }
  systole_set_error_handler(previous);
  return message;
}

inline bool contains(const std::string &text, const char *part) { return text.find(part) != std::string::npos; }
