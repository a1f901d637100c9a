// The explanation's names and numbers, as all of its forms spell them.
#pragma once

#include "systole/Report/Explanation.h"

namespace systole {

std::string_view nameOf(Source source);
std::string_view nameOf(Bound bound);

/// With three significant digits, or as a whole number.
std::string rounded(double value);
/// "1 shuffle", "2.5 shuffles".
std::string amountOf(double count, std::string_view noun);
/// "312 GCell/s", for a speed of this kernel's.
std::string rateOf(double perSecond, const Prediction &prediction);
std::string listOf(const std::vector<std::string> &names);
/// "each step of t".
std::string scopeOf(const Totals &totals);

std::vector<Detail> detailsOf(const std::vector<Reads> &reads);
std::vector<Detail> detailsOf(const Prediction &prediction);
std::vector<Detail> detailsOf(const std::vector<Totals> &totals);

} // namespace systole
