// Generated code as a tree: what Lower builds, the passes (Passes.h) improve and check, and Emit prints.
#pragma once

#include "systole/IR/Diagnostic.h"
#include "systole/IR/Type.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace systole {

/// Between which threads of a block something may differ.
enum class Variation : std::uint8_t { None, ByWarp, ByLane };

/// What inferTypes() knows of a value. The defaults claim nothing.
struct ValueType {
  std::optional<Type> element = {}; // of a number, or of an array or a pointer that leads to numbers
  std::string name = {};            // of a class instead, without its template arguments
  int subscripts = 0;               // that it takes to reach either
  Variation variation = Variation::ByLane;
  bool isPure = false;  // evaluating it changes nothing
  bool isFixed = false; // it is pure, and has one value for as long as its variables are in scope

  std::optional<Type> scalar() const { return subscripts == 0 ? element : std::nullopt; }
  bool isInteger() const { return scalar() && systole::isInteger(*element); }
};

struct Intrinsic;

/// A CUDA expression.
struct Code {
  enum Kind : std::uint8_t { Atom, Call, Member, Subscript, Prefix, Infix, Conditional, Braces, Label };
  Kind kind = Atom;
  std::string text;           // a name, a literal, an operator, a label, or the type before braces
  std::vector<Code> operands; // a call's first is what is called
  ValueType type;
  const Intrinsic *intrinsic = nullptr; // what inferTypes() has found a call to be

  Code() = default;
  Code(std::string atom) : text(std::move(atom)) {}
  Code(const char *atom) : text(atom) {}
  Code(Kind kind, std::string text, std::vector<Code> operands)
      : kind(kind), text(std::move(text)), operands(std::move(operands)) {}

  Code operator[](Code index) const { return {Subscript, {}, {*this, std::move(index)}}; }
  Code dot(std::string member) const { return {Member, std::move(member), {*this}}; }
  Code with(std::vector<Code> arguments) const;
  template <class... Arguments> Code operator()(Arguments... arguments) const {
    return {Call, {}, {*this, Code(std::move(arguments))...}};
  }

  bool operator==(const Code &other) const {
    return kind == other.kind && text == other.text && operands == other.operands;
  }
  /// Roughly its length in characters.
  size_t length() const;
  /// Whether `test` holds for it or any part of it.
  bool has(const std::function<bool(const Code &)> &test) const;
};

Code number(std::int64_t value);
inline Code prefix(std::string sign, Code a) { return {Code::Prefix, std::move(sign), {std::move(a)}}; }
inline Code infix(Code a, std::string sign, Code b) {
  return {Code::Infix, std::move(sign), {std::move(a), std::move(b)}};
}
inline Code conditional(Code test, Code a, Code b) {
  return {Code::Conditional, {}, {std::move(test), std::move(a), std::move(b)}};
}
inline Code braces(std::vector<Code> items, std::string type = {}) {
  return {Code::Braces, std::move(type), std::move(items)};
}
/// `/*cells=*/4`: says what a number in a list is for.
inline Code labelled(std::string label, Code value) { return {Code::Label, std::move(label), {std::move(value)}}; }
inline Code labelled(std::string label, std::int64_t value) { return labelled(std::move(label), number(value)); }
// These leave out what changes nothing.
Code plus(Code a, std::int64_t b);
Code conjunction(Code a, Code b);

/// The type that a cast such as `int(x)` converts to.
std::optional<Type> castOf(const Code &code);

struct Instruction;
using Block = std::vector<Instruction>;

struct Comment {
  std::string text; // empty for a blank line
};

struct Declare {
  std::string type, name;
  std::optional<Code> value = {};
  std::vector<Code> extents = {};
  std::vector<Code> constructorArguments = {};
  bool isTemporary = false;             // the compiler's own, which the passes may rename or do without
  ValueType variable = {};              // from inferTypes(),
  const Intrinsic *intrinsic = nullptr; // as is its class
};

struct Assign {
  Code target, value;
};

struct Perform {
  Code call;
};

/// Tells the passes that this holds for the rest of the block. It is not printed.
struct Assume {
  Code test;
};

struct Leave {
  std::string keyword; // return or break
  std::optional<Code> value = {};
};

constexpr int kUnrollAsUsual = 0, kUnrollFully = -1;

/// Without a counter, a while loop.
struct For {
  std::optional<Declare> counter;
  Code test, step;
  int unroll = kUnrollAsUsual;
  Block body;
};

struct If {
  Code test;
  Block then, otherwise;
};

struct Parameter {
  std::string type, name;
};

/// A call with a lambda as one more argument, which each lane runs any number of times:
/// `patch.each(domain, [&](int at, Index x) { body });`
struct Visit {
  Code call;
  std::vector<Parameter> parameters;
  Block body;
};

struct Instruction : std::variant<Comment, Declare, Assign, Perform, Assume, Leave, For, If, Visit> {
  using variant::variant;
  Site site = {};                        // of the source's statement; without one, that of what is around it
  Variation control = Variation::ByLane; // from inferTypes(): between which threads it differs whether they get here
};

struct Function {
  std::vector<std::string> comment;
  std::string head; // all that stands before the name
  std::string name;
  std::vector<Parameter> parameters;
  Block body;
  Site site = {};           // of its nest
  std::string purpose = {}; // what its name ends in, such as "systolic", "rim" or "finish"
  bool isKernel = false;
  bool isAlternative = false; // It serves a plan other than the first.
  bool isReached = true;      // The passes may show that it is not, and it is then left out of the file.
};

struct Record {
  std::string comment, name;
  std::vector<Declare> fields;
};

/// All that is generated for one region. Emit names the launcher.
struct Program {
  std::string name;
  std::string file; // that its sites are in
  std::vector<Declare> constants;
  std::vector<Record> records;
  std::vector<Function> functions;
  Function launcher;
};

/// `if (test) instruction;`
inline If onlyIf(Code test, Instruction instruction) { return {std::move(test), {std::move(instruction)}, {}}; }

/// `Band</*Chunk=*/32, /*Ahead=*/2>`.
std::string instanceOf(std::string_view name, const std::vector<Code> &arguments);

/// The expressions of an instruction itself, and the blocks inside it.
std::vector<Code *> codeOf(Instruction &instruction);
std::vector<Block *> blocksOf(Instruction &instruction);
/// Visits each instruction before those inside it.
void forEachInstruction(Block &block, const std::function<void(Instruction &)> &visit);

} // namespace systole
