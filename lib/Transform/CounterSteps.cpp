#include "CounterSteps.h"

#include "systole/Polyhedral/Delinearisation.h"

#include <set>

namespace systole {

std::vector<CounterSteps> counterStepsOf(Expr bytes) {
  std::vector<CounterSteps> all;
  std::set<Expr> seen;
  const std::function<void(Expr)> add = [&](Expr sum) {
    if (sum->variables.empty() || !isInteger(sum.type()) || !seen.insert(sum).second)
      return;
    CounterSteps steps;
    for (const auto &[varying, step] : coefficientsOf(withoutWrapping(sum)))
      for (const Expr atom : varying)
        if (atom.is(Op::Counter) && varying.size() == 1)
          steps.emplace(atom, step);
        else if (!atom.is(Op::Counter) && !atom.is(Op::Load))
          std::ranges::for_each(atom->operands, add);
    all.push_back(std::move(steps));
  };
  add(bytes);
  return all;
}

} // namespace systole
