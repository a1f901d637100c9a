// A Call's side of the Backlog.
#include "../residency/implicit_scope.h"
#include "../residency/residence.h"

namespace systole {

using namespace detail;

int Call::countSteps(Closure again, std::initializer_list<Bits> now, std::initializer_list<Bits> next, int ahead,
                     int warmUp) {
  if (state_->replaying)
    return state_->replaying->count();
  const auto bitsOf = [](std::initializer_list<Bits> values) {
    std::vector<std::uint64_t> bits;
    for (const Bits &value : values)
      bits.push_back(value.bits);
    return bits;
  };
  if (!state_->scope)
    return 1;
  std::vector<std::uint64_t> closure((again.size + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t));
  std::memcpy(closure.data(), again.bytes, again.size);
  state_->step = std::make_unique<Step>(Step{again.launcher.bits, again.invoke, std::move(closure), bitsOf(now),
                                             bitsOf(next), ahead, warmUp, state_->plansPassedOver});
  return 1;
}

const void *Call::seriesOf(Bits value, Index bytes) {
  if (state_->step)
    state_->step->values.push_back(value.bits);
  const size_t number = state_->series.size();
  std::vector<char> &series = state_->series.emplace_back();
  for (const std::uint64_t bits : state_->replaying ? state_->replaying->seriesOf(number) : std::vector{value.bits})
    series.insert(series.end(), byteAt(addressOf(&bits), 0), byteAt(addressOf(&bits), bytes));
  return series.data();
}

void *Call::gridArray(void *array, const void *next, Index cellBytes, std::initializer_list<Layers> read,
                      std::initializer_list<Layers> written) {
  const auto marginOf = [](std::initializer_list<Layers> layers) {
    Margin margin = {};
    std::copy_backward(layers.begin(), layers.end(), margin.end());
    return layers.size() > 0 ? std::optional(margin) : std::nullopt;
  };
  if (state_->step)
    state_->step->grid.roles.push_back(
        {addressOf(array), addressOf(next), cellBytes, marginOf(read), marginOf(written)});
  return state_->replaying ? byteAt(state_->replaying->halos.standInFor(addressOf(array)), 0) : array;
}

Index Call::gridEnd(int axis, Index first, Index end) {
  if (state_->step) {
    state_->step->grid.cells.at(axis) = {first, end};
    state_->step->grid.dimensions = axis + 1;
  }
  return state_->replaying ? first + state_->replaying->halos.countAlong(axis).value_or(end - first) : end;
}

Index Call::gridExtent(int axis, Index extent) {
  if (state_->step)
    state_->step->grid.extents.at(axis).insert(extent);
  const std::optional<Index> count = state_->replaying ? state_->replaying->halos.countAlong(axis) : std::nullopt;
  return count ? *count + 2 * state_->replaying->halos.ghosts() : extent;
}

void Call::needsOnAllRanks(std::initializer_list<Bits> values) {
  for (const Bits &value : values)
    if (state_->step)
      state_->step->grid.values.push_back(value.bits);
}

bool Call::isPostponed() const { return state_->isPostponed; }

bool Call::looksAhead() const { return state_->replaying && state_->replaying->looksAhead(); }

bool Call::finishAhead(const ResultLog &log) {
  state_->replaying->keepAhead(*state_, log);
  leaveResidents(*state_);
  return true;
}

} // namespace systole
