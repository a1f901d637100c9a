// The Machine's variables and arrays.
#include "systole/Symbolic/Machine.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/Symbolic/Bits.h"
#include "systole/Symbolic/Oversized.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kMaxLocalElements = 1024;
constexpr size_t kMaxReads = 4096, kMaxWrites = 1024;

/// Each access of a cell is compared with those before it.
void requireFew(size_t accesses, size_t max, std::string_view verb, Site site) {
  if (accesses > max)
    throw Oversized{{site, fmt::format("each cell here {} more than {} elements one by one", verb, max),
                     "write them as a loop, with any weights in an array"}};
}

/// Whether an access is seen to be misaligned in some cell, as in a packed struct. The GPU must then go by bytes.
bool isMisaligned(const Address &address, Type type) {
  const auto isOdd = [&](const auto &term) {
    return term.second % bytesOf(type) != 0 &&
           std::ranges::all_of(term.first, [](Expr atom) { return atom.is(Op::Counter); });
  };
  return bytesOf(type) > 1 && std::ranges::any_of(toPolynomial(address.bytes, 64).terms(), isOdd);
}

/// The condition under which a pending store covers an access.
Expr covers(const Store &store, const Address &address, Type type, Site site) {
  if (store.array != address.base)
    return boolean(false);
  const Polynomial gap = toPolynomial(address.bytes - store.bytes, 64);
  const std::int64_t period = std::abs((gap - gap.constantTerm()).content());
  const std::int64_t after =
      period ? gap.constantTerm() - floorDivide(gap.constantTerm(), period) * period : gap.constantTerm();
  const auto overlapsAt = [&](std::int64_t at) { return at < bytesOf(store.value.type()) && -at < bytesOf(type); };
  if (!overlapsAt(after) && !overlapsAt(after - period))
    return boolean(false);
  reinterpret(store.value, type, site);
  return equal(gap.toExpr(), index(0));
}

} // namespace

Expr Machine::allocate(const std::string &name, std::int64_t bytes, bool isScalar) {
  const Expr object = fresh(Op::Local, Type::Pointer, name);
  objects_[object] = {bytes, isScalar && !name.empty()};
  return object;
}

Expr Machine::allocateConstant(const std::string &name, std::int64_t bytes,
                               const std::map<std::int64_t, Expr> &scalars) {
  std::vector<Expr> elements;
  for (const auto &[at, value] : scalars)
    if (value.type() == scalars.begin()->second.type() && value.is(Op::Constant))
      elements.push_back(value);
  if (elements.size() > 1 && std::ssize(elements) * bytesOf(elements[0].type()) == bytes)
    return named(intern(Op::Table, Type::Pointer, elements), name);
  const Expr object = allocate(name, bytes, false);
  for (const auto &[at, value] : scalars) {
    constants_[{object, at}] = value;
    layout_[{object, at}] = value.type();
  }
  return object;
}

void Machine::release(int mark) {
  for (auto cell = state_.cells.end(); cell != state_.cells.begin() && std::prev(cell)->first.base->age >= mark;) {
    --cell;
    if (cell->first.base.is(Op::Local))
      cell = state_.cells.erase(cell);
  }
}

void Machine::discard(Expr object) {
  state_.cells.erase(state_.cells.lower_bound({object, INT64_MIN}), state_.cells.upper_bound({object, INT64_MAX}));
}

std::optional<std::int64_t> Machine::bytesFrom(Expr pointer) const {
  const Address address = split(pointer);
  const auto at = asInteger(address.bytes);
  return at && objects_.contains(address.base) ? std::optional(objects_.at(address.base).bytes - *at) : std::nullopt;
}

Expr Machine::initialValue(const Cell &cell, Type type) const {
  if (cell.base.is(Op::Local)) {
    const auto constant = constants_.find(cell);
    return constant != constants_.end() ? constant->second : zero(type);
  }
  const Expr member = memberAt(cell.base, cell.bytes);
  return named(intern(Op::Field, type, {cell.base, index(cell.bytes)}),
               member->name.empty() ? cell.base->name : member->name);
}

