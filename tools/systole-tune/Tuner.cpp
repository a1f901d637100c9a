#include "Tuner.h"

#include "Bench.h"
#include "systole/Tuning/Json.h"
#include "systole/Tuning/Search.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/WithColor.h>

#include <deque>
#include <thread>

namespace systole::tune {
namespace {

using llvm::formatv;

constexpr size_t kFewestTrials = 8, kFinalists = 3, kMaxWishes = 64;
constexpr int kRuns = 7, kRounds = 7, kRunsInARound = 3;
constexpr double kInspectorShare = 0.25;

struct Stopped {};

void warn(const Space &space, const std::string &text) {
  llvm::WithColor::warning(llvm::errs(), "systole-tune") << space.label << ": " << text << "\n";
}

TuningFile readOrStart(const std::string &path) {
  return llvm::sys::fs::exists(path) ? TuningFile::read(path) : TuningFile();
}

/// One region's search, with what the tuning file has of it.
struct Region {
  Region(const ChosenCall &call, const TuningFile &file, const TunerOptions &options)
      : call(call), space(*call.space), search(space),
        entry{space.region, call.call.gpu, call.call.workload, space.modelChoice} {
    const size_t size = space.candidates.size();
    wanted =
        std::min(size, options.isShare
                           ? std::max(kFewestTrials,
                                      static_cast<size_t>(std::ceil(options.trials * static_cast<double>(size) - 1e-9)))
                           : static_cast<size_t>(options.trials));
    const TuningEntry *old = file.find(entry.region, entry.gpu);
    if (!old)
      return;
    // Times hold for one size of call, and for one translator with one set of flags.
    if (old->workload == entry.workload && old->modelChoice == entry.modelChoice && !old->trials.empty() &&
        old->trials[0].setting.empty() && !old->trials[0].failure)
      for (const Trial &trial : old->trials)
        if (const std::optional<size_t> candidate = candidateWith(trial.setting))
          record(*candidate, trial);
    // An earlier pick stays in force until there is a new one.
    if (entry.pick = old->pick; entry.pick && entry.trials.size() < old->trials.size())
      entry.pick->trials = 0;
  }

  std::optional<size_t> candidateWith(const Setting &setting) const {
    const auto found = std::ranges::find(space.candidates, setting, &Candidate::setting);
    return found == space.candidates.end() ? std::nullopt : std::optional<size_t>(found - space.candidates.begin());
  }

  void record(size_t candidate, const Trial &trial) {
    const auto [place, isNew] = trialOf.try_emplace(candidate, entry.trials.size());
    (isNew ? entry.trials.emplace_back() : entry.trials[place->second]) = trial;
    search.record(candidate, trial.failure ? INFINITY : trial.seconds / entry.trials[0].seconds);
  }

  /// A program's speed may differ from run to run, with where its arrays lie. The default links the two.
  void rescale(double secondsOfDefault) {
    const double factor = secondsOfDefault / entry.trials[0].seconds;
    for (Trial &trial : entry.trials)
      trial.seconds *= factor;
  }

  /// The fastest first, of those that have not failed.
  std::vector<size_t> ranking() const {
    std::vector<size_t> candidates;
    for (const auto &[candidate, place] : trialOf)
      if (!entry.trials[place].failure)
        candidates.push_back(candidate);
    std::ranges::sort(candidates, {}, [&](size_t candidate) { return secondsOf(candidate); });
    return candidates;
  }

  double secondsOf(size_t candidate) const { return entry.trials[trialOf.at(candidate)].seconds; }
  size_t trialsLeft() const { return wanted - std::min(wanted, entry.trials.size()); }
  bool isDone() const { return trialsLeft() == 0 && entry.pick && entry.pick->trials >= std::ssize(entry.trials); }
  /// How many trials may be chosen before the result of any is known.
  size_t lookAhead() const { return std::min({trialsLeft(), (wanted + 3) / 4, kMaxWishes}); }

  const ChosenCall &call;
  const Space &space;
  Search search;
  TuningEntry entry;
  std::map<size_t, size_t> trialOf; // by candidate
  size_t wanted = 0;
  Words opening; // the modules that it will need first
};

class Tuner {
public:
  Tuner(const Job &job, const TunerOptions &options)
      : job_(job), options_(options), compilers_(job, options.cores),
        bench_(job, compilers_, options.input, options.trialTimeout, [this] { idle(); }) {}

