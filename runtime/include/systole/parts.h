// Thin nests, such as the walls of a grid, as parts of one kernel. Those that need nothing of each other share a
// launch. Only the call's own sizes show which do: opposite walls meet in a narrow grid.
#pragma once

#include <systole/call.h>

namespace systole {

/// Puts each part in the first round that comes after those of all the earlier parts that it conflicts with.
class Rounds {
public:
  Rounds();
  Rounds(const Rounds &) = delete;
  Rounds &operator=(const Rounds &) = delete;
  ~Rounds();

  // Of the part that was added last. A box counts from `origin`, in bytes. Without one, it may be any element.
  void reads(const Array &array, Index origin, Box box) { touches(array, origin, &box, false); }
  void writes(const Array &array, Index origin, Box box) { touches(array, origin, &box, true); }
  void reads(const Array &array) { touches(array, 0, nullptr, false); }
  void writes(const Array &array) { touches(array, 0, nullptr, true); }

protected:
  /// The new part's round is kept in `round`, which must outlive this.
  void start(int &round);

private:
  struct State;

  void touches(const Array &array, Index origin, const Box *box, bool writes);

  State *state_;
};

} // namespace systole