/// The cells that hold the bytes of an access. Where there is none yet, it gets one of its own, or single bytes.
std::vector<std::pair<Cell, Type>> Machine::cellsUnder(const Cell &start, Type type) const {
  std::vector<std::pair<Cell, Type>> cells;
  const std::int64_t end = start.bytes + bytesOf(type);
  std::int64_t covered = start.bytes;
  const auto fillTo = [&](std::int64_t limit) {
    for (; covered < limit; ++covered)
      cells.push_back({{start.base, covered}, Type::U8});
  };
  for (auto cell = layout_.lower_bound({start.base, start.bytes - 7});
       cell != layout_.end() && cell->first < Cell{start.base, end}; ++cell)
    if (const std::int64_t after = cell->first.bytes + bytesOf(cell->second); after > start.bytes) {
      fillTo(cell->first.bytes);
      cells.emplace_back(*cell);
      covered = after;
    }
  if (cells.empty())
    return {{start, type}};
  fillTo(end);
  return cells;
}

Expr Machine::valueOf(const Cell &cell, Type type) const {
  const auto found = state_.cells.find(cell);
  Expr value = found != state_.cells.end() ? found->second : initialValue(cell, type);
  for (std::optional<bool> known; value.is(Op::Select) && (known = decided(value[0]));)
    value = value[*known ? 1 : 2];
  return value;
}

/// The launcher loads every Field before the loops start, so it must know which of them the source is certain to.
void Machine::noteRead(Expr value) {
  if (!value.is(Op::Field) || progress_.certainFields.contains({value, boolean(true)}))
    return;
  Expr reached = boolean(true);
  for (const Expr counter : counters_)
    reached = both(reached, less(counter[0], counter[1]));
  if (reached = both(reached, allOf(state_.path)); isInvariant(reached))
    progress_.certainFields.insert({value, reached});
}

bool Machine::hasBeenRead(Expr pointer) const {
  if (pointer.is(Op::Select))
    return hasBeenRead(pointer[1]) || hasBeenRead(pointer[2]);
  const Expr member = memberAt(pointer, 0);
  return member.is(Op::Member) && everRead_.contains({member[0], member->value});
}

void Machine::forgetPointersInto(const std::vector<Expr> &pointers, Expr lost, Expr kept, std::int64_t keptBytes) {
  const std::function<std::vector<Expr>(Expr)> sidesOf = [&](Expr pointer) {
    std::vector<Expr> sides = pointer.is(Op::Select) ? sidesOf(pointer[1]) : std::vector{pointer};
    if (pointer.is(Op::Select))
      std::ranges::copy(sidesOf(pointer[2]), std::back_inserter(sides));
    return sides;
  };
  const auto arrayOf = [](Expr pointer) {
    const Expr base = split(pointer).base;
    return base.is(Op::Member) ? base[0] : base;
  };
  std::set<Expr> arrays;
  for (const Expr pointer : pointers)
    std::ranges::transform(sidesOf(pointer), std::inserter(arrays, arrays.end()), arrayOf);
  const std::vector<Expr> keptSides = kept ? sidesOf(memberAt(kept, 0)) : std::vector<Expr>{};
  for (auto &[cell, value] : state_.cells) {
    const auto holdsCell = [&](Expr object) {
      return object.is(Op::Member) && object[0] == cell.base && cell.bytes >= object->value &&
             cell.bytes < object->value + keptBytes;
    };
    const auto isStale = [&](Expr pointer) { return !pointer.is(Op::Constant) && arrays.contains(arrayOf(pointer)); };
    if (value.type() == Type::Pointer && std::ranges::none_of(keptSides, holdsCell) &&
        std::ranges::any_of(sidesOf(value), isStale))
      value = lost;
  }
}

Expr Machine::readCell(const Cell &start, Type type, Site site) {
  if (!start.base.is(Op::Local))
    everRead_.insert(start);
  std::vector<Piece> pieces;
  for (const auto &[cell, held] : cellsUnder(start, type))
    noteRead(pieces.emplace_back(valueOf(cell, held), cell.bytes - start.bytes).value);
  return assemble(type, pieces, site);
}

