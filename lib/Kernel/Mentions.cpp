#include "systole/Kernel/Mentions.h"

#include <algorithm>

namespace systole {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isInWord(char c) { return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

using TextVisitor = std::function<void(std::string_view text, bool isAtom)>;

void forEachText(const Code &code, const TextVisitor &visit) {
  if (code.kind == Code::Atom || code.kind == Code::Braces)
    visit(code.text, code.kind == Code::Atom);
  else if (const size_t arguments = code.text.find('<'); code.kind == Code::Member && arguments != std::string::npos)
    visit(std::string_view(code.text).substr(arguments), false);
  for (const Code &operand : code.operands)
    forEachText(operand, visit);
}

void forEachText(Instruction &instruction, const TextVisitor &visit) {
  if (const auto *declare = std::get_if<Declare>(&instruction))
    visit(declare->type, false);
  for (const Code *code : codeOf(instruction))
    forEachText(*code, visit);
}

TextVisitor addingTo(NameSet &names) {
  return [&names](std::string_view text, bool) {
    for (const std::string_view identifier : identifiersIn(text))
      if (!names.contains(identifier))
        names.emplace(identifier);
  };
}

std::vector<std::string> declaredBy(const Instruction &instruction) {
  std::vector<std::string> names;
  if (const auto *declare = std::get_if<Declare>(&instruction))
    names.push_back(declare->name);
  else if (const auto *loop = std::get_if<For>(&instruction); loop && loop->counter)
    names.push_back(loop->counter->name);
  else if (const auto *visit = std::get_if<Visit>(&instruction))
    std::ranges::transform(visit->parameters, std::back_inserter(names), &Parameter::name);
  return names;
}

} // namespace

std::vector<std::string_view> identifiersIn(std::string_view text) {
  std::vector<std::string_view> identifiers;
  if (text.starts_with('"'))
    return identifiers;
  for (size_t first = 0, end = 0; first < text.size(); first = std::max(end, first + 1)) {
    if (text[first] == '/' && text.substr(first).starts_with("/*")) {
      end = text.find("*/", first);
      continue;
    }
    for (end = first; end < text.size() && isInWord(text[end]);)
      ++end;
    if (end > first && !isDigit(text[first]))
      identifiers.push_back(text.substr(first, end - first));
  }
  return identifiers;
}

void addMentions(const Code &code, NameSet &names) { forEachText(code, addingTo(names)); }
void addMentions(Instruction &instruction, NameSet &names) { forEachText(instruction, addingTo(names)); }

NameSet namesIn(Block &block) {
  NameSet names;
  forEachInstruction(block, [&](Instruction &instruction) {
    addMentions(instruction, names);
    for (std::string &name : declaredBy(instruction))
      names.insert(std::move(name));
  });
  return names;
}

const Code *variableOf(const Code &place) {
  if (place.kind == Code::Subscript || place.kind == Code::Member)
    return variableOf(place.operands[0]);
  return place.kind == Code::Atom ? &place : nullptr;
}

void substitute(Code &code, const std::string &variable, const Code &value) {
  if (code.kind == Code::Atom && code.text == variable)
    code = value;
  else
    for (Code &operand : code.operands)
      substitute(operand, variable, value);
}

void substitute(Instruction &instruction, const std::string &variable, const Code &value) {
  for (Code *code : codeOf(instruction))
    substitute(*code, variable, value);
  for (Block *block : blocksOf(instruction))
    for (Instruction &inner : *block)
      substitute(inner, variable, value);
}

bool resistsSubstitution(Instruction &instruction, const std::string &variable) {
  bool resists = std::ranges::count(declaredBy(instruction), variable) > 0;
  forEachText(instruction, [&](std::string_view text, bool isAtom) {
    if ((!isAtom || text != variable) && text.find(variable) != std::string_view::npos)
      resists |= std::ranges::count(identifiersIn(text), variable) > 0;
  });
  for (Block *block : blocksOf(instruction))
    for (Instruction &inner : *block)
      resists = resists || resistsSubstitution(inner, variable);
  return resists;
}

} // namespace systole
