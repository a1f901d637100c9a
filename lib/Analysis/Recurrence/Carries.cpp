#include "Carries.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {
namespace {

bool movesWith(Expr e, const std::vector<NestLoop> &loops) {
  return std::ranges::any_of(loops, [&](const NestLoop &loop) { return dependsOn(e, loop.counter); });
}

/// Whether only one iteration makes the store, as under `if (x == 0)`.
bool isMadeOnce(const Store &store, const std::vector<NestLoop> &loops) {
  return std::ranges::all_of(loops, [&](const NestLoop &loop) {
    return std::ranges::any_of(conjunctsOf(store.guard), [&](Expr test) {
      return test.is(Op::Eq) && !isData(test) &&
             !toPolynomial(toIndex(test[0]) - toIndex(test[1]), 64).extractFactorOf(loop.counter).isZero();
    });
  });
}

bool isAt(const Carry &carry, Expr array, Expr bytes, Type type) {
  const bool hasType = carry.self.type() == type || (type == Type::Bool && carry.self.type() == Type::U8);
  return carry.home && carry.home->array == array && hasType && isSamePlace(carry.home->bytes, bytes);
}

/// A bool that the loop only assigns may hold any byte before, which would pass for `true` and so for unchanged.
Type typeOfCarry(const Store &store, const std::vector<Expr> &reads) {
  const auto isIts = [&](Expr read) { return read[0] == store.array && isSamePlace(read[1], store.bytes); };
  const bool mayHaveNoValue =
      !store.array.is(Op::Temporary) && isData(store.guard) && std::ranges::none_of(reads, isIts);
  return store.value.type() == Type::Bool && mayHaveNoValue ? Type::U8 : store.value.type();
}

/// One store for each place.
void addStore(Body &body, const Store &store) {
  for (Store &earlier : body.stores)
    if (earlier.array == store.array && earlier.value.type() == store.value.type() &&
        isSamePlace(earlier.bytes, store.bytes)) {
      earlier.value = select(store.guard, store.value, earlier.value),
      earlier.guard = either(earlier.guard, store.guard);
      return;
    }
  body.stores.push_back(store);
}

} // namespace

bool isSamePlace(Expr bytes, Expr otherBytes) {
  return bytes == otherBytes || expandAddress(bytes) == expandAddress(otherBytes);
}

bool Separated::owns(const Access &access) const {
  return std::ranges::any_of(carries, [&](const Carry &c) { return isAt(c, access.array, access.bytes, access.type); });
}

bool Separated::isUsedByBody() const {
  return std::ranges::any_of(expressionsOf(body), [&](Expr e) {
    return std::ranges::any_of(carries, [&](const Carry &carry) { return dependsOn(e, carry.self); });
  });
}

std::optional<Separated> separateCarries(const Body &body, const std::vector<NestLoop> &along,
                                         const std::vector<Carry> &except) {
  Separated parts = {{}, {{}, body.terms}};
  std::vector<Store> homes;
  const std::vector<Expr> reads = collect(expressionsOf(body), Op::Load);
  for (const Store &store : body.stores) {
    const Type type = store.value.type();
    const auto isIts = [&](const Carry &carry) { return isAt(carry, store.array, store.bytes, type); };
    if (movesWith(store.bytes, along) || isMadeOnce(store, along) || std::ranges::any_of(except, isIts)) {
      addStore(parts.body, store);
      continue;
    }
    auto carry = std::ranges::find_if(parts.carries, isIts);
    if (carry == parts.carries.end()) {
      const Expr self = fresh(Op::Carried, typeOfCarry(store, reads),
                              store.array->name + (store.array.is(Op::Temporary) ? "" : "_now"));
      homes.push_back({store.array, store.bytes, self, boolean(false), store.site});
      carry = parts.carries.insert(carry, {self, {}, self, homes.back()});
    }
    carry->next = select(store.guard, convert(carry->self.type(), store.value), carry->next);
    // A temporary's element is always there. The user's is known to be only where the loop may write it.
    Expr &guard = homes[static_cast<size_t>(carry - parts.carries.begin())].guard;
    carry->mayBeUntouched |= !store.array.is(Op::Temporary) && isData(store.guard);
    guard = store.array.is(Op::Temporary) ? boolean(true) : either(guard, whereItMayHold(store.guard));
  }

  Substitution registers;
  for (size_t i = 0; i < homes.size(); ++i) {
    Carry &carry = parts.carries[i];
    const Store &home = carry.home.emplace(homes[i]);
    Expr isRead = home.guard;
    for (const Expr read : reads) {
      if (read->value != kAtCell || !isAt(carry, read[0], read[1], read.type()))
        continue;
      if (isData(read[2]) && whereItMayHold(read[2]) != home.guard && !isTrue(home.guard))
        return std::nullopt;
      isRead = either(isRead, whereItMayHold(read[2]));
      registers[read] = convert(read.type(), carry.self);
    }
    carry.initial = located(load(carry.self.type(), home.array, home.bytes, isRead), home.site);
  }
  Rewriter inRegisters = substituter(registers);
  rewriteAll(parts.body, std::ref(inRegisters));
  for (Carry &carry : parts.carries)
    carry.next = inRegisters(carry.next);
  return parts;
}

Expr tripOf(const NestLoop &loop) {
  const Expr counter = loop.counter;
  return collectTerms(loop.descending ? counter[1] - index(1) - toIndex(counter) : toIndex(counter) - counter[0]);
}

Expr positionIn(const std::vector<NestLoop> &loops) {
  Expr position = index(0);
  for (const NestLoop &loop : loops) {
    Expr trips = collectTerms(loop.counter[1] - loop.counter[0]);
    if (movesWith(trips, loops)) {
      if (loops.size() > 2 || bytesOf(loop.counter.type()) > 4)
        return {};
      trips = index(std::int64_t{1} << 32);
    }
    position = position * trips + tripOf(loop);
  }
  return position;
}

} // namespace systole
