#include "Forms.h"

#include "Pairs.h"
#include "Regrouping.h"
#include "Sharing.h"

namespace systole {

std::vector<StageGraph> otherFormsOf(const StageGraph &graph, const Target &target) {
  std::vector<StageGraph> forms;
  const auto add = [&](const std::optional<StageGraph> &form) {
    if (form)
      forms.push_back(*form);
  };
  add(pairCells(graph));
  for (const std::optional<StageGraph> &form : {std::optional(graph), regroupByRows(graph)})
    if (const std::optional<StageGraph> shared = form ? shareShiftedValues(*form, target) : std::nullopt) {
      add(shared);
      add(pairCells(*shared));
    }
  return forms;
}

} // namespace systole
