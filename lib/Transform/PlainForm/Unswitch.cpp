// Loop unswitching. An option such as `scheme` or `periodic` keeps its value through a call, so a copy of the region
// for each setting has only the nests and the reads of that one. See test/differential/options.cpp.
#include "Statements.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace systole {
namespace {

constexpr size_t kMaxSettings = 6; // Each has kernels of its own to compile.

/// `operand` is compared with a constant, or is a bool.
struct Test {
  Expr condition, operand, option;

  static std::optional<Test> of(Expr e) {
    Expr operand = e;
    if (isComparison(e) && e[0].is(Op::Constant) != e[1].is(Op::Constant))
      operand = e[e[0].is(Op::Constant) ? 1 : 0];
    Expr option = operand;
    while (option.is(Op::Convert))
      option = option[0];
    if (e.type() != Type::Bool || !isHostScalar(option) || !isInvariant(option) || option.is(Op::Distance) ||
        option.type() == Type::Pointer)
      return std::nullopt;
    return Test{e.is(Op::Ne) ? negate(e) : e, operand, option};
  }

  Expr constant() const { return condition[condition[0] == operand ? 1 : 0]; }

  std::string inWords(bool holds) const {
    if (condition == operand)
      return fmt::format("{} is {}", toString(option), holds);
    const bool isLeft = condition[0] == operand;
    const char *relation = condition.is(Op::Lt)   ? (isLeft ? "below " : "above ")
                           : condition.is(Op::Le) ? (isLeft ? "at most " : "at least ")
                                                  : "";
    return fmt::format("{} is {}{}{}", toString(option), holds ? "" : "not ", relation, toString(constant()));
  }

  Substitution outcome(bool holds) const {
    if (holds && condition.is(Op::Eq) && condition != operand && isInteger(operand.type()))
      return {{operand, constant()}}; // which settles its other tests too
    return {{condition, boolean(holds)}, {negate(condition), boolean(!holds)}};
  }
};

/// The first that decides which cells a nest stores, or else what a cell reads. A size is no option.
std::optional<Test> nextTestOf(const Region &region) {
  std::vector<Access> accesses = accessesOf(region.statements, {});
  std::ranges::stable_sort(accesses, std::greater(),
                           [](const Access &access) { return std::pair(access.writes, access.loops.size()); });
  std::vector<Expr> roots;
  for (const Access &access : accesses)
    if (!access.loops.empty())
      roots.insert(roots.end(), {access.guard, access.bytes});
  std::vector<Test> tests;
  std::set<Expr> sizes;
  walk(roots, [&](Expr e) {
    const std::optional<Test> test = Test::of(e);
    if (test)
      tests.push_back(*test);
    else if (isHostScalar(e))
      sizes.insert(e);
    return !test && !isHostScalar(e);
  });
  std::erase_if(tests, [&](const Test &test) { return sizes.contains(test.option); });
  return tests.empty() ? std::nullopt : std::optional(tests.front());
}

struct Setting {
  Region region;
  std::vector<std::pair<Test, bool>> outcomes = {};

  Setting with(const Test &test, bool holds) const {
    Setting next = *this;
    const Substitution values = test.outcome(holds);
    Rewriter settle({}, [&](Expr e) { return values.contains(e) ? values.at(e) : isHostScalar(e) ? e : Expr(); });
    rewriteAll(next.region.statements, std::ref(settle));
    std::erase_if(next.outcomes, [&](const auto &earlier) {
      return settle(earlier.first.condition) == boolean(earlier.second); // `mode is 1` says that it is not 0
    });
    next.outcomes.emplace_back(test, holds);
    return next;
  }
};

} // namespace

std::vector<PlainForm> unswitch(const PlainForm &general) {
  std::deque<Setting> open = {{general.region}};
  std::vector<PlainForm> forms;
  for (; !open.empty(); open.pop_front()) {
    const Setting &setting = open.front();
    if (const auto test = forms.size() + open.size() < kMaxSettings ? nextTestOf(setting.region) : std::nullopt) {
      open.push_back(setting.with(*test, true));
      open.push_back(setting.with(*test, false));
    } else if (!setting.outcomes.empty() && !setting.region.statements.empty()) {
      PlainForm &form = forms.emplace_back(setting.region, PlainForm::IfSystolic, general.assumptions);
      for (const auto &[decided, holds] : setting.outcomes) {
        form.region.checks.push_back(
            {holds ? decided.condition : negate(decided.condition), decided.inWords(!holds), true});
        form.assume(decided.inWords(holds));
      }
    }
  }
  return forms;
}

} // namespace systole
