// Once each variable is an array of its own, the copies of a nest that unrolling has made have nothing to do with each
// other. As one nest, they are one launch, and share what they load and compute.
#include "Statements.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

/// Gives `earlier` the work of `later`, if both are the same loop or both are bodies.
bool absorb(Statement &earlier, const Statement &later) {
  auto *loop = std::get_if<Loop>(&earlier);
  const auto *copy = std::get_if<Loop>(&later);
  if (!loop && !copy)
    std::ranges::copy(std::get<Body>(later).stores, std::back_inserter(std::get<Body>(earlier).stores));
  else if (loop && copy && loop->counter == copy->counter && loop->rings.empty() && copy->rings.empty())
    std::ranges::copy(copy->statements, std::back_inserter(loop->statements));
  else
    return false;
  return true;
}

void jamAll(std::vector<Statement> &statements) {
  std::vector<std::pair<Statement, UsedArrays>> jammed;
  const auto joins = [&](const Statement &statement, UsedArrays &used) {
    for (auto &[earlier, theirs] : jammed | std::views::reverse) {
      if (used.conflictsWith(theirs))
        return false;
      if (!absorb(earlier, statement))
        continue;
      theirs.read.merge(used.read);
      theirs.written.merge(used.written);
      return true;
    }
    return false;
  };
  for (Statement &statement : statements)
    if (UsedArrays used(statement); !joins(statement, used))
      jammed.emplace_back(std::move(statement), std::move(used));
  statements.clear();
  for (auto &[statement, used] : jammed) {
    if (auto *loop = std::get_if<Loop>(&statement))
      jamAll(loop->statements);
    statements.push_back(std::move(statement));
  }
}

} // namespace

void jamCopies(PlainForm &form) {
  if (form.worth == PlainForm::Nothing)
    return;
  jamAll(form.region.statements);
  renewCounters(form.region.statements);
}

} // namespace systole
