// Finds the elements that stand still while some loops of a nest run, and puts them in registers.
#pragma once

#include "systole/Polyhedral/Accesses.h"

namespace systole {

struct Separated {
  std::vector<Carry> carries;
  Body body; // the other stores, on the carries' `self`

  bool owns(const Access &access) const;
  bool isUsedByBody() const;
};

/// Whether another access may reach one of those elements is for the caller to ask. The elements of `except` stay in
/// memory.
std::optional<Separated> separateCarries(const Body &body, const std::vector<NestLoop> &along,
                                         const std::vector<Carry> &except = {});

bool isSamePlace(Expr bytes, Expr otherBytes);

/// How many iterations of a loop come before the present one.
Expr tripOf(const NestLoop &loop);
/// Rises with the source's order of the cells; empty if the loops' sizes give no such number.
Expr positionIn(const std::vector<NestLoop> &loops);

} // namespace systole
