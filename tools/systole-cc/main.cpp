// systole-cc stands in for cc or c++: it translates, compiles and links.
#include "Build.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/WithColor.h>
#include <llvm/Support/raw_ostream.h>

using namespace systole::cc;

int main(int argc, char **argv) try {
  const CommandLine line = parseCommandLine(Words(argv + 1, argv + argc));
  if (line.goal == CommandLine::Help) {
    llvm::outs() << kUsage;
  } else if (line.goal == CommandLine::Version) {
    // Meson and libtool learn from the rest which flags to use.
    (llvm::outs() << "systole-cc " SYSTOLE_VERSION ", around:\n").flush();
    run({hostToolchain("", true).cc, "--version"});
  } else {
    const std::string self = llvm::sys::fs::getMainExecutable(argv[0], reinterpret_cast<void *>(&parseCommandLine));
    build(line, findToolchain(self, line.emulate));
  }
  return 0;
} catch (const ProgramFailed &failure) {
  return failure.status;
} catch (const std::exception &error) {
  llvm::WithColor::error(llvm::errs(), "systole-cc") << error.what() << '\n';
  return 1;
}
