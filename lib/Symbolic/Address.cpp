#include "systole/Symbolic/Address.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"

namespace systole {

Address split(Expr pointer) {
  if (pointer.is(Op::Offset))
    return {pointer[0], pointer[1]};
  return {pointer.is(Op::Member) && pointer->value == 0 ? pointer[0] : pointer, index(0)};
}

Expr elementAt(Expr pointer, Expr bytes) {
  if (pointer.is(Op::Select))
    return select(pointer[0], elementAt(pointer[1], bytes), elementAt(pointer[2], bytes));
  const Address address = split(pointer);
  if (address.base->name.empty() || pointer.is(Op::Member))
    named(address.base, pointer->name);
  return intern(Op::Offset, Type::Pointer, {address.base, address.bytes + bytes});
}

Expr memberAt(Expr pointer, std::int64_t bytes) {
  if (pointer.is(Op::Select))
    return select(pointer[0], memberAt(pointer[1], bytes), memberAt(pointer[2], bytes));
  if (pointer.is(Op::Offset) || pointer.is(Op::Local) || pointer.is(Op::Table) || pointer.is(Op::Unknown))
    return elementAt(pointer, index(bytes));
  if (pointer.is(Op::Member))
    return intern(Op::Member, Type::Pointer, {pointer[0]}, pointer->value + bytes);
  return intern(Op::Member, Type::Pointer, {pointer}, bytes);
}

Expr distance(Expr a, Expr b, std::int64_t elementBytes) {
  if (a.is(Op::Select))
    return select(a[0], distance(a[1], b, elementBytes), distance(a[2], b, elementBytes));
  if (b.is(Op::Select))
    return select(b[0], distance(a, b[1], elementBytes), distance(a, b[2], elementBytes));
  const Address from = split(b), to = split(a);
  const auto between = [&](std::int64_t unit) {
    if (from.base == to.base)
      return index(0);
    return named(intern(Op::Distance, Type::I64, {to.base, from.base}, unit), from.base->name + "_size");
  };
  const Expr whole = to.bytes - from.bytes, collected = collectTerms(whole);
  const bool cancels =
      collected.is(Op::Constant) || hostScalarsOf({&collected, 1}).size() < hostScalarsOf({&whole, 1}).size();
  const Expr gap = cancels ? collected : whole;
  if (const auto elements = divideExactly(gap, elementBytes))
    return between(elementBytes) + *elements;
  return binary(Op::Div, between(1) + gap, index(elementBytes));
}

Expr comparePointers(Op op, Expr a, Expr b) {
  if (a.is(Op::Select))
    return select(a[0], comparePointers(op, a[1], b), comparePointers(op, a[2], b));
  if (b.is(Op::Select))
    return select(b[0], comparePointers(op, a, b[1]), comparePointers(op, a, b[2]));
  const Expr left = split(a).base, right = split(b).base;
  const auto isOwned = [](Expr base) { return base.is(Op::Local) || base.is(Op::Table) || isLocalArray(base); };
  if (left != right && (isOwned(left) || isOwned(right)))
    return boolean(op == Op::Ne);
  // A pointer into an array is null only if the array is.
  if (left.is(Op::Constant) || right.is(Op::Constant))
    return binary(op, distance(left, right, 1), index(0));
  return binary(op, index(0), distance(b, a, 1));
}

Expr unknown(Type type, const Refusal &why) {
  return located(fresh(Op::Unknown, type, "unknown", {}, why.reason + '\n' + why.remedy), why.site);
}

void requireKnown(Expr e) {
  for (const Expr found : collect(e, Op::Unknown)) {
    const size_t newline = found->text.find('\n');
    throw Refusal{found->site, found->text.substr(0, newline), found->text.substr(newline + 1)};
  }
}

} // namespace systole
