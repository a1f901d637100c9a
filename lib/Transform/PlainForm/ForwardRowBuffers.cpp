// A buffer that each row rewrites makes every row wait for the one before. Without it, they are independent:
//
//   for y: { for x: line[x] = f(y, x);  for x: out[y][x] = line[x - 1] + line[x + 1]; }
//
// becomes `for y, x: out[y][x] = f(y, x - 1) + f(y, x + 1)`, and then `for x: line[x] = f(last, x)`. The scheduler
// computes each f once all the same. That a row reads only what it has stored is checked at the call. See
// row_buffers.c.
#include "Producers.h"
#include "Statements.h"
#include "systole/IR/Build.h"
#include "systole/IR/Temporary.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr std::int64_t kWidestBufferWindow = 32;

/// Takes the stores to some buffers out of one loop.
class BufferRemover {
public:
  BufferRemover(const Loop &loop, std::set<Expr> buffers, Expr isReached)
      : loop_(loop), buffers_(std::move(buffers)), isReached_(both(isReached, less(loop.counter[0], loop.counter[1]))) {
  }

  /// The loop without them, and then the stores of its last iteration. Nothing if they must stay.
  std::optional<std::vector<Statement>> run(std::vector<Trap> &traps) {
    Loop rest = loop_;
    for (Statement &statement : rest.statements) {
      const UsedArrays used(statement);
      markStale(used.written);
      const bool fills = std::ranges::any_of(used.written, [&](Expr array) { return buffers_.contains(array); });
      if (fills)
        requireOwnElements(statement, used);
      forward(statement, {});
      if (fills && !fails_) {
        takeStores(statement);
        markStale(used.written);
      }
    }
    if (fails_ || std::ranges::any_of(producers_, &Producer::isStale))
      return std::nullopt;
    std::ranges::copy(traps_, std::back_inserter(traps));
    std::vector<Statement> all = lastStores();
    all.insert(all.begin(), std::move(rest));
    rewriteAll(all, [](Expr e) { return e; }); // This drops what has become empty.
    return all;
  }

private:
  void markStale(const std::set<Expr> &written) {
    for (Producer &producer : producers_)
      for (const Expr read : collect(producer.store.value, Op::Load))
        producer.isStale |= written.contains(read[0]);
  }

  /// A nest that fills a buffer may read of it only the element that it is about to replace.
  void requireOwnElements(const Statement &statement, const UsedArrays &used) {
    const std::optional<Nest> nest = asNest(statement);
    fails_ |= !nest;
    const std::vector<Access> accesses = accessesOf({statement}, {});
    for (const Access &a : accesses)
      for (const Access &b : accesses)
        fails_ |= a.writes && a.array == b.array && a.bytes != b.bytes && buffers_.contains(a.array) &&
                  (used.read.contains(a.array) || !a.loops.empty());
  }

  void takeStores(Statement &statement) {
    Nest nest = asNest(statement).value();
    std::erase_if(nest.body.stores, [&](const Store &store) {
      if (!buffers_.contains(store.array))
        return false;
      const Producer &producer = producers_.emplace_back(nest.loops, store);
      // Every iteration must store to the same elements, and each of them once.
      fails_ |= !originOf(producer, store.bytes) || isData(store.guard) || dependsOn(store.guard, loop_.counter) ||
                std::ranges::any_of(nest.loops, [&](const NestLoop &inner) {
                  return !isInvariant(inner.counter[0]) || !isInvariant(inner.counter[1]);
                });
      return true;
    });
    statement = asStatement(nest);
  }

  void forward(Statement &statement, std::vector<Expr> counters) {
    if (auto *inner = std::get_if<Loop>(&statement)) {
      counters.push_back(inner->counter);
      for (Statement &part : inner->statements)
        forward(part, counters);
      return;
    }
    Rewriter replace([&](Expr e) { return e.is(Op::Load) && buffers_.contains(e[0]) ? valueOf(e, counters) : e; },
                     [](Expr e) { return e->loads ? Expr() : e; });
    rewriteAll(std::get<Body>(statement), std::ref(replace));
  }

  /// Only the few neighbours of a cell are worth computing again for it.
  static bool isNeighbour(Expr read, const std::vector<Expr> &counters) {
    return !isData(read[1]) && read->value == kAtCell && std::ranges::all_of(counters, [&](Expr counter) {
      return dependsOn(read[1], counter);
    }) && std::ranges::all_of(read[1]->variables, [&](Expr variable) {
      return std::ranges::count(counters, variable) > 0 || tripsOf(variable).value_or(INT64_MAX) <= kWidestBufferWindow;
    });
  }

  Expr valueOf(Expr read, const std::vector<Expr> &counters) {
    const Expr isMade = whereItMayHold(read[2]);
    Expr value, isStored = boolean(false);
    for (const Producer &producer : producers_) {
      if (producer.store.array != read[0])
        continue;
      const std::optional<Origin> origin = originOf(producer, read[1]);
      const bool captures = std::ranges::any_of(collect(producer.store.value, Op::Fold),
                                                [&](Expr fold) { return dependsOn(read, fold[0]); });
      // With several dimensions, the rows of two producers might overlap.
      if (!origin || producer.isStale || captures || producer.store.value.type() != read.type() ||
          !isNeighbour(read, counters) || (value && producer.loops.size() > 1 && !covers(producer))) {
        fails_ = true;
        return read;
      }
      const bool isAlone =
          std::ranges::count(producers_, read[0], [](const Producer &p) { return p.store.array; }) == 1;
      const Expr own = guardingLoads(isAlone ? isMade : both(isMade, origin->exists))(
          substitute(producer.store.value, origin->counters));
      value = value ? select(origin->exists, own, value) : own;
      isStored = either(isStored, origin->exists);
    }
    fails_ |= !value;
    Expr isRead = both(isReached_, isMade);
    for (const Expr counter : counters)
      isRead = both(isRead, less(counter[0], counter[1]));
    if (const Expr reached = both(isRead, negate(isStored)); !isFalse(reached))
      traps_.push_back({reached, read->site,
                        fmt::format("line {} reads an element of '{}' that its row has not stored", read->site.line,
                                    read[0]->name)});
    return value ? value : read;
  }

