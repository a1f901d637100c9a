// From a region to CUDA, in four parts. The tuner analyses a region once, and schedules it many times.
#pragma once

#include "Dumper.h"
#include "PlainPlans.h"
#include "systole/Lower/Lower.h"
#include "systole/Schedule/Schedule.h"
#include "systole/Transform/Passes.h"

namespace systole {

/// A region's versions: one for each common size of its window, if it has any, and then the general one.
struct Analysed {
  struct Version {
    Specialisation source;
    Plan plan;
    std::vector<PlainPlan> plainPlans;
    std::vector<PlainPlan> settings = {}; // of its options, small arguments and tables
  };
  std::vector<Version> versions;
  std::vector<RowTablePlan> rowTables;
  std::optional<Plan> withMarks; // for calls in a data scope, if the others do not serve there
};

/// Flags and clauses have been merged in the region's requests. Throws a Refusal.
Analysed analyseRegion(Region region, Dumper &dump, const std::optional<HostLoop> &hostLoop = {});

/// The plans that the launcher chooses between. `requests` differ from the region's only in what is tuned. Throws a
/// Refusal.
std::vector<Variant> scheduleRegion(const Analysed &analysed, const Target &target, const Requests &requests,
                                    const Tuning &tuning, Dumper &dump);

Lowered lowerRegion(const std::vector<Variant> &variants, Dumper &dump);
/// The part of lowerRegion() that works on the kernel tree.
void improveProgram(Program &program, Dumper &dump);

/// The text of a file's .cu.
std::string printPrograms(const std::vector<Program> &programs, const std::string &sourcePath, bool mapsLines,
                          Dumper &dump);

} // namespace systole
