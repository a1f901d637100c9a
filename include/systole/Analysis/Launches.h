// Prepares one nest, whose serial loops are marked, to be launched.
#pragma once

#include "systole/Polyhedral/Footprints.h"

namespace systole {

/// What is known of the reads of each array in a launch.
using Knowledges = std::map<Expr, Knowledge>;

/// Sets aside the conditions that all cells share.
Launch launchOf(Nest nest);
/// Gives every thread loop fixed bounds.
void prepareLaunch(Model &model, Launch &launch, const std::vector<NestLoop> &outer, const Knowledges &knowledge);

/// Adds the StageGraph, or the reason why there is none.
void addStageGraph(Model &model, Launch &launch, const Plan &plan, Knowledges knowledge);

} // namespace systole
