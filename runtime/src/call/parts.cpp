#include "overlap.h"
#include "state.h"

#include <systole/parts.h>

namespace systole {

using namespace detail;

struct Rounds::State {
  struct Touch {
    const ArrayState *array;
    const int *round;
    bool writes;
    Interval hull;
    std::optional<Footprint> bytes; // or else any
  };
  std::vector<Touch> touches;
  int *round = nullptr;
};

Rounds::Rounds() : state_(new State) {
  constexpr size_t kUsualTouches = 128;
  state_->touches.reserve(kUsualTouches);
}

Rounds::~Rounds() { delete state_; }

void Rounds::start(int &round) {
  round = 0;
  state_->round = &round;
}

void Rounds::touches(const Array &array, Index origin, const Box *box, bool writes) {
  if (box && isEmpty(*box))
    return;
  State::Touch touch = {array.state_, state_->round, writes, {-kMaxOffset, kMaxOffset}, std::nullopt};
  if (box && origin > -kMaxOffset && origin < kMaxOffset)
    touch.bytes = footprintOf(*box, array.state_->element.bytes);
  if (touch.bytes) {
    touch.bytes->offset += origin;
    touch.hull = touch.bytes->hull();
  }
  int &round = *state_->round;
  for (const State::Touch &earlier : state_->touches)
    if (earlier.array == touch.array && (earlier.writes || writes) && earlier.round != &round &&
        *earlier.round >= round && !intersection(earlier.hull, touch.hull).empty() &&
        (!earlier.bytes || !touch.bytes || mayOverlap(0, *earlier.bytes, 0, *touch.bytes)))
      round = *earlier.round + 1;
  state_->touches.push_back(touch);
}

} // namespace systole
