#include "systole/Symbolic/Bits.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace systole {
namespace {

Type unsignedLike(Type type) { return integerType(bytesOf(type), false); }
Type promoted(Type type) { return bytesOf(type) == 8 ? Type::U64 : Type::U32; }

/// Between a float and the unsigned integer of its size. A NaN stays a cast, since a constant would lose its bits.
Expr castBits(Type type, Expr e) {
  if (e.is(Op::Call) && e->text == "bit_cast")
    return e[0];
  if (e.is(Op::Constant) && isFloat(type)) {
    const double value = type == Type::F32 ? std::bit_cast<float>(static_cast<std::uint32_t>(e->value))
                                           : std::bit_cast<double>(e->value);
    if (!std::isnan(value))
      return floating(type, value);
  } else if (e.is(Op::Constant)) {
    return integer(type,
                   type == Type::U32 ? std::bit_cast<std::uint32_t>(static_cast<float>(floatValueOf(e))) : e->value);
  }
  return intern(Op::Call, type, {e}, 0, "bit_cast");
}

/// The piece's bytes, moved to their place in an integer of type `wide`.
Expr placed(Type wide, const Piece &piece, Site site) {
  const Type own = piece.value.type();
  const Expr bits = convert(promoted(own), reinterpret(piece.value, unsignedLike(own), site));
  return piece.at < 0 ? convert(wide, binary(Op::Shr, bits, integer(bits.type(), -8 * piece.at)))
                      : binary(Op::Shl, convert(wide, bits), integer(wide, 8 * piece.at));
}

Expr countOnes(Expr bits) {
  return bits.is(Op::Constant) ? integer(Type::I32, std::popcount(static_cast<std::uint64_t>(bits->value)))
                               : intern(Op::Call, Type::I32, {convert(Type::U64, bits)}, 0, "__popcll");
}

} // namespace

Expr reinterpret(Expr value, Type type, Site site) {
  const Type from = value.type();
  if (from == type)
    return value;
  const auto isOpaque = [](Type t) { return t == Type::Pointer || isHalf(t); };
  if (bytesOf(from) != bytesOf(type) || isOpaque(from) || isOpaque(type))
    throw Refusal{site, fmt::format("memory that holds {} is used here as {}", cudaNameOf(from), cudaNameOf(type)),
                  "keep each value in a variable or an array of its own type"};
  const Expr bits = isFloat(from) ? castBits(unsignedLike(from), value) : convert(unsignedLike(from), value);
  return isFloat(type) ? castBits(type, bits) : convert(type, bits);
}

Expr assemble(Type type, const std::vector<Piece> &pieces, Site site) {
  if (pieces.size() == 1 && pieces[0].at == 0 && bytesOf(pieces[0].value.type()) == bytesOf(type))
    return reinterpret(pieces[0].value, type, site);
  Expr bits = zero(promoted(type));
  for (const Piece &piece : pieces)
    bits = binary(Op::Or, bits, placed(bits.type(), piece, site));
  return reinterpret(convert(unsignedLike(type), bits), type, site);
}

Expr overwrite(Expr whole, const Piece &piece, Site site) {
  const Type type = whole.type(), wide = promoted(type);
  if (type == Type::Bool && piece.value.type() != Type::Bool)
    throw Refusal{site, "this overwrites a bool with a value of another type", "assign it as a bool"};
  if (piece.at <= 0 && piece.at + bytesOf(piece.value.type()) >= bytesOf(type))
    return assemble(type, {piece}, site);
  const Expr mask = placed(wide, {integer(unsignedLike(piece.value.type()), -1), piece.at}, site);
  return assemble(type, {{binary(Op::And, placed(wide, {whole, 0}, site), unary(Op::Not, mask)), 0}, piece}, site);
}

std::optional<Expr> bitFunction(std::string_view name, const std::function<Expr()> &argument) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("l12346") + 1);
  if (stem != "popcount" && stem != "parity" && stem != "ctz" && stem != "clz" && stem != "bswap")
    return std::nullopt;
  Expr x = argument();
  const Type type = x.type();
  if (stem == "bswap") {
    std::vector<Piece> bytes(static_cast<size_t>(bytesOf(type)));
    for (std::int64_t i = 0; Piece &byte : bytes) {
      byte = {assemble(Type::U8, {{x, -i}}, {}), bytesOf(type) - 1 - i};
      ++i;
    }
    return assemble(type, bytes, {});
  }
  if (stem == "ctz")
    x = binary(Op::And, unary(Op::Not, x), x - integer(type, 1));
  for (int shift = 1; stem == "clz" && shift < bitsOf(type); shift *= 2)
    x = binary(Op::Or, x, binary(Op::Shr, x, integer(type, shift)));
  const Expr ones = countOnes(stem == "clz" ? unary(Op::Not, x) : x);
  return stem == "parity" ? binary(Op::And, ones, integer(Type::I32, 1)) : ones;
}

} // namespace systole
