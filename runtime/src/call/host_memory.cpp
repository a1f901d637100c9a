#include "host_memory.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace systole::detail {
namespace {

template <class Word> Word wordAt(Address base, Index offset) {
  Word word = 0;
  std::memcpy(&word, byteAt(base, offset), sizeof word);
  return word;
}

template <class Word> void copyChanged(Address target, Address source, Interval run, Snapshot before) {
  for (Index at = run.begin; at < run.end; at += sizeof(Word))
    if (const Word now = wordAt<Word>(source, at);
        now != wordAt<Word>(before.base, at) || (before.hasMarks && wordAt<Word>(before.marks, at) != 0))
      std::memcpy(byteAt(target, at), &now, sizeof now);
}

void copyRun(Address target, Address source, Interval run, Snapshot before) {
  char *to = byteAt(target, run.begin);
  if (!before) {
    std::memcpy(to, byteAt(source, run.begin), run.size());
    return;
  }
  switch (granuleOf(addressOf(to) | run.size(), before.granule)) {
  case 8:
    return copyChanged<std::uint64_t>(target, source, run, before);
  case 4:
    return copyChanged<std::uint32_t>(target, source, run, before);
  case 2:
    return copyChanged<std::uint16_t>(target, source, run, before);
  default:
    return copyChanged<std::uint8_t>(target, source, run, before);
  }
}

} // namespace

Index copyReadable(void *to, const void *from, Index bytes) {
  Index copied = 0;
  for (Index at = 0; at < bytes;) {
    const Address next = addressOf(from) + at;
    const iovec local{byteAt(addressOf(to), at), static_cast<size_t>(bytes - at)},
        remote{byteAt(next, 0), local.iov_len};
    const Index done = process_vm_readv(static_cast<pid_t>(syscall(SYS_gettid)), &local, 1, &remote, 1, 0);
    if (done < 0 && errno != EFAULT)
      return -1;
    copied += std::max<Index>(done, 0);
    at += done > 0 ? done : kPageBytes - static_cast<Index>(next % kPageBytes);
  }
  return copied;
}

Index granuleOf(Address pointer, Index elementBytes) { return Index{1} << __builtin_ctzll(pointer | elementBytes | 8); }

void copyRuns(Address target, Address source, const Footprint &footprint, Interval window, Snapshot before) {
  if (footprint.rank == 0) {
    if (const Interval run = intersection(footprint.hull(), window); !run.empty())
      copyRun(target, source, run, before);
    return;
  }
  const Interval slices = footprint.slicesMeeting(window);
  if (footprint.rank > 1) {
    for (Index i = slices.begin; i < slices.end; ++i)
      copyRuns(target, source, footprint.slice(i), window, before);
    return;
  }
  for (Index i = slices.begin; i < slices.end; ++i) { // Runs may be single members, too short to pay for slice().
    const Index begin = footprint.offset + i * footprint.axes[0].stride;
    copyRun(target, source, intersection({begin, begin + footprint.runBytes}, window), before);
  }
}

} // namespace systole::detail
