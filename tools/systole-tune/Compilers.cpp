#include "Compilers.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace systole::tune {

namespace fs = std::filesystem;

// The commands run in the job's folder, since nvcc mistakes some characters in paths.
Compilers::Compilers(const Job &job, unsigned cores)
    : job_(job), cores_(cores), tools_(cc::hostToolchain(".", job.emulate)), target_("emulator") {
  if (!job.emulate) {
    cc::addCuda(tools_);
    const std::optional<std::string> present = cc::presentArchitecture(tools_);
    if (!job.cudaArchitecture && !present)
      throw Error("this machine has no GPU; generate a folder here, and measure it on one that has");
    target_ = job.cudaArchitecture ? *job.cudaArchitecture : *present == "90" ? "sm_90a" : "sm_" + *present;
    // Without the PTX that -arch adds, which may take as long again to compile.
    for (llvm::StringRef number : llvm::split(target_, ',')) {
      number.consume_front("sm_");
      architectureFlags_.push_back("-gencode=arch=compute_" + number.str() + ",code=sm_" + number.str());
    }
    // The program and its modules must share one CUDA runtime.
    const std::string &libraries = tools_.cudaLibraries;
    tools_.libraries = {"-L" + libraries, "-Xlinker", "-rpath=" + libraries, "-lcudart", "-pthread"};
  }
  build_ = "build-" + target_;
  fs::create_directories(buildFolder() + "/scratch");
  for (const std::string &path : filesIn(buildFolder(), ""))
    ready_.insert(fs::path(path).filename());
}

Compilers::Task Compilers::taskFor(const std::string &module) const {
  const Words compiler = job_.emulate ? Words{tools_.cxx} : tools_.nvcc + architectureFlags_;
  const Words exported = job_.emulate
                             ? Words{"-fPIC", "-fvisibility=default"}
                             : Words{"-cudart=shared", "--no-device-link", "-Xcompiler=-fPIC,-fvisibility=default"};
  return {module + ".so", compiler + job_.kernelFlags + exported + tools_.includeFlags +
                              Words{"-shared", "candidates/" + module + ".cu"}};
}

void Compilers::buildProgram(const Words &modules, const std::function<void()> &pause) {
  std::vector<Task> tasks;
  for (const std::string &module : modules)
    tasks.push_back(taskFor(module)); // NOLINT(performance-inefficient-vector-operation)
  Words runtime;
  for (const std::string &part : job_.emulate ? Words{} : filesIn(job_.folder + "/lib/systole/runtime", ""))
    for (const fs::path source : filesIn(part, ".cpp")) {
      tasks.push_back({source.stem().string() + ".o", Words{tools_.cxx, "-std=c++17", "-O2", "-fPIC", "-c"} +
                                                          tools_.includeFlags +
                                                          Words{source.lexically_relative(job_.folder).string()}});
      runtime.push_back(build_ + "/" + tasks.back().output);
    }
  complete(tasks, pause);
  // Modules find all of the runtime in the program.
  const Words libraries = Words{"-rdynamic", "-Wl,--whole-archive", tools_.libraries[0], "-Wl,--no-whole-archive"} +
                          Words(tools_.libraries.begin() + 1, tools_.libraries.end()) + Words{"-ldl"};
  complete({{"program", Words{tools_.cxx} + job_.linkWords + runtime + libraries}}, pause);
}

void Compilers::complete(const std::vector<Task> &tasks, const std::function<void()> &pause) {
  waiting_ = tasks;
  for (const Task &task : tasks)
    for (advance(); stateOfOutput(task.output) != Ready; advance()) {
      if (stateOfOutput(task.output) == Failed)
        throw Error("cannot build " + task.output + ": " + failures_.at(task.output));
      pause();
    }
}

void Compilers::wish(const Words &modules) {
  waiting_.clear();
  for (const std::string &module : modules)
    if (stateOf(module) == Absent)
      waiting_.push_back(taskFor(module));
  advance();
}

void Compilers::advance() {
  for (auto entry = running_.begin(); entry != running_.end();) {
    const std::optional<std::string> outcome = entry->second.outcome();
    const std::string &output = entry->first, draft = buildFolder() + "/scratch/" + output;
    if (outcome && outcome->empty()) {
      fs::rename(draft, buildFolder() + "/" + output);
      ready_.insert(output);
    } else if (outcome)
      failures_[output] = *outcome + endOfLog(draft + ".log");
    entry = outcome ? running_.erase(entry) : std::next(entry);
  }
  for (const Task &task : waiting_)
    if (running_.size() < cores_ && stateOfOutput(task.output) == Absent) {
      const std::string scratch = build_ + "/scratch", draft = scratch + "/" + task.output;
      running_.try_emplace(task.output, Child::Setup{task.command + Words{"-o", draft},
                                                     job_.folder + "/" + draft + ".log",
                                                     job_.folder,
                                                     {"TMPDIR=" + scratch}});
    }
}

Compilers::State Compilers::stateOfOutput(const std::string &output) const {
  return ready_.contains(output)      ? Ready
         : failures_.contains(output) ? Failed
         : running_.contains(output)  ? Running
                                      : Absent;
}

} // namespace systole::tune
