// The translator's command line.
#include "Files.h"
#include "Reporting.h"
#include "systole/Analysis/Analysis.h"
#include "systole/Driver/Driver.h"

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/thread.h>

#include <algorithm>
#include <stdexcept>

namespace {

using namespace systole;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// The passes recurse along chains of operations, which a written-out window makes long.
constexpr unsigned kStackBytes = 1U << 30;

struct Flags {
  cl::OptionCategory own{"Systole's options"};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("FILE [-- COMPILER_FLAGS]"), cl::cat(own)};
  cl::opt<std::string> output{"o", cl::desc("Write into this folder"), cl::value_desc("DIR"), cl::init("."),
                              cl::cat(own)};
  cl::opt<std::string> build{"p", cl::desc("Take the compiler's flags from the compile_commands.json here"),
                             cl::value_desc("DIR"), cl::cat(own)};
  cl::list<std::string> sources{"sources", cl::desc("See the functions of these files of the program too"),
                                cl::value_desc("FILE"), cl::CommaSeparated, cl::cat(own)};
  cl::opt<std::string> includeBase{"include-base",
                                   cl::desc("For systole-cc: name headers by their paths from this folder"),
                                   cl::value_desc("DIR"), cl::Hidden, cl::cat(own)};
  cl::opt<std::string> hostCompiler{"host-compiler",
                                    cl::desc("Read the file with the predefined macros of this compiler"),
                                    cl::value_desc("PROGRAM"), cl::cat(own)};
  cl::opt<std::string> depfile{"depfile", cl::desc("Write a rule for Make or Ninja that lists the files read"),
                               cl::value_desc("FILE"), cl::cat(own)};
  Reporting reporting{own};
  cl::opt<bool> lineInfo{"line-info", cl::desc("Make profilers and debuggers show the source's lines in kernels"),
                         cl::cat(own)};
  cl::list<Dump> dumps{"dump", cl::desc("Print what a pass leaves, and write no file"), cl::CommaSeparated,
                       cl::cat(own)};
  cl::opt<FpMode> fp{"fp", cl::desc("How floating-point results may differ from the host's"), cl::cat(own),
                     cl::values(clEnumValN(FpMode::Strict, "strict", "not at all"),
                                clEnumValN(FpMode::Contract, "contract", "a product and a sum may fuse (the default)"),
                                clEnumValN(FpMode::Reassociate, "reassociate", "sums may be regrouped too"))};
  cl::opt<Mapping> mapping{"mapping", cl::desc("Use this mapping wherever it applies"), cl::cat(own),
                           cl::values(clEnumValN(Mapping::Systolic, "systolic", "warps march through tiles"),
                                      clEnumValN(Mapping::Parallel, "parallel", "one thread for each cell"))};
  cl::opt<Arrangement> layout{
      "layout", cl::desc("Hold arrays like this on the device, wherever it applies"), cl::cat(own),
      cl::values(clEnumValN(Arrangement::Source, "source", "as the host does"),
                 clEnumValN(Arrangement::Soa, "soa", "a plane for each member of a struct"),
                 clEnumValN(Arrangement::Blocks, "blocks", "the same, with the planes' rows taking turns"),
                 clEnumValN(Arrangement::Padded, "padded", "with aligned rows"),
                 clEnumValN(Arrangement::Transposed, "transposed", "with the dimensions in reverse order"))};
  cl::list<std::string> gpus{"gpu", cl::desc("Plan for this GPU, such as a100 or sm_89, and fit those after it too"),
                             cl::value_desc("NAME"), cl::CommaSeparated, cl::cat(own)};
  cl::opt<int> cells{"cells", cl::desc("Cells for each lane"), cl::value_desc("N"), cl::cat(own)};
  cl::opt<int> steps{"steps", cl::desc("Time steps for each pass over memory"), cl::value_desc("N"), cl::cat(own)};
  cl::list<std::string> tune{"tune", cl::desc("Set other numbers of systolic schedules"), cl::value_desc("KNOB=N"),
                             cl::CommaSeparated, cl::cat(own)};
  cl::opt<std::string> tuning{"tuning", cl::desc("Follow the picks that systole-tune has written to this file"),
                              cl::value_desc("FILE"), cl::cat(own)};
  cl::opt<std::string> tuningGpu{"tuning-gpu", cl::desc("Take the picks for the GPU that has this in its name"),
                                 cl::value_desc("NAME"), cl::cat(own)};
  cl::opt<std::string> candidates{"candidates", cl::desc("For systole-tune: write every candidate into this folder"),
                                  cl::value_desc("DIR"), cl::Hidden, cl::cat(own)};
  cl::opt<bool> allowNoRegion{"allow-no-region", cl::desc("For a file without a region, write nothing and succeed"),
                              cl::cat(own)};

