#include "systole/Symbolic/RowTables.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kPointerBytes = 8;
constexpr size_t kMaxTableLevels = 3;

std::string keyOf(Expr e) {
  std::string key = fmt::format("{} {} {}(", static_cast<int>(e->op), e.is(Op::Param) ? 0 : e->value, e->text);
  for (const Expr operand : e->operands)
    key += keyOf(operand);
  return key + ")";
}

std::int64_t offsetInEntry(const Polynomial &bytes, std::int64_t entryBytes) {
  return bytes.constantTerm() - floorDivide(bytes.constantTerm(), entryBytes) * entryBytes;
}

Expr pitchFor(const std::string &name, size_t level, size_t levels) {
  return fresh(Op::Param, Type::I64, name + (level + 1 == levels ? "_pitch" : "_plane_pitch"));
}

/// What one array's accesses show.
struct Usage {
  std::int64_t record = 0, widest = 1, narrowest = kPointerBytes;
  std::set<unsigned> stores; // their sites

  std::int64_t unit() const { return std::lcm(std::max(record, widest), widest); }
};

} // namespace

void RowTables::noteEntries(Expr pointer, std::int64_t bytes) {
  if (pointer.is(Op::Select)) {
    noteEntries(pointer[1], bytes);
    return noteEntries(pointer[2], bytes);
  }
  std::int64_t &known = entryBytes_[split(pointer).base];
  known = std::gcd(known, bytes);
}

void RowTables::noteVector(Expr object) {
  const auto pointerAt = [&](std::int64_t offset) {
    return intern(Op::Field, Type::Pointer, {object[0], index(object->value + offset)});
  };
  if (object.is(Op::Select)) {
    noteVector(object[1]);
    noteVector(object[2]);
  } else if (object.is(Op::Member)) {
    ends_[pointerAt(0)] = named(pointerAt(kPointerBytes), object->name + "_end");
  } else if (object.is(Op::Offset) && entryBytes_.contains(object[0])) {
    vectors_.insert({object[0], offsetInEntry(toPolynomial(object[1], 64), entryBytes_.at(object[0]))});
  }
}

void RowTables::noteJagged(Expr table) {
  if (isInvariant(table) && collect(table, Op::Unknown).empty())
    found_.insert(keyOf(table));
}

const RowTable *RowTables::tableOf(Expr array) const {
  const auto found = std::ranges::find(tables_, array, [](const auto &entry) { return entry.second.array; });
  return found != tables_.end() ? &found->second : nullptr;
}

bool RowTables::holdsPitch(Expr e) const {
  const std::vector<Expr> params = paramsOutsideLoads(e);
  return std::ranges::any_of(tables_, [&](const auto &entry) {
    return std::ranges::find_first_of(params, entry.second.pitches) != params.end();
  });
}

RowTable &RowTables::tableFor(Expr entries, RowTable::Level level) {
  const RowTable *above = tableOf(entries);
  const auto [entry, isNew] = tables_.try_emplace({entries, level.offset}, above ? *above : RowTable{{}, entries});
  RowTable &table = entry->second;
  if (isNew) {
    table.array = fresh(Op::Param, Type::Pointer, entries->name);
    table.levels.push_back(level);
    table.pitches.clear();
    for (size_t i = 0; i < table.levels.size(); ++i)
      table.pitches.push_back(pitchFor(entries->name, i, table.levels.size()));
  }
  return table;
}

