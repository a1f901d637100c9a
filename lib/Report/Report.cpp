#include "systole/Report/Report.h"

namespace systole {

void Report::addRegion(const std::vector<Variant> &variants, const Program &) {
  for (const Variant &variant : variants)
    text_ += explain(variant.plan, variant.qualifier);
}

} // namespace systole
