#include "Bench.h"

#include "systole/Tuning/Search.h"

#include <algorithm>
#include <numeric>

namespace systole::tune {

const Space &Bench::spaceNamed(const std::string &name) const {
  const auto space = std::ranges::find(job_.spaces, name, &Space::name);
  if (space == job_.spaces.end())
    throw Error("the candidates of " + name + " are missing; generate the folder again");
  return *space;
}

std::vector<ChosenCall> Bench::survey(double deadline) try {
  struct Size {
    ChosenCall first;
    double bytes = 0;
  };
  std::map<const Space *, std::map<Workload, Size>> sizes;
  std::map<const Space *, std::int64_t> calls;
  std::int64_t order = 0;
  Program program(job_, compilers_, input_, idle_);
  while (const std::optional<std::string> name = program.nextCall(sizes.empty() ? kNever : deadline)) {
    const Space &space = spaceNamed(*name);
    const ChosenCall call = {&space, ++calls[&space], 0, ++order, program.run(space.candidates[0])};
    if (const auto [bytes, launches] = call.call.workload; launches > 0)
      sizes[&space].try_emplace(call.call.workload, call).first->second.bytes +=
          static_cast<double>(bytes + 1) * static_cast<double>(launches);
  }
  std::vector<ChosenCall> chosen;
  for (const auto &[space, ofRegion] : sizes) {
    chosen.push_back(
        std::ranges::max_element(ofRegion, {}, [](const auto &size) { return size.second.bytes; })->second.first);
    chosen.back().calls = calls[space];
  }
  std::ranges::sort(chosen, {}, &ChosenCall::order);
  return chosen;
} catch (const TrialFailed &failure) {
  throw Error(std::string("the program fails before any tuning: ") + failure.what());
}

void Bench::goTo(const ChosenCall &call) try {
  wanted_ = &call;
  if (!program_ || calls_[call.space] >= call.number) {
    program_.emplace(job_, compilers_, input_, idle_);
    calls_.clear();
    stoppedIn_ = nullptr;
  }
  while (calls_[call.space] < call.number) {
    if (stoppedIn_)
      program_->run(stoppedIn_->candidates[0]);
    const std::optional<std::string> name = program_->nextCall(kNever);
    if (!name)
      throw TrialFailed(Failure::Crash, "the program did not make the same calls as in its first run");
    ++calls_[stoppedIn_ = &spaceNamed(*name)];
  }
  // The second shows that the result is the same each time.
  program_->runDry(call.space->candidates[0], true, kNever);
  const double start = now();
  program_->runDry(call.space->candidates[0], true, kNever);
  constexpr double kMinPatience = 10, kMaxSlowdown = 50;
  patience_ = timeout_.value_or(kMinPatience + kMaxSlowdown * (now() - start));
} catch (const TrialFailed &failure) {
  program_.reset();
  throw Unmeasurable(failure.what());
}

double Bench::runDry(const Candidate &candidate, bool checks) {
  if (!program_)
    goTo(*wanted_);
  try {
    return program_->runDry(candidate, checks, now() + patience_);
  } catch (const TrialFailed &) {
    program_.reset(); // Even a wrong result may have come with stray stores.
    throw;
  }
}

double Bench::time(const Candidate &candidate, int runs, double enough) {
  constexpr double kLongEnough = 0.03; // seconds, over which the noise evens out
  std::vector<double> times;
  while (std::ssize(times) < runs && std::reduce(times.begin(), times.end()) < kLongEnough)
    if (times.emplace_back(runDry(candidate, false)) > enough && times.size() > 1)
      break;
  return medianOf(times);
}

} // namespace systole::tune
