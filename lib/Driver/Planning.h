// From a region to the plans that its launcher chooses between.
#pragma once

#include "systole/Driver/Driver.h"
#include "systole/Transform/Passes.h"

namespace systole {

/// Is offered each stage's result, as a function that prints it.
using Dumper = std::function<void(Dump, const std::function<std::string()> &)>;

/// Analyses a region once, however many settings it is scheduled with.
class Planner {
public:
  Planner(Region region, const Target &target, Dumper dump);

  /// Flags and clauses have been merged in `requests`. They may differ from the region's only in what is tuned. Throws
  /// a Refusal.
  std::vector<Variant> variants(const Requests &requests, const Tuning &tuning);

private:
  struct Version {
    Specialisation source = {};
    std::optional<Plan> analysed = {};
  };
  std::vector<Variant> variantsOf(Version &version, const Requests &requests, const Tuning &tuning, bool isLastResort);

  const Target &target_;
  Dumper dump_;
  Precision precision_ = Precision::Full; // of the last analysis, since what was too dear for one version is for all
  Version general_;
  std::vector<Version> specials_;
};

} // namespace systole
