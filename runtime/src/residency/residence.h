// How a call uses the host arrays that stay on the device between calls.
#pragma once

#include "../call/state.h"

namespace systole::detail {

/// Whether a data scope is open, as far as this thread's regions are concerned.
bool anyResident();

/// How much of these addresses one section holds.
enum class InDataScopes : std::uint8_t { None, Part, All };
InDataScopes partInDataScopes(Interval addresses);

/// Fails the call if a data scope holds only a part of what the loop may touch, and all that it is sure to, or
/// an array that refuses one.
void checkSections(CallState &call);

/// Points each host array whose span is resident at that copy, with what the region needs of it present. A survey that
/// has widened a span calls this again.
void findResidents(CallState &call);
/// For a call that is put off: its scope must hear of what the host does to those of data scopes.
void borrowResidents(CallState &call);

/// Notes what the call's kernels write, once all are queued, and lets other threads move resident data again.
void leaveResidents(CallState &call);

/// For bytes at these addresses that the host is about to read, or has written.
void bringToHost(const CallState &call, Interval bytes);
void hostWrote(const CallState &call, Interval bytes);
void bringFromDataScopes(Site site, Interval bytes);

/// Brings to the host all the residents that the original loop may touch. Gives those that it may write.
std::vector<Interval> lendToHost(CallState &call);
void takeBackFromHost(Site site, const std::vector<Interval> &lent);

} // namespace systole::detail
