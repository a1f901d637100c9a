// The scope around a marked statement that was split into regions and host code. It adopts the host arrays that those
// regions touch, and is told before host code may touch them. It belongs to one thread, and only its own regions see
// it.
#pragma once

#include "../call/live_out.h"
#include "../call/state.h"
#include "backlog.h"
#include "resident.h"

struct systole_scope {
  systole::detail::Site site;
  systole::detail::Residents residents = {};
  systole::detail::GatheredRows gathered = {};
  systole::detail::ByteSet borrowed = {};                // the data scopes' residents that its regions have used
  std::vector<systole::detail::Interval> lent = {};      // parts of those that the host writes, until the next region
  std::vector<systole::detail::Address> deferrable = {}; // the variables that the current region need not deliver
  std::vector<systole::detail::Result> deferred = {};
  bool hasCaughtUp = false; // with what the program has put on the stream
  bool hasMissedACallee = false;
  systole::detail::ScopeExit exit = {};
  systole::detail::Backlog backlog{*this};
  bool isReplaying = false;
};

namespace systole::detail {

/// Nothing this small is adopted, so host code may use its scalar variables and its containers' own members freely.
constexpr Index kMaxBytesOfAVariable = 32;

/// The scope that the host file has named for the call that is starting, if any.
systole_scope *takeNamedScope();
void nameScope(systole_scope *scope);

/// Makes resident the host arrays that no data scope holds, with what the region needs of them present.
void adoptArrays(CallState &call);

/// Null unless it holds some of this array. Then it takes in the rest.
Resident *holdWhole(systole_scope &scope, Interval bytes);

/// Sends to the GPU what host statements have written to the arrays of data scopes.
void returnLent(systole_scope &scope);

/// Makes these bytes current on the host.
void prepareHostAccess(systole_scope &scope, Interval bytes, bool writes);

/// Gives every array and scalar back to the host.
void giveBackAll(systole_scope &scope);

// kept_rows.cpp

/// Null unless the scope has a copy of this table's rows that no call is using.
std::shared_ptr<Gathered> findGathered(const systole_scope &scope, Address table);
/// Stores what has changed in it to the rows, and forgets it.
void dropGathered(systole_scope &scope, std::shared_ptr<Gathered> rows);
/// At the end of a call. False if the scope does not keep the copy, which is then current on the host.
bool keepGathered(systole_scope &scope, const std::shared_ptr<Gathered> &rows);
/// Makes current the rows among these bytes, and if it `drops`, forgets their copies.
void releaseGathered(systole_scope &scope, Address base, const Footprint &bytes, bool drops);

} // namespace systole::detail
