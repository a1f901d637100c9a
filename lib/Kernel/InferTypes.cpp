// A variable varies as all that is assigned to it does, and as the control flow around those assignments. A device
// function's parameters vary as the arguments of all its calls. So the program is walked until nothing changes.
#include "Intrinsics.h"
#include "Typing.h"
#include "systole/Kernel/Mentions.h"
#include "systole/Kernel/Passes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <stdexcept>
#include <utility>

namespace systole {
namespace {

struct Variable {
  Variation variation = Variation::None;
  bool changes = false;   // or shares its name with another that is in scope
  bool isPointer = false; // whose elements are no part of it
  ValueType shape = {};
};

/// How it varies which threads leave a block early. Empty if none do.
struct Exits {
  std::optional<Variation> function, loop;
  Variation either() const { return std::max(function, loop).value_or(Variation::None); }
};

std::string nameOf(const Code &code) {
  const std::string name = withoutTemplateArguments(code.text);
  return name.substr(name.find(' ') + 1); // after "template"
}

/// The last instruction, if it is a `return` or a `break`.
const Leave *endOf(const Block &block) { return block.empty() ? nullptr : std::get_if<Leave>(&block.back()); }

class Inference {
public:
  explicit Inference(Program &program) : program_(program) {}

  void run() {
    for (Record &record : program_.records)
      for (Declare &field : record.fields)
        infer(*field.value);
    do {
      changed_ = false;
      for (Function &function : program_.functions | std::views::reverse) // Callers come first.
        infer(function);
    } while (changed_);
    isOnHost_ = true;
    do {
      changed_ = false;
      infer(program_.launcher);
    } while (changed_);
  }

private:
  template <class T> void raise(T &known, T atLeast) {
    changed_ |= known < atLeast;
    known = std::max(known, atLeast);
  }

  const Intrinsic *describe(const std::string &name) const {
    const Intrinsic *intrinsic = findIntrinsic(name);
    if (!intrinsic && !isOnHost_)
      throw std::logic_error("a kernel uses " + name + ", which Kernel/Intrinsics.cpp does not describe");
    return intrinsic;
  }

  const Record *recordNamed(const std::string &name) const {
    const auto found = std::ranges::find(program_.records, name, &Record::name);
    return found == program_.records.end() ? nullptr : &*found;
  }

  ValueType resolve(const std::string &type) const {
    ValueType shape = parseType(type);
    const std::string outermost = shape.name.substr(0, shape.name.find(':'));
    const auto alias = aliases_.find(outermost);
    return alias == aliases_.end() ? shape : parseType(alias->second + shape.name.substr(outermost.size()));
  }

  Variable &declare(const void *key, const std::string &name, ValueType shape) {
    Variable &variable = variables_[key];
    variable.isPointer = shape.subscripts > 0;
    variable.shape = std::move(shape);
    std::vector<Variable *> &namesakes = visible_[name];
    if (!namesakes.empty())
      raise(namesakes.back()->changes, true), raise(variable.changes, true);
    namesakes.push_back(&variable);
    declared_.push_back(name);
    return variable;
  }

  void closeScope(size_t start) {
    for (; declared_.size() > start; declared_.pop_back())
      visible_[declared_.back()].pop_back();
  }

  Variable *find(std::string_view name) const {
    const auto found = visible_.find(name);
    return found == visible_.end() || found->second.empty() ? nullptr : found->second.back();
  }

  static ValueType typeOf(const Variable &variable) {
    ValueType type = variable.shape;
    type.variation = variable.variation, type.isPure = true, type.isFixed = !variable.changes;
    return type;
  }

  void write(const Code &place, Variation variation) {
    const Code *whole = variableOf(place.kind == Code::Prefix ? place.operands[0] : place);
    Variable *variable = whole ? find(whole->text) : nullptr;
    if (!variable || (variable->isPointer && whole != &place))
      return;
    // The table says how the members of the runtime's classes vary.
    if (whole != &place && variable->shape.subscripts == 0 && !recordNamed(variable->shape.name))
      return;
    raise(variable->changes, true);
    raise(variable->variation, std::max(variation, control_));
  }

  /// `inputs` are its object and its arguments.
  static ValueType resultOf(const Intrinsic *intrinsic, const Code &named, std::span<const Code> inputs) {
    if (!intrinsic)
      return {};
    ValueType type = parseType(intrinsic->result);
    if (const size_t open = named.text.find('<'); intrinsic->result == "T")
      type = parseType(named.text.substr(open + 1, named.text.rfind('>') - open - 1));
    else if (intrinsic->result == "first")
      type = inputs[0].type;
    else if (intrinsic->result == "common")
      type = typed(infix(inputs.front(), "+", inputs.back())).type;
    type.variation = intrinsic->variation, type.isPure = type.isFixed = intrinsic->isPure;
    for (const Code &input : inputs)
      include(type, input.type);
    return type;
  }

