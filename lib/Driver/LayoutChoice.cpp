#include "LayoutChoice.h"

#include "systole/IR/Build.h"
#include "systole/IR/Naming.h"
#include "systole/IR/Polynomial.h"
#include "systole/Layout/Layouts.h"
#include "systole/Schedule/Coalescing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace systole {
namespace {

/// A second set of kernels is not worth its compile time if it pays only after more steps than this.
constexpr double kLongestPayback = 200;
/// The cost model cannot tell apart plans that are closer.
constexpr double kMinGain = 0.03;

using Choices = std::vector<Arrangement>;

/// What clauses and flags have asked of each subject.
struct Wishes {
  std::vector<std::optional<Arrangement>> arrangements;
  Site clause; // of one that converts
};

bool isCalled(const LayoutSubject &subject, const std::string &name) {
  return std::ranges::any_of(subject.arrays, [&](Expr array) { return isReachedThrough(array, name); });
}

Refusal unhonoured(Site clause, const std::string &reason) {
  return {clause, "layout() cannot be honoured: " + reason, "remove the clause, or name other arrays in it"};
}

std::string obstacleOf(const LayoutSubject &subject, Arrangement arrangement) {
  return fmt::format("'{}' cannot have the layout {}, since {}", subject.arrays[0]->name, nameOf(arrangement),
                     subject.obstacles.at(arrangement));
}

void grantByName(const LayoutRequest &request, const std::vector<LayoutSubject> &subjects, Wishes &wishes) {
  const Arrangement arrangement = request.arrangement.value;
  for (const Request<std::string> &name : request.arrays) {
    if (std::ranges::none_of(subjects, [&](const LayoutSubject &subject) { return isCalled(subject, name.value); }))
      throw Refusal{name.clause, fmt::format("'{}' is not a grid that this region uses", name.value),
                    "name only those in layout()"};
    for (size_t i = 0; i < subjects.size(); ++i) {
      if (!isCalled(subjects[i], name.value))
        continue;
      if (subjects[i].obstacles.contains(arrangement))
        throw unhonoured(name.clause, obstacleOf(subjects[i], arrangement));
      if (std::exchange(wishes.arrangements[i], arrangement).value_or(arrangement) != arrangement)
        throw unhonoured(
            name.clause,
            fmt::format("'{}', or an array that a loop exchanges it with, is given two layouts", name.value));
    }
  }
}

void grantToRest(const Request<Arrangement> &request, const std::vector<LayoutSubject> &subjects, Wishes &wishes) {
  bool applies = request.value == Arrangement::Source;
  std::string reason = "no array is left for it";
  for (size_t i = subjects.size(); i-- > 0;)
    if (subjects[i].obstacles.contains(request.value))
      reason = obstacleOf(subjects[i], request.value);
    else if (!wishes.arrangements[i]) {
      wishes.arrangements[i] = request.value;
      applies = true;
    }
  if (!applies && request.clause)
    throw unhonoured(request.clause, reason);
}

Wishes wishesOf(const std::vector<LayoutRequest> &requests, const std::vector<LayoutSubject> &subjects) {
  Wishes wishes = {std::vector<std::optional<Arrangement>>(subjects.size()), {}};
  for (const LayoutRequest &request : requests)
    grantByName(request, subjects, wishes);
  for (const LayoutRequest &request : requests) {
    if (request.arrays.empty())
      grantToRest(request.arrangement, subjects, wishes);
    if (request.arrangement.value != Arrangement::Source && !wishes.clause)
      wishes.clause = request.arrangement.clause;
  }
  return wishes;
}

/// Of all the plan's time loops together.
Expr iterationsOf(const Plan &plan) {
  Expr all = index(0);
  for (const Command &command : plan.commands)
    if (const auto *repeat = std::get_if<Repeat>(&command))
      all = all + repeat->loop.counter[1] - repeat->loop.counter[0];
  return collectTerms(all);
}

/// After how many iterations `other` has made up for its conversions.
std::optional<std::int64_t> paybackOf(const Plan &other, const Plan &plan) {
  const PlanCost before = costOf(plan), after = costOf(other);
  const double gain = before.perIteration - after.perIteration;
  if (gain >= 0 && after.once < (1 - kMinGain) * before.once)
    return 0;
  if (gain <= kMinGain * before.perIteration)
    return std::nullopt;
  const double payback = std::max(std::ceil((after.once - before.once) / gain), 0.0);
  const std::optional<std::int64_t> known = asInteger(iterationsOf(plan));
  return payback <= (known ? static_cast<double>(*known) : kLongestPayback)
             ? std::optional(static_cast<std::int64_t>(payback))
             : std::nullopt;
}

class LayoutChooser {
public:
  LayoutChooser(const Region &region, const Plan &source, const Scheduler &schedule, bool mayDecline)
      : region_(region), source_(source), schedule_(schedule), mayDecline_(mayDecline),
        subjects_(layoutSubjectsOf(region, source)), wishes_(wishesOf(region.requests.layouts, subjects_)) {}

