// What a Call and its Arrays have been told, and what they hold on the device.
#pragma once

#include "device_buffer.h"
#include "footprint.h"
#include "memory_kind.h"

#include <cinttypes>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace systole::detail {

struct ArrayState {
  const char *name = nullptr;
  Address pointer = 0;
  Index elementBytes = 0;
  Array::Kind kind = Array::Grid;

  std::vector<Footprint> read, maybeRead, written;
  bool maybeReadAnywhere = false;
  std::optional<std::vector<Index>> strides; // of the first box, as given

  Interval declared; // the hull of `read` and `written`
  Interval needed;   // the hull of the bytes whose values matter on entry
  Interval surveyed;
  DeviceBuffer missed; // an Extent, while the array is surveyed

  Memory memory = Memory::Host;
  Address device = 0; // the counterpart of `pointer`
  DeviceBuffer buffer;
  Interval buffered;
  DeviceBuffer mirror;         // a second copy, for kernels that cannot update in place
  Address home = 0, spare = 0; // with a mirror: what `device` was before, and the copy that it is not now

  bool isTemporary() const { return kind == Array::Temporary; }
  bool touched() const { return !declared.empty() || mayReadUndeclared(); }
  bool mayReadUndeclared() const { return maybeReadAnywhere || !declared.contains(hull(maybeRead)); }
  bool copied() const { return memory == Memory::Host && (kind == Array::Grid || kind == Array::Scratch); }
  Interval span() const { return hull(declared, surveyed); }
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
  Index bytes;
  Memory memory;
  const ArrayState *temporary = nullptr; // holds the value instead, at `offset`
  Index offset = 0;
};

struct CallState {
  Site site{};
  std::list<ArrayState> arrays; // a list, since each Array points to its element
  std::vector<LoadedValue> loaded;
  std::vector<Handback> handbacks;
  std::vector<DeviceBuffer> workspaces;
  std::vector<std::pair<const ArrayState *, const ArrayState *>> inPlace; // output, input
  std::optional<std::string> failure;                                     // the first check that failed

  bool surveying = false;
  bool computed = false; // a kernel other than a survey has been launched

  void fail(std::string cause) {
    if (!failure)
      failure = std::move(cause);
  }
};

inline std::string quoted(const char *name) { return std::string("'") + name + "'"; }

} // namespace systole::detail
