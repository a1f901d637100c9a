// Host memory that has a copy on the device from one call to the next. Intervals and footprints here hold addresses.
//
// Each byte's current value is on the device alone if it is `written`, else on the host alone if it is `missing`, and
// else on both. Only written bytes are ever stored to the host, so borders and padding are left alone.
// Where regions may have skipped cells, the bytes are `partlyWritten`, and a snapshot tells which ones they changed.
// In a data scope, marks tell of stores that changed nothing on the device; see marks.cpp.
#pragma once

#include "../call/device_buffer.h"
#include "../call/host_memory.h"
#include "byte_set.h"
#include "rescued.h"

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace systole::detail {

class Resident {
public:
  /// The device has room for `room`, which holds `extent`. All of it is missing at first.
  Resident(Site site, const char *name, Interval extent, Interval room);
  Resident(const Resident &) = delete;
  Resident &operator=(const Resident &) = delete;
  ~Resident();

  const char *name() const { return name_.c_str(); }
  Interval extent() const { return extent_; }
  Interval room() const { return room_; }
  int device() const { return buffer_.device(); }
  Address counterpartOf(Address host) const { return host + shift_; }

  /// Each makes these bytes current on one side, and has finished with the host's memory when it returns.
  void sendToDevice(Site site, Interval bytes, bool mayHaveHoles = false);
  void bringToHost(Site site, Interval bytes);
  /// For a call that may write some elements of these footprints, which count from `base`.
  void preparePartialWrites(Site site, Address base, const Footprints &footprints, Index granule);
  /// The host has changed all of these bytes, or else any of them that the device has not written.
  void hostWrote(Interval bytes);
  void forgetUnwritten(Interval bytes);

  // A call that uses the device's copy comes between these two. Whichever streams and threads make the calls, each
  // one's kernels follow those of the calls that ended before it began.
  void beginUse(Site site);
  void endUse(Site site, Address base, const Footprints &wholly, const Footprints &partly);

  /// Whether it will copy back only the elements that seem written.
  bool takesMarks();
  /// The counterpart of an address among its marks, which are zero at first and once their bytes have crossed.
  Address marksOf(Site site, Address host);
  /// A marking is any list of numbers that decides some marks. The last few whose marks are still there are remembered.
  bool hasMarksOf(const std::vector<std::uint64_t> &marking);
  void noteMarksOf(const std::vector<std::uint64_t> &marking);
  /// Tells the device's present contents from all others, of any resident. Nothing if a graph may change them.
  std::optional<std::uint64_t> version();

  /// Saves what only the device holds, for bringToHost to use once CUDA has shut down. The host's own bytes are left
  /// alone: a scope that is never ended may have outlived them. A failure is an error only if the data is wanted.
  void rescue() noexcept;

  /// Grows, within its room.
  void extendTo(Interval extent);
  /// Takes over the contents of one whose extent lies in this one's.
  void absorb(Site site, Resident &other);

  bool isScratch = false;  // nothing of it will be copied back
  bool holdsBytes = false; // it could be a string
  int moves = 0;           // to larger rooms

private:
  void followLastUse(Site site);
  void deliverRescued(Site site, const Footprints &wholly, const Footprints &partly);
  void takeSnapshot(Site site);
  void updateSnapshot(Site site, Interval bytes);
  void clearMarks(Site site, Interval bytes);
  void copyOnDevice(Site site, Address targetShift, Address sourceShift, const Footprints &footprints) const;

  std::mutex mutex_;
  std::string name_;
  Interval extent_, room_;
  DeviceBuffer buffer_;
  Address shift_;
  DeviceBuffer snapshotBuffer_, marksBuffer_;
  Snapshot snapshot_; // of the device's copy, as each byte was when it last crossed to or from the host
  ByteSet written_, partlyWritten_, missing_;
  ByteSet replayed_, partlyReplayed_; // what captured graphs write, which they may have done again at any time
  std::deque<std::vector<std::uint64_t>> markings_;
  std::uint64_t version_ = 0; // zero until it is asked for
  Rescued rescued_, rescuedSnapshot_, rescuedMarks_;
  cudaEvent_t lastUse_ = nullptr;
  unsigned long long lastStream_ = 0;
};

/// Residents whose extents do not overlap.
class Residents {
public:
  bool empty() const { return byEnd_.empty(); }
  /// The lowest one that overlaps `bytes`, if any does.
  Resident *firstIn(Interval bytes) const;
  template <class Action> void forEachIn(Interval bytes, Action action) const {
    while (Resident *resident = firstIn(bytes)) {
      bytes.begin = resident->extent().end;
      action(*resident);
    }
  }
  Resident &add(std::unique_ptr<Resident> resident);
  std::unique_ptr<Resident> remove(const Resident &resident);

private:
  std::map<Index, std::unique_ptr<Resident>> byEnd_;
};

} // namespace systole::detail