  bool run() {
    Words modules;
    for (const Space &space : job_.spaces)
      for (const Candidate &candidate :
           llvm::ArrayRef(space.candidates).take_front(options_.onlyCompiles && isSelected(space) ? SIZE_MAX : 1))
        if (!llvm::is_contained(modules, candidate.module))
          modules.push_back(candidate.module);
    if (llvm::none_of(job_.spaces, [&](const Space &space) { return isSelected(space); }))
      throw Error("--only matches no region; they are named like '" + job_.spaces.at(0).label + "'");
    llvm::outs() << "Compiling the program for " << (job_.emulate ? "the " : "") << compilers_.target() << "\n";
    compilers_.buildProgram(modules, [this] { pause(); });
    if (options_.onlyCompiles) {
      llvm::outs() << "Compiled " << modules.size() << (modules.size() == 1 ? " module\n" : " modules\n");
      return true;
    }

    llvm::outs() << "Running it, to find its calls\n";
    calls_ = bench_.survey(now() + kInspectorShare * (options_.deadline - now()));
    listRegions();
    bool isComplete = true;
    for (; !regions_.empty(); regions_.pop_front())
      try {
        tuneRegion(regions_.front());
      } catch (const Unmeasurable &obstacle) {
        warn(regions_.front().space, std::string("cannot be measured: ") + obstacle.what());
        isComplete = false;
      }
    return isComplete;
  }

private:
  bool isSelected(const Space &space) const {
    return options_.only.empty() || llvm::Regex(options_.only).match(space.label);
  }

  void idle() {
    if (isInterrupted || now() > options_.deadline)
      throw Stopped();
    compilers_.advance();
  }

  void pause() {
    std::this_thread::sleep_for(std::chrono::milliseconds(kPauseMilliseconds));
    idle();
  }

  void listRegions() {
    const TuningFile file = readOrStart(options_.file);
    for (const Space &space : job_.spaces)
      if (isSelected(space) && std::ranges::count(calls_, &space, &ChosenCall::space) == 0)
        warn(space, "not tuned, since no call of it was seen to launch a kernel outside a graph");
    if (llvm::none_of(calls_, [&](const ChosenCall &call) { return isSelected(*call.space); }))
      throw Error("there is nothing to measure; give the program arguments with which it calls its regions");
    for (const ChosenCall &call : calls_) {
      if (!isSelected(*call.space))
        continue;
      Region &region = regions_.emplace_back(call, file, options_);
      region.search.record(0, 1);
      region.opening = modulesOf(region, wishesOf(region, region.lookAhead()));
    }
  }

  /// A candidate that is compiled is worth a trial before one that is a little more promising.
  std::vector<size_t> wishesOf(const Region &region, size_t count) const {
    std::vector<double> convenience;
    for (const Candidate &candidate : region.space.candidates) {
      const Compilers::State state = compilers_.stateOf(candidate.module);
      convenience.push_back(state == Compilers::Absent ? 0.6 : state == Compilers::Running ? 0.9 : 1);
    }
    return region.search.wishes(count, [&](size_t candidate) { return convenience[candidate]; });
  }

  static Words modulesOf(const Region &region, llvm::ArrayRef<size_t> candidates) {
    Words modules;
    for (const size_t candidate : candidates)
      modules.push_back(region.space.candidates[candidate].module);
    return modules;
  }

  bool isSettled(const Candidate &candidate) const { return compilers_.stateOf(candidate.module) >= Compilers::Ready; }

  /// Waits for the first of the next few to be compiled. Spare cores work for later regions, and then on guesses.
  std::optional<size_t> nextCandidate(const Region &region, double deadline) {
    const std::vector<size_t> wishes = wishesOf(region, std::min(region.trialsLeft(), kMaxWishes));
    const llvm::ArrayRef<size_t> next = llvm::ArrayRef(wishes).take_front(region.lookAhead());
    Words modules = modulesOf(region, next);
    for (const Region &later : llvm::drop_begin(regions_))
      modules += later.opening;
    compilers_.wish(modules + modulesOf(region, wishes));
    for (; !next.empty() && now() < deadline; pause())
      for (const size_t candidate : next)
        if (isSettled(region.space.candidates[candidate]))
          return candidate;
    return std::nullopt;
  }

  /// Records the seconds that `measure` gives, or why it fails.
  bool attempt(Region &region, size_t index, const std::function<double(const Candidate &)> &measure) {
    static constexpr std::array kFailures = {"does not compile", "crashes", "hangs", "gives a WRONG RESULT"};
    const Candidate &candidate = region.space.candidates[index];
    Trial trial = {candidate.setting, candidate.predicted};
    try {
      if (compilers_.stateOf(candidate.module) == Compilers::Failed)
        throw TrialFailed(Failure::Compile, compilers_.whyFailed(candidate.module));
      trial.seconds = measure(candidate);
    } catch (const TrialFailed &failure) {
      if (index == 0)
        throw Unmeasurable(failure.what());
      trial.failure = failure.failure;
      warn(region.space, formatv("'{0}' {1}, and will not be picked: {2}", toString(candidate.setting),
                                 kFailures.at(static_cast<size_t>(failure.failure)), failure.what()));
    }
    region.record(index, trial);
    return !trial.failure;
  }

  void makeTrial(Region &region, size_t index) {
    const double best = index == 0 ? kNever : region.secondsOf(region.ranking()[0]);
    const bool succeeded = attempt(region, index, [&](const Candidate &candidate) {
      bench_.check(candidate); // It warms up too.
      return bench_.time(candidate, kRuns, 1.2 * best);
    });
    save(region);
    const std::string result =
        !succeeded
            ? "failed  "
            : formatv("{0:f3} ms {1}", 1e3 * region.secondsOf(index), region.secondsOf(index) < best ? '*' : ' ').str();
    llvm::outs() << formatv("{0,5}/{1} {2,14} {3}\n", region.entry.trials.size(), region.wanted, result,
                            toString(region.space.candidates[index].setting));
  }

