// The process's records of plans, and the trials that are on their way.
#include "../call/observer.h"
#include "../call/process.h"
#include "../call/stream.h"
#include "forecast.h"
#include "record.h"
#include "stopwatch.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

namespace systole {

using namespace detail;

namespace {

constexpr size_t kMaxRecords = 4096;

/// Calls that may be expected to take the same time for each step.
using Key = std::tuple<const void *, int, Index, Index, Index, Index, unsigned>;

struct Pending {
  int plan;
  Index steps;
  std::unique_ptr<Stopwatch> stopwatch;
};

struct Known {
  PlanRecord record;
  std::list<Pending> pending = {};
  std::list<Key>::iterator age = {};

  void collect(const Forecast &forecast) {
    pending.remove_if([&](const Pending &trial) {
      const std::optional<double> seconds = trial.stopwatch->seconds();
      if (!seconds)
        return false;
      const double forAStep = *seconds / static_cast<double>(trial.steps);
      record.note(trial.plan, forAStep);
      forecast.log(trial.plan, forAStep);
      return true;
    });
  }
};

struct Records {
  std::mutex mutex;
  std::map<Key, Known> known;
  std::list<Key> ages; // the least recently used first

  static Records &ofProcess() {
    static Records &records = processWide<Records>("plans");
    return records;
  }

  template <class Make> Known &find(const Key &key, Make make) {
    auto found = known.find(key);
    if (found != known.end()) {
      ages.splice(ages.end(), ages, found->second.age);
      return found->second;
    }
    if (known.size() == kMaxRecords) {
      known.erase(ages.front());
      ages.pop_front();
    }
    return known.emplace(key, Known{make(), {}, ages.insert(ages.end(), key)}).first->second;
  }
};

/// From SYSTOLE_PLAN, counted from one. Zero if it is not set.
long pinnedNumber(Site site) {
  const char *text = std::getenv("SYSTOLE_PLAN");
  if (!text || !*text)
    return 0;
  char *end = nullptr;
  const long number = std::strtol(text, &end, 10);
  if (std::string_view(text) == "first")
    return 1;
  if (*end || number < 1)
    raiseError(site, "SYSTOLE_PLAN is " + quoted(text) + "; it must be 'first', or a number from 1 up");
  return number;
}

/// The last, if there are not so many.
int nthThatApplies(std::initializer_list<Plan> plans, long number) {
  int chosen = 0;
  for (const Plan &plan : plans)
    if (plan.depth > 0 && number-- > 0)
      chosen = static_cast<int>(&plan - plans.begin());
  return chosen;
}

/// Within a factor of two. From a few hundred steps on, the ends of a call no longer count.
Index classOf(Index steps) { return steps < 2 ? 0 : 1 + classOf(std::min<Index>(steps, 256) / 2); }

} // namespace

class detail::Trial {
public:
  Key key;
  Pending pending;
};

Leg::Leg(Call &call, Index first, Index steps)
    : call_(*call.state_), outer_(std::exchange(call_.leg, this)), first_(first), steps_(steps), end_(steps) {}

Leg::~Leg() {
  call_.leg = outer_;
  const std::unique_ptr<Trial> trial(trial_);
  if (!trial)
    return;
  trial->pending.stopwatch->stop();
  Records &records = Records::ofProcess();
  const std::lock_guard lock(records.mutex);
  if (const auto found = records.known.find(trial->key); found != records.known.end())
    found->second.pending.push_back(std::move(trial->pending));
}

int Leg::chooseFor(const void *place, const Index (&sides)[kMaxAxes], std::initializer_list<Plan> plans,
                   Timing timing) {
  static const long pinned = pinnedNumber(call_.site);
  const auto take = [&](int number, const char *why) {
    plan_ = plans.begin()[number];
    hasChosen_ = true;
    trace(call_.site, "plan %d of %zu, %s (%s)", number + 1, plans.size(), nameOf(plan_.kind), why);
    return number;
  };
  if (outer_ && outer_->plan_.kind == Plan::Parallel && (plans.end() - 1)->kind == Plan::Parallel)
    return take(static_cast<int>(plans.size()) - 1, "as for the whole");
  if (pinned != 0)
    return take(outer_ && outer_->hasChosen_ ? 0 : nthThatApplies(plans, pinned), "SYSTOLE_PLAN");

  unsigned applying = 0;
  for (const Plan &plan : plans)
    applying = applying << 1 | (plan.depth > 0);
  const Key key = {place, currentDevice(call_.site), sides[0], sides[1], sides[2], classOf(steps_), applying};
  const bool mayTime = timing == Timing::Timed && !Observer::current && !isCapturing(call_.site);
  Records &records = Records::ofProcess();
  std::unique_lock lock(records.mutex);
  const Forecast forecast(
      call_.site, static_cast<double>(sides[0]) * static_cast<double>(sides[1]) * static_cast<double>(sides[2]), plans);
  Known &known = records.find(key, [&] { return PlanRecord(forecast.seconds(), plans); });
  if (mayTime)
    known.collect(forecast);
  const PlanRecord::Decision decision =
      mayTime ? known.record.decide(first_, steps_) : known.record.bestSoFar(first_, steps_);
  lock.unlock();

  end_ = first_ + decision.steps;
  static constexpr const char *kReasons[] = {"predicted", "on trial", "fastest so far"};
  take(decision.plan, kReasons[decision.reason]);
  if (decision.reason == PlanRecord::Decision::OnTrial)
    trial_ = new Trial{key, {decision.plan, decision.steps, std::make_unique<Stopwatch>(call_.site)}};
  return decision.plan;
}

} // namespace systole
