#include "Toolchain.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

namespace systole::cc {
namespace {

/// Planned for the first, and fitted to the shared memory of the second.
constexpr const char *kCommonGpus = "sm_90,sm_86";

/// With the last one's PTX, for every newer GPU.
Words flagsFor(const Words &numbers) {
  Words flags = {"--threads=0", llvm::formatv("-gencode=arch=compute_{0},code=compute_{0}",
                                              llvm::StringRef(numbers.back()).rtrim("af"))};
  for (const std::string &number : numbers)
    flags.push_back(llvm::formatv("-gencode=arch=compute_{0},code=sm_{0}", number));
  return flags;
}

} // namespace

std::string prefixOf(const std::string &program) {
  llvm::SmallString<128> resolved;
  if (const std::error_code error = llvm::sys::fs::real_path(program, resolved))
    throw Error("cannot resolve '" + program + "': " + error.message());
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(resolved)).str();
}

Toolchain hostToolchain(const std::string &prefix, bool emulate) {
  Toolchain tools;
  tools.translator = prefix + "/bin/systole";
  tools.cc = llvm::sys::Process::GetEnv("SYSTOLE_HOST_CC").value_or("gcc");
  tools.cxx = llvm::sys::Process::GetEnv("SYSTOLE_HOST_CXX").value_or("g++");
  tools.includeFlags = {"-I" + prefix + "/include"};

  if (emulate) {
    tools.includeFlags += {"-I" + prefix + "/include/systole-emulator"};
    tools.libraries = {prefix + "/lib/libsystole_emulator.a", prefix + "/lib/libsystole_boost_context.a", "-pthread"};
  }
  return tools;
}

void addCuda(Toolchain &tools) {
  const llvm::ErrorOr<std::string> nvcc = llvm::sys::findProgramByName("nvcc");
  if (!nvcc)
    throw Error("cannot find nvcc on the PATH; add the CUDA toolkit's bin folder, or pass --emulate to run the "
                "kernels on the CPU");
  tools.nvcc = {*nvcc};
  // nvcc takes few versions of Clang, and its own choice links with those.
  if (llvm::sys::Process::GetEnv("SYSTOLE_HOST_CXX") && !llvm::sys::path::filename(tools.cxx).contains("clang"))
    tools.nvcc += {"-ccbin", tools.cxx};
  const auto [plan, succeeded] = outcomeOf(tools.nvcc + Words{"--dryrun", "-E", "-x", "cu", "/dev/null"});
  const auto find = [&](const char *pattern, const std::string &otherwise) {
    llvm::SmallVector<llvm::StringRef> groups;
    return llvm::Regex(pattern, llvm::Regex::Newline).match(plan, &groups) ? groups[1].str() : otherwise;
  };
  tools.cudaMajor = find("__CUDACC_VER_MAJOR__=([0-9]+)", "");
  if (!succeeded || tools.cudaMajor.empty())
    throw Error("'" + *nvcc + "' does not work: " + plan);
  tools.cudaPrograms = find("^#[$] _HERE_=(.*)$", prefixOf(*nvcc) + "/bin");
  tools.cudaRoot = find("^#[$] TOP=(.*)$", tools.cudaPrograms + "/..");
  tools.cudaLibraries = find("^#[$] LIBRARIES=.*\"-L([^\"]*)\"", tools.cudaRoot + "/lib64");
  tools.includeFlags += {"-I" + find("^#[$] INCLUDES=\"-I([^\"]*)\"", tools.cudaRoot + "/include")};
}

Toolchain findToolchain(const std::string &executable, bool emulate) {
  const std::string prefix = prefixOf(executable);
  Toolchain tools = hostToolchain(prefix, emulate);
  if (emulate)
    return tools;
  addCuda(tools);
  const std::string runtime = prefix + "/lib/cuda" + tools.cudaMajor + "/libsystole_runtime.a";
  if (!llvm::sys::fs::exists(runtime))
    throw Error("this Systole has no runtime for CUDA " + tools.cudaMajor + ", the version of '" + tools.nvcc[0] +
                "'; build it again with that nvcc, put another on the PATH, or pass --emulate");
  tools.libraries = {runtime, "-L" + tools.cudaLibraries, "-lcudart_static", "-ldl", "-lrt", "-pthread"};
  return tools;
}

// This is the probe behind -arch=native, which warns where there is no GPU.
std::optional<std::string> presentArchitecture(const Toolchain &tools) {
  const auto [number, succeeded] = outcomeOf({tools.cudaPrograms + "/__nvcc_device_query"});
  return succeeded ? std::optional(number) : std::nullopt;
}

Architectures architecturesFor(const Toolchain &tools, const CommandLine &line) {
  if (line.cudaArchitecture && *line.cudaArchitecture != "native") {
    if (line.cudaArchitecture->find(',') == std::string::npos) {
      llvm::StringRef number = *line.cudaArchitecture;
      const bool isOne = number.consume_front("sm_") || number.consume_front("compute_");
      return {{"-arch=" + *line.cudaArchitecture}, isOne ? "sm_" + number.str() : kCommonGpus};
    }
    Words numbers;
    for (llvm::StringRef name : llvm::split(*line.cudaArchitecture, ',')) {
      if (!name.consume_front("sm_"))
        throw Error("--cuda-arch takes a list such as sm_80,sm_90, and '" + name.str() + "' is none of that kind");
      numbers.push_back(name.str());
    }
    return {flagsFor(numbers), *line.cudaArchitecture};
  }
  // Hopper's own instructions exist only under the name 90a, which native does not choose.
  if (const std::optional<std::string> present = presentArchitecture(tools))
    return {{*present == "90" ? "-arch=sm_90a" : "-arch=native"}, "sm_" + *present};
  return {flagsFor({"75", "80", "86", "90a"}), kCommonGpus};
}

} // namespace systole::cc
