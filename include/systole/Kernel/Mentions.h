// Where code mentions a name. Types and template arguments are text, so a name may be a word inside one.
#pragma once

#include "systole/Kernel/Kernel.h"

#include <set>

namespace systole {

using NameSet = std::set<std::string, std::less<>>;

/// The identifiers in "Window<kCells, /*Left=*/2>": Window and kCells.
std::vector<std::string_view> identifiersIn(std::string_view text);

void addMentions(const Code &code, NameSet &names);
/// Those of the instruction itself, without the blocks inside it or the names that it declares.
void addMentions(Instruction &instruction, NameSet &names);
/// All that a block mentions or declares.
NameSet namesIn(Block &block);

/// The variable that `rows[i].x` is a part of, if there is one.
const Code *variableOf(const Code &place);

/// Puts `value` wherever the variable stands alone.
void substitute(Code &code, const std::string &variable, const Code &value);
void substitute(Instruction &instruction, const std::string &variable, const Code &value);
/// Whether substitute() would miss some mention, or meet another variable of that name.
bool resistsSubstitution(Instruction &instruction, const std::string &variable);

} // namespace systole
