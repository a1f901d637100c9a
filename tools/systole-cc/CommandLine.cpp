// LLVM's option parser must know every option. This one picks out a few and leaves the rest to the host compiler.
#include "CommandLine.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <map>

namespace systole::cc {

const char *const kUsage = R"(usage: systole-cc [--emulate] [options] COMPILER_FLAGS FILES -o PROGRAM

Stands in for cc or c++: translates the regions of C, C++ and CUDA files, compiles and links.

  --emulate           Run the kernels on the CPU. Needs neither a GPU nor nvcc.
  --cuda-arch=sm_NN   The GPU to compile for, or several with commas. By default this machine's, or else the
                      common ones from sm_75 on.
  --gpu=NAME          The GPU to plan for, such as l4. By default it follows from the architecture.
  --fp=MODE           strict, contract (the default) or reassociate.
  --mapping=MAPPING   systolic or parallel, whatever the cost model says.
  --cells=N           Cells per lane.
  --steps=N           Time steps per pass over memory.
  --tune=KNOB=N,...   Set other numbers of the systolic schedules.
  --layout=LAYOUT     source, soa, blocks, padded or transposed, wherever it applies.
  --tuning=FILE       Follow the picks that systole-tune has written to this file.
  --tuning-gpu=NAME   Take the picks for the GPU that has this in its name.
  --line-info         Make profilers and debuggers show the source's lines in kernels.
  --sources=FILE,...  Let regions see the functions of these files too, read with the same flags.
  --keep-kernels=DIR  Leave a copy of each generated .cu file in this folder.
  -c                  Write one object for each source, holding its host code and its kernels.
  --help, --version

Other flags go to the host compiler: gcc and g++, or $SYSTOLE_HOST_CC and $SYSTOLE_HOST_CXX.
)";

