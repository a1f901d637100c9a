// Gives variables outside a region the values that it leaves them.
#pragma once

#include "state.h"

namespace systole::detail {

/// A value that kernels leave in a temporary array, for a variable on the host.
struct Result {
  const char *name;
  Interval variable;
  std::shared_ptr<const DeviceBuffer> array;
  Address value;
  std::optional<std::uint64_t> before; // as in its LiveOut
};

/// Whether the host file will ask before it uses any of the call's results.
bool mayDefer(const CallState &call);

/// Delivers the call's results, which waits for the kernels, unless its scope lets it defer them all.
void fetchResults(const CallState &call);

/// If one of the deferred results is for these bytes, delivers all, since one copy and one wait then serve them.
void deliverDeferred(systole_scope &scope, Interval bytes);

/// Forgets those for these bytes, which are about to be overwritten or to end.
void discardDeferred(systole_scope &scope, Interval bytes);

/// Delivers all but the results, once the written arrays are back.
void deliverLiveOuts(const CallState &call);

} // namespace systole::detail
