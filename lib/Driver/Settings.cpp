#include "Settings.h"

#include <algorithm>

namespace systole {

Setting freePartOf(Setting setting, const Requests &requests, const Tuning &tuning) {
  const auto isForAll = [](const LayoutRequest &layout) { return layout.arrays.empty(); };
  const auto mapping = setting.find("mapping");
  const bool mergesSteps = requests.steps && requests.steps->value > 1;
  if (mapping != setting.end() && mapping->second == kParallelMapping &&
      (requests.mapping || requests.cells || mergesSteps || !tuning.empty()))
    setting.erase(mapping);
  if (requests.mapping && requests.mapping->value == Mapping::Parallel)
    std::erase_if(setting, [](const auto &item) { return item.first != "layout"; });
  if (std::ranges::any_of(requests.layouts, isForAll))
    setting.erase("layout");
  if (mergesSteps)
    setting.erase("cuts");
  if (requests.cells)
    setting.erase("cells");
  if (requests.steps)
    setting.erase("steps");
  for (const Knob &knob : kKnobs)
    if (std::ranges::count(tuning, knob.field, &Tuning::value_type::first) > 0)
      setting.erase(std::string(knob.name));
  return setting;
}

void apply(const Setting &setting, Requests &requests, Tuning &tuning) {
  const Setting free = freePartOf(setting, requests, tuning);
  if (const auto mapping = free.find("mapping"); mapping != free.end() && mapping->second == kFusedMapping)
    tuning.fused.emplace();
  else if (tuning.setsMapping = mapping != free.end() && !requests.mapping; tuning.setsMapping)
    requests.mapping = {mapping->second == kParallelMapping ? Mapping::Parallel : Mapping::Systolic};
  for (const auto &[name, value] : free) {
    if (name == "layout")
      requests.layouts.push_back({{static_cast<Arrangement>(value)}});
    else if (name == "cuts")
      tuning.cuts = static_cast<unsigned>(value);
    else if (name == "steps")
      requests.steps = {value};
    else if (name == "cells" && tuning.fused)
      tuning.fused->emplace_back(&Schedule::cells, value);
    else if (name == "cells")
      requests.cells = {value};
    else if (const auto *knob = std::ranges::find(kKnobs, name, &Knob::name); knob != kKnobs.end())
      (tuning.fused ? *tuning.fused : tuning).emplace_back(knob->field, value);
  }
}

} // namespace systole