Expr RowTables::read(const Address &address, Site site) {
  const RowTable *above = tableOf(address.base);
  if (!above && (known_.empty() || !known_.contains(keyOf(address.base))))
    return {};
  const auto refuse = [&](std::string_view reason, const std::string &remedy) {
    return unknown(Type::Pointer, {site, fmt::format(fmt::runtime(reason), address.base->name), remedy});
  };
  Polynomial rest = toPolynomial(address.bytes, 64);
  std::vector<Polynomial> subscripts;
  for (const Expr pitch : above ? above->pitches : std::vector<Expr>{})
    subscripts.push_back(rest.extractFactorOf(pitch));
  const std::int64_t entryBytes = entryBytes_.contains(address.base) ? entryBytes_.at(address.base) : kPointerBytes;
  std::int64_t offset = offsetInEntry(rest, entryBytes);
  rest += -offset;
  if (rest.content() % entryBytes != 0 || holdsPitch(rest.toExpr()) || subscripts.size() == kMaxTableLevels)
    return refuse("which pointer of '{}' this reads cannot be worked out",
                  "keep the rows in one block of memory, and index it as a[y * pitch + x]");
  subscripts.push_back(rest.dividedBy(entryBytes));

  // A vector ends as far from its start as the first one does.
  const bool isEnd = vectors_.contains({address.base, offset - kPointerBytes});
  if ((isEnd && !ends_.contains(address.base)) || vectors_.contains({address.base, offset - 2 * kPointerBytes}))
    return refuse("this needs the size of a row of '{}', which may differ from row to row",
                  "take the size into a variable before the region");
  offset -= isEnd ? kPointerBytes : 0;
  RowTable &table = tableFor(address.base, {entryBytes, offset});
  Expr bytes = index(0);
  for (size_t i = 0; i < subscripts.size(); ++i)
    bytes = bytes + subscripts[i].toExpr() * table.pitches[i];
  if (isEnd) {
    const auto pointerAt = [&](std::int64_t at) {
      return named(intern(Op::Field, Type::Pointer, {address.base, index(at)}), address.base->name + "_row");
    };
    table.end = ends_.at(address.base);
    bytes = bytes + distance(pointerAt(offset + kPointerBytes), pointerAt(offset), 1);
  }
  return elementAt(table.array, bytes);
}

Expr RowTables::checkDistance(Expr a, Expr b, Type type, Site site) const {
  if (a.is(Op::Select) || b.is(Op::Select)) {
    const auto side = [](Expr e, size_t i) { return e.is(Op::Select) ? e[i] : e; };
    const Expr first = checkDistance(side(a, 1), side(b, 1), type, site);
    return first ? first : checkDistance(side(a, 2), side(b, 2), type, site);
  }
  const Address from = split(a), to = split(b);
  const Expr array = tableOf(from.base) ? from.base : to.base;
  if (!tableOf(array) || (from.base == to.base && !holdsPitch(collectTerms(to.bytes - from.bytes))))
    return {};
  return unknown(
      type, {site, fmt::format("this depends on where the rows of '{}' lie, which the GPU may change", array->name),
             "compare subscripts instead, or test the pointers before the region"});
}

void RowTables::finish(Region &region) const {
  std::map<Expr, Usage> usages;
  const auto use = [&](Expr array, Type type) -> Usage & {
    Usage &usage = usages[array];
    usage.widest = std::max<std::int64_t>(usage.widest, bytesOf(type));
    usage.narrowest = std::min<std::int64_t>(usage.narrowest, bytesOf(type));
    usage.record = entryBytes_.contains(array) ? entryBytes_.at(array) : 0;

    return usage;
  };
  for (const Expr read : collect(expressionsOf(region), Op::Load))
    use(read[0], read.type());
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Store &store : body.stores)
      use(store.array, store.value.type()).stores.insert(store.site.token);
    for (const Loop *loop : loops)
      if (holdsPitch(loop->counter))
        throw Refusal{loop->site, "this loop runs from one row of a table into another", "loop over subscripts"};
  });
  for (const LiveOut &liveOut : region.liveOuts)
    if (liveOut.value.type() == Type::Pointer &&
        std::ranges::any_of(collect(liveOut.value, Op::Param), [&](Expr array) { return tableOf(array) != nullptr; }))
      throw Refusal{liveOut.site, fmt::format("'{}' is left pointing into a row of a table", liveOut.address->name),
                    "declare it inside the region"};

  Substitution pitches;
  for (auto [key, table] : tables_) {
    if (!usages.contains(table.array) && !table.end)
      continue;
    const Usage &usage = usages[table.array];
    table.unit = usage.unit();
    table.element = usage.narrowest;
    table.isWritten = !usage.stores.empty();
    // Buffers that a loop exchanges are stored to by one statement.
    const auto partner = std::ranges::find_if(region.rowTables, [&](const RowTable &other) {
      return other.unit == table.unit && other.levels.size() == table.levels.size() &&
             std::ranges::find_first_of(usages[other.array].stores, usage.stores) != usages[other.array].stores.end();
    });
    for (size_t i = 0; i < table.pitches.size(); ++i) {
      const Expr inUnits = partner != region.rowTables.end() ? partner->pitches[i]
                                                             : pitchFor(table.array->name, i, table.pitches.size());
      pitches[std::exchange(table.pitches[i], inUnits)] = inUnits * index(table.unit);
    }
    region.rowTables.push_back(table);
  }
  Rewriter replace = substituter(std::move(pitches));
  if (!region.rowTables.empty())
    rewriteAll(region, std::ref(replace));
}

} // namespace systole
