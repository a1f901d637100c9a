// Small read-only arrays, which travel as kernel arguments.
#include "transfer.h"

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
  char *to = static_cast<char *>(values) + begin * valueBytes;
  const char *from = byteAt(state_->pointer, origin + begin * valueBytes);
  if (onHost() && state_->isSpeculative)
    readWhatExists(call_->site, state_->name, to, from, (end - begin) * valueBytes);
  else if (onHost())
    std::memcpy(to, from, (end - begin) * valueBytes);
  return {onHost() ? nullptr : byteAt(state_->device, origin), static_cast<int>(begin), static_cast<int>(end)};
}

} // namespace systole