void Machine::writeCell(const Cell &start, Expr value, Site site) {
  const auto object = objects_.find(start.base);
  for (const auto &[cell, held] : cellsUnder(start, value.type())) {
    const Expr whole = cell == start && held == value.type()
                           ? value
                           : overwrite(valueOf(cell, held), {value, start.bytes - cell.bytes}, site);
    // A trial may run with x = 0, and would give the name of `i = y * w + x` to `y * w`.
    const bool names = object != objects_.end() && (object->second.isScalar || object->second.bytes == bytesOf(held)) &&
                       !(isInTrial_ && isInteger(held));
    // A reference must not lend its name to the members of each object that it is bound to.
    state_.cells[cell] = names && !whole.is(Op::Member) ? named(whole, cell.base->name) : whole;
    layout_[cell] = held;
    assignments_[cell] = site;
  }
}

bool Machine::wasAssigned(Expr base) const {
  const auto cell = assignments_.lower_bound({base, INT64_MIN});
  return cell != assignments_.end() && cell->first.base == base;
}

/// The offsets into a variable that a subscript may stand for.
std::vector<std::int64_t> Machine::placesIn(const Address &address, Type type, Site site) {
  const Polynomial bytes = toPolynomial(address.bytes, 64);
  if (const auto constant = bytes.asConstant())
    return {*constant};
  wantedConstant_.insert(address.bytes->variables.begin(), address.bytes->variables.end());
  const std::int64_t period = std::max<std::int64_t>(std::abs((bytes - bytes.constantTerm()).content()), bytesOf(type));
  const std::int64_t size = objects_.at(address.base).bytes;
  if (size / period > kMaxLocalElements)
    throw Refusal{site,
                  fmt::format("the local array '{}' has more than {} elements", address.base->name, kMaxLocalElements),
                  "allocate it before the region, with an element for each cell"};
  std::vector<std::int64_t> places = {bytes.constantTerm() - floorDivide(bytes.constantTerm(), period) * period};
  while (places.back() + period + bytesOf(type) <= size)
    places.push_back(places.back() + period);
  return places;
}

Expr Machine::read(Type type, Expr pointer, Site site) {
  if (!reachable())
    return zero(type);
  sequencing_.note(pointer, type, false);
  if (pointer.is(Op::Select)) {
    const Expr value =
        choose(pointer[0], [&] { return read(type, pointer[1], site); }, [&] { return read(type, pointer[2], site); });
    return value ? value : zero(type);
  }
  if (pointer.is(Op::Member))
    return readCell({pointer[0], pointer->value}, type, site);
  const Address address = split(pointer);
  // What std::max(a[i], a[j]) returns: one of two elements, which are best read as themselves.
  if (const Expr at = address.bytes; at.is(Op::Select) && at[0]->loads)
    return choose(
        at[0], [&] { return read(type, elementAt(address.base, at[1]), site); },
        [&] { return read(type, elementAt(address.base, at[2]), site); });
  if (address.base.is(Op::Constant)) // Null: the program cannot come this way.
    return zero(type);
  // The sizes that lie beside such buffers' pointers are the host's to read too.
  if (isInteger(type) && tablesInTurn_.contains(address.base) && !everStored_.contains(address.base) &&
      !address.bytes->variables.empty())
    if (const Expr size = readInTurn(address, site, [&](Expr bytes) {
          return named(intern(Op::Field, type, {address.base, collectTerms(bytes)}), address.base->name + "_size");
        }))
      return size;
  if (!objects_.contains(address.base))
    return type == Type::Pointer ? readPointerTable(address, site) : readArray(type, address, site);

  Expr value;
  for (const std::int64_t at : placesIn(address, type, site)) {
    const Expr element = readCell({address.base, at}, type, site);
    value = value ? select(equal(address.bytes, index(at)), element, value) : element;
  }
  return value;
}

