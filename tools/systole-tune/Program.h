// One run of the user's program, which stops at each call of a region and does as it is told. The messages are
// described in the runtime's trials.cpp.
#pragma once

#include "Compilers.h"
#include "systole/Tuning/TuningFile.h"

#include <chrono>

namespace systole::tune {

/// In seconds.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

constexpr double kNever = 1e300;
constexpr int kPauseMilliseconds = 10;

/// The program is of no more use after one of these.
struct TrialFailed : Error {
  TrialFailed(Failure failure, const std::string &why) : Error(why), failure(failure) {}
  Failure failure;
};

class Program {
public:
  /// It calls `idle` often while it waits.
  Program(const Job &job, const Compilers &compilers, const std::string &input, std::function<void()> idle);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;
  ~Program();

  /// The name of the region that is called next; nothing if the program succeeds first, or the deadline passes.
  std::optional<std::string> nextCall(double deadline);

  /// Makes the call for real.
  struct Call {
    Workload workload;
    std::string gpu;
  };
  Call run(const Candidate &candidate);

  /// Makes a dry run, and gives the seconds that its kernels take. The first that `checks` sets the right result.
  double runDry(const Candidate &candidate, bool checks, double deadline);

private:
  void tell(const std::string &verb, const Candidate &candidate) const;
  /// Nothing once the program has ended or the deadline has passed.
  std::optional<std::string> hear(double deadline);
  [[noreturn]] void reportEnd(const std::optional<std::string> &lastWords);

  std::function<void()> idle_;
  std::string log_, heard_;
  int socket_ = -1;
  std::optional<Child> child_;
};

} // namespace systole::tune
