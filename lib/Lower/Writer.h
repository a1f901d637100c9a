// Builds the body of a function. Names, and the code that stands for each Expr, last as long as their block.
#pragma once

#include "StatementSites.h"
#include "systole/IR/Expr.h"
#include "systole/Kernel/Kernel.h"
#include "systole/Kernel/Names.h"

#include <map>

namespace systole {

class Writer {
public:
  using Action = std::function<void()>;

  explicit Writer(Names names, StatementSites sites = {})
      : names_(std::move(names)), sites_(std::move(sites)), scopes_(1) {}

  std::string name(std::string_view wish);
  void release(const std::string &name);
  void bind(Expr e, Code code) { scopes_.back().values[e] = std::move(code); }
  const Code *find(Expr e) const;

  /// What is added to this block from now on belongs to the statement that computes `e`, if that is known.
  void workOn(Expr e);
  void add(Instruction instruction);
  /// A blank line, and a comment if there is text for one.
  void paragraph(std::string comment = {});
  /// Adds a declaration, under a free name like its own.
  Code declare(Declare declaration);
  Code let(std::string_view type, std::string_view wish, Code value);
  /// A constant that the source has no name for. The passes give it one.
  Code temporary(std::string_view type, Code value);

  /// The instructions that `action` adds.
  Block nested(const Action &action);
  /// Runs `action` in this block, and then forgets what it has bound.
  void withOwnValues(const Action &action);
  void when(Code test, const Action &action);
  /// An unrolled loop over [first, end).
  void forEach(std::string_view wish, Code first, Code end, const std::function<void(const Code &)> &action);

  Block finish();

private:
  struct Scope {
    Block block;
    std::vector<std::string> names;
    std::map<Expr, Code> values;
    Site site;
  };

  Names names_;
  StatementSites sites_;
  std::vector<Scope> scopes_;
};

} // namespace systole
