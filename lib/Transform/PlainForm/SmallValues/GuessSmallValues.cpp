// General routines take a dilation, a stride, a pixel's size or a depth of ghost layers as an argument, and nearly
// every call passes one of two values. Only with those as constants do the reads have fixed offsets. See
// small_arguments.cpp.
#include "Guesses.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {

std::set<Expr> sizesOf(const Access &access) {
  std::set<Expr> sizes;
  for (const Expr counter : access.counters())
    for (const Polynomial trips = withoutWrapping(counter[1] - counter[0]); const auto &[factors, sign] : trips.terms())
      if (sign > 0)
        sizes.insert(factors.begin(), factors.end());
  return sizes;
}

std::vector<PlainForm> guessSmallValues(const PlainForm &form) {
  const std::vector<Access> accesses = userAccessesOf(form.region.statements);
  std::vector<Reading> readings = tapSpacingsOf(accesses);
  std::ranges::copy(pixelSizesOf(accesses), std::back_inserter(readings));
  for (const Statement &statement : form.region.statements)
    if (const auto *loop = std::get_if<Loop>(&statement); loop && isTimeLoop(*loop))
      std::ranges::copy(ghostDepthsOf(*loop), std::back_inserter(readings));
  std::vector<PlainForm> forms;
  forms.reserve(readings.size());
  for (const Reading &reading : readings)
    forms.push_back(withValues(form, reading, PlainForm::IfSystolic));
  return forms;
}

} // namespace systole
