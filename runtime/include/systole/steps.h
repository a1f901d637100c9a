// What the launcher of a region that is one step of a loop on the host tells the runtime. Calls are then put off, and
// made later as one call of many steps. See src/residency/backlog.h.
#pragma once

#include <systole/call.h>

namespace systole {

/// A launcher with its arguments, to be called again.
template <class Again> struct Replay {
  Bits launcher;
  Again again;
};

template <class... Parameters> auto replayOf(int (*launcher)(Parameters...), Parameters... arguments) {
  const auto again = [=] { return launcher(arguments...); };
  return Replay<decltype(again)>{launcher, again};
}

template <class Again>
int Call::steps(const Replay<Again> &replay, std::initializer_list<Bits> now, std::initializer_list<Bits> next,
                int ahead, int warmUp) {
  const auto invoke = [](const void *again) { return (*static_cast<const Again *>(again))(); };
  const Closure again = {replay.launcher, invoke, &replay.again, sizeof(Again)};
  return countSteps(again, now, next, ahead, warmUp);
}

/// Device memory for what each step of a pass hands back: a word for each result.
class ResultLog : Workspace {
public:
  ResultLog(Call &call, int steps, int results)
      : Workspace(call, Index{steps} * results * Index{sizeof(std::uint64_t)}, false), steps(steps), results(results) {}
  std::uint64_t *device() const { return Workspace::device<std::uint64_t>(); }

  const int steps, results;
};

} // namespace systole
