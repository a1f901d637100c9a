// Names each of the compiler's temporaries for what it is used as, or else for what it is computed from.
//
//   in[value]                        in_index         value = fmaxf(u[i], 0)    u_max
//   out[i] = value                   new_out          value = dt / dx           dt_over_dx
//   reads({0, n, /*stride=*/value})  stride           value = p != p            p_is_nan
#include "Intrinsics.h"
#include "Typing.h"
#include "systole/IR/Text.h"
#include "systole/Kernel/Mentions.h"
#include "systole/Kernel/Names.h"
#include "systole/Kernel/Passes.h"

#include <algorithm>
#include <map>
#include <span>

namespace systole {
namespace {

struct Words {
  std::string_view noun, between = {}; // a_b_sum, or a_plus_b
};

constexpr std::pair<std::string_view, Words> kOperations[] = {
    {"+", {"sum", "plus"}},
    {"-", {"difference", "minus"}},
    {"*", {"product", "times"}},
    {"__fmul_rn", {"product", "times"}},
    {"__dmul_rn", {"product", "times"}},
    {"product", {"product", "times"}},
    {"/", {"quotient", "over"}},
    {"__fdiv_rn", {"quotient", "over"}},
    {"quickQuotient", {"quotient"}},
    {"quickReciprocal", {"reciprocal"}},
    {"quickRoot", {"root"}},
    {"divide", {"quotient", "over"}},
    {"%", {"remainder", "modulo"}},
    {"modulo", {"remainder", "modulo"}},
    {"fma", {"sum"}},
    {"fmaf", {"sum"}},
    {"__fsqrt_rn", {"root"}},
    {"::sqrt", {"root"}},
    {"fabs", {"magnitude"}},
    {"fabsf", {"magnitude"}},
    {"abs", {"magnitude"}},
    {"::fmin", {"min"}},
    {"::fminf", {"min"}},
    {"::fmax", {"max"}},
    {"::fmaxf", {"max"}},
    {"pair::min", {"min"}},
    {"pair::max", {"max"}},
    {"pair::low", {"low"}},
    {"pair::high", {"high"}},
    {"pair::choose", {"choice"}},
    {"pair::isLess", {"compared"}},
    {"pair::isAtMost", {"compared"}},
    {"pair::isEqual", {"equal"}},
    {"bytes::pack", {"word"}},
    {"bytes::dot", {"sum"}},
    {"<<", {"shifted"}},
    {">>", {"shifted"}},
    {"&", {"masked"}},
    {"|", {"merged"}},
    {"^", {"mixed"}},
    {"bitCast", {"bits"}},
    {"<", {"compared", "below"}},
    {"<=", {"compared", "up_to"}},
    {">", {"compared", "above"}},
    {">=", {"compared", "at_least"}},
    {"==", {"equal", "is"}},
    {"!=", {"differ", "is_not"}},
    {"&&", {"all_hold"}},
    {"||", {"any_holds"}},
};

/// Whether it is a comparison of integers by size, or several.
bool testsRange(const Code &code) {
  return isInfix(code, "&&") ? testsRange(code.operands[0]) && testsRange(code.operands[1])
                             : isInfix(code, "< <= > >=") && code.operands[0].type.isInteger();
}

bool isTermOf(const Code &sum, const std::string &variable) {
  return sum == variable ||
         (isInfix(sum, "+ -") && (isTermOf(sum.operands[0], variable) || isTermOf(sum.operands[1], variable)));
}

std::string_view nounForChoice(const Code &choice) {
  const auto bare = [](const Code &arm) -> const Code & {
    return arm.kind == Code::Call && arm.operands[0] == "verbatim" ? arm.operands[1] : arm;
  };
  const Code &test = choice.operands[0], &first = bare(choice.operands[1]), &second = bare(choice.operands[2]);
  if (isInfix(test, "< <= > >=") && std::ranges::is_permutation(test.operands, std::vector{first, second}))
    return (test.text[0] == '<') == (test.operands[0] == first) ? "min" : "max";
  const bool orZero = integerOf(second) == 0 || second == "0.0f" || second == "0.0";
  return orZero ? "or_zero" : "choice";
}

class Namer {
public:
  Namer() = default;
  explicit Namer(Function &function) {
    for (const Parameter &parameter : function.parameters)
      parameters_.insert(parameter.name);
    forEachInstruction(function.body, [&](Instruction &instruction) {
      if (const auto *declare = std::get_if<Declare>(&instruction); declare && declare->isTemporary)
        subjects_[declare->name];
    });
  }

