// The launcher's choice between the alternatives of a nest or a fusion. See the runtime's plans.h.
#pragma once

#include "Routine.h"

namespace systole {

/// As the runtime's Plan. `length` is that of a recurrence's lines.
Code planOf(const Alternative &alternative, const Code &length = {});
/// Has the runtime's Leg choose among `plans` for this grid. Gives the number of the one to run.
Code choose(Host &host, const Code &leg, const Code &cells, std::vector<Code> plans, bool isTimed);
Code choose(Host &host, const Code &leg, const Code &cells, const Alternatives &alternatives, const Code &length = {});
/// Runs `action` in a block of its own, with a Leg of one step.
void withLeg(Host &host, const std::function<void(const Code &)> &action);
/// Notes that the functions which `action` adds are not those of the first plan.
void asAlternative(Host &host, const Writer::Action &action);

} // namespace systole
