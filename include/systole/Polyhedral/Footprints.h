// What a launcher must tell the runtime about a nest: the boxes that it reads and writes, and the
// conditions under which its subscripts were understood rightly.
#pragma once

#include "systole/Polyhedral/Accesses.h"

namespace systole {

/// How well the reads of one array in one nest are known.
enum class Knowledge : std::uint8_t {
  Exact,   // the array's span holds every element that is read
  Masked,  // it does so after a survey, which tests of the data make necessary
  Partial, // it holds those that are read unconditionally
  Loose,
};

Refusal scatteredWrite(const Access &write);

struct Coverage {
  std::map<Expr, Knowledge> knowledge;
  std::set<Expr> masked; // arrays whose written boxes hold cells that may be skipped
};

/// Adds the boxes to the plan. Throws a Refusal for a store that may go anywhere.
Coverage addFootprints(Model &model, const std::vector<Access> &accesses, Plan &plan);

/// Adds the box around all that an access may touch, as one that a survey looks into.
void addPossibleReads(Model &model, const Access &access, Plan &plan);

/// Adds the checks that show that a trap is not reached, or throws a Refusal.
void addTrap(Model &model, const Trap &trap, Plan &plan);

/// Otherwise the plan has a box for each of its pieces, and the cells between them must be left alone.
bool isWrittenAsOneBox(const isl::set &elements);

} // namespace systole