  std::string byDefinition(const Code &value) const {
    if (value.kind == Code::Label || (value.kind == Code::Call && value.operands[0] == "verbatim"))
      return byDefinition(value.operands.back());
    if (value.kind == Code::Subscript || value.kind == Code::Member || value.kind == Code::Atom)
      return about(value, "element");
    if (const auto type = castOf(value))
      return about(value, "as_" + std::string(cudaNameOf(*type).substr(0, cudaNameOf(*type).rfind("_t"))));
    if (value.kind == Code::Prefix)
      return (value.text == "-" ? "minus_" : "not_") + about(value, {});
    if (value.kind == Code::Conditional)
      return about(value, nounForChoice(value));
    if (isInfix(value, "!=") && value.operands[0] == value.operands[1])
      return about(value, "is_nan");
    if (isInfix(value, "&&") && testsRange(value))
      return about(value, "in_range");

    const bool isCall = value.kind == Code::Call;
    const std::string operation = isCall ? withoutTemplateArguments(value.operands[0].text) : value.text;
    if (operation == "at" || operation == "read")
      return about(value, "element");
    const auto words = std::ranges::find(kOperations, operation, &std::pair<std::string_view, Words>::first);
    if (words == std::end(kOperations))
      return about(value, identifierFrom(operation));
    const std::span<const Code> operands = std::span(value.operands).subspan(isCall ? 1 : 0);
    if (words->second.between.empty())
      return about(value, words->second.noun);
    const std::string a = wordFor(operands[0]), b = wordFor(operands[1]);
    if (words->second.noun == "product" && operands[0] == operands[1])
      return about(value, "squared");
    if (words->second.noun == "product" && (subjectsOf(operands[0]).empty() || subjectsOf(operands[1]).empty()))
      return about(value, "scaled");
    return a.empty() || b.empty() || a == b || integerOf(operands[0])
               ? about(value, words->second.noun)
               : a + "_" + std::string(words->second.between) + "_" + b;
  }

  void rename(Block &block, Names &names) {
    std::vector<std::pair<std::string, std::string>> own;
    for (size_t i = 0; i < block.size(); ++i) {
      Instruction &instruction = block[i];
      if (auto *declare = std::get_if<Declare>(&instruction); declare && declare->isTemporary) {
        const std::span<Instruction> after = std::span(block).subspan(i + 1);
        const Code value = definitionOf(*declare, after);
        const std::string use = byUse(declare->name, after);
        subjects_[declare->name] = subjectsOf(value);
        own.emplace_back(declare->name, names.take(use.empty() ? byDefinition(value) : use));
      }
      for (Block *inner : blocksOf(instruction))
        rename(*inner, names);
    }
    const std::map<std::string, std::string> renamed(own.begin(), own.end());
    for (const auto &[before, after] : own)
      subjects_[before].clear(), names.release(after);
    if (!renamed.empty())
      forEachInstruction(block, [&](Instruction &instruction) { apply(renamed, instruction); });
  }

private:
  using Subjects = std::vector<std::string>;

  /// The source's array behind some registers or an object: "in" for in_window2.
  std::string stemOf(const Code &variable) const {
    const std::string &name = variable.text;
    for (size_t end = name.size(); end != 0 && end != std::string::npos; end = name.rfind('_', end - 1))
      if (parameters_.contains(name.substr(0, end)))
        return identifierFrom(name.substr(0, end));
    return identifierFrom(variable.type.name.empty() ? name : name.substr(0, name.rfind('_')));
  }

  /// The first two variables that a value comes from. Subscripts and tests do not count.
  void addSubjects(const Code &code, Subjects &subjects) const {
    const auto add = [&](const std::string &subject) {
      constexpr size_t kLongestPair = 14;
      const auto stem = [](const std::string &name) { return name.substr(0, name.find_first_of("_0123456789")); };
      if (subjects.empty() || (subjects.size() == 1 && stem(subjects[0]) != stem(subject) &&
                               subjects[0].size() + subject.size() <= kLongestPair))
        subjects.push_back(subject);
    };
    if (const auto temporary = subjects_.find(code.text); code.kind == Code::Atom && temporary != subjects_.end()) {
      std::ranges::for_each(temporary->second, add);
    } else if (code.kind == Code::Atom) {
      const bool isConstant = typed(code.text).type.scalar() || code.text == "INFINITY" || code.text == "NAN" ||
                              findIntrinsic(code.text) || parseType(code.text).scalar();
      if (!isConstant && identifiersIn(code.text).size() == 1)
        add(code.type.subscripts > 0 || !code.type.name.empty() ? stemOf(code) : identifierFrom(code.text));
    } else if (code.kind == Code::Subscript || (code.kind == Code::Call && code.operands[0].kind == Code::Member)) {
      addSubjects(code.operands[0], subjects);
    } else if (code.kind == Code::Member && code.type.scalar()) {
      add(code.text);
    } else if (code.kind == Code::Call && code.operands[0].text.starts_with("at<")) {
      addSubjects(code.operands[1], subjects);
    } else {
      const bool skipsFirst = code.kind == Code::Call || code.kind == Code::Conditional;
      for (const Code &operand : std::span(code.operands).subspan(skipsFirst ? 1 : 0))
        addSubjects(operand, subjects);
    }
  }

