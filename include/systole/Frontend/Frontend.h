// From a source file to its regions, and back to a host file that calls their launchers.
#pragma once

#include "systole/IR/HostLoop.h"
#include "systole/IR/RegionKey.h"

namespace systole {

struct SourceFile {
  std::string path;
  std::vector<std::string> flags; // as for the user's compiler
  std::string runtimeHeaders;
  std::string compiler = {};           // whose predefined macros the user's code sees; if empty, Clang's own
  std::vector<SourceFile> others = {}; // of the program, whose functions the regions may call
  std::string includeBase = ".";       // the folder from which the host file names the headers beside the source
};

/// The C function that runs a region. It returns zero if the original loop must run instead.
struct Launcher {
  std::string symbol;
  std::vector<Expr> arguments; // Params
  FpMode fp;
};

struct HostFile {
  std::string text;
  int regions = 0;                        // data scopes and updates count too
  std::set<std::string> otherInputs = {}; // the other files of the program that it depends on, and their headers
};

/// What the front end hands its regions to.
struct Backend {
  /// Is called once for each instantiation of a template. It may throw a Refusal.
  std::function<Launcher(Region, const RegionKey &, const std::optional<LoopContext> &)> translate;
  /// Is told what stays on the host around regions.
  std::function<void(const std::string &)> explain;
  /// Is asked after the last region.
  std::function<std::vector<Note>()> warnings;
};

/// Whether the regions of the program's other files may call into this one. It takes no parse.
bool isCalledFromRegions(const SourceFile &source);

/// Gives nothing if an error was reported.
std::optional<HostFile> runFrontend(const SourceFile &source, const Backend &backend);

/// The compiler that the compile_commands.json in `directory` gives a file, then its flags. Throws std::runtime_error.
std::vector<std::string> commandFromDatabase(const std::string &directory, const std::string &path);

/// The paths of all its entries.
std::vector<std::string> filesInDatabase(const std::string &directory);

/// Breaks and indents generated code.
std::string formatCuda(const std::string &code);

} // namespace systole
