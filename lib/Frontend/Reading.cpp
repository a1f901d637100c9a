#include "Reading.h"

#include "CommandLine.h"
#include "HostFile/HostMacros.h"

#include <clang/Basic/TargetInfo.h>

namespace systole {
namespace {

/// nvcc offers these to host code too, and Clang only to device code. Clang also forgets what is __managed__.
constexpr const char *kNvccHostFunctions = R"(
# 1 "<nvcc>" 3
#define SYSTOLE_EXTREME(name, sign)                                                                  \
  template <class A, class B, char = sizeof(char[__is_integral(A) && __is_integral(B) ? 1 : -1])>    \
  auto name(A a, B b) -> decltype(a + b) { return a sign b ? a : b; }                                \
  inline float name(float a, float b) { return __builtin_f##name##f(a, b); }                         \
  inline double name(double a, double b) { return __builtin_f##name(a, b); }                         \
  inline double name(float a, double b) { return __builtin_f##name(a, b); }                          \
  inline double name(double a, float b) { return __builtin_f##name(a, b); }
SYSTOLE_EXTREME(min, <)
SYSTOLE_EXTREME(max, >)
#undef __managed__
#define __managed__ __attribute__((annotate("managed")))
)";

/// What only gcc has. Eigen calls the builtin where it sees gcc's macros.
constexpr const char *kGccNames = R"(
typedef __float128 _Float128;
#define __builtin_ia32_sqrtsd(a) _mm_sqrt_sd(a, a)
)";

} // namespace

bool prepareToRead(clang::CompilerInstance &compiler, const SourceFile &source, Preprocessed &preprocessed) {
  clang::Preprocessor &preprocessor = compiler.getPreprocessor();
  if (compiler.getLangOpts().CUDA)
    preprocessor.setPredefines(preprocessor.getPredefines() + kNvccHostFunctions);
  else if (compiler.getTarget().hasFloat128Type())
    preprocessor.setPredefines(preprocessor.getPredefines() + kGccNames);
  try {
    if (!source.compiler.empty())
      useHostMacros(preprocessor,
                    {source.compiler, flagsThatDefineMacros(source.flags), preprocessor.getLangOpts().CPlusPlus != 0});
  } catch (const std::runtime_error &error) {
    clang::DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
    diagnostics.Report(diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << error.what();
    return false;
  }
  for (const std::string &flag : source.flags)
    preprocessed.dialect.seeFlag(flag);
  watchPreprocessor(preprocessor, preprocessed);
  return true;
}

} // namespace systole
