// When two results count as the same.
#pragma once

#include <systole/call.h>

#include <string>

namespace systole::detail {

/// Zero unless the element is a finite floating-point number.
double magnitudeAt(const char *bytes, Element element);

/// A sum that cancels keeps the error of its terms, so the bound is relative to the largest values, not to each cell's.
double toleranceFor(Element element, Rounding rounding, double largestOutput, double largestInput);

bool agree(const char *ours, const char *theirs, Element element, double tolerance);

std::string spell(const char *bytes, Element element);

} // namespace systole::detail
