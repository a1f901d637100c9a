// What a Call and its Arrays have been told, and what they hold on the device.
#pragma once

#include "device_buffer.h"
#include "gathered.h"
#include "host_memory.h"
#include "memory_kind.h"

#include <systole/rows.h>

#include <cinttypes>
#include <list>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

struct systole_scope;

namespace systole::detail {

class Backlog;
class Resident;
struct Step;
class Verification;

struct ArrayState {
  explicit ArrayState(std::pmr::memory_resource *memory)
      : read(memory), maybeRead(memory), written(memory), partlyWritten(memory) {}

  const char *name = nullptr;
  Address pointer = 0;
  Element element;
  Array::Kind kind = Array::Grid;

  Footprints read, maybeRead, written;
  Footprints partlyWritten; // those in which the loop may skip cells; Call::begin adds them to the end of `written`
  bool maybeReadAnywhere = false;
  bool isPatchy = false;      // the loop may skip some of what is declared, which then need not exist
  bool isSpeculative = false; // kernels read such bytes all the same
  bool refusesDataScope = false, refusesSurvey = false;
  bool isScattered = false;                                                    // see scatter.h
  std::vector<std::vector<Range>> readBoxes, writtenBoxes, partlyWrittenBoxes; // only for SYSTOLE_VERIFY

  std::optional<Index> objectBytes; // see Array::holds
  Index end = kMaxOffset;           // footprints are cut off here
  Interval declared;                // the hull of the boxes in `read` and `written`
  Interval certain;                 // the hull of the bytes that the loop is sure to touch
  Interval loadable;                // the hull of the bytes that kernels may read without asking
  Interval needed;                  // the hull of the bytes whose values matter on entry
  Interval inspected;
  Interval scattered;
  size_t scatteredParts = 0;         // the last of `written`, which no box has declared
  std::optional<Interval> allocated; // see allocatedPartOf()
  DeviceBuffer missed;               // an Extent, while the array is surveyed

  Memory memory = Memory::Host;
  Address device = 0; // the counterpart of `pointer`
  Address pinned = 0; // the same in place, if its anchor is in pinned memory
  Resident *resident = nullptr;
  bool isImage = false;          // `pointer` is to the backlog's copy of it, or to a series
  bool isAdopted = false;        // by the implicit scope
  bool staysOutOfScope = false;  // unless that holds all of it already
  bool isWhollyResident = false; // with all that the data may lead the loop to read
  DeviceBuffer buffer;
  std::shared_ptr<const DeviceBuffer> sharedBuffer; // instead, once results that may outlive the call are in it
  Interval buffered;
  DeviceBuffer before;         // the hull of `partlyWritten`, as it was copied in
  Interval beforeBytes;        // which that is
  DeviceBuffer mirror;         // a second copy, for kernels that cannot update in place
  Address home = 0, spare = 0; // with a mirror: what `device` was before, and the copy that it is not now
  DeviceBuffer aside;          // where the fringes of a pipeline wait
  ArrayState *block = nullptr; // a Temporary that holds this one, and its mirror too
  Index offsetInBlock = 0;

  bool isTemporary() const { return kind == Array::Temporary; }
  bool touched() const { return !declared.empty() || mayReadUndeclared(); }
  bool mayReadUndeclared() const { return maybeReadAnywhere || !declared.contains(hull(maybeRead)); }
  bool onHost() const { return memory == Memory::Host && !resident; }
  bool copied() const { return onHost() && (kind == Array::Grid || kind == Array::Scratch); }
  Interval span() const { return hull(declared, inspected); }
  Interval addresses() const { return addressesOf(pointer, span()); }

  Footprints whollyWrittenParts() const {
    return {written.begin(), written.end() - static_cast<std::ptrdiff_t>(partlyWritten.size())};
  }
  /// Those that a pass may store to. Its sources lie among them.
  Footprints declaredWrites() const {
    return {written.begin(), written.end() - static_cast<std::ptrdiff_t>(scatteredParts)};
  }
  /// A byte that is as likely as any to exist. The pointer itself may not, as when subscripts start at one.
  Index anchor() const {
    return certain.empty() ? std::max(declared.begin, std::min<Index>(declared.end - 1, 0)) : certain.begin;
  }
  /// For memory that is not the runtime's own, and so has no room for the rest of the boxes.
  void cutSpan() { declared.end = std::min(declared.end, end); }

  /// Its first copy on the device has moved.
  void moveTo(Address counterpart) {
    (spare != 0 && device != home ? spare : device) = counterpart;
    home = counterpart;
  }
};

struct TableState {
  const char *name;
  Address table;
  std::vector<TableLevel> levels;
  Index unit, element;
  bool isWritten;
  Rows rows = {};
  std::vector<Index> pitches = {}; // in bytes
  Address origin = 0;
  std::shared_ptr<Gathered> gathered = {}; // unless its rows are used in place
};

struct LoadedValue {
  const char *name;
  Address object;
  Footprint bytes;
  Memory memory;
  std::uint64_t bits; // of its first bytes
};

struct LiveOut {
  const char *name;
  Address variable;
  const void *value;
  Element element;
  Memory memory;
  bool wasLoaded;
  std::optional<std::uint64_t> before; // the bits that the call loaded from it, if those are all
  ArrayState *temporary = nullptr;     // holds the value instead, at `offset`
  Index offset = 0;

  Interval bytes() const { return {0, element.bytes}; }
};

struct CallState {
  CallState(Site site, Rounding rounding);
  CallState(const CallState &) = delete;
  CallState &operator=(const CallState &) = delete;
  ~CallState();

  KeptErrno keptErrno;
  StreamFacts streamFacts;
  Site site;
  Rounding rounding;
  systole_scope *scope;       // the implicit one, if the region is part of a split statement
  Backlog *replaying;         // if that is what makes this call
  std::unique_ptr<Step> step; // if it may be put off
  std::vector<std::vector<char>> series;
  bool isPostponed = false;
  unsigned char arena[7168];
  std::pmr::monotonic_buffer_resource memory; // `arena`, and then a pool
  std::pmr::list<ArrayState> arrays{&memory}; // a list, since each Array points to its element
  std::pmr::list<TableState> tables{&memory};
  std::pmr::vector<LoadedValue> loaded{&memory};
  std::pmr::vector<LiveOut> liveOuts{&memory};
  std::pmr::vector<DeviceBuffer> workspaces{&memory};
  std::pmr::vector<std::pair<const ArrayState *, const ArrayState *>> inPlace{&memory}; // output, input
  std::optional<std::string> failure;                                                   // the first check that failed
  std::optional<std::string> lastingFailure;                                            // the same, under any plan
  std::shared_lock<std::shared_mutex> residence; // held while arrays point to data scopes' residents
  std::unique_ptr<Verification> verification;
  std::vector<std::uint64_t> marking; // the marker that is being launched, and all that decides its marks
  std::vector<Resident *> marked;     // those that may remember it

  const Leg *leg = nullptr;  // the innermost
  int plansPassedOver = 0;   // see Call::tryToBegin
  bool needsNearest = false; // see Call::requireRoundingToNearest
  bool hasCaughtUp = false;  // with the work that was on the stream before it
  bool inspecting = false;
  bool computed = false; // a kernel other than a survey has been launched
  Index launches = 0;

  void fail(std::string cause) {
    if (!failure)
      failure = std::move(cause);
  }
};

} // namespace systole::detail
