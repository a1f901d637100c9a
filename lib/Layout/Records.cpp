#include "Records.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kMaxMembers = 32;
constexpr size_t kMaxDimensions = 4;

void collectRings(const std::vector<Statement> &statements, std::vector<Ring> &rings) {
  for (const Statement &statement : statements)
    if (const auto *loop = std::get_if<Loop>(&statement)) {
      rings.insert(rings.end(), loop->rings.begin(), loop->rings.end());
      collectRings(loop->statements, rings);
    }
}

void findMembers(Records &records) {
  std::optional<std::int64_t> firstStored;
  for (const Access &access : records.accesses) {
    const Polynomial address = expandAddress(access.bytes);
    records.size = std::gcd(records.size, (address - address.constantTerm()).content());
    if (access.writes)
      firstStored = std::min(firstStored.value_or(INT64_MAX), address.constantTerm());
    if (isData(access.bytes))
      records.obstacle = fmt::format("the data decides which element line {} reads", access.site.line);
  }
  if (records.size == 0)
    records.obstacle = "its subscripts are constants";
  if (!records.obstacle.empty())
    return;
  // So that the members which one cell stores are of one record, whatever precedes the array in its own struct.
  records.start = firstStored.value_or(0) - floorDivide(firstStored.value_or(0), records.size) * records.size;
  bool overlaps = false;
  for (const Access &access : records.accesses)
    overlaps |= records.members.emplace(records.placeOf(access.bytes).member, access.type).first->second != access.type;
  std::int64_t end = 0;
  for (const auto &[offset, type] : records.members)
    overlaps |= offset < std::exchange(end, offset + bytesOf(type));
  if (overlaps || end > records.size)
    records.obstacle = "the same bytes of it are used as different types, or a member is chosen at run time";
  else if (std::ssize(records.members) > kMaxMembers)
    records.obstacle = fmt::format("more than {} members of its structs are used", kMaxMembers);
}

void findStrides(Records &records) {
  std::vector<Polynomial> addresses;
  std::set<Expr> counters;
  for (const Access &access : records.accesses) {
    addresses.push_back(records.placeOf(access.bytes).record);
    std::ranges::copy(access.counters(), std::inserter(counters, counters.end()));
  }
  records.strides = stridesOf(addresses, {counters.begin(), counters.end()});
  if (records.strides.size() > kMaxDimensions)
    records.obstacle = fmt::format("it has more than {} dimensions", kMaxDimensions);
}

/// By `value`, which a counter keeps when its bounds are rewritten.
std::set<std::int64_t> memberCountersOf(const Region &region) {
  const auto isShort = [](Expr e) { return e.is(Op::Counter) && tripsOf(e).value_or(INT64_MAX) <= kMaxMembers; };
  std::set<std::int64_t> counters, overCells;
  for (const Access &access : allAccessesOf(region)) {
    const Polynomial address = expandAddress(access.bytes);
    if (!address.hasAtom([&](Expr atom) { return !isInvariant(atom) && !isShort(atom); }))
      continue; // Weights, such as k[(j + r) * (2 * r + 1) + i + r], are no grid.
    std::int64_t record = 0;
    for (const auto &[monomial, coefficient] : address.terms())
      if (!monomial.empty() && std::ranges::none_of(monomial, isShort))
        record = std::gcd(record, coefficient);
    // In `f[x][32][9]`, a row of 32 cells is no struct, and so neither is that of `solid[x][32]` beside it.
    for (const auto &[monomial, coefficient] : address.terms())
      if (monomial.size() == 1 && isShort(monomial[0]) && record != 0 && coefficient % record != 0) {
        const std::int64_t span = std::abs(coefficient) * (tripsOf(monomial[0]).value_or(1) - 1);
        (span < kMaxMembers * bytesOf(access.type) ? counters : overCells).insert(monomial[0]->value);
      }
  }
  std::erase_if(counters, [&](std::int64_t counter) { return overCells.contains(counter); });
  return counters;
}

