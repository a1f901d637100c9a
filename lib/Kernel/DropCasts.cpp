// Drops a widening to int64_t, by a cast or by a literal's suffix, where C makes it anyway.
//
//   in[int64_t(i)]    in[i]        int64_t(w) * int64_t(h)    int64_t(w) * h        {0L, int64_t(n)}    {0, n}
#include "Bounds.h"
#include "systole/Kernel/Passes.h"

namespace systole {
namespace {

bool isWide(const Code &code) { return code.type.scalar() == Type::I64; }

/// Whether it has changed anything.
bool narrow(Code &code) {
  if (!isWide(code))
    return false;
  if (const auto value = integerOf(code);
      value && *value > INT32_MIN && *value <= INT32_MAX && !code.text.starts_with("0x"))
    code = integerLiteral(Type::I32, *value);
  else if (castOf(code) && code.operands[1].type.isInteger() &&
           preservesValue(*code.operands[1].type.element, Type::I64))
    code = Code(code.operands[1]);
  else if (code.kind == Code::Label && narrow(code.operands[0]))
    code.type = code.operands[0].type;
  else
    return false;
  return true;
}

/// For operands that C converts to a common type: one that stays wide widens the other.
void narrowOne(Code &a, Code &b) {
  if (!isWide(a) || !isWide(b))
    return;
  if (!(integerOf(a) && narrow(a)) && !narrow(b))
    narrow(a);
}

/// Two signed numbers compare alike at any width.
void narrowCompared(Code &a, Code &b) {
  Code narrowA = a, narrowB = b;
  narrow(narrowA), narrow(narrowB);
  if (narrowA.type.isInteger() && narrowB.type.isInteger() && isSigned(*narrowA.type.element) &&
      isSigned(*narrowB.type.element))
    a = std::move(narrowA), b = std::move(narrowB);
  else
    narrowOne(a, b);
}

void dropCasts(Code &code) {
  std::vector<Code> &parts = code.operands;
  for (Code &part : parts)
    dropCasts(part);
  if (code.kind == Code::Braces) {
    for (Code &part : parts)
      narrow(part);
  } else if ((code.kind == Code::Subscript || isInfix(code, "+ -")) && parts[0].type.subscripts > 0) {
    narrow(parts[1]);
  } else if (isComparison(code)) {
    narrowCompared(parts[0], parts[1]);
  } else if (isInfix(code, "+ - * / % & | ^")) {
    narrowOne(parts[0], parts[1]);
  } else if (code.kind == Code::Conditional || isExtreme(code, "min") || isExtreme(code, "max")) {
    narrowOne(parts[1], parts[2]);
  }
}

} // namespace

void dropNeedlessCasts(Block &body) {
  forEachInstruction(body, [](Instruction &instruction) {
    for (Code *code : codeOf(instruction))
      dropCasts(*code);
    auto *loop = std::get_if<For>(&instruction);
    Declare *declare = loop && loop->counter ? &*loop->counter : std::get_if<Declare>(&instruction);
    if (declare && declare->value && parseType(declare->type).scalar() == Type::I64)
      narrow(*declare->value);
    if (auto *assign = std::get_if<Assign>(&instruction); assign && isWide(assign->target))
      narrow(assign->value);
  });
}

} // namespace systole
