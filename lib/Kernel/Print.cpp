#include "Print.h"

#include "systole/IR/Text.h"

#include <fmt/format.h>

#include <map>
#include <span>

namespace systole {
namespace {

enum Binding : std::uint8_t { kChoice, kOr, kAnd, kBits, kComparison, kShift, kSum, kProduct, kPrefix, kPostfix };

Binding bindingOf(const Code &code) {
  static const std::map<std::string, Binding> kInfixes = {
      {"||", kOr},    {"&&", kAnd}, {"|", kBits}, {"^", kBits},    {"&", kBits},    {"<<", kShift},
      {">>", kShift}, {"+", kSum},  {"-", kSum},  {"*", kProduct}, {"/", kProduct}, {"%", kProduct}};
  if (code.kind == Code::Infix)
    return kInfixes.contains(code.text) ? kInfixes.at(code.text) : kComparison;
  if (code.kind == Code::Conditional)
    return kChoice;
  return code.kind == Code::Prefix ? kPrefix : kPostfix;
}

std::string print(const Code &code);

std::string printAtLeast(int binding, const Code &code) {
  return bindingOf(code) < binding ? "(" + print(code) + ")" : print(code);
}

std::string printList(std::span<const Code> items) {
  std::string text;
  for (const Code &item : items)
    text += (text.empty() ? "" : ", ") + print(item);
  return text;
}

/// With parentheses also where C does without them but readers do not.
std::string printInfix(const Code &code) {
  const Binding own = bindingOf(code);
  const bool chains = own == kSum || own == kProduct || (own <= kBits && code.operands[0].text == code.text);
  const int min = own == kBits || own == kShift ? kPrefix : own == kOr ? kBits : own + 1;
  return fmt::format("{} {} {}", printAtLeast(chains ? own : min, code.operands[0]), code.text,
                     printAtLeast(min, code.operands[1]));
}

std::string print(const Code &code) {
  const std::span<const Code> parts = code.operands;
  switch (code.kind) {
  case Code::Atom:
    return code.text;
  case Code::Call:
    return fmt::format("{}({})", printAtLeast(kPostfix, parts[0]), printList(parts.subspan(1)));
  case Code::Member:
    return printAtLeast(kPostfix, parts[0]) + "." + code.text;
  case Code::Subscript:
    return fmt::format("{}[{}]", printAtLeast(kPostfix, parts[0]), print(parts[1]));
  case Code::Prefix:
    return code.text + printAtLeast(kPostfix, parts[0]);
  case Code::Infix:
    return printInfix(code);
  case Code::Conditional:
    return fmt::format("{} ? {} : {}", printAtLeast(kOr, parts[0]), printAtLeast(kOr, parts[1]), print(parts[2]));
  case Code::Braces:
    return fmt::format("{}{{{}}}", code.text, printList(parts));
  case Code::Label:
    return fmt::format("/*{}=*/{}", code.text, print(parts[0]));
  }
  return {};
}

std::string printList(const std::vector<Parameter> &parameters) {
  std::string text;
  for (const Parameter &parameter : parameters)
    text += (text.empty() ? "" : ", ") + parameter.type + " " + parameter.name;
  return text;
}

bool isPlain(const Block &block) {
  if (block.size() != 1)
    return false;
  const auto *loop = std::get_if<For>(block.data());
  return loop ? isPlain(loop->body)
              : std::holds_alternative<Assign>(block[0]) || std::holds_alternative<Perform>(block[0]) ||
                    std::holds_alternative<Leave>(block[0]);
}

/// Prints the instructions that belong to one line of the source. With line zero, it writes no #line.
struct InstructionPrinter {
  unsigned line;

  std::string mark() const { return line == 0 ? "" : fmt::format("#line {}\n", line); }
  std::string printBlock(const Block &block) const {
    std::string text;
    for (const Instruction &instruction : block)
      text += std::visit(InstructionPrinter{line != 0 && instruction.site ? instruction.site.line : line},
                         static_cast<const Instruction::variant &>(instruction));
    return text;
  }
  std::string printBody(const Block &block, bool plain) const {
    return plain ? "\n" + printBlock(block) : " {\n" + printBlock(block) + "}\n";
  }

