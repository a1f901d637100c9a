// The scalar types of a region.
#pragma once

#include <cstdint>
#include <string_view>

namespace systole {

enum class Type : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, Pointer };

int bytesOf(Type type);
inline int bitsOf(Type type) { return 8 * bytesOf(type); }
/// A 16-bit float, which is only ever stored or converted.
inline bool isHalf(Type type) { return type == Type::F16 || type == Type::BF16; }
inline bool isFloat(Type type) { return isHalf(type) || type == Type::F32 || type == Type::F64; }
inline bool isInteger(Type type) { return type >= Type::I8 && type <= Type::U64; }
inline bool isSigned(Type type) {
  return type == Type::I8 || type == Type::I16 || type == Type::I32 || type == Type::I64;
}
inline bool isUnsigned(Type type) { return isInteger(type) && !isSigned(type); }
Type integerType(int bytes, bool hasSign);

/// The range of an integer or Bool type, cut to what int64_t holds.
std::int64_t minOf(Type type);
std::int64_t maxOf(Type type);

/// Whether every value of the integer or Bool type `from` is also one of the integer type `to`.
bool preservesValue(Type from, Type to);

/// "f32", for dumps.
std::string_view nameOf(Type type);
/// "float", for generated code.
std::string_view cudaNameOf(Type type);

} // namespace systole
