// A survey reads what the nests before it have stored, so it keeps them apart from its own. `curve[soft[i]]` needs none
// where the call can take all of the table, which it checks. See unsurveyed_reads.cpp.
#include "Statements.h"

#include <fmt/format.h>

namespace systole {

void forgoSurveys(PlainForm &form, const std::set<Expr> &arrays) {
  std::set<std::string> names;
  for (const Expr array : arrays)
    names.insert(array->name);
  if (names.empty())
    return;
  form.region.forgoesSurveys = true;
  form.assume(fmt::format("no survey is needed of {}", fmt::join(names, " or ")));
  form.gain(PlainForm::IfItFuses);
}

} // namespace systole
