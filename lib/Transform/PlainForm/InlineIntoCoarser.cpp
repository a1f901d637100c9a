// Fused nests share one grid. Where a nest keeps every second row of what the one before has made,
//
//   for y, x: rows[y][x] = f(y, x);  for y, x: out[y][x] = rows[2 * y][x] + rows[2 * y + 1][x];
//
// it computes those itself: `out[y][x] = f(2 * y, x) + f(2 * y + 1, x)`. See resampling.c.
#include "Producers.h"
#include "Statements.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxInlinedTaps = 64; // for a cell of the coarser nest

std::int64_t tapsOf(const std::vector<Expr> &reads, const Nest &nest) {
  std::int64_t taps = 0;
  for (const Expr read : reads) {
    std::int64_t own = nest.varies(read[1]) ? 1 : 0;
    for (const Expr counter : read[1]->variables)
      if (std::ranges::count(nest.loops, counter, &NestLoop::counter) == 0)
        own *=
            std::min(counter.is(Op::Counter) ? tripsOf(counter).value_or(INT64_MAX) : INT64_MAX, kMaxInlinedTaps + 1);
    taps += std::min(own, kMaxInlinedTaps + 1);
  }
  return taps;
}

/// As in 2 * y + 1, also under a clamp.
bool skipsCells(Expr place, const Nest &nest) {
  bool skips = false;
  walk(place, [&](Expr e) {
    if (isInteger(e.type()) && !e.is(Op::Counter))
      for (const NestLoop &loop : nest.loops)
        skips |= toResidue(e).coefficient({loop.counter}) > 1;
    return !e.is(Op::Counter);
  });
  return skips;
}

/// Takes the reads of the producer's array out of the consumer, if all of them can go.
bool inlineProducer(const Producer &producer, Nest &consumer, std::vector<Trap> &traps) {
  const Store &store = producer.store;
  const std::vector<Expr> inputs = collect(expressionsOf(Body{{store}}), Op::Load);
  std::vector<Expr> reads = collect(expressionsOf(consumer.body), Op::Load);
  std::erase_if(reads, [&](Expr read) { return read[0] != store.array; });
  const auto isOverwritten = [&](Expr input) {
    return input[0] == store.array || std::ranges::count(consumer.body.stores, input[0], &Store::array) > 0;
  };
  if (!isTrue(store.guard) || std::ranges::any_of(inputs, isOverwritten) ||
      tapsOf(reads, consumer) * tapsOf(inputs, {producer.loops, {}}) > kMaxInlinedTaps)
    return false;
  bool isCoarser = false;
  for (const Expr read : reads) {
    const std::optional<Origin> origin = originOf(producer, read[1]);
    if (!origin || isData(read[1]) || read->value != kAtCell || read.type() != store.value.type())
      return false;
    isCoarser |= std::ranges::any_of(origin->counters, [&](const auto &at) { return skipsCells(at.second, consumer); });
  }
  if (!isCoarser)
    return false;

  Expr runs = boolean(true);
  for (const Expr counter : consumer.counters())
    runs = both(runs, less(counter[0], counter[1]));
  Rewriter replace([&](Expr e) {
    const std::optional<Origin> origin =
        e.is(Op::Load) && e[0] == store.array ? originOf(producer, e[1]) : std::nullopt;
    if (!origin)
      return e;
    const Expr isMade = whereItMayHold(e[2]);
    traps.push_back({both(both(runs, isMade), negate(origin->exists)), e->site,
                     fmt::format("line {} reads an element of '{}' that line {} has not stored", e->site.line,
                                 store.array->name, store.site.line)});
    return guardingLoads(isMade)(substitute(store.value, origin->counters));
  });
  rewriteAll(consumer.body, std::ref(replace));
  return true;
}

} // namespace

void inlineIntoCoarser(PlainForm &form) {
  Region &region = form.region;
  for (size_t i = 1; i < region.statements.size(); ++i) {
    std::optional<Nest> first = asNest(region.statements[i - 1]), second = asNest(region.statements[i]);
    if (!first || !second || first->body.stores.size() != 1 || !region.scratch.contains(first->body.stores[0].array))
      continue;
    Store &store = first->body.stores[0];
    const auto ofArray = [&](const std::vector<Access> &all, bool writes) {
      return std::ranges::count_if(all, [&](const Access &a) { return a.array == store.array && a.writes == writes; });
    };
    const std::vector<Access> all = userAccessesOf(region);
    if (ofArray(all, true) != 1 || ofArray(all, false) != ofArray(accessesOf(second->body, {}), false) ||
        !inlineProducer({first->loops, store}, *second, region.traps))
      continue;
    // Its stores stay, for the call to check that nothing overlaps them. They are never launched.
    store.value = zero(store.value.type());
    region.statements[i - 1] = asStatement(*first);
    region.statements[i] = asStatement(*second);
    form.gain(PlainForm::IfItFuses);
    form.assume(fmt::format("all that is read of {} has been stored", store.array->name));
  }
}

} // namespace systole
