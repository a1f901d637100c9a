#include "halos.h"

#include "../call/changed.h"
#include "../call/stream.h"
#include "../residency/implicit_scope.h"

#include <systole/host.h>

#include <systole/faces.h>

#include <cmath>

namespace systole::detail {
namespace {

using Role = GridStep::Role;

enum Vote : std::uint8_t { Against, Abstains, PutsOff };

constexpr int kFewestSteps = 4, kMostSteps = 63;

/// The strips' share of the work grows with the steps of a pass, and what a pass costs in itself is spread over them.
int stepsOfAPass(const systole_ranks &ranks) {
  int axes = 0;
  for (int axis = 0; axis < ranks.dimensions; ++axis)
    axes += ranks.has_before[axis] || ranks.has_after[axis];
  return std::min(kMostSteps, static_cast<int>(std::sqrt(ranks.thinnest / (axes * ranks.ghosts))) - 1);
}

size_t roleInNextStep(const GridStep &step, Address array) {
  return std::find_if(step.roles.begin(), step.roles.end(), [&](const Role &role) { return role.next == array; }) -
         step.roles.begin();
}

/// The roles that an array takes in turn.
std::uint32_t ringOf(const GridStep &step, size_t role) {
  std::uint32_t ring = 0;
  for (; role < step.roles.size() && (ring >> role & 1) == 0; role = roleInNextStep(step, step.roles[role].array))
    ring |= 1U << role;
  return ring;
}

Margin widest(Margin a, const Margin &b) {
  for (int i = 0; i < 3; ++i)
    a[i] = {std::max(a[i].before, b[i].before), std::max(a[i].after, b[i].after)};
  return a;
}

bool liesWithin(const Margin &inner, const Margin &outer) {
  return std::equal(inner.begin(), inner.end(), outer.begin(),
                    [](Layers a, Layers b) { return a.before <= b.before && a.after <= b.after; });
}

bool sweepsOwnCells(const GridStep &step, const Share &share) {
  bool does = step.dimensions == share.dimensions();
  for (int axis = 0, i = 3 - step.dimensions; does && i < 3; ++axis, ++i)
    does = step.cells[axis].begin == share.ghosts() && step.cells[axis].size() == share.count(i) &&
           (axis == 0 || step.extents[axis] == std::set{share.count(i) + 2 * share.ghosts()});
  return does;
}

/// By their roles in the next step. Nothing unless the ranks compute what one would on the whole grid, when the roles
/// in `pattern` are exchanged before each step.
std::optional<std::vector<Strips::Field>> fieldsOf(const GridStep &step, const Share &share, std::uint32_t pattern) {
  std::vector<Strips::Field> fields;
  for (size_t i = 0; i < step.roles.size(); ++i) {
    const Role &role = step.roles[i];
    const std::uint32_t ring = ringOf(step, i);
    const bool isEverExchanged = (ring & pattern) != 0, isAlone = ring == 1U << i;
    bool changes = false;
    for (size_t other = 0; other < step.roles.size(); ++other)
      changes |= (ring >> other & 1) != 0 && step.roles[other].written;
    const Margin read = role.read.value_or(Margin{}), written = role.written.value_or(Margin{});
    Strips::Field field = {{role.next, share.with(share.allGhosts()), role.cellBytes},
                           isEverExchanged ? share.allGhosts() : widest(read, written),
                           changes ? std::optional(written) : std::nullopt,
                           !liesWithin(read, {}) && (pattern >> i & 1) == 0};
    const auto overlaps = [&](const Strips::Field &other) {
      return !intersection(other.array.addressesOf(share.with(other.used)),
                           field.array.addressesOf(share.with(field.used)))
                  .empty();
    };
    const size_t next = roleInNextStep(step, role.array);
    // What a step leaves in a strip's ghost cells must be what the next exchange would bring.
    const bool losesGhosts = role.written && isEverExchanged && (pattern >> next & 1) == 0;
    if (next == step.roles.size() || losesGhosts || !liesWithin(widest(read, written), share.allGhosts()) ||
        (field.trustsGhosts && (changes || !isAlone)) || (!isAlone && !liesWithin(written, {})) ||
        std::any_of(fields.begin(), fields.end(), overlaps))
      return std::nullopt;
    fields.push_back(field);
  }
  return fields;
}

} // namespace

void Halos::noteStep(const Step &step) {
  const std::set<Address> before = std::exchange(exchanged_, {});
  size_t found = 0;
  pattern_ = 0;
  for (size_t i = 0; i < step.grid.roles.size(); ++i)
    if (before.count(step.grid.roles[i].array) > 0)
      pattern_ |= 1U << i, ++found;
  unexchanged_ = pattern_ = found == before.size() && grids_.size() == 1 ? pattern_ : 0;
  grids_.clear();
}

std::vector<std::uint64_t> Halos::ballotFor(const systole_ranks &ranks, const std::vector<Address> &arrays,
                                            Index cellBytes) const {
  const Step *last = backlog_.last();
  if (pattern_ == 0 || isHopeless_ || (strips_ && ranks.identity != grid_))
    return {};
  if (!last) // An earlier exchange for the same step has caught up, which says nothing of the next step.
    return {exchanged_.empty() ? Against : Abstains};
  const GridStep &step = last->grid;
  Roles roles = 0;
  for (const Address array : arrays) {
    const size_t role = roleInNextStep(step, array);
    if (role == step.roles.size() || step.roles[role].cellBytes != cellBytes || (pattern_ >> role & 1) == 0)
      return {};
    roles |= 1U << role;
  }
  const Share share(ranks);
  if (!strips_ && (stepsOfAPass(ranks) < kFewestSteps || !sweepsOwnCells(step, share) ||
                   !fieldsOf(step, share, pattern_) || isCapturing(scope_.site)))
    return {};
  std::vector<std::uint64_t> ballot = {PutsOff, strips_ ? 1 + backlog_.waiting() : 0, pattern_, unexchanged_, roles};
  ballot.insert(ballot.end(), step.values.begin(), step.values.end());
  ballot.insert(ballot.end(), last->values.begin(), last->values.end());
  return ballot.size() <= SYSTOLE_BALLOT_WORDS ? ballot : std::vector<std::uint64_t>{};
}

bool Halos::putOff(const systole_ranks &ranks, const std::vector<Address> &arrays, Index cellBytes) {
  std::vector<std::uint64_t> ballot = ballotFor(ranks, arrays, cellBytes);
  // Halos that served no step cost more than they saved. A lost vote makes all ranks wait ever longer for the next.
  if (!strips_ && !ballot.empty() && ballot[0] == PutsOff && std::exchange(wereInVain_, false))
    ballot.clear();
  ballot.resize(SYSTOLE_BALLOT_WORDS);
  exchanged_.insert(arrays.begin(), arrays.end());
  grids_.insert(ranks.identity);
  if (!ranks.agree(ranks.grid, ballot.data()) || ballot[0] != PutsOff || (!strips_ && !start(ranks)))
    return false;
  for (const Address array : arrays) {
    unexchanged_ &= ~(1U << roleInNextStep(backlog_.last()->grid, array));
    owedLast_ |= 1U << strips_->numberOf(array);
  }
  if (unexchanged_ == 0)
    owed_ |= std::exchange(owedLast_, 0);
  wereInVain_ &= backlog_.waiting() == 0;
  if (unexchanged_ == 0 && backlog_.waiting() == static_cast<size_t>(strips_->steps()))
    runPass(ranks);
  return true;
}

bool Halos::start(const systole_ranks &ranks) {
  const auto allAgreeThat = [&](bool holds) {
    const std::array<std::uint64_t, SYSTOLE_BALLOT_WORDS> ballot = {holds ? PutsOff : Against};
    isHopeless_ = !ranks.agree(ranks.grid, ballot.data());
    return !isHopeless_;
  };
  backlog_.runSteps();
  const Share share(ranks);
  auto strips = std::make_unique<Strips>(
      scope_.site, scope_, share,
      fieldsOf(backlog_.last()->grid, share, pattern_).value_or(std::vector<Strips::Field>{}), stepsOfAPass(ranks));
  if (!allAgreeThat(strips->areUsable()))
    return false;
  strips->fill(~Strips::Fields{0});
  strips->pack(~Strips::Fields{0});
  strips->trade(ranks);
  if (!allAgreeThat(strips->confirmGhosts()))
    return false;
  for (const Strips::Field &field : strips->fields())
    backlog_.touch(field.array.addressesOf(share.with(field.used)));
  strips_ = std::move(strips);
  grid_ = ranks.identity;
  ghosts_ = ranks.ghosts;
  owed_ = owedLast_ = 0;
  wereInVain_ = true;
  return true;
}

void Halos::runOnStrips(const Strips &strips, const Step *first, size_t count) {
  const Changed theirs(running_, &strips);
  for (const Strips::Strip &strip : strips.all()) {
    const Changed its(strip_, &strip);
    backlog_.run(first, count);
  }
}

/// The strips come first, so that their messages travel while the arrays take their steps.
void Halos::runPass(const systole_ranks &ranks) {
  std::unique_ptr<Strips> strips = std::move(strips_); // An error ends the deep halos.
  const std::vector<Step> steps = backlog_.takeSteps();
  Strips::Fields stale = 0;
  for (const Role &role : backlog_.last()->grid.roles)
    if (const size_t field = strips->numberOf(role.next); role.read && strips->fields()[field].written)
      stale |= 1U << field;
  runOnStrips(*strips, steps.data(), steps.size());
  strips->pack(stale);
  backlog_.run(steps.data(), steps.size());
  strips->repair(true, std::exchange(owed_, 0));
  strips->fill(stale);
  strips->trade(ranks);
  strips_ = std::move(strips);
}

void Halos::finish(const std::vector<Step> &steps) {
  const std::unique_ptr<Strips> strips = std::move(strips_);
  const bool awaitsVote = !steps.empty() && unexchanged_ != 0;
  const size_t agreed = steps.size() - awaitsVote;
  runOnStrips(*strips, steps.data(), agreed);
  backlog_.run(steps.data(), agreed);
  strips->repair(agreed > 0, awaitsVote ? owed_ : owed_ | owedLast_);
  if (!awaitsVote)
    return;
  backlog_.run(&steps.back(), 1);
  if (owedLast_ == 0)
    return;
  runOnStrips(*strips, &steps.back(), 1); // It is between two exchanges, and the first had its vote.
  strips->repair(false, owedLast_);
}

Address Halos::standInFor(Address array) const {
  return strip_ ? strip_->buffers[running_->numberOf(array)].address() : array;
}

std::optional<Index> Halos::countAlong(int axis) const {
  if (!strip_)
    return std::nullopt;
  return strip_->box.along[axis + 3 - running_->dimensions()].size() - 2 * ghosts_;
}

} // namespace systole::detail
