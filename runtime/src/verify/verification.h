// SYSTOLE_VERIFY. The kernels run as usual; then their results are set aside, the outputs get their old values again,
// and the original loop runs. Once the two are compared the kernels' results return, so the program goes on as usual.
#pragma once

#include "../call/state.h"

#include <map>

namespace systole::detail {

class Verification {
public:
  static bool isRequested();

  /// Before the kernels. Null, after a warning, if the original loop cannot run.
  static std::unique_ptr<Verification> start(CallState &call);
  /// Once the arrays are on the device.
  void noteMaskedArrays(const CallState &call);
  /// After the kernels.
  void rewind(CallState &call);
  /// After the original loop. Raises an error at the first difference.
  void compare();

  /// The elements of one box, in the order of their addresses.
  struct Cells {
    std::string name;
    Address pointer;
    Element element;
    std::vector<Range> ranges;
    bool isCompared = true, mayBeSkipped = false;
    std::vector<char> before = {}, computed = {};
    Interval known = {-kMaxOffset, kMaxOffset}; // Other bytes may be no part of the array, and are left alone.

    /// By element, where the loop may skip some: whether the kernels changed it. Another thread may own the others.
    std::vector<bool> changed = {};

    bool isKnown(const char *cell) const {
      const auto at = static_cast<Index>(addressOf(cell) - pointer);
      return known.contains({at, at + 1});
    }
    bool isSkipped(size_t number) const { return !changed.empty() && !changed[number]; }
  };

private:
  Site site_{};
  Rounding rounding_ = Rounding::Exact;
  std::vector<Cells> outputs_;
  std::map<const ArrayState *, std::vector<char>> masked_; // what the device held of each one's written bytes
  double largestInput_ = 0;
};

} // namespace systole::detail