void Machine::write(Expr pointer, Expr value, Site site) {
  if (!reachable())
    return;
  sequencing_.note(pointer, value.type(), true);
  if (pointer.is(Op::Select))
    return branch(pointer[0], [&] { write(pointer[1], value, site); }, [&] { write(pointer[2], value, site); });
  if (pointer.is(Op::Member))
    return writeCell({pointer[0], pointer->value}, value, site);
  const Address address = split(pointer);
  if (address.base.is(Op::Constant))
    return;
  if (!objects_.contains(address.base))
    return writeArray(address, value, site);

  const std::vector<std::int64_t> places = placesIn(address, value.type(), site);
  for (const std::int64_t at : places) {
    const Cell cell = {address.base, at};
    const bool certain = places.size() == 1;
    writeCell(cell,
              certain ? value : select(equal(address.bytes, index(at)), value, readCell(cell, value.type(), site)),
              site);
  }
}

/// From one of a few entries, as in `buffers[t % 2]`. Empty for any other address.
Expr Machine::readInTurn(const Address &address, Site site, const std::function<Expr(Expr bytes)> &readAt) {
  constexpr std::int64_t kMaxBuffers = 6;
  for (const Op op : {Op::Rem, Op::And})
    for (const Expr turn : collect(address.bytes, op)) {
      const std::int64_t count = asInteger(turn[1]).value_or(-1) + (op == Op::And ? 1 : 0);
      const auto bytesAt = [&](std::int64_t value) {
        return substitute(address.bytes, {{turn, integer(turn.type(), value)}});
      };
      if (count < 2 || count > kMaxBuffers || !isInvariant(bytesAt(0)))
        continue;
      branch(less(turn, zero(turn.type())), [&] {
        std::erase_if(state_.path, isData); // The call can check only what no data decides.
        trap(site);
      });
      Expr entry = readAt(bytesAt(0));
      for (std::int64_t value = 1; value < count; ++value)
        entry = select(equal(turn, integer(turn.type(), value)), readAt(bytesAt(value)), entry);
      return entry;
    }
  return {};
}

Expr Machine::readPointerTable(const Address &address, Site site) {
  if (const auto own = ownRows_.find(address.base); own != ownRows_.end()) {
    constexpr std::int64_t kVectorBytes = 24; // its start, and then its end twice
    const auto &[first, rowBytes] = own->second;
    const Polynomial bytes = toPolynomial(address.bytes, 64);
    const std::int64_t within = bytes.constantTerm() - floorDivide(bytes.constantTerm(), kVectorBytes) * kVectorBytes;
    if ((bytes - within).content() % kVectorBytes == 0)
      return elementAt(first, ((bytes - within).dividedBy(kVectorBytes) + (within > 0 ? 1 : 0)).toExpr() * rowBytes);
  }
  if (const Expr row = rowTables_.read(address, site))
    return row;
  if (address.bytes->variables.empty()) {
    const Expr item = intern(Op::Field, Type::Pointer, {address.base, collectTerms(address.bytes)});
    noteRead(item);
    return named(item, address.base->name + "_item");
  }
  if (const Expr pointer =
          readInTurn(address, site, [&](Expr bytes) { return readPointerTable({address.base, bytes}, site); })) {
    tablesInTurn_.insert(address.base);
    return pointer;
  }
  wantedConstant_.insert(address.bytes->variables.begin(), address.bytes->variables.end());
  if (!isInTrial_)
    rowTables_.noteJagged(address.base);
  return unknown(
      Type::Pointer,
      {site,
       fmt::format("the region itself chooses the table '{}', whose rows must be known in advance", address.base->name),
       "keep the rows in one block of memory, and index it as a[y * pitch + x]"});
}

