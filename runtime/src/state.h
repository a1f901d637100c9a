// What a Call and its Arrays have been told, and what they hold on the device.
#pragma once

#include "device_buffer.h"
#include "footprint.h"
#include "memory_kind.h"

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

class Resident;
class Verification;

struct ArrayState {
  explicit ArrayState(std::pmr::memory_resource *memory)
      : read(memory), maybeRead(memory), written(memory), partlyWritten(memory), strides(memory) {}

  const char *name = nullptr;
  Address pointer = 0;
  Element element;
  Array::Kind kind = Array::Grid;

  Footprints read, maybeRead, written;
  Footprints partlyWritten; // those of `written` in which the loop skips cells
  bool maybeReadAnywhere = false;
  std::pmr::vector<Index> strides;                         // of the first box, as given
  std::vector<std::vector<Range>> readBoxes, writtenBoxes; // only for SYSTOLE_VERIFY

  Interval declared; // the hull of `read` and `written`
  Interval needed;   // the hull of the bytes whose values matter on entry
  Interval surveyed;
  DeviceBuffer missed; // an Extent, while the array is surveyed

  Memory memory = Memory::Host;
  Address device = 0; // the counterpart of `pointer`
  Resident *resident = nullptr;
  bool isAdopted = false;        // by the implicit scope
  bool isWhollyResident = false; // with all that the data may lead the loop to read
  DeviceBuffer buffer;
  std::shared_ptr<const DeviceBuffer> sharedBuffer; // instead, once results that may outlive the call are in it
  Interval buffered;
  DeviceBuffer mirror;         // a second copy, for kernels that cannot update in place
  Address home = 0, spare = 0; // with a mirror: what `device` was before, and the copy that it is not now
  ArrayState *block = nullptr; // a Temporary that holds this one, and its mirror too
  Index offsetInBlock = 0;

  bool isTemporary() const { return kind == Array::Temporary; }
  bool touched() const { return !declared.empty() || mayReadUndeclared(); }
  bool mayReadUndeclared() const { return maybeReadAnywhere || !declared.contains(hull(maybeRead)); }
  bool onHost() const { return memory == Memory::Host && !resident; }
  bool copied() const { return onHost() && (kind == Array::Grid || kind == Array::Scratch); }
  Interval span() const { return hull(declared, surveyed); }
  Interval addresses() const { return addressesOf(pointer, span()); }

  /// Its first copy on the device has moved.
  void moveTo(Address counterpart) {
    (spare != 0 && device != home ? spare : device) = counterpart;
    home = counterpart;
  }
};

struct LoadedValue {
  const char *name;
  Address object;
  Footprint bytes;
  Memory memory;
};

struct Handback {
  const char *name;
  Address variable;
  const void *value;
  Element element;
  Memory memory;
  ArrayState *temporary = nullptr; // holds the value instead, at `offset`
  Index offset = 0;

  Interval bytes() const { return {0, element.bytes}; }
};

struct CallState {
  CallState(Site site, Rounding rounding);
  CallState(const CallState &) = delete;
  CallState &operator=(const CallState &) = delete;
  ~CallState();

  Site site;
  Rounding rounding;
  systole_scope *scope; // the implicit one, if the region is part of a split statement
  unsigned char arena[7168];
  std::pmr::monotonic_buffer_resource memory; // `arena`, and then a pool
  std::pmr::list<ArrayState> arrays{&memory}; // a list, since each Array points to its element
  std::pmr::vector<LoadedValue> loaded{&memory};
  std::pmr::vector<Handback> handbacks{&memory};
  std::pmr::vector<DeviceBuffer> workspaces{&memory};
  std::pmr::vector<std::pair<const ArrayState *, const ArrayState *>> inPlace{&memory}; // output, input
  std::optional<std::string> failure;                                                   // the first check that failed
  std::shared_lock<std::shared_mutex> residence; // held while arrays point to data scopes' residents
  std::unique_ptr<Verification> verification;

  bool surveying = false;
  bool computed = false; // a kernel other than a survey has been launched
  Index launches = 0;

  void fail(std::string cause) {
    if (!failure)
      failure = std::move(cause);
  }
};

} // namespace systole::detail
