// Lists the ways of running a region that are worth a trial.
//
// A *structure* says which kernels there are: their mapping, the arrays' layout, and where a pipeline is cut. Its
// costliest kernel has *shapes*, which the cost model ranks: cells, steps, middle rows and warps. The best shapes are
// multiplied by the *details* that the model cannot price: tile rows, prefetching and unrolling. Only the model's own
// structure gets them all.
#pragma once

#include "systole/Driver/Driver.h"
#include "systole/Tuning/Setting.h"

namespace systole {

/// Is given a setting, its time over the default's by the cost model, and its plans.
using CandidateSink = std::function<void(const Setting &, double predicted, const std::vector<Variant> &)>;

/// The default comes first, and if it is refused, so is the region. Several may come to the same code. Gives the
/// setting that the default amounts to.
Setting listCandidates(const Region &region, const Target &target, const Tuning &flags, const CandidateSink &sink);

} // namespace systole