  Subjects subjectsOf(const Code &code) const {
    Subjects subjects;
    addSubjects(code, subjects);
    return subjects;
  }

  std::string about(const Code &code, std::string_view noun) const {
    std::string name;
    for (const std::string &subject : subjectsOf(code))
      if (subject != noun)
        name += subject + "_";
    return name + std::string(noun);
  }

  /// For an operand that one word stands for in full.
  std::string wordFor(const Code &code) const {
    if (castOf(code))
      return wordFor(code.operands[1]);
    if (const auto value = integerOf(code))
      return *value >= 0 && *value < 1000 ? std::to_string(static_cast<int>(*value)) : "";
    if (code == "INFINITY" || code == "0.0f" || code == "0.0")
      return code == "INFINITY" ? "infinity" : "0";
    const bool isPlain = (code.kind == Code::Atom && !subjects_.contains(code.text)) || code.kind == Code::Subscript;
    const Subjects subjects = isPlain ? subjectsOf(code) : Subjects{};
    return subjects.empty() ? "" : subjects[0];
  }

  /// A variable that branches assign to is a choice among those values.
  static Code definitionOf(const Declare &temporary, std::span<Instruction> after) {
    if (temporary.variable.isFixed && temporary.value)
      return *temporary.value;
    std::vector<Code> values;
    if (!after.empty())
      for (Block *block : blocksOf(after[0]))
        if (const auto *assign = block->empty() ? nullptr : std::get_if<Assign>(&block->back()))
          values.push_back(assign->value);
    return conditional({}, braces(values), temporary.value.value_or(braces({})));
  }

  std::string byUse(const std::string &temporary, const Code &user) const {
    const std::vector<Code> &parts = user.operands;
    if (user.kind == Code::Subscript && parts[1] == temporary)
      return about(parts[0], "index");
    if ((user.kind == Code::Subscript || isInfix(user, "+")) && parts[0].type.subscripts > 0 &&
        isTermOf(parts[1], temporary))
      return about(parts[0], "offset");
    const auto decides = [&](const Code &test) {
      return test == temporary || (isInfix(test, "&&") && std::ranges::count(test.operands, Code(temporary)) > 0);
    };
    if (user.kind == Code::Conditional && decides(parts[0]) && !subjectsOf(parts[1]).empty() &&
        parts[1].kind == Code::Member)
      return "takes_" + about(parts[1], {});
    if (user.kind == Code::Label && parts[0] == temporary)
      return user.text;
    for (const Code &part : parts)
      if (std::string name = byUse(temporary, part); !name.empty())
        return name;
    return {};
  }

  std::string byUse(const std::string &temporary, std::span<Instruction> users) const {
    constexpr size_t kFarthest = 32; // instructions on. It keeps this linear.
    for (Instruction &user : users.first(std::min(users.size(), kFarthest))) {
      const auto *assign = std::get_if<Assign>(&user);
      const Code *target = assign ? variableOf(assign->target) : nullptr;
      if (target && assign->value == temporary && !subjects_.contains(target->text))
        return "new_" + about(assign->target, {});
      for (const Code *code : codeOf(user))
        if (std::string name = byUse(temporary, *code); !name.empty())
          return name;
      for (Block *block : blocksOf(user))
        if (std::string name = byUse(temporary, *block); !name.empty())
          return name;
    }
    return {};
  }

  static void apply(const std::map<std::string, std::string> &renamed, Code &code) {
    if (const auto found = code.kind == Code::Atom ? renamed.find(code.text) : renamed.end(); found != renamed.end())
      code.text = found->second;
    for (Code &operand : code.operands)
      apply(renamed, operand);
  }

  static void apply(const std::map<std::string, std::string> &renamed, Instruction &instruction) {
    if (auto *declare = std::get_if<Declare>(&instruction); declare && renamed.contains(declare->name))
      declare->name = renamed.at(declare->name);
    for (Code *code : codeOf(instruction))
      apply(renamed, *code);
  }

  NameSet parameters_;
  std::map<std::string, Subjects> subjects_; // of all temporaries; empty for those out of scope
};

} // namespace

std::string nameAfter(const Code &value) { return Namer().byDefinition(value); }

void nameValues(Function &function, const Program &program) {
  Names names;
  for (const std::string &name : namesIn(function.body))
    names.reserve(name);
  for (const Parameter &parameter : function.parameters)
    names.reserve(parameter.name);
  for (const Declare &constant : program.constants)
    names.reserve(constant.name);
  Namer(function).rename(function.body, names);
}

} // namespace systole
