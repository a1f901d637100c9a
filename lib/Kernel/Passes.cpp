#include "systole/Kernel/Passes.h"

namespace systole {

void runPasses(Program &program) {
  inferTypes(program);
  verifyConvergence(program);
  const auto improve = [&](Function &function) {
    simplify(function.body);
    removeUnused(function.body);
    cleanUp(function.body);
    removeUnused(function.body); // What only an empty loop or branch tested.
    spellConstants(function.body);
    dropNeedlessCasts(function.body);
    nameValues(function, program);
  };
  for (Function &function : program.functions)
    improve(function);
  improve(program.launcher);
  for (Record &record : program.records)
    spellConstants(record);
  markUnreached(program);
}

} // namespace systole
