#include "Typing.h"

#include "systole/Kernel/Mentions.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace systole {
namespace {

std::optional<Type> scalarNamed(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, Type> byName = {{"Index", Type::I64}};
    for (int type = 0; type < static_cast<int>(Type::Pointer); ++type)
      byName[cudaNameOf(static_cast<Type>(type))] = static_cast<Type>(type);
    return byName;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? std::nullopt : std::optional(found->second);
}

struct Literal {
  Type type;
  std::uint64_t value = 0; // of an integer
};

std::optional<Literal> parseLiteral(std::string_view text) {
  if (text.empty() || text[0] < '0' || text[0] > '9')
    return text == "true" || text == "false" ? std::optional<Literal>({Type::Bool}) : std::nullopt;
  const bool isHex = text.starts_with("0x");
  std::uint64_t value = 0;
  const char *end = text.data() + text.size();
  const std::string_view suffix(std::from_chars(text.data() + (isHex ? 2 : 0), end, value, isHex ? 16 : 10).ptr, end);
  if (suffix.find_first_of(".e") == 0)
    return Literal{text.ends_with('f') ? Type::F32 : Type::F64};
  if (suffix == "U" || suffix == "UL")
    return Literal{suffix == "U" && value <= UINT32_MAX ? Type::U32 : Type::U64, value};
  if (suffix == "L" || (suffix.empty() && (!isHex || value <= INT32_MAX)))
    return Literal{suffix.empty() && value <= INT32_MAX ? Type::I32 : Type::I64, value};
  return std::nullopt;
}

std::optional<Type> commonType(const Code &a, const Code &b) {
  const std::optional<Type> first = a.type.scalar(), second = b.type.scalar();
  return first && second ? std::optional(commonType(*first, *second)) : std::nullopt;
}

ValueType shapeOf(const Code &code) {
  const std::vector<Code> &parts = code.operands;
  if (const auto type = castOf(code))
    return {type};
  if (isComparison(code) || isInfix(code, "&& ||") || (code.kind == Code::Prefix && code.text == "!"))
    return {Type::Bool};
  switch (code.kind) {
  case Code::Atom:
    if (const auto literal = parseLiteral(code.text))
      return {literal->type};
    return {};
  case Code::Prefix:
    return {code.text == "-" || code.text == "~" ? commonType(parts[0], parts[0]) : std::nullopt};
  case Code::Infix:
    if (parts[0].type.subscripts > 0 && parts[1].type.isInteger())
      return parts[0].type;
    return {commonType(parts[0], parts[isInfix(code, "<< >>") ? 0 : 1])};
  case Code::Conditional:
    return {parts[1].type.scalar() == parts[2].type.scalar() ? parts[1].type.scalar() : commonType(parts[1], parts[2])};
  case Code::Braces:
    return parseType(code.text);
  case Code::Label:
    return parts[0].type;
  default:
    return {};
  }
}

} // namespace

std::string withoutTemplateArguments(std::string_view text) {
  std::string outside;
  int depth = 0;
  for (const char c : text) {
    depth += c == '<' ? 1 : 0;
    if (depth == 0)
      outside += c;
    depth -= c == '>' ? 1 : 0;
  }
  return outside;
}

ValueType parseType(std::string_view text) {
  static const NameSet kQualifiers = {"const",      "constexpr",    "static",       "typename",         "__device__",
                                      "__shared__", "__restrict__", "maybe_unused", "__grid_constant__"};
  const std::string outline = withoutTemplateArguments(text);
  ValueType type;
  for (const std::string_view word : identifiersIn(outline))
    if (!kQualifiers.contains(word))
      type.name.append(type.name.empty() ? "" : "::").append(word);
  type.subscripts = static_cast<int>(std::ranges::count(outline, '*'));
  type.element = scalarNamed(type.name);
  if (type.element || type.name == "void")
    type.name.clear();
  return type;
}

Type commonType(Type a, Type b) {
  // From I32 on, Type is in the order in which C prefers.
  return std::max({a, b, Type::I32});
}

void include(ValueType &type, const ValueType &part) {
  type.variation = std::max(type.variation, part.variation);
  type.isPure &= part.isPure;
  type.isFixed &= part.isFixed;
}

Code typed(Code code) {
  code.type = shapeOf(code);
  code.type.variation = Variation::None;
  code.type.isPure = code.type.isFixed =
      !isInfix(code, "= += -=") && (code.kind != Code::Prefix || (code.text != "++" && code.text != "--"));
  for (size_t i = code.kind == Code::Call ? 1 : 0; i < code.operands.size(); ++i)
    include(code.type, code.operands[i].type);
  return code;
}

std::optional<Type> castOf(const Code &code) {
  return code.kind == Code::Call && code.operands.size() == 2 && code.operands[0].kind == Code::Atom
             ? scalarNamed(code.operands[0].text)
             : std::nullopt;
}

std::optional<Wide> integerOf(const Code &code) {
  const bool isNegated = code.kind == Code::Prefix && code.text == "-";
  const Code &digits = isNegated ? code.operands[0] : code;
  const auto literal = digits.kind == Code::Atom ? parseLiteral(digits.text) : std::nullopt;
  if (!literal || !isInteger(literal->type) || (isNegated && !isSigned(literal->type)))
    return std::nullopt;
  return isNegated ? -Wide{literal->value} : Wide{literal->value};
}

bool isInfix(const Code &code, std::string_view signs) {
  while (code.kind == Code::Infix && !signs.empty()) {
    const size_t end = std::min(signs.find(' '), signs.size());
    if (signs.substr(0, end) == code.text)
      return true;
    signs.remove_prefix(std::min(end + 1, signs.size()));
  }
  return false;
}

Wide lowestOf(Type type) { return minOf(type); }
Wide highestOf(Type type) { return type == Type::U64 ? Wide{UINT64_MAX} : Wide{maxOf(type)}; }

Code integerLiteral(Type type, Wide value) {
  if (bytesOf(type) < 4)
    return typed(Code(std::string(cudaNameOf(type)))(integerLiteral(Type::I32, value)));
  if (value < 0 && value == lowestOf(type)) { // Its magnitude is no value of the type.
    Code lowest = typed(type == Type::I32 ? "INT32_MIN" : "INT64_MIN");
    lowest.type.element = type;
    return lowest;
  }
  if (value < 0)
    return typed(prefix("-", integerLiteral(type, -value)));
  return typed(std::to_string(static_cast<std::uint64_t>(value)) + (isSigned(type) ? "" : "U") +
               (bytesOf(type) == 8 ? "L" : ""));
}

Code convertedTo(Type type, Code code) {
  if (code.type.scalar() == type)
    return code;
  if (const auto value = integerOf(code);
      value && isInteger(type) && *value >= lowestOf(type) && *value <= highestOf(type))
    return integerLiteral(type, *value);
  return typed(Code(std::string(cudaNameOf(type)))(std::move(code)));
}

} // namespace systole
