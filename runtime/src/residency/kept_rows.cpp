// An implicit scope keeps the gathered copies of tables from one call to the next, so that those stay on the GPU.
#include "implicit_scope.h"

namespace systole::detail {
namespace {

void bringCopy(systole_scope &scope, const Gathered &rows) {
  scope.residents.forEachIn(rows.addresses(), [&](Resident &part) { part.bringToHost(scope.site, rows.addresses()); });
}

void noteHostWrite(systole_scope &scope, Interval bytes) {
  scope.residents.forEachIn(bytes, [&](Resident &part) { part.hostWrote(bytes); });
}

void deliver(systole_scope &scope, Gathered &rows) {
  if (!rows.isNewer)
    return;
  bringCopy(scope, rows);
  rows.scatter([&](Interval stored) { noteHostWrite(scope, stored); });
}

/// One that a call is using stays: the call has checked that nothing else of it changes those rows.
void releaseIf(systole_scope &scope, bool drops, const std::function<bool(const Gathered &)> &isMeant) {
  for (size_t i = scope.gathered.size(); i-- > 0;)
    if (!isMeant(*scope.gathered[i]))
      continue;
    else if (drops && scope.gathered[i].use_count() == 1)
      dropGathered(scope, scope.gathered[i]);
    else
      deliver(scope, *scope.gathered[i]);
}

} // namespace

std::shared_ptr<Gathered> findGathered(const systole_scope &scope, Address table) {
  const auto found = std::find_if(scope.gathered.begin(), scope.gathered.end(),
                                  [&](const auto &rows) { return rows->table() == table && rows.use_count() == 1; });
  return found != scope.gathered.end() ? *found : nullptr;
}

void dropGathered(systole_scope &scope, std::shared_ptr<Gathered> rows) { // NOLINT(performance-unnecessary-value-param)
  deliver(scope, *rows);
  noteHostWrite(scope, rows->addresses()); // Its memory will serve something else.
  scope.gathered.erase(std::remove(scope.gathered.begin(), scope.gathered.end(), rows), scope.gathered.end());
}

bool keepGathered(systole_scope &scope, const std::shared_ptr<Gathered> &rows) {
  if (rows->isNewer)
    releaseIf(scope, true, [&](const Gathered &other) { return &other != rows.get() && other.overlaps(*rows); });
  if (std::count(scope.gathered.begin(), scope.gathered.end(), rows) > 0)
    return true;
  bringCopy(scope, *rows);
  noteHostWrite(scope, rows->addresses());
  return false;
}

void releaseGathered(systole_scope &scope, Address base, const Footprint &bytes, bool drops) {
  releaseIf(scope, drops, [&](const Gathered &rows) { return rows.overlaps(base, bytes); });
}

} // namespace systole::detail
