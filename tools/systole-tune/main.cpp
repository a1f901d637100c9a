// systole-tune measures other schedules of a program's regions, and writes the best into a tuning file.
#include "Program.h"
#include "Tuner.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/Threading.h>
#include <llvm/Support/WithColor.h>

namespace {

using namespace systole;
using namespace systole::tune;
namespace cl = llvm::cl;

constexpr int kUnfinished = 2;

constexpr const char *kOverview = R"(Measures other schedules of a program's regions, and writes the best into a file.

  systole-tune [options] -- COMPILE_LINE [-- ARGUMENTS]       on one machine
  systole-tune generate DIR -- COMPILE_LINE [-- ARGUMENTS]    on one that has Systole, and then
  DIR/systole-tune measure DIR [options] [-- ARGUMENTS]       on one that has a GPU and nvcc

COMPILE_LINE is what systole-cc takes to build the program, and ARGUMENTS are the program's.
)";

struct Flags {
  cl::OptionCategory own{"Options for measuring"};
  cl::list<std::string> command{cl::Positional, cl::desc("[generate DIR | measure DIR] -- ..."), cl::cat(own)};
  cl::opt<std::string> file{"tuning", cl::desc("The file to add to and resume from (default: tuning.json)"),
                            cl::value_desc("FILE"), cl::init("tuning.json"), cl::cat(own)};
  cl::opt<std::string> trials{"trials", cl::desc("For each region: a number, or a share (default: 10%)"),
                              cl::value_desc("N|N%"), cl::init("10%"), cl::cat(own)};
  cl::opt<double> budget{"budget", cl::desc("The time for compiling candidates and measuring (default: 600)"),
                         cl::value_desc("SECONDS"), cl::init(600), cl::cat(own)};
  cl::opt<double> trialTimeout{"trial-timeout", cl::desc("After this long, a candidate counts as hanging"),
                               cl::value_desc("SECONDS"), cl::cat(own)};
  cl::opt<std::string> only{"only", cl::desc("The regions whose 'FILE:LINE: FUNCTION' contains a match"),
                            cl::value_desc("REGEX"), cl::cat(own)};
  cl::opt<std::string> input{"stdin", cl::desc("The program's standard input (default: nothing)"),
                             cl::value_desc("FILE"), cl::init("/dev/null"), cl::cat(own)};
  cl::opt<unsigned> jobs{"jobs", cl::desc("Compilers at a time (default: one for each core but the program's)"),
                         cl::value_desc("N"),
                         cl::init(std::max(llvm::hardware_concurrency().compute_thread_count(), 2U) - 1), cl::cat(own)};
  cl::opt<bool> compileOnly{"compile-only", cl::desc("Compile every candidate into the folder, and run nothing"),
                            cl::cat(own)};
};

/// What can be wrong with them is said before anything is compiled.
TunerOptions optionsOf(const Flags &flags) {
  llvm::StringRef digits = flags.trials;
  const bool isShare = digits.consume_back("%");
  unsigned trials = 0;
  if (digits.getAsInteger(10, trials) || trials == 0 || (isShare && trials > 100))
    throw Error("--trials takes a number from 1 on, or a share from 1% to 100%");
  const bool hasTimeout = flags.trialTimeout.getNumOccurrences() > 0;
  if (!(flags.budget > 0) || (hasTimeout && !(flags.trialTimeout > 0)) || flags.jobs == 0)
    throw Error("--budget, --trial-timeout and --jobs take a number above 0");
  if (std::string why; !flags.only.empty() && !llvm::Regex(flags.only).isValid(why))
    throw Error("--only takes a regular expression: " + why);
  if (const std::error_code error = llvm::sys::fs::access(flags.input, llvm::sys::fs::AccessMode::Exist))
    throw Error("cannot read '" + flags.input + "': " + error.message());
  const std::string folder = llvm::sys::path::parent_path(flags.file).str();
  if (llvm::sys::fs::exists(flags.file))
    TuningFile::read(flags.file);
  else if (flags.file.empty() || !llvm::sys::fs::can_write(folder.empty() ? "." : folder))
    throw Error("cannot write '" + flags.file + "'");
  return {flags.file,
          flags.input,
          flags.only,
          kNever,
          hasTimeout ? std::optional<double>(flags.trialTimeout) : std::nullopt,
          isShare ? trials / 100.0 : trials,
          isShare,
          flags.jobs,
          flags.compileOnly};
}

/// Takes off the words up to the next "--", and that too.
Words takeSection(Words &words) {
  const auto dashes = llvm::find(words, "--");
  const Words section(words.begin(), dashes);
  words.erase(words.begin(), dashes + (dashes != words.end()));
  return section;
}

void generate(const std::string &folder, const Words &compileLine, const Words &arguments, const std::string &self) {
  if (compileLine.empty())
    throw Error("the compile line is missing, as in: systole-tune -- -O2 main.cpp; see --help");
  llvm::outs() << "Generating candidates\n";
  Job::generate(folder, compileLine, arguments, self);
}

int run(const Flags &flags, Words rest, const std::string &self) {
  const std::string verb = flags.command.empty() ? "" : flags.command[0];
  if (!flags.command.empty() && (flags.command.size() != 2 || (verb != "generate" && verb != "measure")))
    throw Error("expected 'generate DIR', 'measure DIR' or nothing before the first --; see --help");
  const Words compileLine = verb == "measure" ? Words() : takeSection(rest);
  if (verb == "generate") {
    for (const cl::Option *option : llvm::make_second_range(cl::getRegisteredOptions()))
      if (option->getNumOccurrences() > 0)
        throw Error("--" + option->ArgStr.str() + " is for measuring; give it to 'systole-tune measure'");
    generate(flags.command[1], compileLine, rest, self);
    for (const Space &space : Job::read(flags.command[1]).spaces)
      llvm::outs() << space.label << ": " << space.candidates.size() << " candidates\n";
    return 0;
  }

  TunerOptions options = optionsOf(flags);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    std::signal(signal, [](int) { isInterrupted = 1; });
  std::optional<cc::TemporaryFolder> temporary;
  if (verb.empty())
    generate(temporary.emplace().path(), compileLine, {}, self);
  Job job = Job::read(temporary ? temporary->path() : flags.command[1]);
  if (!rest.empty())
    job.arguments = rest;
  options.deadline = now() + flags.budget;
  return tune::tune(job, options) ? 0 : kUnfinished;
}

} // namespace

int main(int argc, char **argv) try {
  Flags flags;
  cl::HideUnrelatedOptions(flags.own);
  cl::SetVersionPrinter([](llvm::raw_ostream &stream) { stream << "systole-tune " SYSTOLE_VERSION "\n"; });
  Words rest(argv, argv + argc);
  if (!cl::ParseCommandLineOptions(static_cast<int>(takeSection(rest).size()), argv, kOverview, &llvm::errs()))
    return 1;
  llvm::outs().SetUnbuffered();
  return run(flags, rest, llvm::sys::fs::getMainExecutable(argv[0], reinterpret_cast<void *>(&run)));
} catch (const cc::ProgramFailed &) {
  return 1;
} catch (const std::exception &error) {
  llvm::WithColor::error(llvm::errs(), "systole-tune") << error.what() << '\n';
  return 1;
}
