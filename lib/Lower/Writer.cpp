#include "Writer.h"

#include "systole/Kernel/Passes.h"

#include <ranges>

namespace systole {

std::string Writer::name(std::string_view wish) { return scopes_.back().names.emplace_back(names_.take(wish)); }

void Writer::release(const std::string &name) {
  names_.release(name);
  std::erase(scopes_.back().names, name);
}

const Code *Writer::find(Expr e) const {
  for (const Scope &scope : scopes_ | std::views::reverse)
    if (const auto found = scope.values.find(e); found != scope.values.end())
      return &found->second;
  return nullptr;
}

void Writer::workOn(Expr e) {
  if (const Site site = sites_.of(e))
    scopes_.back().site = site;
}

void Writer::add(Instruction instruction) {
  if (!instruction.site)
    instruction.site = scopes_.back().site;
  scopes_.back().block.push_back(std::move(instruction));
}

void Writer::paragraph(std::string comment) {
  scopes_.back().site = {};
  if (!scopes_.back().block.empty())
    add(Comment{});
  if (!comment.empty())
    add(Comment{std::move(comment)});
}

Code Writer::declare(Declare declaration) {
  const Code variable = declaration.name = name(declaration.name);
  add(std::move(declaration));
  return variable;
}

Code Writer::let(std::string_view type, std::string_view wish, Code value) {
  return declare(
      {(type.starts_with("const ") ? "" : "const ") + std::string(type), std::string(wish), std::move(value)});
}

Code Writer::temporary(std::string_view type, Code value) {
  return declare({"const " + std::string(type), "temporary", std::move(value), {}, {}, true});
}

Block Writer::nested(const Action &action) {
  scopes_.emplace_back();
  action();
  Block block = std::move(scopes_.back().block);
  for (const std::string &name : scopes_.back().names)
    names_.release(name);
  scopes_.pop_back();
  return block;
}

void Writer::withOwnValues(const Action &action) {
  std::map<Expr, Code> values = scopes_.back().values;
  action();
  scopes_.back().values = std::move(values);
}

void Writer::when(Code test, const Action &action) {
  if (test == "true")
    return action();
  if (Block block = nested(action); !block.empty())
    add(If{std::move(test), std::move(block), {}});
}

void Writer::forEach(std::string_view wish, Code first, Code end, const std::function<void(const Code &)> &action) {
  if (first == end)
    return;
  std::string counter;
  Block body = nested([&] { action(counter = name(wish)); });
  add(For{Declare{"int", counter, std::move(first)}, infix(counter, "<", std::move(end)), prefix("++", counter),
          kUnrollFully, std::move(body)});
}

Block Writer::finish() {
  removeUnused(scopes_.back().block);
  return std::move(scopes_.back().block);
}

} // namespace systole
