// Values as the bytes that hold them, least significant first.
#pragma once

#include "systole/IR/Expr.h"

#include <functional>

namespace systole {

/// The value of `type` that has the same bytes. Refuses if there is no way to say that.
Expr reinterpret(Expr value, Type type, Site site);

/// A value that lies `at` bytes into another, and may stick out at either end.
struct Piece {
  Expr value;
  std::int64_t at;
};
/// The value of `type` that the pieces make up. Bytes that none of them covers are zero.
Expr assemble(Type type, const std::vector<Piece> &pieces, Site site);
/// `whole` with the bytes of `piece` in place of its own.
Expr overwrite(Expr whole, const Piece &piece, Site site);

/// The GCC built-in `name`, if it is one that counts or moves the bits of one integer.
std::optional<Expr> bitFunction(std::string_view name, const std::function<Expr()> &argument);

} // namespace systole