  std::vector<Variant> run() {
    Choices choices;
    for (const std::optional<Arrangement> &wish : wishes_.arrangements)
      choices.push_back(wish.value_or(Arrangement::Source));
    if (std::optional<Variant> wished = attempt(choices))
      return inOrder(std::move(*wished), "the clause or flag asks for it", 0, scheduled(true));
    std::ranges::fill(choices, Arrangement::Source);

    std::optional<Plan> plain;
    try {
      plain = scheduled(mayDecline_);
    } catch (const Refusal &) { // Steps that cannot merge on structs may do so on planes.
      for (const Arrangement arrangement : kTried)
        choices = widened(choices, arrangement);
      if (std::optional<Variant> needed = attempt(choices))
        return inOrder(std::move(*needed), "another clause needs it", 0, scheduled(true));
      throw;
    }
    return cheapest(std::move(*plain), choices);
  }

private:
  static constexpr std::array kTried = {Arrangement::Soa, Arrangement::Transposed, Arrangement::Padded};

  Plan scheduled(bool mayDecline) const {
    Plan plan = source_;
    schedule_(plan, mayDecline);
    priceAccesses(plan);
    return plan;
  }

  /// Nothing if no array is converted, or if that fails and no clause insists.
  std::optional<Variant> attempt(const Choices &choices) const {
    if (std::ranges::count(choices, Arrangement::Source) == std::ssize(choices))
      return std::nullopt;
    try {
      Variant variant = rearrange(region_, source_, choices, [&](Plan &plan) { schedule_(plan, mayDecline_); });
      priceAccesses(variant.plan);
      return variant;
    } catch (const Refusal &refusal) {
      if (!wishes_.clause)
        return std::nullopt;
      if (refusal.site)
        throw;
      throw unhonoured(wishes_.clause, refusal.reason);
    }
  }

  /// With this arrangement for the subjects that it promises to help, and that nobody has asked anything of.
  Choices widened(Choices choices, Arrangement arrangement) const {
    for (size_t i = 0; i < choices.size(); ++i)
      if (!wishes_.arrangements[i] && subjects_[i].promising == arrangement)
        choices[i] = arrangement;
    return choices;
  }

  /// A conversion costs as much as a sweep, so there must be several.
  bool mayPay() const {
    const auto &mapping = region_.requests.mapping;
    return (!mapping || mapping->value != Mapping::Parallel) &&
           (source_.commands.size() > 1 || !std::holds_alternative<Launch>(source_.commands[0]));
  }

  std::vector<Variant> cheapest(Plan plain, Choices choices) const {
    std::optional<Variant> best;
    const auto consider = [&](const Choices &more) {
      std::optional<Variant> other = more != choices && mayPay() ? attempt(more) : std::nullopt;
      if (other && paybackOf(other->plan, plain) && (!best || paybackOf(other->plan, best->plan))) {
        best = std::move(other);
        choices = more;
      }
    };
    // A pipeline's kernel takes its inputs and outputs as they are, and needs planes only in between.
    if (asInteger(iterationsOf(plain)) == 0) {
      Choices between = widened(choices, Arrangement::Soa);
      for (size_t i = 0; i < between.size(); ++i)
        between[i] = subjects_[i].isPassedOn ? between[i] : choices[i];
      if (between != widened(choices, Arrangement::Soa))
        consider(between);
    }
    for (const Arrangement arrangement : kTried)
      consider(widened(choices, arrangement));
    if (!best)
      return {{boolean(true), {}, std::move(plain)}};
    const std::int64_t payback = paybackOf(best->plan, plain).value_or(0);
    return inOrder(std::move(*best),
                   payback == 0
                       ? "it costs less, conversions included"
                       : fmt::format("it makes up for the conversions in {} step{}", payback, payback == 1 ? "" : "s"),
                   payback, std::move(plain));
  }

  static std::vector<Variant> inOrder(Variant converted, const std::string &why, std::int64_t payback, Plan plain) {
    for (Conversion &conversion : converted.plan.conversions)
      conversion.description += ": " + why;
    std::vector<std::string> conditions;
    if (!isTrue(converted.when))
      conditions.emplace_back("the arrays can be converted");
    if (const Expr pays = lessEqual(index(payback), iterationsOf(plain)); payback > 1 && !isTrue(pays)) {
      converted.when = both(pays, converted.when);
      conditions.push_back(fmt::format("there are at least {} steps", payback));
    }
    converted.qualifier = fmt::format("{}", fmt::join(conditions, " and "));
    if (conditions.empty())
      return {std::move(converted)};
    return {std::move(converted), {boolean(true), "the arrays are not converted", std::move(plain)}};
  }

  const Region &region_;
  const Plan &source_;
  const Scheduler &schedule_;
  bool mayDecline_;
  std::vector<LayoutSubject> subjects_;
  Wishes wishes_;
};

} // namespace

std::vector<Variant> planLayouts(const Region &region, const Plan &source, const Scheduler &schedule, bool mayDecline) {
  return LayoutChooser(region, source, schedule, mayDecline).run();
}

} // namespace systole
