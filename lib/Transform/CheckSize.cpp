// The limits on a region once its calls are inlined and its short loops unrolled. A tap loop counts once.
#include "systole/IR/Rewrite.h"
#include "systole/Transform/Passes.h"

#include <fmt/format.h>

namespace systole {
namespace {

constexpr size_t kMaxNests = 1024;
constexpr size_t kMaxOperations = 50'000; // in one cell

void checkCell(const Body &body, Site site) {
  size_t operations = 0;
  walk(expressionsOf(body), [&](Expr e) {
    operations += !isInvariant(e);
    return !isInvariant(e);
  });
  if (operations > kMaxOperations)
    throw Refusal{
        site,
        fmt::format("each cell here takes more than {} operations, once its calls are inlined and its short "
                    "loops unrolled",
                    kMaxOperations),
        "write repeated code as loops, and subscript a local array with constants or counters, not with data"};
}

} // namespace

void checkSize(const Region &region) {
  size_t nests = 0;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    if (++nests > kMaxNests)
      throw Refusal{{},
                    fmt::format("this region holds more than {} nests", kMaxNests),
                    "write those that repeat as a loop, or split it into several regions"};
    checkCell(body, loops.empty() ? Site{} : loops.back()->site);
  });
}

} // namespace systole
