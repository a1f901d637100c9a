// Expressions as text, for --dump. A subexpression that is large and shared is printed once, as %N.
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <array>

namespace systole {
namespace {

constexpr size_t kLongestRepeated = 60;

class Printer {
public:
  std::string printWhole(Expr root) {
    walk(root, [&](Expr e) {
      for (const Expr operand : e->operands)
        ++uses_[operand];
      return true;
    });
    const std::string text = print(root);
    return definitions_.empty() ? text : fmt::format("{} where {}", text, fmt::join(definitions_, ", "));
  }

private:
  std::string print(Expr e) {
    if (const auto found = texts_.find(e); found != texts_.end())
      return found->second;
    std::string text = spell(e);
    if (uses_[e] > 1 && text.size() > kLongestRepeated) {
      definitions_.push_back(fmt::format("%{} = {}", definitions_.size(), text));
      text = fmt::format("%{}", definitions_.size() - 1);
    }
    return texts_[e] = text;
  }

  std::string call(std::string_view function, Expr e) {
    std::vector<std::string> operands;
    for (const Expr operand : e->operands)
      operands.push_back(print(operand));
    return fmt::format("{}({})", function, fmt::join(operands, ", "));
  }

  std::string spellFold(const Fold &fold) {
    std::string text = fmt::format("fold {} in [{}, {}){}", print(fold.counter), print(fold.counter[0]),
                                   print(fold.counter[1]), fold.descending ? " down" : "");
    if (!isTrue(fold.proceed))
      text += " while " + print(fold.proceed);
    for (const Fold::Variable &variable : fold.variables)
      text += fmt::format(" {{{} = {}; {}}}", print(variable.self), print(variable.initial), print(variable.next));
    return text;
  }

  std::string spellLoad(Expr e) {
    const auto element = divideExactly(e[1], bytesOf(e.type()));
    const std::string text = fmt::format("{}[{}]", print(e[0]), element ? print(*element) : print(e[1]) + " bytes");
    return isTrue(e[2]) ? text : fmt::format("({} if {})", text, print(e[2]));
  }

  std::string spell(Expr e) {
    static constexpr std::array kSigns = {"+", "-", "*",   "/",   "%", "<<", ">>", "&",
                                          "|", "^", "min", "max", "<", "<=", "==", "!="};
    switch (e->op) {
    case Op::Constant:
      return isFloat(e.type()) ? fmt::format("{}", floatValueOf(e)) : fmt::format("{}", e->value);
    case Op::Load:
      return spellLoad(e);
    case Op::Tap:
      return call(e->name + "@", e);
    case Op::Inside:
      return call("inside", e);
    case Op::Fold:
      return spellFold(Fold::of(e));
    case Op::Result:
      return call(e->name, e);
    case Op::Convert:
      return preservesValue(e[0].type(), e.type()) ? print(e[0]) : call(nameOf(e.type()), e);
    case Op::Neg:
      return "-" + print(e[0]);
    case Op::Not:
      return "!" + print(e[0]);
    case Op::Offset:
      return call("offset", e);
    case Op::Abs:
      return call("abs", e);
    case Op::Select:
      return call("select", e);
    case Op::Fma:
      return call("fma", e);
    case Op::Call:
      return call(e->text, e);
    default:
      if (e->op < Op::Add)
        return e->name;
      const char *sign = kSigns.at(static_cast<size_t>(e->op) - static_cast<size_t>(Op::Add));
      if (e.is(Op::Min) || e.is(Op::Max))
        return call(sign, e);
      const std::string left = print(e[0]);
      return fmt::format("({} {} {})", left, sign, print(e[1]));
    }
  }

  std::map<Expr, int> uses_;
  std::map<Expr, std::string> texts_;
  std::vector<std::string> definitions_;
};

} // namespace

std::string toString(Expr e) { return Printer().printWhole(e); }

} // namespace systole
