// Pointers while a region is executed symbolically.
//
// A pointer is a root (Param, Field, Table or Local), a Member of one, an Offset from either, or a
// Select between pointers. Member and Offset differ in intent: `p->width` is one value that the host
// can fetch, and `p[i]` is an element of an array that belongs on the device.
#pragma once

#include "systole/IR/Expr.h"

namespace systole {

struct Address {
  Expr base, bytes;
};
/// Not for a Select.
Address split(Expr pointer);

Expr elementAt(Expr pointer, Expr bytes);
Expr memberAt(Expr pointer, std::int64_t bytes);
/// (a - b) / elementBytes, as I64.
Expr distance(Expr a, Expr b, std::int64_t elementBytes);
Expr comparePointers(Op op, Expr a, Expr b);

Expr unknown(Type type, const Refusal &why);
/// Throws the refusal of the first Unknown in `e`.
void requireKnown(Expr e);

} // namespace systole
