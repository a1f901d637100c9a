// Integer sums, minima, maxima and logic give the same in any order. Taken row by row, a window's rows are often equal
// up to a shift and a factor, and Sharing.cpp then computes each once:
//
//   a + 2b + c + 2d + 4e + 2f + ...    becomes    (a + 2b + c) + 2 (d + 2e + f) + ...
//
// See test/differential/integer_windows.cpp.
#include "Regrouping.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>
#include <numeric>

namespace systole {
namespace {

constexpr std::int64_t kMaxTapsWrittenOut = 1024;

struct Term {
  Expr value;
  std::int64_t factor = 1;
};

/// The operation that `e` ends with, apart from conversions.
Op chainOf(Expr e) {
  if (e.is(Op::Convert) && isInteger(e.type()) && isInteger(e[0].type()))
    return chainOf(e[0]);
  if (e.is(Op::Select) && e.type() == Type::Bool) // as a loop that ends early leaves it
    return e[2] == e[0] ? Op::And : e[1] == e[0] ? Op::Or : Op::Select;
  return e.is(Op::Sub) ? Op::Add : e->op;
}

bool keepsValues(const std::vector<Term> &terms, Type type) {
  return std::ranges::all_of(terms, [&](const Term &term) {
    const std::optional<std::int64_t> constant = asInteger(term.value);
    return constant ? *constant >= 0 && *constant <= maxOf(type) : preservesValue(term.value.type(), type);
  });
}

/// For an operation to which a repeated term makes no difference.
std::vector<Term> operandsOf(Expr e, Op op, std::set<Expr> &seen) {
  if (!seen.insert(e).second)
    return {};
  if (e.is(Op::Convert) && isInteger(e.type()) && isInteger(e[0].type())) {
    const bool widens = preservesValue(e[0].type(), e.type());
    std::set<Expr> below;
    const std::vector<Term> terms = operandsOf(e[0], op, widens ? seen : below);
    return widens || keepsValues(terms, e.type()) ? terms : std::vector<Term>{{e}};
  }
  if (chainOf(e) != op)
    return {{e}};
  std::vector<Term> terms = operandsOf(e[0], op, seen);
  std::ranges::copy(operandsOf(e[e.is(Op::Select) && op == Op::Or ? 2 : 1], op, seen), std::back_inserter(terms));
  return terms;
}

class Regrouper {
public:
  /// Empty unless `e` combines several rows of taps.
  Expr regrouped(Expr e) {
    const Op op = e->taps && !isFloat(e.type()) ? chainOf(e) : Op::Constant;
    if (op != Op::Add && op != Op::Min && op != Op::Max && op != Op::And && op != Op::Or)
      return e->taps ? Expr() : e;
    if (op == Op::Add && e.is(Op::Convert) && bytesOf(e.type()) > bytesOf(e[0].type()))
      return {};
    const Type type = isInteger(e.type()) && bytesOf(e.type()) < 4 ? Type::I32 : e.type();
    std::map<Row, std::vector<Term>> rows;
    for (const Term &term : termsOf(e, op, type))
      rows[placeOf(term.value).first].push_back(term);
    if (std::ranges::count_if(rows, [](const auto &row) { return row.first && row.second.size() > 1; }) < 2)
      return {};
    std::vector<Term> totals;
    for (auto &[row, terms] : rows) {
      std::ranges::sort(terms, {}, [](const Term &term) { return std::pair(placeOf(term.value).second, term.value); });
      std::int64_t common = 0;
      for (const Term &term : terms)
        common = std::gcd(common, term.factor);
      common *= terms[0].factor < 0 ? -1 : 1;
      for (Term &term : terms)
        term = {rewrite(term.value), term.factor / common};
      totals.push_back({named(combined(terms, op, type), op == Op::Add ? "row_sum" : "along_row"), common});
    }
    isChanged = true;
    return named(convert(e.type(), combined(totals, op, type)), e->name);
  }

  Rewriter rewrite{{}, [this](Expr e) { return regrouped(e); }};
  bool isChanged = false;

private:
  using Row = std::optional<std::pair<std::int64_t, std::int64_t>>;

  static std::vector<Term> termsOf(Expr e, Op op, Type type) {
    std::set<Expr> seen;
    std::vector<Term> terms = op == Op::Add ? std::vector<Term>{} : operandsOf(e, op, seen);
    const Polynomial sum = op == Op::Add ? toResidue(e) : 0;
    for (const auto &[monomial, coefficient] : sum.terms())
      terms.push_back({Polynomial(monomial, 1).toExpr(type), coefficient});
    const auto isUnwieldy = [&](const Term &term) {
      return term.value == e || term.factor < INT32_MIN || term.factor > INT32_MAX;
    };
    return std::ranges::any_of(terms, isUnwieldy) ? std::vector<Term>{} : terms;
  }

  /// That of its first tap, and where in that row it lies.
  static std::pair<Row, std::pair<std::int64_t, std::int64_t>> placeOf(Expr e) {
    while (e->taps && !e.is(Op::Tap))
      e = *std::ranges::find_if(e->operands, [](Expr operand) { return operand->taps; });
    if (!e.is(Op::Tap) || !std::ranges::all_of(e->operands, [](Expr offset) { return offset.is(Op::Constant); }))
      return {};
    return {std::pair(e[kMarch]->value, e[kMiddle]->value), {e[kLane]->value, e->value}};
  }

  static Expr combined(const std::vector<Term> &terms, Op op, Type type) {
    Expr all;
    for (const auto &[value, factor] : terms) {
      const bool subtracts = all && factor < 0;
      const Expr part =
          factor == 1 ? convert(type, value) : integer(type, subtracts ? -factor : factor) * convert(type, value);
      all = all ? binary(subtracts ? Op::Sub : op, all, part) : part;
    }
    return all;
  }
};

} // namespace

StageGraph writeOutIntegerWindows(StageGraph graph) {
  const auto isWindow = [](const Fold &fold) {
    std::int64_t taps = 1;
    for (const Expr inner : collect(fold.node(), Op::Fold))
      taps = std::min(taps * std::min(tripsOf(inner[0]).value_or(INT32_MAX), kMaxTapsWrittenOut + 1),
                      kMaxTapsWrittenOut + 1);
    return taps <= kMaxTapsWrittenOut && fold.node()->taps && fitsWrittenOut(fold) &&
           std::ranges::none_of(fold.variables,
                                [](const Fold::Variable &variable) { return isFloat(variable.self.type()); });
  };
  Rewriter writeOut = unroller(isWindow);
  rewriteAll(graph, std::ref(writeOut));
  return graph;
}

std::optional<StageGraph> regroupByRows(const StageGraph &graph) {
  StageGraph rows = writeOutIntegerWindows(graph);
  Regrouper regrouper;
  rewriteAll(rows, std::ref(regrouper.rewrite));
  return regrouper.isChanged ? std::optional(rows) : std::nullopt;
}

} // namespace systole