  std::string operator()(const Comment &comment) const {
    return comment.text.empty() ? "\n" : "  // " + commentText(comment.text) + "\n";
  }
  std::string operator()(const Declare &declare) const { return mark() + systole::print(declare) + ";\n"; }
  std::string operator()(const Assign &assign) const {
    const Code &value = assign.value;
    if (value.kind == Code::Infix && bindingOf(value) == kSum && value.operands[0] == assign.target)
      return mark() + fmt::format("{} {}= {};\n", print(assign.target), value.text, print(value.operands[1]));
    return mark() + print(assign.target) + " = " + print(assign.value) + ";\n";
  }
  std::string operator()(const Perform &perform) const { return mark() + print(perform.call) + ";\n"; }
  std::string operator()(const Assume &) const { return {}; }
  std::string operator()(const Leave &leave) const {
    return mark() + leave.keyword + (leave.value ? " " + print(*leave.value) : "") + ";\n";
  }
  std::string operator()(const For &loop) const {
    std::string text;
    if (loop.unroll != kUnrollAsUsual)
      text = loop.unroll == kUnrollFully ? "#pragma unroll\n" : fmt::format("#pragma unroll {}\n", loop.unroll);
    text += mark();
    text += loop.counter
                ? fmt::format("for ({}; {}; {})", systole::print(*loop.counter), print(loop.test), print(loop.step))
                : fmt::format("while ({})", print(loop.test));
    return text + printBody(loop.body, isPlain(loop.body));
  }
  std::string operator()(const If &branch) const {
    if (branch.test == "true")
      return isPlain(branch.then) ? printBlock(branch.then) : printBody(branch.then, false);
    const std::string head = mark() + fmt::format("if ({})", print(branch.test));
    if (branch.otherwise.size() == 1 && std::holds_alternative<If>(branch.otherwise[0]))
      return head + printBody(branch.then, isPlain(branch.then)) + (line == 0 ? "else " : "else\n") +
             printBlock(branch.otherwise);
    const bool plain = isPlain(branch.then) && (branch.otherwise.empty() || isPlain(branch.otherwise));
    return head + printBody(branch.then, plain) +
           (branch.otherwise.empty() ? "" : "else" + printBody(branch.otherwise, plain));
  }
  std::string operator()(const Visit &visit) const {
    const std::span<const Code> parts = visit.call.operands;
    return mark() + fmt::format("{}({}{}[&]({}) {{\n{}}});\n", print(parts[0]), printList(parts.subspan(1)),
                                parts.size() > 1 ? ", " : "", printList(visit.parameters), printBlock(visit.body));
  }
};

} // namespace

std::string instanceOf(std::string_view name, const std::vector<Code> &arguments) {
  return fmt::format("{}<{}>", name, printList(arguments));
}

std::string print(const Declare &declare) {
  std::string text = declare.type + " " + declare.name;
  for (const Code &extent : declare.extents)
    text += "[" + print(extent) + "]";
  if (!declare.constructorArguments.empty())
    text += "(" + printList(declare.constructorArguments) + ")";
  return declare.value ? text + " = " + print(*declare.value) : text;
}

std::string print(const Record &record) {
  std::string text = fmt::format("// {}\nstruct {} {{\n", record.comment, record.name);
  for (const Declare &field : record.fields)
    text += print(field) + ";\n";
  return text + "};\n";
}

std::string print(const Function &function, bool mapsLines) {
  const InstructionPrinter printer = {mapsLines ? function.site.line : 0};
  std::string text;
  for (const std::string &line : function.comment)
    text += (line.empty() ? "//" : "// ") + commentText(line) + "\n";
  return text + fmt::format("{}{} {}({}) {{\n{}}}\n", printer.mark(), function.head, function.name,
                            printList(function.parameters), printer.printBlock(function.body));
}

} // namespace systole