  void inferAtom(Code &code) {
    if (const Variable *variable = find(code.text)) {
      code.type = typeOf(*variable);
    } else if (const Intrinsic *constant = findIntrinsic(code.text); constant && constant->isPure) {
      code.type = resultOf(constant, code, {});
    } else {
      code = typed(std::move(code));
      for (const std::string_view word : identifiersIn(code.text))
        if (const Variable *mentioned = find(word))
          include(code.type, typeOf(*mentioned));
    }
  }

  void inferMember(Code &code) {
    const ValueType &object = code.operands[0].type;
    if (const Record *record = recordNamed(object.name)) {
      code.type = typed(code).type;
      code.type.element = parseType(std::ranges::find(record->fields, code.text, &Declare::name)->type).element;
    } else {
      code.type = resultOf(describe(object.name + "::" + nameOf(code)), code, code.operands);
    }
  }

  void inferSubscript(Code &code) {
    const ValueType &array = code.operands[0].type;
    if (array.subscripts == 0 && !array.name.empty()) {
      code.type = resultOf(describe(array.name + "::[]"), code, code.operands);
      return;
    }
    code.type = array.subscripts > 0 ? array : ValueType{{}, {}, 1, array.variation, array.isPure};
    --code.type.subscripts;
    code.type.isFixed = false;
    include(code.type, code.operands[1].type);
  }

  void passArguments(Function &callee, std::span<const Code> arguments) {
    raise(entries_[&callee], control_);
    for (size_t i = 0; i < arguments.size() && i < callee.parameters.size(); ++i) {
      const Parameter &parameter = callee.parameters[i];
      raise(variables_[&parameter].variation, arguments[i].type.variation);
      if (parameter.type.ends_with('&') && !parameter.type.starts_with("const"))
        write(arguments[i], variables_[&parameter].variation);
    }
  }

  void writeOutputs(const Intrinsic *intrinsic, std::span<const Code> arguments, Variation variation) {
    for (size_t i = 0; intrinsic && intrinsic->outputs >> i != 0 && i < arguments.size(); ++i)
      if (intrinsic->outputs >> i & 1)
        write(arguments[i], variation);
  }

  void inferCall(Code &code) {
    Code &callee = code.operands[0];
    const std::span<Code> arguments = std::span(code.operands).subspan(1);
    for (Code &argument : arguments)
      infer(argument);
    if (castOf(code)) {
      code = typed(std::move(code));
      return;
    }
    std::string name = nameOf(callee);
    if (callee.kind == Code::Member) {
      infer(callee.operands[0]);
      name = callee.operands[0].type.name + "::" + name;
    } else if (std::ranges::count(program_.functions, name, &Function::name) > 0) {
      for (Function &function : program_.functions)
        if (function.name == name)
          passArguments(function, arguments);
      code.type = {};
      return;
    }
    code.intrinsic = describe(name);
    code.type = resultOf(code.intrinsic, callee, arguments);
    if (callee.kind == Code::Member)
      include(code.type, callee.operands[0].type);
    if (code.intrinsic && code.intrinsic->isVote)
      code.type.variation = Variation::ByWarp;
    writeOutputs(code.intrinsic, arguments, code.type.variation);
  }

  void infer(Code &code) {
    if (code.kind == Code::Atom)
      return inferAtom(code);
    if (code.kind == Code::Call)
      return inferCall(code);
    const Variation control = control_;
    for (Code &operand : code.operands) {
      infer(operand);
      if (code.kind == Code::Conditional || isInfix(code, "&& ||"))
        control_ = std::max(control, code.operands[0].type.variation);
    }
    control_ = control;
    if (code.kind == Code::Member)
      inferMember(code);
    else if (code.kind == Code::Subscript)
      inferSubscript(code);
    else
      code = typed(std::move(code));
  }

