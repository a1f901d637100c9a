#include "Statements.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

std::string inWords(const Polynomial &value) {
  std::string text;
  for (const auto &[monomial, coefficient] : value.terms()) {
    std::vector<std::string> factors;
    if (std::abs(coefficient) != 1 || monomial.empty())
      factors.push_back(std::to_string(std::abs(coefficient)));
    std::ranges::transform(monomial, std::back_inserter(factors), [](Expr atom) { return toString(atom); });
    text += fmt::format("{}{}", coefficient < 0 ? " - " : text.empty() ? "" : " + ", fmt::join(factors, " * "));
  }
  return text;
}

} // namespace

void PlainForm::assume(const std::string &words) {
  if (std::ranges::count(assumptions, words) == 0)
    assumptions.push_back(words);
}

PlainForm withValues(PlainForm form, const Reading &reading, PlainForm::Worth worth) {
  form.gain(worth);
  Rewriter replace({}, [&](Expr e) {
    const Expr variable = e.is(Op::Convert) && isInteger(e.type()) && !mayWrap(e) ? e[0] : e;
    return reading.contains(variable) ? reading.at(variable).toExpr(e.type()) : isHostScalar(e) ? e : Expr();
  });
  rewriteAll(form.region.statements, std::ref(replace));
  for (const auto &[variable, value] : reading) {
    form.region.checks.push_back({equal(toIndex(variable), value.toExpr()),
                                  fmt::format("'{}' is not {}", toString(variable), inWords(value)), true});
    form.assume(fmt::format("{} is {}", toString(variable), inWords(value)));
  }
  return form;
}

std::vector<Access> userAccessesOf(const std::vector<Statement> &statements) {
  std::vector<Access> accesses = accessesOf(statements, {});
  std::erase_if(accesses, [](const Access &access) { return access.array.is(Op::Temporary); });
  return accesses;
}

std::vector<Access> userAccessesOf(const Region &region) {
  Body afterwards;
  for (const LiveOut &liveOut : region.liveOuts)
    afterwards.terms.push_back(liveOut.value);
  for (const Trap &trap : region.traps)
    afterwards.terms.push_back(trap.reached);
  std::vector<Statement> statements = region.statements;
  statements.emplace_back(std::move(afterwards));
  return userAccessesOf(statements);
}

bool movesWith(const Access &access, Expr counter) {
  return expandAddress(access.bytes).hasAtom([&](Expr atom) { return atom == counter; });
}

bool isTimeLoop(const Loop &loop) {
  std::vector<Access> stores = userAccessesOf(loop.statements);
  std::erase_if(stores, [](const Access &access) { return !access.writes || access.loops.empty(); });
  size_t depth = 0;
  for (const Access &store : stores)
    depth = std::max(depth, store.loops.size());
  return depth > 0 && std::ranges::none_of(stores, [&](const Access &store) {
           return store.loops.size() == depth && movesWith(store, loop.counter);
         });
}

bool isOverRows(const Loop &loop) {
  return !isTimeLoop(loop) && std::ranges::any_of(userAccessesOf(loop.statements), [&](const Access &access) {
    return access.writes && !access.loops.empty() && movesWith(access, loop.counter);
  });
}

std::set<Expr> rowBuffersOf(const Loop &loop) {
  const auto moves = [&](const Access &access) { return dependsOn(access.bytes, loop.counter); };
  const auto fills = [](const Access &access) { return access.writes && !access.loops.empty(); };
  std::set<Expr> buffers;
  for (const auto &[array, accesses] : byArray(userAccessesOf(loop.statements)))
    if (std::ranges::none_of(accesses, moves) && std::ranges::any_of(accesses, fills))
      buffers.insert(array);
  for (const Ring &ring : loop.rings)
    for (const Expr role : ring.roles)
      buffers.erase(role);
  return buffers;
}

UsedArrays::UsedArrays(const Statement &statement) {
  for (const Access &access : accessesOf({statement}, {}))
    (access.writes ? written : read).insert(access.array);
  forEachBody({statement}, [&](const Body &, const std::vector<const Loop *> &loops) {
    for (const Loop *loop : loops)
      for (const Ring &ring : loop->rings)
        written.insert(ring.arrays.begin(), ring.arrays.end());
  });
}

bool UsedArrays::conflictsWith(const UsedArrays &other) const {
  const auto writesFor = [](const UsedArrays &writer, const UsedArrays &user) {
    return std::ranges::any_of(writer.written,
                               [&](Expr array) { return user.read.contains(array) || user.written.contains(array); });
  };
  return writesFor(*this, other) || writesFor(other, *this);
}

std::vector<Statement> iterationOf(const Loop &loop, Expr trip, std::int64_t turns) {
  const Expr counter = loop.counter;
  Substitution values = {{counter, convert(counter.type(), collectTerms(loop.descending ? counter[1] - index(1) - trip
                                                                                        : counter[0] + trip))}};
  for (const Ring &ring : loop.rings)
    for (size_t i = 0; i < ring.roles.size(); ++i)
      values[ring.roles[i]] = ring.arrays[(i + static_cast<size_t>(turns)) % ring.arrays.size()];
  std::vector<Statement> statements = loop.statements;
  Rewriter fix = substituter(values);
  rewriteAll(statements, std::ref(fix));
  return statements;
}

Rewriter guardingLoads(Expr condition) {
  return Rewriter([=](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], e[1], both(condition, e[2])}) : e; },
                  [](Expr e) { return e->loads ? Expr() : e; });
}

std::vector<Statement> guardedBy(Expr condition, std::vector<Statement> statements) {
  Rewriter guard = guardingLoads(condition);
  for (Statement &statement : statements) {
    if (auto *loop = std::get_if<Loop>(&statement)) {
      loop->statements = guardedBy(condition, std::move(loop->statements));
      continue;
    }
    for (Store &store : std::get<Body>(statement).stores)
      store = {store.array, store.bytes, guard(store.value), both(condition, guard(store.guard)), store.site};
  }
  return statements;
}

void renewCounters(std::vector<Statement> &statements) {
  for (Statement &statement : statements) {
    auto *loop = std::get_if<Loop>(&statement);
    if (!loop)
      continue;
    const Expr old = loop->counter;
    loop->counter = located(fresh(Op::Counter, old.type(), old->name, old->operands), old->site);
    Substitution renewed = {{old, loop->counter}};
    for (Ring &ring : loop->rings)
      for (Expr &role : ring.roles) {
        Expr &entry = renewed[role];
        role = entry = fresh(Op::Param, Type::Pointer, role->name);
      }
    Rewriter renew = substituter(renewed);
    rewriteAll(loop->statements, std::ref(renew));
    renewCounters(loop->statements);
  }
}

} // namespace systole
