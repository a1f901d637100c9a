#include "systole/IR/Region.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace systole {
namespace {

using BodyVisitor = std::function<void(const Body &, const std::vector<const Loop *> &)>;

void visitBodies(const std::vector<Statement> &statements, std::vector<const Loop *> &around,
                 const BodyVisitor &visit) {
  for (const Statement &statement : statements) {
    if (const auto *loop = std::get_if<Loop>(&statement)) {
      around.push_back(loop);
      visitBodies(loop->statements, around, visit);
      around.pop_back();
    } else {
      visit(std::get<Body>(statement), around);
    }
  }
}

void print(const std::vector<Statement> &statements, const std::string &indent, std::string &text) {
  for (const Statement &statement : statements) {
    if (const auto *loop = std::get_if<Loop>(&statement)) {
      text += fmt::format("{}for {} in [{}, {}){}\n", indent, loop->counter->name, toString(loop->counter[0]),
                          toString(loop->counter[1]), loop->descending ? " down" : "");
      for (const Ring &ring : loop->rings) {
        text += indent + "  in turn:";
        for (const Expr array : ring.arrays)
          text += " " + toString(array);
        text += "\n";
      }
      print(loop->statements, indent + "  ", text);
      continue;
    }
    for (const Store &store : std::get<Body>(statement).stores)
      text +=
          fmt::format("{}{} = {}\n", indent, toString(load(store.value.type(), store.array, store.bytes, store.guard)),
                      toString(store.value));
  }
}

} // namespace

std::string_view nameOf(FpMode mode) {
  if (mode == FpMode::Strict)
    return "strict";
  return mode == FpMode::Contract ? "contract" : "reassociate";
}

std::string_view nameOf(Mapping mapping) {
  static constexpr std::array kNames = {"systolic", "parallel", "scan", "wavefront", "contraction", "tensor"};
  return kNames.at(static_cast<size_t>(mapping));
}

std::vector<Expr> expressionsOf(const Body &body) {
  std::vector<Expr> all;
  for (const Store &store : body.stores)
    all.insert(all.end(), {store.array, store.bytes, store.value, store.guard});
  all.insert(all.end(), body.terms.begin(), body.terms.end());
  return all;
}

std::vector<Expr> expressionsOf(const Region &region) {
  std::vector<Expr> all;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops)
      all.push_back(loop->counter);
    std::ranges::copy(expressionsOf(body), std::back_inserter(all));
  });
  for (const LiveOut &liveOut : region.liveOuts)
    all.insert(all.end(), {liveOut.address, liveOut.value});
  for (const Trap &trap : region.traps)
    all.push_back(trap.reached);
  return all;
}

void forEachBody(const std::vector<Statement> &statements, const BodyVisitor &visit) {
  std::vector<const Loop *> around;
  visitBodies(statements, around, visit);
}

void moveStores(std::vector<Statement> &statements, const Move &move) {
  for (Statement &statement : statements)
    if (auto *loop = std::get_if<Loop>(&statement))
      moveStores(loop->statements, move);
    else
      for (Store &store : std::get<Body>(statement).stores)
        move(store.array, store.bytes);
}

void rewriteAll(Body &body, const std::function<Expr(Expr)> &rewrite) {
  for (Store &store : body.stores)
    store = {rewrite(store.array), rewrite(store.bytes), rewrite(store.value), rewrite(store.guard), store.site};
  std::erase_if(body.stores, [](const Store &store) { return isFalse(store.guard); });
  std::ranges::transform(body.terms, body.terms.begin(), rewrite);
}

void rewriteAll(std::vector<Statement> &statements, const std::function<Expr(Expr)> &rewrite) {
  for (Statement &statement : statements) {
    if (auto *loop = std::get_if<Loop>(&statement)) {
      loop->counter = rewrite(loop->counter);
      for (Ring &ring : loop->rings)
        std::ranges::transform(ring.arrays, ring.arrays.begin(), rewrite);
      rewriteAll(loop->statements, rewrite);
    } else {
      rewriteAll(std::get<Body>(statement), rewrite);
    }
  }
  std::erase_if(statements, [](const Statement &statement) {
    const auto *loop = std::get_if<Loop>(&statement);
    return loop ? loop->statements.empty() : std::get<Body>(statement).stores.empty();
  });
}

void rewriteAll(Region &region, const std::function<Expr(Expr)> &rewrite) {
  rewriteAll(region.statements, rewrite);
  for (LiveOut &liveOut : region.liveOuts)
    liveOut = {rewrite(liveOut.address), rewrite(liveOut.value), liveOut.site};
  for (Trap &trap : region.traps)
    trap.reached = rewrite(trap.reached);
  for (Check &check : region.checks)
    check.holds = rewrite(check.holds);
  for (RowTable &table : region.rowTables) {
    table.entries = rewrite(table.entries);
    table.end = table.end ? rewrite(table.end) : table.end;
  }
  std::set<Expr> scratch;
  std::ranges::transform(region.scratch, std::inserter(scratch, scratch.end()), rewrite);
  region.scratch = std::move(scratch);
  for (const auto &[array, bytes] : std::exchange(region.objectBytes, {}))
    region.objectBytes[rewrite(array)] = rewrite(bytes);
  for (const auto &[array, table] : std::exchange(region.likelyTables, {}))
    region.likelyTables[rewrite(array)] = {table.name, rewrite(table.values)};
  for (auto *pairs : {&region.readsAfterWrites, &region.certainFields})
    for (const auto &[first, second] : std::exchange(*pairs, {}))
      pairs->insert({rewrite(first), rewrite(second)});
}

std::string toString(const Region &region) {
  std::string text = fmt::format("region in {}, line {}\n", region.function, region.site.line);
  print(region.statements, "  ", text);
  for (const LiveOut &liveOut : region.liveOuts)
    text += fmt::format("  afterwards {} = {}\n", liveOut.address->name, toString(liveOut.value));
  for (const Trap &trap : region.traps)
    text += fmt::format("  never {}\n", toString(trap.reached));
  return text;
}

void verify(const Region &region) {
  walk(expressionsOf(region), [](Expr e) {
    if (e.is(Op::Local) || e.is(Op::Unknown) || e.is(Op::Tap))
      throw std::logic_error("a region holds " + toString(e));
    return true;
  });
  forEachBody(region.statements, [](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Expr e : expressionsOf(body))
      for (const Expr variable : e->variables)
        if (std::ranges::none_of(loops, [&](const Loop *loop) { return loop->counter == variable; }))
          throw std::logic_error(variable->name + " is used outside its loop");
  });
}

} // namespace systole