  cl::opt<bool> noPragma{"no-pragma", cl::desc("For systole-cc: only other files' regions can make this one matter"),
                         cl::Hidden, cl::cat(own)};

  Flags() {
    for (const auto &[dump, name, description] : kDumps)
      dumps.getParser().addLiteralOption(name, dump, description);
  }
};

Tuning::value_type settingOf(llvm::StringRef text) {
  const auto [name, digits] = text.split('=');
  const auto *knob = std::ranges::find(kKnobs, std::string_view(name), &Knob::name);
  if (knob == kKnobs.end()) {
    std::vector<std::string_view> names;
    std::ranges::transform(kKnobs, std::back_inserter(names), &Knob::name);
    throw std::runtime_error(fmt::format("--tune has no knob '{}'; it has {}", name.str(), fmt::join(names, ", ")));
  }
  int value = 0;
  if (digits.getAsInteger(10, value) || value < knob->min || value > knob->max)
    throw std::runtime_error(fmt::format("--tune={}= takes a number from {} to {}", knob->name, knob->min, knob->max));
  return {knob->field, value};
}

std::optional<Request<int>> countOf(const cl::opt<int> &flag, int max) {
  if (flag.getNumOccurrences() == 0)
    return std::nullopt;
  if (flag < 1 || flag > max)
    throw std::runtime_error(fmt::format("--{} takes a number from 1 to {}", flag.ArgStr.str(), max));
  return Request<int>{flag};
}

Options optionsOf(const Flags &flags, const std::vector<std::string> &compilerFlags) {
  Options options;
  for (const std::string &flag : compilerFlags)
    if (flag == "-ffast-math" || flag == "-Ofast" || flag == "-fno-fast-math")
      options.requests.fp = flag == "-fno-fast-math" ? FpMode::Contract : FpMode::Reassociate;
  if (flags.fp.getNumOccurrences() > 0)
    options.requests.fp = flags.fp;
  if (flags.mapping.getNumOccurrences() > 0)
    options.requests.mapping = {flags.mapping};
  if (flags.layout.getNumOccurrences() > 0)
    options.requests.layouts = {{{flags.layout}}};
  options.target = targetFor({flags.gpus.begin(), flags.gpus.end()});
  options.mapsLines = flags.lineInfo;
  options.requests.cells = countOf(flags.cells, kMaxCells);
  options.requests.steps = countOf(flags.steps, kMaxSteps);
  std::ranges::transform(flags.tune, std::back_inserter(options.tuning), settingOf);
  if (flags.tuning.getNumOccurrences() > 0)
    options.tuned = TuningFile::read(flags.tuning).entriesFor(flags.tuningGpu, flags.tuning);
  else if (flags.tuningGpu.getNumOccurrences() > 0)
    throw std::runtime_error("--tuning-gpu needs --tuning=FILE");
  options.listsCandidates = !flags.candidates.empty();
  options.dumps.insert(flags.dumps.begin(), flags.dumps.end());
  return options;
}

/// With the flags after `--`, and before those the ones that the database has for it.
SourceFile sourceAt(const std::string &file, const Flags &flags, std::vector<std::string> compilerFlags,
                    const std::string &executable, bool isInDatabase) {
  if (const std::error_code error = fs::access(file, fs::AccessMode::Exist))
    throw std::runtime_error(fmt::format("cannot read '{}': {}", file, error.message()));
  std::string compiler = file.ends_with(".c") ? llvm::sys::Process::GetEnv("SYSTOLE_HOST_CC").value_or("gcc")
                                              : llvm::sys::Process::GetEnv("SYSTOLE_HOST_CXX").value_or("g++");
  if (isInDatabase) {
    const std::vector<std::string> command = commandFromDatabase(flags.build, file);
    compilerFlags.insert(compilerFlags.begin(), command.begin() + 1, command.end());
    if (!file.ends_with(".cu")) // nvcc's macros are its host compiler's
      compiler = command.front();
  }
  // On a machine without it, Clang's macros serve. The host file still checks the #if lines that matter.
  if (!llvm::sys::findProgramByName(compiler) || (path::has_parent_path(compiler) && !fs::can_execute(compiler)))
    compiler.clear();
  return {file, compilerFlags, path::parent_path(path::parent_path(executable)).str() + "/include",
          flags.hostCompiler.empty() ? compiler : flags.hostCompiler.getValue()};
}

