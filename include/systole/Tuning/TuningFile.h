// What the tuner has found, as users commit it. Every later release must read every format that one has written.
#pragma once

#include "systole/IR/RegionKey.h"
#include "systole/Tuning/Setting.h"

#include <optional>
#include <vector>

namespace systole {

enum class Failure : std::uint8_t { Compile, Crash, Hang, Wrong };

struct Trial {
  Setting setting;
  double predicted = 1; // the cost model's time, over the default's
  double seconds = 0;
  std::optional<Failure> failure = {};
};

/// Tells one size of call from another.
struct Workload {
  std::int64_t bytes = 0, launches = 0; // that its arrays span, and that the default makes
  auto operator<=>(const Workload &) const = default;
};

struct TunedConfiguration {
  Setting setting;
  double speedup = 1;
  std::int64_t trials = 0; // that there were when it was made
};

struct TuningEntry {
  RegionKey region;
  std::string gpu;
  Workload workload = {};
  Setting modelChoice = {}; // what the default came to
  std::optional<TunedConfiguration> pick = {};
  std::vector<Trial> trials = {};
};

/// All but toString throw std::runtime_error.
struct TuningFile {
  std::vector<TuningEntry> entries;

  static TuningFile parse(std::string_view text, const std::string &path);
  static TuningFile read(const std::string &path);
  std::string toString() const;

  const TuningEntry *find(const RegionKey &region, const std::string &gpu) const;
  void put(const TuningEntry &entry);
  /// The entries of the one GPU that has this name, or else this in its name.
  std::vector<TuningEntry> entriesFor(const std::string &gpu, const std::string &path) const;
};

} // namespace systole
