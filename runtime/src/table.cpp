// Small read-only arrays, which travel as kernel arguments.
#include "state.h"

#include <cstring>

namespace systole {

using namespace detail;

Array::TablePart Array::fillTable(void *values, Index valueBytes, int count, Index firstElement) const {
  const Interval bytes = state_->span();
  if (bytes.empty())
    return {nullptr, 0, 0};
  const Index origin = firstElement * valueBytes;
  const Index begin = std::clamp<Index>((bytes.begin - origin + valueBytes - 1) / valueBytes, 0, count);
  const Index end = std::clamp<Index>((bytes.end - origin) / valueBytes, begin, count);
  if (onHost())
    std::memcpy(static_cast<char *>(values) + begin * valueBytes, byteAt(state_->pointer, origin + begin * valueBytes),
                (end - begin) * valueBytes);
  return {onHost() ? nullptr : byteAt(state_->device, origin), static_cast<int>(begin), static_cast<int>(end)};
}

} // namespace systole
