#include "systole/IR/Nest.h"

#include <algorithm>
#include <ranges>

namespace systole {

std::vector<Expr> Nest::counters() const {
  std::vector<Expr> all(loops.size());
  std::ranges::transform(loops, all.begin(), &NestLoop::counter);
  return all;
}

bool Nest::varies(Expr e) const {
  return e->loads || e->taps ||
         std::ranges::any_of(loops, [&](const NestLoop &loop) { return dependsOn(e, loop.counter); });
}

void Nest::rewrite(const std::function<Expr(Expr)> &rule) {
  for (NestLoop &loop : loops)
    loop.counter = rule(loop.counter);
  rewriteAll(body, rule);
}

std::optional<Nest> asNest(const Statement &statement) {
  Nest nest;
  const Statement *inner = &statement;
  while (const auto *loop = std::get_if<Loop>(inner)) {
    if (loop->statements.size() != 1)
      return std::nullopt;
    nest.loops.push_back({loop->counter, loop->descending, loop->site});
    inner = &loop->statements.front();
  }
  nest.body = std::get<Body>(*inner);
  return nest;
}

Statement asStatement(const Nest &nest) {
  Statement statement = nest.body;
  for (const NestLoop &loop : nest.loops | std::views::reverse)
    statement = Loop{loop.counter, loop.descending, loop.site, {std::move(statement)}};
  return statement;
}

} // namespace systole
