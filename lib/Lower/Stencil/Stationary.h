// The passes of a time loop on tiles that stand still.
#pragma once

#include "Pass.h"

namespace systole {

class StationaryPasses {
public:
  /// Declares what the tiles have in common. `reach` is the runtime's RimShape.
  StationaryPasses(Host &host, const TimeLoop &loop, const Fusion &fusion, Boxes &boxes, const Code &reach);

  /// The runtime's Plan for one of the fusion's alternatives, in a call of so many steps.
  Code planOf(const Alternative &tile, const Code &steps) const;
  /// `chosen` is the number of the alternative, and `left` the steps that it may take.
  void lower(const Code &chosen, const Code &left, StepReducer *reducer);

private:
  /// What `codeOf` gives for the chosen tile.
  Code ofChosen(const Code &chosen, const std::function<Code(const Alternative &)> &codeOf) const;

  Host &host_;
  const TimeLoop &loop_;
  const Fusion &fusion_;
  Boxes &boxes_;
  Code whole_;
  std::map<const Alternative *, Code> shapes_;
};

} // namespace systole
