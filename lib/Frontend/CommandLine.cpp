#include "CommandLine.h"

#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/TargetParser/Host.h>

#if __has_include(<clang/Options/Options.h>)
#include <clang/Options/Options.h>
namespace flag_table = clang;
#else // before Clang 22
#include <clang/Driver/Options.h>
namespace flag_table = clang::driver;
#endif

#include <filesystem>
#include <span>
#include <stdexcept>

namespace systole {
namespace {

namespace options = flag_table::options;

/// The folder of GCC's own headers, which alone has omp.h and openacc.h unless more of Clang is installed.
std::string gccHeaders() {
  clang::DiagnosticOptions defaults;
  clang::IgnoringDiagConsumer silent;
  clang::DiagnosticsEngine diagnostics(llvm::makeIntrusiveRefCnt<clang::DiagnosticIDs>(), defaults, &silent, false);
  clang::driver::Driver driver("systole", llvm::sys::getDefaultTargetTriple(), diagnostics);
  const std::unique_ptr<clang::driver::Compilation> job(driver.BuildCompilation({"systole", "-E", "-"}));
  return llvm::sys::path::parent_path(driver.GetFilePath("include/omp.h", job->getDefaultToolChain())).str();
}

llvm::opt::InputArgList parse(const std::vector<std::string> &flags) {
  std::vector<const char *> words;
  std::ranges::transform(flags, std::back_inserter(words), &std::string::c_str);
  unsigned missingAt = 0, missing = 0;
  llvm::opt::InputArgList parsed =
      flag_table::getDriverOptTable().ParseArgs(words, missingAt, missing, llvm::opt::Visibility(options::ClangOption));
  if (missing > 0)
    throw std::runtime_error("the compiler flag '" + flags[missingAt] + "' needs a value");
  return parsed;
}

void append(std::vector<std::string> &words, const llvm::opt::Arg &flag, const llvm::opt::ArgList &all) {
  llvm::opt::ArgStringList rendered;
  flag.render(all, rendered);
  words.insert(words.end(), rendered.begin(), rendered.end());
}

/// Clang's own spelling of -flto or -ftree-vectorize would mean nothing to gcc.
std::span<const std::string> typedWordsOf(const llvm::opt::Arg &flag, std::span<const std::string> words) {
  words = words.subspan(flag.getIndex());
  size_t count = 1;
  while (count < words.size() && llvm::is_contained(flag.getValues(), words[count].c_str()))
    ++count;
  return words.first(count);
}

/// Clang knows these, but not every value that GCC takes, or would act on them. None changes what a source means.
constexpr llvm::StringRef kIrrelevantFlags[] = {"-fauto-profile",
                                                "-fcf-protection",
                                                "-fdiagnostics-",
                                                "-fexec-charset",
                                                "-finput-charset",
                                                "-fwide-exec-charset",
                                                "-flto",
                                                "-fmodule",
                                                "-fno-sanitize",
                                                "-foffload",
                                                "-fplugin",
                                                "-fprofile",
                                                "-fsanitize",
                                                "-ftime-",
                                                "-fzero-call-",
                                                "-g",
                                                "-mcmodel=",
                                                "-mfunction-return=",
                                                "-mharden-sls=",
                                                "-mrecip",
                                                "-mstack-",
                                                "-mtls-dialect=",
                                                "-mtune=",
                                                "-save-temps",
                                                "-Wa,",
                                                "-Wp,-M",
                                                "-Werror",
                                                "-pedantic",
                                                "-fopenmp-simd",
                                                "-fopenacc-"};

/// These may change a compiler's predefined macros. Those of the second list would also read or write files.
constexpr llvm::StringRef kTargetFlags[] = {"-f",       "-m",     "-O",      "-std=",    "--std",    "-ansi",
                                            "-pthread", "-undef", "-target", "--target", "--sysroot"};
constexpr llvm::StringRef kActingFlags[] = {"-fauto-profile", "-fdiagnostics-", "-fdump-",       "-fmodule", "-fdeps-",
                                            "-fplugin",       "-fprofile",      "-fsyntax-only", "-ftime-"};

/// Whether a flag is about outputs, warnings or code generation, or is GCC's alone.
bool isIrrelevant(const llvm::opt::Arg &flag, llvm::StringRef spelling) {
  const llvm::opt::Option &option = flag.getOption();
  for (const options::ID id : {options::OPT_UNKNOWN, options::OPT_Action_Group, options::OPT_M_Group, options::OPT_o})
    if (option.matches(id))
      return true;
  return option.hasFlag(options::Unsupported) || option.hasFlag(options::Ignored) ||
         llvm::any_of(kIrrelevantFlags, [&](llvm::StringRef start) { return spelling.starts_with(start); });
}

/// Makes the path in a flag absolute, since the database's commands run in a folder of their own.
std::optional<std::string> absolutePathIn(const llvm::opt::Arg &flag, const std::string &directory) {
  const auto is = [&](options::ID id) { return flag.getOption().matches(id); };
  const bool isFolder = is(options::OPT_I) || is(options::OPT_isystem) || is(options::OPT_iquote) ||
                        is(options::OPT_idirafter) || is(options::OPT_isysroot) || is(options::OPT__sysroot_EQ);
  if (!isFolder && !is(options::OPT_include) && !is(options::OPT_imacros))
    return std::nullopt;
  if (llvm::StringRef(flag.getValue()).starts_with("=")) // relative to the sysroot
    return std::nullopt;
  const std::string path = std::filesystem::path(std::string(directory)) / flag.getValue();
  // A header that is not in that folder is looked up on the include path.
  return isFolder || llvm::sys::fs::exists(path) ? std::optional(path) : std::nullopt;
}

/// It is asked about each of its files.
const clang::tooling::CompilationDatabase &databaseIn(const std::string &directory) {
  static std::map<std::string, std::unique_ptr<clang::tooling::CompilationDatabase>> loaded;
  std::string why;
  auto &database = loaded[directory];
  if (!database)
    database = clang::tooling::CompilationDatabase::loadFromDirectory(directory, why);
  if (!database)
    throw std::runtime_error("there is no usable compile_commands.json in '" + directory + "'");
  return *database;
}

} // namespace

std::vector<std::string> clangCommandLine(const SourceFile &source) {
  const std::string builtins = llvm::sys::path::parent_path(source.runtimeHeaders).str() + "/lib/systole/clang";
  if (!llvm::sys::fs::exists(builtins + "/include/stddef.h"))
    throw std::runtime_error("Clang's builtin headers are missing from '" + builtins +
                             "'; install Systole again, and move its prefix only as a whole");
  std::vector<std::string> command = {"systole", "-fsyntax-only", "-resource-dir", builtins, "-DSYSTOLE_ENABLED"};
  const llvm::opt::InputArgList flags = parse(source.flags);
  for (const llvm::opt::Arg *flag : flags) {
    const std::string &spelling = source.flags[flag->getIndex()];
    // Loop pragmas are read as text: a region always means what the serial loop means.
    if (spelling == "-fopenmp" || spelling.starts_with("-fopenmp="))
      command.emplace_back("-D_OPENMP=201511");
    else if (spelling == "-fopenacc")
      command.emplace_back("-D_OPENACC=201711");
    else if (spelling == "-fsingle-precision-constant")
      command.insert(command.end(), {"-Xclang", "-cl-single-precision-constant"});
    else if (flag->getOption().matches(
                 options::OPT_include)) // The driver would take gcc's precompiled header for its own.
      command.insert(command.end(), {"-Xclang", "-include", "-Xclang", flag->getValue()});
    else if (!isIrrelevant(*flag, spelling))
      append(command, *flag, flags);
  }
  if (source.path.ends_with(".cu") && flags.getLastArgValue(options::OPT_x, "cu").starts_with("cu"))
    command.insert(command.end(), {"--cuda-host-only", "-nocudalib"});
  // Warnings are the business of the user's own compiler, also those that only Clang makes errors.
  command.insert(command.end(), {"-idirafter", source.runtimeHeaders, "-idirafter", gccHeaders(), "-Wno-everything",
                                 "--", source.path});
  return command;
}

std::vector<std::string> flagsThatDefineMacros(const std::vector<std::string> &flags) {
  std::vector<std::string> chosen;
  const llvm::opt::InputArgList parsed = parse(flags);
  for (const llvm::opt::Arg *flag : parsed) {
    const auto isSpelt = [&](llvm::StringRef start) { return flags[flag->getIndex()].starts_with(start); };
    if (llvm::any_of(kTargetFlags, isSpelt) && llvm::none_of(kActingFlags, isSpelt))
      std::ranges::copy(typedWordsOf(*flag, flags), std::back_inserter(chosen));
  }
  return chosen;
}

std::vector<std::string> filesInDatabase(const std::string &directory) { return databaseIn(directory).getAllFiles(); }

std::vector<std::string> commandFromDatabase(const std::string &directory, const std::string &path) {
  llvm::SmallString<256> absolute(path);
  if (const std::error_code error = llvm::sys::fs::real_path(path, absolute))
    throw std::runtime_error("cannot find '" + path + "': " + error.message());
  const std::vector<clang::tooling::CompileCommand> commands = databaseIn(directory).getCompileCommands(absolute);
  if (commands.empty() || !commands[0].Heuristic.empty())
    throw std::runtime_error("the compile_commands.json in '" + directory + "' has no entry for '" + path + "'");

  const clang::tooling::CompileCommand &command = commands[0];
  const std::vector<std::string> words(command.CommandLine.begin() + 1, command.CommandLine.end());
  const llvm::opt::InputArgList parsed = parse(words);
  const std::filesystem::path compiler = command.CommandLine.front();
  std::vector<std::string> flags = {compiler.has_parent_path() ? command.Directory / compiler : compiler};
  for (const llvm::opt::Arg *flag : parsed) {
    const llvm::opt::Option &option = flag->getOption();
    if (const std::optional<std::string> path = absolutePathIn(*flag, command.Directory))
      flags.push_back(option.getPrefixedName().str() + *path);
    else if (!option.matches(options::OPT_INPUT) && !option.matches(options::OPT__DASH_DASH) &&
             !option.matches(options::OPT_driver_mode))
      std::ranges::copy(typedWordsOf(*flag, words), std::back_inserter(flags));
  }
  return flags;
}

} // namespace systole