Expr Machine::readArray(Type type, const Address &address, Site site) {
  if (isMisaligned(address, type)) {
    std::vector<Piece> bytes(static_cast<size_t>(bytesOf(type)));
    for (std::int64_t at = 0; Piece &byte : bytes) {
      byte = {readArray(Type::U8, {address.base, address.bytes + index(at)}, site), at};
      ++at;
    }
    return assemble(type, bytes, site);
  }
  for (const Expr written : progress_.stored)
    progress_.readsAfterWrites.insert({address.base, written});

  const std::int64_t version = progress_.versions.contains(address.base) ? progress_.versions.at(address.base) : 0;
  const auto earlier = std::ranges::find_if(state_.loaded, [&](Expr e) {
    return e[1] == address.bytes && e[0] == address.base && e->value == version && e.type() == type;
  });
  Expr value =
      earlier != state_.loaded.end() ? *earlier : load(type, address.base, address.bytes, allOf(state_.path), version);
  if (value.is(Op::Load) && earlier == state_.loaded.end())
    state_.loaded.push_back(located(value, site));
  requireFew(state_.loaded.size(), kMaxReads, "reads", site);

  for (const Store &store : state_.pending)
    if (const Expr covered = covers(store, address, type, site); !isFalse(covered))
      value = select(both(decided(store.guard).value_or(false) ? boolean(true) : store.guard, covered),
                     reinterpret(store.value, type, site), value);
  return value;
}

void Machine::writeArray(const Address &address, Expr value, Site site) {
  everStored_.insert(address.base);
  if (value.type() == Type::Pointer)
    throw Refusal{site, fmt::format("this stores a pointer into '{}'", address.base->name),
                  "store an index instead, or fill the table before the region"};
  if (isMisaligned(address, value.type())) {
    for (std::int64_t at = 0; at < bytesOf(value.type()); ++at)
      writeArray({address.base, address.bytes + index(at)}, assemble(Type::U8, {{value, -at}}, site), site);
    return;
  }
  std::erase_if(state_.pending, [&](const Store &store) { return isTrue(covers(store, address, value.type(), site)); });
  state_.pending.push_back({address.base, address.bytes, value, boolean(true), site});
  requireFew(state_.pending.size(), kMaxWrites, "writes", site);
  // An unknown array is a new one in each trial of a loop, and the trials would never settle.
  if (collect(address.base, Op::Unknown).empty())
    progress_.stored.insert(address.base);
}

/// Replaces each load's version by whether its array has been stored to since.
Expr Machine::dated(Expr e) const {
  const auto date = [&](Expr node) {
    if (!node.is(Op::Load) || node[0].is(Op::Temporary))
      return node;
    const auto version = progress_.versions.find(node[0]);
    const bool current = version == progress_.versions.end() || version->second == node->value;
    return located(named(load(node.type(), node[0], node[1], node[2], current ? kAtCell : kEarlier), node->name),
                   node->site);
  };
  const auto keep = [&](Expr node) { return !node->loads || std::ranges::count(counters_, node) ? node : Expr(); };
  return Rewriter(date, keep)(e);
}

void Machine::flush() {
  if (!reachable() || state_.pending.empty())
    return;
  // Inside a loop its trips are known to be positive, which a running pointer's stride does not show.
  Substitution trips;
  for (const Expr counter : counters_)
    if (const Expr count = collectTerms(counter[1] - counter[0]); !count.is(Op::Constant))
      trips[binary(Op::Max, count, index(0))] = count;
  Rewriter simplify = substituter(trips);

  Body body = {std::exchange(state_.pending, {})};
  for (Store &store : body.stores)
    store.guard = both(allOf(state_.path), store.guard);
  rewriteAll(body, [&](Expr e) { return dated(simplify(e)); });
  for (const Store &store : body.stores)
    touch(store.array);
  statements_.emplace_back(std::move(body));
}

void Machine::finish(Region &region, const std::function<bool(Expr)> &isLive) {
  // The last stores may overwrite what a live variable is computed from.
  settle([&](const Cell &cell, Expr value) {
    return !cell.base.is(Op::Local) && isLive(cell.base) && holdsLongFold(value);
  });
  // One that ends as it began is listed too, since an array that overlaps it would have seen it change.
  for (const auto &[cell, value] : state_.cells)
    if (!cell.base.is(Op::Local) && isLive(cell.base))
      region.liveOuts.push_back(
          {named(memberAt(cell.base, cell.bytes), cell.base->name), dated(value), assignments_[cell]});
  region.statements = std::move(statements_);
  region.traps = std::move(progress_.traps);
  region.certainFields = std::move(progress_.certainFields);
  region.readsAfterWrites = std::move(progress_.readsAfterWrites);
}

} // namespace systole
