// The Model's way back: isl's sets as conditions and boxes that the launcher can evaluate.
#include "systole/Polyhedral/Model.h"

#include "systole/IR/Build.h"

#include <cstdlib>
#include <stdexcept>

namespace systole {
namespace {

/// C rounds towards zero, isl downwards. The divisor is positive.
Expr floorOf(Expr a, Expr b) { return binary(Op::Div, a - select(less(a, index(0)), b - index(1), index(0)), b); }

std::string textOf(const isl::set &set) {
  const std::unique_ptr<char, void (*)(void *)> text(isl_set_to_str(set.get()), std::free);
  if (!text)
    isl::exception::throw_last_error(set.ctx());
  return text.get();
}

} // namespace

bool isBounded(const isl::set &set) {
  const isl_bool bounded = isl_set_is_bounded(set.get());
  if (bounded < 0)
    isl::exception::throw_last_error(set.ctx());
  return bounded;
}

isl::set hullOf(const isl::set &set) {
  return isl::set::universe(set.space())
      .lower_bound(set.min_multi_pw_aff())
      .upper_bound(set.max_multi_pw_aff())
      .coalesce();
}

std::optional<std::vector<isl::set>> factorsOf(const isl::set &set) {
  std::vector<isl::set> factors;
  isl::set product = isl::set::universe(set.space()).intersect_params(set.params());
  const isl::multi_aff position = set.space().identity_multi_aff_on_domain();
  for (int i = 0; i < static_cast<int>(set.tuple_dim()); ++i) {
    const isl::multi_aff along(position.at(i));
    factors.push_back(set.apply(along.as_map()).coalesce());
    product = product.intersect(factors.back().preimage(along)).coalesce();
  }
  return product.is_subset(set) ? std::optional(factors) : std::nullopt;
}

bool hasItsCorners(const isl::set &set) {
  if (!isBounded(set))
    return false;
  if (factorsOf(set))
    return true;
  isl::set corners = isl::set::universe(set.space());
  const isl::multi_pw_aff min = set.min_multi_pw_aff(), max = set.max_multi_pw_aff();
  const isl::multi_aff position = set.space().identity_multi_aff_on_domain();
  for (int i = 0; i < static_cast<int>(set.tuple_dim()); ++i) {
    const isl::pw_aff at = position.at(i);
    corners = corners.intersect(
        at.eq_set(min.at(i).insert_domain(set.space())).unite(at.eq_set(max.at(i).insert_domain(set.space()))));
  }
  return corners.is_subset(set);
}

/// isl's arithmetic is unbounded, and the launcher's `last + 1` is not. A limit such as LONG_MAX, which no counter
/// comes near, means the same when it is a little less far.
Expr Model::saturated(Expr atom) const {
  constexpr std::int64_t kFar = std::int64_t{1} << 56;
  const Expr value = toIndex(atom);
  if (bytesOf(atom.type()) < 8 || (!atom.is(Op::Param) && !atom.is(Op::Field)) || sizes_.contains(atom))
    return value;
  return named(binary(Op::Min, binary(Op::Max, value, index(-kFar)), index(kFar)), atom->name + "_bounded");
}

Expr Model::toExpr(const isl::ast_expr &e) {
  if (e.isa<isl::ast_expr_int>()) {
    const isl::val value = e.as<isl::ast_expr_int>().val();
    if (value.abs().gt(INT64_MAX))
      throw Refusal{{}, "a subscript or a bound here needs more than 64 bits", "compute it in a signed 64-bit type"};
    return index(value.num_si());
  }
  if (e.isa<isl::ast_expr_id>())
    return saturated(atomOf(e.as<isl::ast_expr_id>().id()));

  const isl::ast_expr_op operation = e.as<isl::ast_expr_op>();
  std::vector<Expr> x(operation.n_arg());
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = toExpr(operation.arg(static_cast<int>(i)));
  const auto reduce = [&](Op op) {
    Expr all = x[0];
    for (size_t i = 1; i < x.size(); ++i)
      all = op == Op::And || op == Op::Or ? binary(op, convert(Type::Bool, all), convert(Type::Bool, x[i]))
                                          : binary(op, all, x[i]);
    return all;
  };
  switch (isl_ast_expr_op_get_type(e.get())) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then:
    return reduce(Op::And);
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else:
    return reduce(Op::Or);
  case isl_ast_expr_op_max:
    return reduce(Op::Max);
  case isl_ast_expr_op_min:
    return reduce(Op::Min);
  case isl_ast_expr_op_minus:
    return unary(Op::Neg, x[0]);
  case isl_ast_expr_op_add:
    return collectTerms(x[0] + x[1]);
  case isl_ast_expr_op_sub:
    return collectTerms(x[0] - x[1]);
  case isl_ast_expr_op_mul:
    return x[0] * x[1];
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q:
    return reduce(Op::Div);
  case isl_ast_expr_op_fdiv_q:
    return floorOf(x[0], x[1]);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r:
    return reduce(Op::Rem);
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select:
    return select(convert(Type::Bool, x[0]), x[1], x[2]);
  case isl_ast_expr_op_eq:
    return equal(x[0], x[1]);
  case isl_ast_expr_op_le:
    return lessEqual(x[0], x[1]);
  case isl_ast_expr_op_lt:
    return less(x[0], x[1]);
  case isl_ast_expr_op_ge:
    return lessEqual(x[1], x[0]);
  case isl_ast_expr_op_gt:
    return less(x[1], x[0]);
  default:
    throw std::logic_error("isl gave the expression " + e.to_C_str());
  }
}

Expr Model::toExpr(const isl::set &condition) {
  const isl::set simple = condition.gist(typeRanges(condition)).coalesce();
  return convert(Type::Bool,
                 toExpr(isl::ast_build::from_context(isl::set::universe(simple.space())).expr_from(simple)));
}

// Most sets recur: for each array of a grid, each form of a region and each run of nests that is tried for fusion.
// Parameters have the same names in all models.
std::optional<Box> Model::boxAround(const isl::set &set) {
  static std::map<std::pair<std::string, std::vector<Expr>>, std::optional<Box>> known;
  std::vector<Expr> parameters;
  for (const isl::id &id : parametersOf(set))
    if (const Expr atom = atomOf(id); atom && sizes_.contains(atom))
      parameters.push_back(atom);
  std::pair key(textOf(set), std::move(parameters));
  if (const auto found = known.find(key); found != known.end())
    return found->second;
  return known.emplace(std::move(key), computeBoxAround(set)).first->second;
}

std::optional<Box> Model::computeBoxAround(const isl::set &set) {
  const isl::set possible = set.intersect_params(typeRanges(set));
  if (possible.is_empty())
    return Box{boolean(false), std::vector<Range>(set.tuple_dim(), {index(0), index(-1), index(1)})};
  const isl::set simple = set.gist_params(typeRanges(set)).coalesce();
  if (!isBounded(simple))
    return std::nullopt;
  const isl::set occupied = simple.params().coalesce(), context = occupied.intersect(typeRanges(set));
  const isl::ast_build build = isl::ast_build::from_context(context);
  const isl::multi_pw_aff min = simple.min_multi_pw_aff(), max = simple.max_multi_pw_aff();
  const auto bound = [&](const isl::pw_aff &value) {
    return toExpr(build.expr_from(value.intersect_params(context).coalesce()));
  };
  Box box = {toExpr(occupied), {}};
  for (int i = 0; i < static_cast<int>(set.tuple_dim()); ++i)
    box.ranges.push_back({bound(min.at(i)), bound(max.at(i)), index(1)});
  return box;
}

} // namespace systole
