// In `i = (z * n + y) * n + x; b[i] = a[i + sy] - a[i + sz]`, nothing says that sy is n, or that sz is n * n. But no
// other read has a neighbour along y or z, so they are likely to be. And where one nest indexes an array by n and
// another by level.n, those are likely to be equal. See strides_in_variables.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kFarthestNeighbour = 16;
constexpr size_t kMaxReadings = 2, kMaxStrideVariables = 3;

/// A dimension along which nothing is read at a constant offset.
struct OpenAxis {
  Polynomial stride;
  std::string counter;
  auto operator<(const OpenAxis &other) const { return stride < other.stride; }
  bool operator==(const OpenAxis &other) const { return stride == other.stride; }
};

/// How far each access lies from the first with the same counters, in elements.
std::vector<Polynomial> shiftsOf(const std::vector<Polynomial> &addresses) {
  std::map<Polynomial, Polynomial> firsts;
  std::vector<Polynomial> shifts;
  for (const Polynomial &address : addresses) {
    const Polynomial fixed = invariantPartOf(address);
    shifts.push_back(fixed - firsts.emplace(address - fixed, fixed).first->second);
  }
  return shifts;
}

class StrideGuesser {
public:
  explicit StrideGuesser(const Region &region) {
    const std::vector<Access> accesses = userAccessesOf(region.statements);
    for (const Access &access : accesses)
      for (const Expr size : hostScalarsOf(access.counters()))
        excluded_.insert(size);
    for (const auto &[array, group] : byArray(accesses))
      look(group);
  }

  std::vector<Reading> readings() const {
    std::map<std::vector<OpenAxis>, std::vector<Expr>> groups;
    for (auto [variable, axes] : candidates_) {
      std::erase_if(axes, [&](const OpenAxis &axis) { return taken_.contains(axis.stride); });
      if (!excluded_.contains(variable))
        groups[axes].push_back(variable);
    }
    std::vector<Reading> all;
    for (const auto &[axes, variables] : groups) {
      const std::vector<Reading> own = readingsOf(variables, axes);
      all.resize(std::max(all.size(), own.size()), all.empty() ? Reading{} : all.back());
      for (size_t i = 0; i < all.size() && !own.empty(); ++i)
        all[i].insert(own[std::min(i, own.size() - 1)].begin(), own[std::min(i, own.size() - 1)].end());
    }
    return all;
  }

private:
  void look(const std::vector<Access> &group) {
    std::vector<Polynomial> addresses;
    std::map<Polynomial, std::string> strides;
    for (const Access &access : group) {
      const Polynomial &address = addresses.emplace_back(expandAddress(access.bytes).dividedBy(bytesOf(access.type)));
      for (const auto &[varying, coefficient] : coefficientsOf(address))
        if (varying.size() == 1 && std::ranges::count(access.counters(), varying[0]) > 0)
          strides.emplace(coefficient, varying[0]->name);
      for (const auto &[monomial, coefficient] : address.terms())
        if (monomial.size() > 1 || std::abs(coefficient) > kFarthestNeighbour)
          excluded_.insert(monomial.begin(), monomial.end());
    }
    if (strides.size() < 2)
      return;
    std::vector<OpenAxis> axes; // largest first
    axes.reserve(strides.size());
    for (const auto &[stride, counter] : strides)
      axes.push_back({stride, counter});
    std::ranges::sort(axes, std::greater(), [](const OpenAxis &axis) {
      return std::pair(axis.stride.terms().begin()->first.size(), axis.stride.content());
    });

    for (const Polynomial &shift : shiftsOf(addresses)) {
      for (const OpenAxis &axis : axes)
        for (std::int64_t cells = 1; cells <= kFarthestNeighbour; ++cells)
          if (shift == axis.stride * cells || shift == axis.stride * -cells)
            taken_.insert(axis.stride);
      for (const auto &[monomial, coefficient] : shift.terms())
        if (monomial.size() == 1 && isHostScalar(monomial[0]))
          candidates_.emplace(monomial[0], axes);
    }
    excludePlanes(group, addresses);
  }

  /// A sweep that stores to `f[i]` and `f[i + size]` has planes.
  void excludePlanes(const std::vector<Access> &group, const std::vector<Polynomial> &addresses) {
    size_t depth = 0;
    for (const Access &access : group)
      depth = std::max(depth, access.bytes->variables.size());
    std::vector<Polynomial> stored;
    for (size_t i = 0; i < group.size(); ++i)
      if (group[i].writes && group[i].bytes->variables.size() == depth)
        stored.push_back(invariantPartOf(addresses[i]));
    for (const Polynomial &place : stored)
      for (const Polynomial shift = place - stored.front(); const auto &[monomial, coefficient] : shift.terms())
        excluded_.insert(monomial.begin(), monomial.end());
  }

  /// As `sy`, `stride_y` and `yStep` are after y.
  static bool isNamedAfter(Expr variable, const std::string &counter) {
    const auto lower = [](std::string name) {
      std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
      std::erase(name, '_');
      return name;
    };
    const std::string name = lower(variable->name), axis = lower(counter);
    return name.ends_with(axis) || (name.starts_with(axis) && !name.starts_with("idx") && !name.starts_with("inc"));
  }

