// Operations as CUDA spells them, so that each means what it did in the source.
#pragma once

#include "systole/IR/Expr.h"
#include "systole/Kernel/Kernel.h"

namespace systole {

enum class Side : std::uint8_t { Host, Device };

/// The type of a variable that holds such a value. Narrow integers stay in an int, as C computes on them.
std::string variableTypeOf(Type type);
/// "at<float>".
Code instance(std::string_view function, Type type);
Code literal(Expr constant);
/// An arithmetic operation on the code of its operands.
Code spell(Expr e, std::vector<Code> operands, Side side);
/// Arm 1 or 2 of a select, given the code of its value.
Code armOf(Expr select, size_t arm, Code code);

} // namespace systole
