// Which plain forms of a region get kernels of their own, before those of the region as it was written.
#pragma once

#include "LayoutChoice.h"
#include "systole/Transform/PlainForm.h"

namespace systole {

struct PlainPlan {
  PlainForm form;
  Plan plan;
};

/// False if its analysis would be wasted.
bool mayPay(const PlainForm &form);

/// Nothing if it is refused.
std::optional<PlainPlan> analysePlainForm(PlainForm form, FpMode fp, Precision finest);

/// As planLayouts(), with the variants that pay coming first: those for its settings, and then those of
/// its plain forms.
std::vector<Variant> planSettings(const Region &region, const Plan &written, const std::vector<PlainPlan> &plainPlans,
                                  const std::vector<PlainPlan> &settings, const Scheduler &schedule, bool mayDecline);

} // namespace systole