/// A body makes all of its loads first, so no trip may read what another stores.
std::optional<Body> asOneBody(const Loop &loop) {
  const auto *body = loop.statements.size() == 1 ? std::get_if<Body>(loop.statements.data()) : nullptr;
  if (!body)
    return std::nullopt;
  for (const Expr read : collect(expressionsOf(*body), Op::Load))
    for (const Store &store : body->stores)
      if (store.array == read[0] &&
          (store.bytes != read[1] || expandAddress(store.bytes).coefficient({loop.counter}) == 0))
        return std::nullopt;
  Body all;
  const std::int64_t trips = tripsOf(loop.counter).value_or(0);
  for (std::int64_t trip = 0; trip < trips; ++trip) {
    const Expr value = loop.counter[0] + index(loop.descending ? trips - 1 - trip : trip);
    Rewriter fix = substituter({{loop.counter, convert(loop.counter.type(), value)}});
    Body one = *body;
    rewriteAll(one, std::ref(fix));
    std::ranges::move(one.stores, std::back_inserter(all.stores));
  }
  return all.stores.empty() ? std::nullopt : std::optional(all);
}

void unrollLoops(std::vector<Statement> &statements, const std::set<std::int64_t> &counters) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement)) {
      unrollLoops(loop->statements, counters);
      if (auto body = counters.contains(loop->counter->value) ? asOneBody(*loop) : std::nullopt)
        statement = std::move(*body);
    }
}

} // namespace

Records::Place Records::placeOf(Expr bytes) const {
  const Polynomial address = expandAddress(bytes) - start;
  const std::int64_t member = address.constantTerm() - floorDivide(address.constantTerm(), size) * size;
  return {member, (address - member).dividedBy(size)};
}

Expr Records::addressOf(const std::vector<Expr> &subscripts, std::int64_t member) const {
  Expr record = index(0);
  for (size_t i = 0; i < strides.size(); ++i)
    record = record + subscripts[i] * strides[i].toExpr();
  return (strides.size() > 1 ? named(record, "record") : record) * index(size) + index(start + member);
}

Access Records::inRecords(Access access) const {
  access.bytes = placeOf(access.bytes).record.toExpr(), access.type = Type::U8;
  access.guard = access.writes ? access.guard : whereItMayHold(access.guard);
  return access;
}

std::vector<Access> allAccessesOf(const Region &region) {
  std::vector<Access> accesses = accessesOf(region.statements, {});
  Body afterwards;
  for (const LiveOut &liveOut : region.liveOuts)
    afterwards.terms.push_back(liveOut.value);
  std::ranges::move(accessesOf(afterwards, {}, SIZE_MAX), std::back_inserter(accesses));
  return accesses;
}

std::vector<Records> recordsOf(const Region &region, const Plan &plan) {
  std::vector<Ring> rings;
  collectRings(region.statements, rings);
  std::map<Expr, std::vector<Access>> accesses = byArray(allAccessesOf(region));
  std::set<Expr> seen;
  std::vector<Records> all;
  for (const auto &[pointer, array] : plan.arrays) {
    if (array.isRotating || array.table || pointer.is(Op::Temporary) || !seen.insert(pointer).second)
      continue;
    Records records;
    records.arrays = {pointer};
    for (size_t i = 0; i < records.arrays.size(); ++i)
      for (const Ring &ring : rings)
        if (std::ranges::count(ring.arrays, records.arrays[i]) > 0) {
          std::ranges::copy_if(ring.arrays, std::back_inserter(records.arrays),
                               [&](Expr other) { return seen.insert(other).second; });
          std::ranges::copy_if(ring.roles, std::back_inserter(records.roles),
                               [&](Expr role) { return seen.insert(role).second; });
        }
    for (const std::vector<Expr> *names : {&records.arrays, &records.roles})
      for (const Expr name : *names)
        std::ranges::move(accesses[name], std::back_inserter(records.accesses));
    findMembers(records);
    if (records.obstacle.empty())
      findStrides(records);
    all.push_back(std::move(records));
  }
  return all;
}

void unrollMemberLoops(Region &region) {
  const std::set<std::int64_t> counters = memberCountersOf(region);
  if (counters.empty())
    return;
  Rewriter unroll = unroller([&](const Fold &fold) { return counters.contains(fold.counter->value); });
  rewriteAll(region, std::ref(unroll));
  unrollLoops(region.statements, counters);
}

} // namespace systole