/// Those that --sources names, or else all of the database.
std::vector<SourceFile> otherSources(const Flags &flags, const std::vector<std::string> &compilerFlags,
                                     const std::string &executable) {
  std::vector<std::string> known = flags.build.empty() ? std::vector<std::string>{} : filesInDatabase(flags.build);
  std::erase_if(known, [](const std::string &file) { return !fs::exists(file); });
  std::ranges::sort(known);
  std::vector<SourceFile> others;
  for (const std::string &file :
       flags.sources.empty() ? known : std::vector<std::string>(flags.sources.begin(), flags.sources.end())) {
    const auto isSame = [&](const std::string &other) { return fs::equivalent(file, other); };
    if (!isSame(flags.input) && std::ranges::none_of(others, isSame, &SourceFile::path))
      others.push_back(sourceAt(file, flags, compilerFlags, executable,
                                flags.sources.empty() || std::ranges::any_of(known, isSame)));
  }
  return others;
}

int run(const Flags &flags, const std::vector<std::string> &compilerFlags, const std::string &executable) {
  SourceFile source = sourceAt(flags.input, flags, compilerFlags, executable, !flags.build.empty());
  source.others = otherSources(flags, compilerFlags, executable);
  if (flags.noPragma && !isCalledFromRegions(source))
    return 0;
  source.includeBase = flags.includeBase.empty() ? flags.output : flags.includeBase;
  std::optional<DependencyRecorder> dependencies;
  if (!flags.depfile.empty())
    std::ranges::copy(dependencies.emplace().clangFlags(), std::back_inserter(source.flags));
  const Options options = optionsOf(flags, source.flags); // Plans point to its target.
  const std::optional<Translation> translation = translate(source, options);
  if (!translation && flags.noPragma)
    llvm::errs() << "systole: warning: '" << source.path << "' is compiled as it is\n";
  if (!translation)
    return flags.noPragma ? 0 : 1;
  const bool hasRegion = translation->host.regions > 0;
  if (!hasRegion && !flags.allowNoRegion)
    throw std::runtime_error(
        fmt::format("'{}' has no region; put #pragma systole on the line before a loop nest", source.path));
  if (flags.reporting.isWanted() || !flags.dumps.empty()) {
    llvm::outs() << (hasRegion ? translation->dumps : "");
    flags.reporting.deliver(*translation, source);
    return 0;
  }

  const std::string stem = flags.output + "/" + path::stem(source.path).str();
  const std::string host = stem + ".systole" + path::extension(source.path).str();
  std::vector<OutputFile> files;
  std::set<std::string> inputs = translation->host.otherInputs;
  if (!flags.tuning.empty())
    inputs.insert(flags.tuning);
  if (dependencies)
    files.push_back({flags.depfile, dependencies->ruleFor(host, inputs)});
  for (const auto &[name, text] : translation->candidates)
    writeFiles({{flags.candidates + "/" + name, text}});
  if (hasRegion) {
    if (const std::error_code error = fs::create_directories(flags.output))
      throw std::runtime_error(fmt::format("cannot create '{}': {}", flags.output.getValue(), error.message()));
    // The host file comes last, since a build takes its date for that of the others.
    files.insert(files.end(), {{stem + ".kernels.cu", translation->kernels}, {host, translation->host.text}});
  }
  writeFiles(files);
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  const llvm::InitLLVM llvm(argc, argv);
  Flags flags;
  cl::HideUnrelatedOptions(flags.own);
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &stream) { stream << "Systole " SYSTOLE_VERSION ", with " << islVersion(); });
  char **dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (!cl::ParseCommandLineOptions(static_cast<int>(dashes - argv), argv, "Translates annotated loops to CUDA.\n",
                                   &llvm::errs()))
    return 1;

  int status = 1;
  llvm::thread(std::optional(kStackBytes), [&] {
    try {
      status = run(flags, {std::min(dashes + 1, argv + argc), argv + argc},
                   fs::getMainExecutable(argv[0], reinterpret_cast<void *>(&run)));
    } catch (const std::exception &error) {
      llvm::errs() << "systole: error: " << error.what() << "\n";
    }
  }).join();
  return status;
}
