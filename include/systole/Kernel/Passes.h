// The passes on the kernel tree, one to a file. None of them touches floating-point arithmetic.
// lib/Driver/Pipeline.cpp has their order.
#pragma once

#include "systole/Kernel/Kernel.h"

namespace systole {

/// Fills in the types of all code, and who reaches each instruction. The other passes need them.
/// Throws std::logic_error if device code uses something that Intrinsics.cpp does not describe.
void inferTypes(Program &program);
/// Throws std::logic_error if only some lanes of a warp may reach a shuffle, or only some warps a barrier.
void verifyConvergence(Program &program);

void simplify(Block &body);
/// Works without types too, and then drops only constants.
void removeUnused(Block &body);
void markUnreached(Program &program);
void cleanUp(Block &body);
void spellConstants(Block &body);
void spellConstants(Record &record);
void dropNeedlessCasts(Block &body);
void nameValues(Function &function, const Program &program);
void cutChains(Function &function);

/// What nameValues() would call a value that is computed so.
std::string nameAfter(const Code &value);

} // namespace systole
