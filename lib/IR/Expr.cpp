#include "systole/IR/Expr.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <unordered_set>

namespace systole {
namespace {

/// Far above any real stencil, and low enough to refuse in seconds.
constexpr size_t kMaxNodes = 3'000'000;

struct SameParts {
  size_t operator()(const Node *node) const {
    size_t hash = std::hash<std::string>{}(node->text) + static_cast<size_t>(node->op) * 31 + size_t(node->type);
    hash = hash * 1099511628211U + static_cast<size_t>(node->value);
    for (const Expr operand : node->operands)
      hash = hash * 1099511628211U + static_cast<size_t>(operand->age);
    return hash;
  }
  bool operator()(const Node *a, const Node *b) const {
    return a->op == b->op && a->type == b->type && a->value == b->value && a->operands == b->operands &&
           a->text == b->text;
  }
};

struct Pool {
  std::deque<Node> nodes;
  std::unordered_set<const Node *, SameParts, SameParts> unique;
};

Pool &pool() {
  static Pool instance;
  return instance;
}

std::vector<Expr> freeVariables(Expr e) {
  std::vector<Expr> variables;
  const auto include = [&](Expr operand) {
    variables.insert(variables.end(), operand->variables.begin(), operand->variables.end());
  };
  std::ranges::for_each(e->operands, include);
  if (e.is(Op::Counter) || e.is(Op::Carried))
    variables.push_back(e);
  if (e.is(Op::Fold)) {
    const Fold fold = Fold::of(e);
    std::erase(variables, fold.counter);
    for (const Fold::Variable &variable : fold.variables)
      std::erase(variables, variable.self);
  }
  std::ranges::sort(variables);
  variables.erase(std::ranges::unique(variables).begin(), variables.end());
  return variables;
}

} // namespace

int nextAge() { return static_cast<int>(pool().nodes.size()); }

Expr intern(Op op, Type type, std::vector<Expr> operands, std::int64_t value, std::string text) {
  Node candidate{op, type, value, std::move(text), std::move(operands), nextAge()};
  if (const auto found = pool().unique.find(&candidate); found != pool().unique.end())
    return Expr(*found);
  if (pool().nodes.size() == kMaxNodes)
    throw Refusal{{},
                  fmt::format("this file's regions take more than {} operations to describe", kMaxNodes),
                  "split them over several files, or write repeated code as loops"};
  Node &node = pool().nodes.emplace_back(std::move(candidate));
  node.loads = op == Op::Load || std::ranges::any_of(node.operands, [](Expr e) { return e->loads; });
  node.taps = op == Op::Tap || std::ranges::any_of(node.operands, [](Expr e) { return e->taps; });
  node.variables = freeVariables(Expr(&node));
  pool().unique.insert(&node);
  return Expr(&node);
}

Expr fresh(Op op, Type type, std::string name, std::vector<Expr> operands, std::string text) {
  const Expr e = intern(op, type, std::move(operands), nextAge(), std::move(text));
  e->name = std::move(name);
  return e;
}

Expr named(Expr e, const std::string &name) {
  if (e->name.empty() && !e.is(Op::Constant))
    e->name = name;
  return e;
}

Expr located(Expr e, Site site) {
  if (!e->site)
    e->site = site;
  return e;
}

std::optional<std::int64_t> asInteger(Expr e) {
  return e.is(Op::Constant) && !isFloat(e.type()) ? std::optional(e->value) : std::nullopt;
}

double floatValueOf(Expr constant) { return std::bit_cast<double>(constant->value); }

bool dependsOn(Expr e, Expr variable) { return std::ranges::binary_search(e->variables, variable); }

Fold Fold::of(Expr node) {
  Fold fold{node[0], node->value != 0, node[1], {}};
  for (size_t i = 2; i < node->operands.size(); i += 3)
    fold.variables.push_back({node[i], node[i + 1], node[i + 2]});
  return fold;
}

Expr Fold::node() const {
  std::vector<Expr> operands = {counter, proceed};
  for (const Variable &variable : variables)
    operands.insert(operands.end(), {variable.self, variable.initial, variable.next});
  return intern(Op::Fold, Type::Bool, std::move(operands), descending ? 1 : 0);
}

} // namespace systole
