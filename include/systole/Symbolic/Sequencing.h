// Finds operands whose order matters where the language leaves it open, as in `word(next(&p), next(&p))`. gcc takes
// those arguments from the right and Clang from the left, so a kernel could not know which result is wanted.
#pragma once

#include "systole/Symbolic/Address.h"

#include <span>

namespace systole {

class Sequencing {
public:
  /// Around the evaluation of each expression. `operandsAreUnordered` is about its own operands.
  void enter(bool operandsAreUnordered);
  /// Gives the object that the expression and an earlier, unordered operand both use and one changes, if there is one.
  Expr leave();

  /// Around the body of a function, which runs after its arguments.
  void enterBody();

  void note(Expr pointer, Type type, bool writes);

private:
  struct Access {
    Address place;
    int bytes;
  };
  struct Open {
    size_t reads, writes; // how many came before it
    int firstAge;         // of the variables that it makes
    bool operandsAreUnordered, isOperand;
    bool isWatched; // it is inside an unordered operand
  };
  static Expr overlapOf(std::span<const Access> writes, std::span<const Access> others);

  std::vector<Open> open_;
  std::vector<Access> reads_, writes_;
};

} // namespace systole
