#include "systole/IR/Dataflow.h"

#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <stdexcept>

namespace systole {

std::vector<Expr> resultsOf(const Dataflow &dataflow) {
  std::vector<Expr> all = expressionsOf(Body{dataflow.stores, dataflow.terms});
  for (const Output &output : dataflow.outputs)
    all.insert(all.end(), output.values.begin(), output.values.end());
  return all;
}

std::vector<Expr> expressionsOf(const Dataflow &dataflow) {
  std::vector<Expr> all = resultsOf(dataflow);
  for (const Input &input : dataflow.inputs)
    if (input.value)
      all.push_back(input.value);
  return all;
}

std::optional<Reach> reachOf(Expr offset) {
  constexpr std::int64_t kFarthest = 1 << 28;
  const auto isNear = [](std::int64_t value) { return value > -kFarthest && value < kFarthest; };
  const Polynomial polynomial = toPolynomial(offset, offset.type() == Type::I32 ? 32 : 64);
  std::int64_t min = 0, max = 0;
  for (const auto &[monomial, coefficient] : polynomial.terms()) {
    const bool counts = monomial.size() == 1 && monomial[0].is(Op::Counter);
    const auto first = counts ? asInteger(monomial[0][0]) : 1, end = counts ? asInteger(monomial[0][1]) : 2;
    if ((!counts && !monomial.empty()) || !first || !end || !isNear(*first) || !isNear(*end) || !isNear(coefficient))
      return std::nullopt;
    min += std::min(coefficient * *first, coefficient * (*end - 1));
    max += std::max(coefficient * *first, coefficient * (*end - 1));
  }
  return isNear(min) && isNear(max) ? std::optional(Reach{static_cast<int>(min), static_cast<int>(max)}) : std::nullopt;
}

std::string toString(const Dataflow &dataflow) {
  static constexpr std::array kRoles = {"lanes", "march", "middle", "batch"};
  std::string text;
  for (size_t axis = 0; axis < dataflow.axes.size(); ++axis)
    text += fmt::format("  {} {}: interior [{}, {})\n", kRoles.at(std::min<size_t>(axis, 3)), dataflow.axes[axis]->name,
                        toString(dataflow.interior[axis].first), toString(dataflow.interior[axis].second));
  for (const Input &input : dataflow.inputs) {
    text += fmt::format("  input {} {}, rate {}, reach", input.array->name, nameOf(input.type), input.rate);
    for (size_t axis = 0; axis < std::min<size_t>(dataflow.axes.size(), 3); ++axis)
      text += fmt::format(" {}..{}", input.reach.at(axis).min, input.reach.at(axis).max);
    text += input.value ? " = " + toString(input.value) + "\n" : "\n";
  }
  for (const Output &output : dataflow.outputs)
    for (const Expr value : output.values)
      text += fmt::format("  output {} = {}\n", output.array->name, toString(value));
  for (const Store &store : dataflow.stores)
    text += fmt::format("  store {} = {} if {}\n", store.array->name, toString(store.value), toString(store.guard));
  return text;
}

void verify(const Dataflow &dataflow) {
  for (const Expr tap : collect(expressionsOf(dataflow), Op::Tap))
    for (const Axis axis : {kLane, kMarch, kMiddle}) {
      const Reach whole = dataflow.inputs.at(static_cast<size_t>(tap->value)).reach.at(axis);
      const auto reach = reachOf(tap[axis]);
      if (!reach || reach->min < whole.min || reach->max > whole.max)
        throw std::logic_error("the tap " + toString(tap) + " is outside its input's window");
    }
}

} // namespace systole
