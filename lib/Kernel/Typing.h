// C's rules for the types of literals and operators, and constructors of code that has its type from the start.
#pragma once

#include "systole/Kernel/Kernel.h"

namespace systole {

/// Holds every value of every integer type, and the sum of two.
__extension__ using Wide = __int128;

/// "Window<4>::Rows" gives "Window::Rows".
std::string withoutTemplateArguments(std::string_view text);
/// The element, the name and the subscripts of a type such as "const float *__restrict__".
ValueType parseType(std::string_view text);
/// That of the sum of two numbers.
Type commonType(Type a, Type b);
/// Makes `type` vary as `part` does, and no more pure or fixed than it.
void include(ValueType &type, const ValueType &part);
/// Gives a literal, an operator or a cast its type, from those of its operands.
Code typed(Code code);

/// The value of an integer literal, with its sign.
std::optional<Wide> integerOf(const Code &code);
/// Whether it is one of the operators in a list such as "+ -".
bool isInfix(const Code &code, std::string_view signs);
inline bool isComparison(const Code &code) { return isInfix(code, "< <= > >= == !="); }

Wide lowestOf(Type type);
Wide highestOf(Type type);
/// The type must hold the value.
Code integerLiteral(Type type, Wide value);
/// With a cast only if it needs one.
Code convertedTo(Type type, Code code);

} // namespace systole
