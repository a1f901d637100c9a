#include "systole/IR/Type.h"

#include <array>
#include <limits>

namespace systole {
namespace {

struct Facts {
  int bytes;
  std::string_view name, cudaName;
};

const Facts &factsOf(Type type) {
  static constexpr std::array<Facts, 14> kFacts = {{{1, "bool", "bool"},
                                                    {1, "i8", "int8_t"},
                                                    {1, "u8", "uint8_t"},
                                                    {2, "i16", "int16_t"},
                                                    {2, "u16", "uint16_t"},
                                                    {4, "i32", "int"},
                                                    {4, "u32", "unsigned"},
                                                    {8, "i64", "int64_t"},
                                                    {8, "u64", "uint64_t"},
                                                    {2, "f16", "__half"},
                                                    {2, "bf16", "__nv_bfloat16"},
                                                    {4, "f32", "float"},
                                                    {8, "f64", "double"},
                                                    {8, "pointer", "const void *"}}};
  return kFacts.at(static_cast<size_t>(type));
}

} // namespace

int bytesOf(Type type) { return factsOf(type).bytes; }
std::string_view nameOf(Type type) { return factsOf(type).name; }
std::string_view cudaNameOf(Type type) { return factsOf(type).cudaName; }

Type integerType(int bytes, bool hasSign) {
  switch (bytes) {
  case 1:
    return hasSign ? Type::I8 : Type::U8;
  case 2:
    return hasSign ? Type::I16 : Type::U16;
  case 4:
    return hasSign ? Type::I32 : Type::U32;
  default:
    return hasSign ? Type::I64 : Type::U64;
  }
}

std::int64_t maxOf(Type type) {
  if (type == Type::Bool)
    return 1;
  const int bits = bitsOf(type) - (isSigned(type) ? 1 : 0);
  return bits >= 63 ? std::numeric_limits<std::int64_t>::max() : (std::int64_t{1} << bits) - 1;
}

std::int64_t minOf(Type type) { return isSigned(type) ? -maxOf(type) - 1 : 0; }

bool preservesValue(Type from, Type to) {
  if (!isInteger(to) || (!isInteger(from) && from != Type::Bool))
    return false;
  return from == to || from == Type::Bool || (bytesOf(from) < bytesOf(to) && (isSigned(to) || !isSigned(from)));
}

} // namespace systole