namespace {

using llvm::StringRef;

constexpr StringRef kFlagsWithValue[] = {
    "-o",         "-I",        "-D",        "-U",  "-include", "-imacros", "-isystem",    "-iquote",
    "-idirafter", "-isysroot", "--sysroot", "-MF", "-MT",      "-MQ",      "-L",          "-l",
    "-u",         "-z",        "-T",        "-B",  "--param",  "-Xlinker", "-Xassembler", "-Xpreprocessor",
    "-x"};
constexpr StringRef kTranslatorOptions[] = {"--fp=",   "--gpu=",    "--mapping=", "--cells=",      "--steps=",
                                            "--tune=", "--layout=", "--tuning=",  "--tuning-gpu=", "--line-info"};
constexpr StringRef kInspectingFlags[] = {"-E", "-M", "-MM", "-fsyntax-only"};
constexpr StringRef kQueries[] = {"-dumpversion", "-dumpfullversion", "-dumpmachine", "-dumpspecs"};

/// `named` is the last -x, or empty.
Argument fileArgument(const std::string &path, const std::string &named) {
  if (path != "-" && !llvm::sys::fs::exists(path))
    throw Error("no such file: '" + path + "'");
  static const std::map<Language, std::vector<llvm::StringRef>> kNames = {
      {Language::C, {".c", "c", ".i", "cpp-output"}},
      {Language::Cxx, {".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", "c++", ".ii", "c++-cpp-output"}},
      {Language::Cuda, {".cu", "cu", "cuda"}},
      {Language::Assembly, {".s", ".S", "assembler", "assembler-with-cpp"}},
      {Language::CHeader, {".h", "c-header"}},
      {Language::CxxHeader, {".hpp", ".hh", ".hxx", "c++-header"}}};
  const llvm::StringRef name = !named.empty() ? llvm::StringRef(named)
                               : path == "-"  ? "c"
                                              : llvm::sys::path::extension(path);
  std::optional<Language> language;
  for (const auto &[some, names] : kNames)
    if (llvm::is_contained(names, name))
      language = some;
  if (!language && !named.empty())
    throw Error("the language '" + named + "' is not C, C++, CUDA or assembly");
  if (!language)
    return {Argument::LinkerInput, {path}};
  return {
      Argument::Source, {path}, *language, named.empty() || language == Language::Cuda ? Words{} : Words{"-x", named}};
}

void addFlag(CommandLine &line, const Words &words) {
  StringRef flag = words.front();
  const Argument argument{Argument::Flag, words};
  if (flag == "--emulate") {
    line.emulate = true;
  } else if (flag.consume_front("--cuda-arch=")) {
    line.cudaArchitecture = flag.str();
  } else if (flag.consume_front("--keep-kernels=")) {
    line.keptKernels = flag.str();
  } else if (llvm::any_of(kTranslatorOptions, [&](StringRef option) { return flag.starts_with(option); })) {
    line.translatorOptions += words;
  } else if (flag.consume_front("-o")) {
    line.output = flag.empty() ? words.back() : flag.str();
  } else if (flag == "-c") {
    line.goal = std::max(line.goal, CommandLine::Compile);
  } else if (llvm::is_contained(kInspectingFlags, flag)) {
    line.goal = std::max(line.goal, CommandLine::Inspect);
    line.arguments.push_back(argument);
  } else if (llvm::is_contained(kQueries, flag) || flag.starts_with("-print-") || flag.starts_with("--print-")) {
    line.goal = CommandLine::Query;
    line.arguments.push_back(argument);
  } else if (flag.starts_with("-Wp,-MD,") || flag.starts_with("-Wp,-MMD,")) {
    const auto [kind, file] = flag.split(',').second.split(',');
    line.dependencyFlags.push_back({Argument::Flag, {kind.str()}});
    line.dependencyFlags.push_back({Argument::Flag, {"-MF", file.str()}});
  } else if (flag.starts_with("-l")) {
    line.arguments.push_back({Argument::LinkerInput, words});
  } else if (flag.starts_with("-M")) {
    line.dependencyFlags.push_back(argument);
  } else if (flag == "-S") {
    line.goal = std::max(line.goal, CommandLine::Assemble);
  } else if (flag.consume_front("--sources=")) {
    for (const StringRef file : llvm::split(flag, ','))
      if (!file.empty())
        line.otherSources.push_back(file.str());
  } else {
    line.arguments.push_back(argument);
  }
}

void checkInputs(const CommandLine &line) {
  const auto count = [&](Argument::Kind kind) {
    return llvm::count_if(line.arguments, [&](const Argument &argument) { return argument.kind == kind; });
  };
  const auto sources = count(Argument::Source);
  if (sources + count(Argument::LinkerInput) == 0)
    throw Error("no input files; see systole-cc --help");
  if ((line.goal == CommandLine::Compile || line.goal == CommandLine::Assemble) && sources == 0)
    throw Error("-c needs a C, C++ or CUDA source file");
  if (line.goal != CommandLine::Link && line.output && sources > 1)
    throw Error("-o cannot name the outputs of several source files");
  // The host compiler would notice, but it sees only temporary files.
  for (const Argument &argument : line.arguments)
    if (line.output && argument.kind == Argument::Source &&
        llvm::sys::fs::equivalent(argument.spelling(), *line.output))
      throw Error("the output would overwrite the input '" + argument.spelling() + "'");
}

/// Replaces each @FILE with the words in it.
Words expandResponseFiles(const Words &words) {
  llvm::SmallVector<const char *> expanded;
  std::ranges::transform(words, std::back_inserter(expanded), &std::string::c_str);
  llvm::BumpPtrAllocator allocator;
  if (llvm::Error error =
          llvm::cl::ExpansionContext(allocator, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(expanded))
    throw Error(llvm::toString(std::move(error)));
  return {expanded.begin(), expanded.end()};
}

} // namespace

CommandLine parseCommandLine(const Words &unexpanded) {
  const Words words = expandResponseFiles(unexpanded);
  CommandLine line;
  std::string language;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string &word = words[i];
    if (word == "--help" || word == "--version") {
      line.goal = word == "--help" ? CommandLine::Help : CommandLine::Version;
      return line;
    }
    if (word == "-" || !word.starts_with('-')) {
      line.arguments.push_back(fileArgument(word, language == "none" ? "" : language));
      continue;
    }
    const bool hasValue = llvm::is_contained(kFlagsWithValue, word);
    if (hasValue && ++i == words.size())
      throw Error("'" + word + "' needs a value");
    if (word.starts_with("-x"))
      language = hasValue ? words[i] : word.substr(2);
    else
      addFlag(line, hasValue ? Words{word, words[i]} : Words{word});
  }
  // Build systems put such questions to the driver and to its linker.
  const auto asks = [](const Argument &flag) {
    return flag.spelling() == "-v" || flag.spelling().starts_with("-Wl,") || flag.spelling() == "-Xlinker";
  };
  if (llvm::any_of(line.arguments, asks) &&
      llvm::all_of(line.arguments, [](const Argument &argument) { return argument.kind == Argument::Flag; }))
    line.goal = CommandLine::Query;
  if (line.goal != CommandLine::Query)
    checkInputs(line);
  return line;
}

} // namespace systole::cc
