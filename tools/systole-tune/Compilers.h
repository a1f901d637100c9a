// Compiles a job's program and modules, in the background and on every core. What is compiled stays in the folder.
#pragma once

#include "Child.h"
#include "systole-cc/Toolchain.h"

#include <functional>
#include <set>

namespace systole::tune {

class Compilers {
public:
  enum State : std::uint8_t { Absent, Running, Ready, Failed };

  Compilers(const Job &job, unsigned cores);

  const std::string &target() const { return target_; }
  std::string buildFolder() const { return job_.folder + "/" + build_; }
  std::string program() const { return buildFolder() + "/program"; }

  /// With these modules. Calls `pause` until it is done, and throws if anything fails.
  void buildProgram(const Words &modules, const std::function<void()> &pause);

  /// Replaces the modules that wait for a core, the most urgent first.
  void wish(const Words &modules);
  /// Notes what has finished, and starts what waits.
  void advance();
  State stateOf(const std::string &module) const { return stateOfOutput(module + ".so"); }
  std::string whyFailed(const std::string &module) const { return failures_.at(module + ".so"); }

private:
  struct Task {
    std::string output; // in the build folder
    Words command;      // without its -o
  };

  Task taskFor(const std::string &module) const;
  State stateOfOutput(const std::string &output) const;
  void complete(const std::vector<Task> &tasks, const std::function<void()> &pause);

  const Job &job_;
  unsigned cores_;
  cc::Toolchain tools_;
  Words architectureFlags_;
  std::string target_, build_;
  std::vector<Task> waiting_;
  std::map<std::string, Child> running_; // these three by output
  std::map<std::string, std::string> failures_;
  std::set<std::string> ready_;
};

} // namespace systole::tune
