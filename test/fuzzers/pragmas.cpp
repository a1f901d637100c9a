// Gives the front end a C++ file with any text after `#pragma systole`. It must accept or refuse it, and never crash.
#include "systole/Frontend/Frontend.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

#include <fstream>

namespace {

constexpr std::string_view kBefore = R"(
#define N 4
#define TWICE(x) (2 * (x))
struct Grid { float *u; int w; };
struct List { float *data(); long size() const; float &operator[](long); };
void f(float *a, float *b, float (*rows)[8], Grid *grid, List &list, int n, int i) {
  float local[16];
#pragma systole )";
constexpr std::string_view kAfter = R"(
  for (int x = 0; x < n; ++x)
    a[x] = b[x];
}
)";

} // namespace

// Clang's library is not instrumented, so it would not undo what its inline functions poison. It also leaks by design.
extern "C" const char *__asan_default_options() { return "allow_user_poisoning=0:detect_leaks=0"; }

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  std::string_view text(bytes, size);
  if (text.ends_with('\n'))
    text.remove_suffix(1);
  if (text.find_first_of("\r\n") != std::string_view::npos) // The other lines would test only Clang.
    return -1;

  llvm::SmallString<128> path;
  llvm::cantFail(llvm::errorCodeToError(llvm::sys::fs::createTemporaryFile("pragma", "cpp", path)));
  const llvm::FileRemover remover(path);
  std::ofstream(path.c_str()) << kBefore << text << kAfter;
  const systole::Backend backend = {
      [](const auto &...) { return systole::Launcher{"launcher", {}, systole::FpMode::Strict}; },
      [](const std::string &) {}, [] { return std::vector<systole::Note>(); }};
  systole::runFrontend({path.c_str(), {}, RUNTIME_HEADERS}, backend);
  return 0;
}
