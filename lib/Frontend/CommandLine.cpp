#include "CommandLine.h"

#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Options/Options.h>
#include <clang/Tooling/ArgumentsAdjusters.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/TargetParser/Host.h>

#include <stdexcept>

namespace systole {
namespace {

/// The folder of GCC's own headers, which alone has omp.h and openacc.h unless more of Clang is installed.
std::string gccHeaders() {
  clang::DiagnosticOptions options;
  clang::IgnoringDiagConsumer silent;
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &silent, false);
  clang::driver::Driver driver("systole", llvm::sys::getDefaultTargetTriple(), diagnostics);
  const std::unique_ptr<clang::driver::Compilation> job(driver.BuildCompilation({"systole", "-E", "-"}));
  return llvm::sys::path::parent_path(driver.GetFilePath("include/omp.h", job->getDefaultToolChain())).str();
}

/// One of GCC's options for code generation, which Clang would stop at.
bool isForeignOption(const std::string &flag) {
  if (!flag.starts_with("-f") && !flag.starts_with("-m"))
    return false;
  unsigned missingAt = 0, missing = 0;
  const llvm::opt::InputArgList parsed = clang::getDriverOptTable().ParseArgs(
      {flag.c_str()}, missingAt, missing, llvm::opt::Visibility(clang::options::ClangOption));
  return parsed.hasArg(clang::options::OPT_UNKNOWN);
}

} // namespace

std::vector<std::string> clangCommandLine(const SourceFile &source) {
  std::vector<std::string> command = {"systole", "-fsyntax-only", "-resource-dir", SYSTOLE_CLANG_RESOURCE_DIR,
                                      "-DSYSTOLE_ENABLED"};
  // Loop pragmas are read as text: a region always means what the serial loop means.
  for (const std::string &flag : clang::tooling::getClangStripDependencyFileAdjuster()(
           clang::tooling::getClangStripOutputAdjuster()(source.flags, source.path), source.path))
    if (flag == "-fopenmp" || flag.starts_with("-fopenmp="))
      command.emplace_back("-D_OPENMP=201511");
    else if (flag == "-fopenacc")
      command.emplace_back("-D_OPENACC=201711");
    else if (flag == "-fsingle-precision-constant")
      command.insert(command.end(), {"-Xclang", "-cl-single-precision-constant"});
    else if (flag != "-c" && flag != "-fopenmp-simd" && !isForeignOption(flag))
      command.push_back(flag);
  if (source.path.ends_with(".cu") && !llvm::is_contained(command, "-x"))
    command.insert(command.end(), {"--cuda-host-only", "-nocudalib"});
  // Warnings are the business of the user's own compiler, also those that only Clang makes errors.
  command.insert(command.end(), {"-idirafter", source.runtimeHeaders, "-idirafter", gccHeaders(), "-Wno-everything",
                                 "--", source.path});
  return command;
}

std::vector<std::string> flagsFromDatabase(const std::string &directory, const std::string &path) {
  std::string why;
  const auto database = clang::tooling::CompilationDatabase::loadFromDirectory(directory, why);
  if (!database)
    throw std::runtime_error("there is no usable compile_commands.json in '" + directory + "'");
  llvm::SmallString<256> absolute(path);
  if (const std::error_code error = llvm::sys::fs::real_path(path, absolute))
    throw std::runtime_error("cannot find '" + path + "': " + error.message());
  const std::vector<clang::tooling::CompileCommand> commands = database->getCompileCommands(absolute);
  if (commands.empty() || !commands[0].Heuristic.empty())
    throw std::runtime_error("the compile_commands.json in '" + directory + "' has no entry for '" + path + "'");

  const clang::tooling::CompileCommand &command = commands[0];
  std::vector<std::string> flags;
  for (auto word = command.CommandLine.begin() + 1; word != command.CommandLine.end(); ++word) {
    const bool isDirectory = word->starts_with("-I") && word->size() > 2;
    const bool followsOption = llvm::is_contained({"-I", "-isystem", "-iquote", "-idirafter", "-include"}, word[-1]);
    llvm::SmallString<256> resolved(isDirectory ? word->substr(2) : *word);
    llvm::sys::path::make_absolute(command.Directory, resolved);
    if (isDirectory || followsOption)
      flags.push_back((isDirectory ? "-I" : "") + resolved.str().str());
    else if (*word != "--" && !word->starts_with("--driver-mode") && !llvm::sys::fs::equivalent(resolved, absolute))
      flags.push_back(*word);
  }
  return flags;
}

} // namespace systole