  /// Whether all producers of its buffer store to the same elements as it does.
  bool covers(const Producer &producer) const {
    return std::ranges::all_of(producers_, [&](const Producer &other) {
      Substitution counters;
      return other.store.array != producer.store.array ||
             (std::ranges::equal(other.loops, producer.loops,
                                 [&](const NestLoop &a, const NestLoop &b) {
                                   counters[a.counter] = b.counter;
                                   return a.counter->operands == b.counter->operands &&
                                          a.counter.type() == b.counter.type();
                                 }) &&
              substitute(other.store.bytes, counters) == producer.store.bytes);
    });
  }

  std::vector<Statement> lastStores() const {
    Loop stores = loop_;
    stores.statements.clear();
    for (const Producer &producer : producers_)
      stores.statements.push_back(asStatement({producer.loops, {{producer.store}}}));
    const Expr counter = loop_.counter, last = collectTerms(counter[1] - counter[0] - index(1));
    const std::int64_t period = loop_.rings.empty() ? 1 : std::ssize(loop_.rings[0].roles);
    std::vector<Statement> all;
    for (std::int64_t turn = 0; turn < period; ++turn) {
      Expr when = less(counter[0], counter[1]);
      if (period > 1)
        when = both(when, equal(binary(Op::Rem, last, index(period)), index(turn)));
      std::ranges::move(guardedBy(when, iterationOf(stores, last, turn)), std::back_inserter(all));
    }
    rewriteAll(all, [](Expr e) { return e; });
    return all;
  }

  const Loop &loop_;
  std::set<Expr> buffers_;
  Expr isReached_;
  std::vector<Producer> producers_;
  std::vector<Trap> traps_;
  bool fails_ = false;
};

class BufferForwarder {
public:
  explicit BufferForwarder(PlainForm &form) : form_(form), region_(form.region) {}

  void run() {
    visit(region_.statements, boolean(true), false);
    if (forwarded_.empty())
      return;
    // What nothing reads needs no value, but its stores stay, for the call to check that nothing overlaps them.
    for (const Access &access : userAccessesOf(region_))
      if (!access.writes)
        forwarded_.erase(access.array);
    clearScratch(region_.statements);
    rewriteAll(region_.statements, [](Expr e) { return e; });
    visit(region_.statements, boolean(true), true);
    form_.gain(PlainForm::Always);
    form_.assume(fmt::format("each row stores all that it reads of {}", fmt::join(names_, ", ")));
    jamCopies(form_);
  }

private:
  void clearScratch(std::vector<Statement> &statements) const {
    for (Statement &statement : statements)
      if (auto *loop = std::get_if<Loop>(&statement))
        clearScratch(loop->statements);
      else
        for (Store &store : std::get<Body>(statement).stores)
          if (forwarded_.contains(store.array) && region_.scratch.contains(store.array)) {
            store.value = zero(store.value.type());
            store.guard = isLocalArray(store.array) ? boolean(false) : store.guard;
          }
  }

  /// Those that it reads, or has `onlyStores` left of.
  std::set<Expr> buffersOf(const Loop &loop, bool onlyStores) const {
    if (!onlyStores && !isOverRows(loop))
      return {};
    std::set<Expr> buffers = rowBuffersOf(loop), read;
    for (const Access &access : userAccessesOf(loop.statements))
      if (!access.writes && !onlyStores)
        read.insert(access.array);
    std::erase_if(buffers, [&](Expr array) { return !forwarded_.contains(array) && !read.contains(array); });
    return buffers;
  }

  void visit(std::vector<Statement> &statements, Expr isReached, bool onlyStores) {
    std::vector<Statement> all;
    for (Statement &statement : statements) {
      std::optional<std::vector<Statement>> without;
      if (auto *loop = std::get_if<Loop>(&statement)) {
        visit(loop->statements, both(isReached, less(loop->counter[0], loop->counter[1])), onlyStores);
        const std::set<Expr> buffers = buffersOf(*loop, onlyStores);
        without = buffers.empty() ? without : BufferRemover(*loop, buffers, isReached).run(region_.traps);
        for (const Expr buffer : without && !onlyStores ? buffers : std::set<Expr>{}) {
          forwarded_.insert(buffer);
          names_.insert(buffer->name);
        }
      }
      std::ranges::move(without ? std::move(*without) : std::vector{std::move(statement)}, std::back_inserter(all));
    }
    statements = std::move(all);
  }

  PlainForm &form_;
  Region &region_;
  std::set<Expr> forwarded_;
  std::set<std::string> names_;
};

} // namespace

void forwardRowBuffers(PlainForm &form) { BufferForwarder(form).run(); }

} // namespace systole
