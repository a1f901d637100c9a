#include "Forms.h"

#include "DotProducts.h"
#include "Pairs.h"
#include "Regrouping.h"
#include "Separation.h"
#include "Sharing.h"

namespace systole {

std::vector<StageGraph> otherFormsOf(const StageGraph &graph, const Plan &plan) {
  std::vector<StageGraph> forms;
  const auto add = [&](const std::optional<StageGraph> &form) {
    if (form)
      forms.push_back(*form);
  };
  add(pairCells(graph));
  for (const std::optional<StageGraph> &form : {std::optional(graph), regroupByRows(graph)})
    if (const std::optional<StageGraph> shared = form ? shareShiftedValues(*form, *plan.target) : std::nullopt) {
      add(shared);
      add(pairCells(*shared));
    }
  if (const std::optional<StageGraph> rows = separateBoxes(graph)) {
    add(rows);
    add(pairCells(*rows));
    add(useDotProducts(*rows, plan));
  }
  add(useDotProducts(graph, plan));
  return forms;
}

} // namespace systole