  Variable &infer(Declare &declaration, bool isCounter = false) {
    ValueType inputs = {.variation = Variation::None};
    for (auto *list : {&declaration.extents, &declaration.constructorArguments})
      for (Code &code : *list)
        infer(code), include(inputs, code.type);
    if (declaration.value)
      infer(*declaration.value), include(inputs, declaration.value->type);

    if (declaration.type == "using")
      aliases_[declaration.name] = declaration.value->text;
    ValueType shape = resolve(declaration.type);
    if (shape.name == "auto") {
      shape = declaration.value->type;
    } else if (!shape.name.empty() && shape.name != "using" && !recordNamed(shape.name)) {
      declaration.intrinsic = describe(shape.name);
      if (declaration.intrinsic)
        shape.name = declaration.intrinsic->result,
        inputs.variation = std::max(inputs.variation, declaration.intrinsic->variation);
      writeOutputs(declaration.intrinsic, declaration.constructorArguments, inputs.variation);
    }
    Variable &variable = declare(&declaration, declaration.name, std::move(shape));
    variable.shape.subscripts += static_cast<int>(declaration.extents.size());
    raise(variable.variation, inputs.variation);
    variable.changes |= !isCounter && !declaration.type.starts_with("const");
    declaration.variable = typeOf(variable);
    return variable;
  }

  Exits infer(For &loop) {
    const size_t scope = declared_.size();
    Variable *counter = loop.counter ? &infer(*loop.counter, true) : nullptr;
    Variation &repeats = entries_[&loop];
    const Variation control = std::exchange(control_, std::max(control_, repeats));
    infer(loop.test), infer(loop.step);
    if (counter && !loop.step.operands.empty())
      raise(counter->variation, loop.step.type.variation);
    const Exits exits = infer(loop.body, control_);
    raise(repeats, std::max(loop.test.type.variation, exits.either()));
    control_ = control;
    closeScope(scope);
    return {exits.function ? std::optional(repeats) : std::nullopt, {}};
  }

  Exits infer(If &branch) {
    infer(branch.test);
    const Variation test = branch.test.type.variation;
    Exits all;
    for (Block *side : {&branch.then, &branch.otherwise}) {
      const Exits exits = infer(*side, std::max(control_, test));
      // Where all of a side's threads return in the end, it matters little where they do.
      const bool allReturn = endOf(*side) && endOf(*side)->keyword == "return" && !exits.loop;
      if (exits.function)
        all.function = std::max(all.function, std::optional(allReturn ? test : std::max(test, exits.either())));
      if (exits.loop)
        all.loop = std::max(all.loop, std::optional(std::max(test, exits.either())));
    }
    return all;
  }

  void infer(Visit &visit) {
    infer(visit.call);
    const size_t scope = declared_.size();
    for (const Parameter &parameter : visit.parameters)
      declare(&parameter, parameter.name, resolve(parameter.type)).variation = Variation::ByLane;
    infer(visit.body, Variation::ByLane);
    closeScope(scope);
  }

  Exits infer(Instruction &instruction) {
    if (auto *loop = std::get_if<For>(&instruction)) {
      instruction.control = std::max(control_, entries_[loop]); // as its test is reached
      return infer(*loop);
    }
    instruction.control = control_;
    if (auto *branch = std::get_if<If>(&instruction))
      return infer(*branch);
    if (auto *declaration = std::get_if<Declare>(&instruction))
      infer(*declaration);
    else if (auto *visit = std::get_if<Visit>(&instruction))
      infer(*visit);
    else
      for (Code *code : codeOf(instruction))
        infer(*code);
    if (const auto *assign = std::get_if<Assign>(&instruction))
      write(assign->target, std::max(assign->value.type.variation, assign->target.type.variation));
    if (const auto *leave = std::get_if<Leave>(&instruction))
      return leave->keyword == "return" ? Exits{Variation::None, {}} : Exits{{}, Variation::None};
    return {};
  }

  Exits infer(Block &block, Variation control) {
    const size_t scope = declared_.size();
    const Variation outside = control_;
    Exits all;
    for (Instruction &instruction : block) {
      control_ = std::max(control, all.either());
      const Exits exits = infer(instruction);
      all = {std::max(all.function, exits.function), std::max(all.loop, exits.loop)};
    }
    control_ = outside;
    closeScope(scope);
    return all;
  }

  void infer(Function &function) {
    aliases_.clear();
    for (const Declare &constant : program_.constants)
      if (constant.type == "using")
        aliases_[constant.name] = constant.value->text;
    for (const Parameter &parameter : function.parameters)
      declare(&parameter, parameter.name, resolve(parameter.type)).changes |=
          parameter.type.ends_with('&') && !parameter.type.starts_with("const");
    infer(function.body, entries_[&function]);
    closeScope(0);
  }

  Program &program_;
  std::map<std::string, std::string> aliases_;
  std::map<const void *, Variable> variables_; // by declaration
  std::map<const void *, Variation> entries_;  // who enters a function, or goes round a loop again
  std::map<std::string, std::vector<Variable *>, std::less<>> visible_;
  std::vector<std::string> declared_;
  Variation control_ = Variation::None;
  bool isOnHost_ = false, changed_ = false;
};

} // namespace

void inferTypes(Program &program) { Inference(program).run(); }

} // namespace systole