  /// The default, the fastest few and the earlier pick. Each has been checked in this run of the tuner.
  std::vector<size_t> finalistsOf(Region &region) {
    std::vector<size_t> entrants = region.ranking(), finalists = {0};
    std::erase(entrants, 0);
    entrants.resize(std::min(entrants.size(), kFinalists));
    const std::optional<size_t> earlier = region.entry.pick ? region.candidateWith(region.entry.pick->setting) : 0;
    if (earlier.value_or(0) != 0 && !llvm::is_contained(entrants, *earlier) &&
        (!region.trialOf.contains(*earlier) || llvm::is_contained(region.ranking(), *earlier)))
      entrants.push_back(*earlier);
    Words modules = modulesOf(region, entrants);
    for (const Region &later : llvm::drop_begin(regions_))
      modules += later.opening;
    compilers_.wish(modules);
    for (const size_t entrant : entrants) {
      while (!isSettled(region.space.candidates[entrant]))
        pause();
      if (attempt(region, entrant, [&](const Candidate &candidate) {
            const double seconds = bench_.check(candidate);
            return region.trialOf.contains(entrant) ? region.secondsOf(entrant) : seconds;
          }))
        finalists.push_back(entrant);
    }
    return finalists;
  }

  /// The finalists take turns, so that whatever drifts meets them all. False if one of them fails.
  bool makePick(Region &region) {
    const std::vector<size_t> finalists = finalistsOf(region);
    std::vector<std::vector<double>> times(finalists.size());
    for (int round = 0; round < (finalists.size() > 1 ? kRounds : 1); ++round)
      for (size_t i = 0; i < finalists.size(); ++i)
        if (!attempt(region, finalists[i], [&](const Candidate &candidate) {
              times[i].push_back(bench_.time(candidate, kRunsInARound, kNever));
              return medianOf(times[i]);
            }))
          return false;
    const size_t winner = finalists[winnerOf(times)];
    region.entry.pick = {region.space.candidates[winner].setting, region.secondsOf(0) / region.secondsOf(winner),
                         std::ssize(region.entry.trials)};
    return true;
  }

  void search(Region &region) {
    bench_.goTo(region.call);
    const double start = now();
    if (region.entry.trials.empty())
      makeTrial(region, 0);
    const double before = now();
    region.rescale(bench_.time(region.space.candidates[0], kRunsInARound, kNever));
    const double forPicking = 2 * kRounds * (kFinalists + 1) * (now() - before);

    double allTrials = 0;
    for (const Region &other : regions_)
      allTrials += static_cast<double>(other.trialsLeft() + 1);
    const double share = (options_.deadline - start) * static_cast<double>(region.trialsLeft() + 1) / allTrials;
    const double deadline = start + share - std::clamp(forPicking, share / 10, share / 2);
    while (const std::optional<size_t> candidate = nextCandidate(region, deadline))
      makeTrial(region, *candidate);
    if (region.trialsLeft() > 0)
      llvm::outs() << "  This region's share of the time is up; run again to go on.\n";
    while (!makePick(region))
      save(region);
    save(region);
  }

  void tuneRegion(Region &region) {
    const TuningEntry &entry = region.entry;
    llvm::outs() << formatv("{0}, at call {1} of {2} on {3}: {4} of {5} candidates", region.space.label,
                            region.call.number, region.call.calls, entry.gpu, region.wanted,
                            region.space.candidates.size())
                 << (entry.trials.empty() ? "" : formatv(", with {0} from the file", entry.trials.size()).str())
                 << "\n";
    if (!region.isDone())
      search(region);
    if (entry.pick->setting.empty())
      llvm::outs() << "  Picked the default: nothing beat it by more than the noise\n";
    else
      llvm::outs() << formatv("  Picked {0}: {1:f2} times as fast as the default\n", toString(entry.pick->setting),
                              entry.pick->speedup);
  }

  /// The file is read again, since a tuner on another GPU may have added to it.
  void save(const Region &region) const {
    TuningFile file = readOrStart(options_.file);
    file.put(region.entry);
    replaceText(options_.file, file.toString());
  }

  const Job &job_;
  const TunerOptions &options_;
  Compilers compilers_;
  Bench bench_;
  std::vector<ChosenCall> calls_;
  std::deque<Region> regions_; // that are still to do
};

} // namespace

bool tune(const Job &job, const TunerOptions &options) try {
  return Tuner(job, options).run();
} catch (const Stopped &) {
  llvm::WithColor::warning(llvm::errs(), "systole-tune")
      << (isInterrupted ? "interrupted" : "the time is up") << "; the same command goes on from '" << options.file
      << "'\n";
  return false;
}

} // namespace systole::tune
