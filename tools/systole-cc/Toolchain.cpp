#include "Toolchain.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

namespace systole::cc {
namespace {

/// PREFIX, for PREFIX/bin/program or a link to it.
std::string prefixOf(const std::string &program) {
  llvm::SmallString<128> resolved;
  if (const std::error_code error = llvm::sys::fs::real_path(program, resolved))
    throw Error("cannot resolve '" + program + "': " + error.message());
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(resolved)).str();
}

} // namespace

Toolchain findToolchain(const std::string &executable, bool emulate) {
  const std::string prefix = prefixOf(executable);
  Toolchain tools;
  tools.translator = prefix + "/bin/systole";
  tools.cc = llvm::sys::Process::GetEnv("SYSTOLE_HOST_CC").value_or("gcc");
  tools.cxx = llvm::sys::Process::GetEnv("SYSTOLE_HOST_CXX").value_or("g++");
  tools.includeFlags = {"-I" + prefix + "/include"};

  if (emulate) {
    tools.includeFlags += {"-I" + prefix + "/include/systole-emulator"};
    tools.libraries = {prefix + "/lib/libsystole_emulator.a", prefix + "/lib/libsystole_boost_context.a", "-pthread"};
    return tools;
  }

  const llvm::ErrorOr<std::string> nvcc = llvm::sys::findProgramByName("nvcc");
  if (!nvcc)
    throw Error("cannot find nvcc on the PATH; add the CUDA toolkit's bin folder, or pass --emulate to run the "
                "kernels on the CPU");
  const std::string runtime = prefix + "/lib/libsystole_runtime.a";
  if (!llvm::sys::fs::exists(runtime))
    throw Error("this Systole was built without CUDA; build it again now that nvcc is installed, or pass --emulate");
  tools.nvcc = *nvcc;
  tools.cudaRoot = prefixOf(*nvcc);
  tools.includeFlags += {"-I" + tools.cudaRoot + "/include"};
  tools.libraries = {runtime, "-L" + tools.cudaRoot + "/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"};
  return tools;
}

Words architectureFlags(const Toolchain &tools, const CommandLine &line) {
  if (line.cudaArchitecture)
    return {"-arch=" + *line.cudaArchitecture};
  // This is the probe behind -arch=native, which warns where there is no GPU.
  const std::optional<std::string> present = outputOf(tools.cudaRoot + "/bin/__nvcc_device_query");
  if (!present)
    return {};
  // Hopper's own instructions exist only under this name, which native does not choose.
  return {*present == "90" ? "-arch=sm_90a" : "-arch=native"};
}

} // namespace systole::cc
