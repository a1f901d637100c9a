// Whatever the bytes, the reader refuses them with a message, or reads something that it can write and read again.
#include "systole/Tuning/TuningFile.h"

#include <cstdlib>
#include <stdexcept>

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  using systole::TuningFile;
  std::string written;
  try {
    written = TuningFile::parse({bytes, size}, "input").toString();
  } catch (const std::runtime_error &) {
    return 0;
  }
  if (TuningFile::parse(written, "output").toString() != written)
    std::abort();
  return 0;
}
