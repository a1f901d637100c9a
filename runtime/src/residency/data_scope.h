// The sections of all open data scopes, which hold for every thread.
#pragma once

#include "resident.h"

#include <atomic>
#include <shared_mutex>

namespace systole::detail {

struct DataScopes {
  /// Calls share it while they queue their kernels. Whatever moves data or changes `residents` excludes them.
  std::shared_mutex mutex;
  Residents residents;
  std::vector<const systole_data *> sections;
  std::atomic<bool> anyOpen{false}; // spares other programs the lock

  /// The resident that holds all of `bytes`, or null if none holds any. Anything between is an error.
  Resident *holderOf(Site site, const char *name, Interval bytes) const;
};

DataScopes &dataScopes();

} // namespace systole::detail