  /// Their names decide. Failing that, they take the largest strides in their own order, or else in reverse.
  static std::vector<Reading> readingsOf(std::vector<Expr> variables, std::vector<OpenAxis> axes) {
    if (variables.size() > std::min(axes.size(), kMaxStrideVariables))
      return {};
    Reading byName;
    std::erase_if(variables, [&](Expr variable) {
      const auto axis =
          std::ranges::find_if(axes, [&](const OpenAxis &a) { return isNamedAfter(variable, a.counter); });
      if (axis == axes.end())
        return false;
      byName[variable] = axis->stride;
      axes.erase(axis);
      return true;
    });
    std::ranges::sort(variables, {}, [](Expr variable) { return std::pair(variable->name, variable); });
    std::erase_if(
        axes, [&, spare = axes.size() > variables.size()](const OpenAxis &axis) { return spare && axis.stride == 1; });
    std::vector<Reading> readings(axes.size() > 1 && !variables.empty() ? kMaxReadings : 1, byName);
    for (size_t i = 0; i < variables.size(); ++i) {
      readings.back()[variables[i]] = axes[i].stride;
      readings.front()[variables[i]] = axes[axes.size() - 1 - i].stride;
    }
    return readings;
  }

  std::map<Expr, std::vector<OpenAxis>> candidates_;
  std::set<Expr> excluded_;
  std::set<Polynomial> taken_;
};

/// The variables in the strides of an access, those of the smallest first.
std::vector<Expr> pitchesOf(const Access &access) {
  std::set<std::pair<size_t, Expr>> found;
  for (const auto &[varying, coefficient] : coefficientsOf(expandAddress(access.bytes)))
    for (const auto &[monomial, factor] : varying.empty() ? Polynomial::Terms{} : coefficient.terms())
      for (const Expr atom : monomial)
        found.insert({monomial.size(), atom});
  std::vector<Expr> pitches;
  for (const auto &[degree, atom] : found)
    if (isHostScalar(atom) && std::ranges::count(pitches, atom) == 0)
      pitches.push_back(atom);
  return pitches;
}

Reading equalPitchesOf(const Region &region) {
  Reading reading;
  std::set<Expr> kept;
  // Buffers that take turns are one array here: two images may swap their pixels, and keep their own widths.
  Substitution leaders;
  forEachBody(region.statements, [&](const Body &, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops)
      for (const Ring &ring : loop->rings)
        for (const Expr role : ring.roles)
          leaders[role] = ring.roles.front();
  });
  const auto leaderOf = [&](Expr array) {
    while (leaders.contains(array) && leaders.at(array) != array)
      array = leaders.at(array);
    return array;
  };
  // So are those that a flat loop takes element by element, as a copy does.
  const std::vector<Access> accesses = userAccessesOf(region.statements);
  std::map<std::pair<size_t, Expr>, Expr> alike;
  for (const Access &access : accesses)
    if (!access.bytes->variables.empty() && pitchesOf(access).empty()) {
      const Expr leader = leaderOf(alike.emplace(std::pair(access.body, access.bytes), access.array).first->second);
      const Expr own = leaderOf(access.array);
      leaders[own] = leader;
    }
  std::map<Expr, std::vector<Access>> groups;
  for (const Access &access : accesses)
    if (!pitchesOf(access).empty())
      groups[leaderOf(access.array)].push_back(access);
  for (const auto &[array, group] : groups) {
    const std::vector<Expr> first = pitchesOf(group.front());
    for (const Access &access : group) {
      const std::vector<Expr> own = pitchesOf(access);
      if ((access.body == group.front().body && access.array == group.front().array) ||
          access.loops.size() != group.front().loops.size() || own.size() != first.size())
        continue;
      for (size_t i = 0; i < own.size(); ++i)
        if (std::ranges::count(first, own[i]) == 0 && !kept.contains(own[i]) && !reading.contains(first[i])) {
          reading.emplace(own[i], Polynomial::atom(first[i]));
          kept.insert(first[i]);
        }
    }
  }
  return reading;
}

/// A view has a variable for the stride of every axis. That of the innermost loop is most likely one element.
Reading unitStridesOf(const Region &region) {
  Reading reading;
  std::set<Expr> others;
  for (const Access &access : userAccessesOf(region.statements)) {
    const auto strides = coefficientsOf(expandAddress(access.bytes));
    const auto inner = access.loops.empty() ? strides.end() : strides.find({access.loops.back().counter});
    const bool isDense = std::ranges::any_of(
        strides, [](const auto &entry) { return !entry.first.empty() && entry.second.asConstant(); });
    Expr own;
    if (inner != strides.end() && !isDense && inner->second.terms().size() == 1)
      if (const auto &[monomial, bytes] = *inner->second.terms().begin();
          monomial.size() == 1 && bytes == bytesOf(access.type))
        reading[own = monomial[0]] = 1;
    for (const auto &[varying, stride] : strides)
      for (const auto &[monomial, coefficient] : varying.empty() ? Polynomial::Terms{} : stride.terms())
        std::ranges::copy_if(monomial, std::inserter(others, others.end()), [&](Expr atom) { return atom != own; });
    std::ranges::copy(hostScalarsOf(access.counters()), std::inserter(others, others.end()));
  }
  std::erase_if(reading, [&](const auto &entry) { return others.contains(entry.first); });
  return reading;
}

} // namespace

std::vector<PlainForm> guessStrides(const PlainForm &form) {
  const Region &region = form.region;
  std::vector<PlainForm> forms;
  for (const Reading &reading : StrideGuesser(region).readings())
    forms.push_back(withValues(form, reading, PlainForm::IfSystolic));
  if (const Reading reading = unitStridesOf(region); !reading.empty())
    forms.push_back(withValues(form, reading, PlainForm::IfSystolic));
  if (const Reading reading = equalPitchesOf(region); !reading.empty())
    forms.push_back(withValues(form, reading, PlainForm::IfItFuses));
  forms.push_back(form);
  return forms;
}

} // namespace systole
