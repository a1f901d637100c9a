#include "Subscripts.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace systole {
namespace {

/// A literal factor above this inside a select is taken for a pitch.
constexpr std::int64_t kLargestRate = 64;
constexpr std::int64_t kLongestPhase = 8;
constexpr int kDeepestSelects = 6;

Polynomial expand(Expr e, int bits, Expr guard, int depth, std::vector<NoWrap> *assumed) {
  return toPolynomial(e, bits, [&](Expr atom) -> std::optional<Polynomial> {
    if (isInvariant(atom))
      return std::nullopt;
    if (mayWrap(atom) && bytesOf(atom.type()) >= 4 && !atom->loads) {
      Polynomial value = expand(atom, bitsOf(atom.type()), guard, depth, assumed);
      if (assumed)
        assumed->push_back({value, atom.type(), guard});
      return value;
    }
    if (!atom.is(Op::Select) || depth == kDeepestSelects)
      return std::nullopt;
    const auto arm = [&](size_t i, std::vector<NoWrap> *record) {
      return expand(atom[i], bits, both(guard, i == 1 ? atom[0] : negate(atom[0])), depth + 1, record);
    };
    const auto holdsStride = [](const Polynomial &p) {
      return std::ranges::any_of(p.terms(), [](const auto &term) {
        return term.first.size() > 1 || (!term.first.empty() && std::abs(term.second) > kLargestRate);
      });
    };
    std::vector<NoWrap> inArms;
    const Polynomial whenTrue = arm(1, &inArms), whenFalse = arm(2, &inArms);
    if (!holdsStride(whenTrue) && !holdsStride(whenFalse))
      return std::nullopt;
    if (assumed)
      assumed->insert(assumed->end(), inArms.begin(), inArms.end());
    return whenFalse + Polynomial::atom(atom[0]) * (whenTrue - whenFalse);
  });
}

bool isCondition(Expr atom) { return atom.type() == Type::Bool; }
size_t degreeOf(const Polynomial &p) { return p.terms().begin()->first.size(); }

/// Takes out of `rest` the multiples of `stride`, leaving the smaller remainder.
Polynomial divideOut(Polynomial &rest, const Polynomial &stride) {
  const auto &[lead, factor] = *stride.terms().begin();
  Polynomial quotient;
  for (const auto &[monomial, coefficient] : rest.terms()) {
    if (!std::ranges::includes(monomial, lead) || (lead.empty() && !monomial.empty() && coefficient % factor != 0))
      continue;
    Monomial others;
    std::ranges::set_difference(monomial, lead, std::back_inserter(others));
    quotient += Polynomial(others, floorDivide(coefficient + (factor - 1) / 2, factor));
  }
  rest = rest - quotient * stride;
  return quotient;
}

/// Planes of one array, as in `f[k * size + y * w + x]` with k unrolled, whose distance is no counter's stride.
void addPlanes(const std::vector<Polynomial> &addresses, const std::vector<Expr> &counters,
               std::vector<Polynomial> &strides) {
  const std::vector<Expr> sizes = hostScalarsOf(counters);
  std::vector<Polynomial> shifts;
  for (const Polynomial &address : addresses) {
    std::map<Monomial, Polynomial> column = coefficientsOf(subscriptsOf(address, strides).back());
    const Polynomial shift = column[{}] - column[{}].constantTerm();
    if (column.size() == 1)
      return;
    shifts.push_back(shift);
  }
  for (const Polynomial &shift : shifts) {
    const Polynomial apart = shift - shifts.front();
    if (apart.terms().size() == 1 &&
        !apart.hasAtom([&](Expr atom) { return std::ranges::includes(sizes, hostScalarsOf({&atom, 1})); })) {
      strides.insert(strides.end() - 1, apart.dividedBy(apart.content()));
      return;
    }
  }
}

} // namespace

std::map<Monomial, Polynomial> coefficientsOf(const Polynomial &address) {
  std::map<Monomial, Polynomial> coefficients;
  for (const auto &[monomial, coefficient] : address.terms()) {
    Monomial fixed, varying;
    std::ranges::partition_copy(monomial, std::back_inserter(fixed), std::back_inserter(varying),
                                [](Expr atom) { return isInvariant(atom) && atom.type() != Type::Bool; });
    coefficients[varying] += Polynomial(fixed, coefficient);
  }
  return coefficients;
}

Polynomial expandAddress(Expr address, std::vector<NoWrap> *assumed) {
  return expand(address, 64, boolean(true), 0, assumed);
}

std::vector<Polynomial> stridesOf(const std::vector<Polynomial> &addresses, const std::vector<Expr> &counters) {
  // Coefficients that differ by a literal factor are one stride (2 * y * w and dy * w), unless they
  // belong to different loops over cells in one address (640 * y and x).
  struct Family {
    std::int64_t smallest = 0;
    std::set<std::int64_t> pitches;
  };
  std::map<Polynomial, Family> families;
  for (const Polynomial &address : addresses) {
    std::map<Polynomial, std::multimap<std::int64_t, std::vector<Expr>>> factors;
    for (const auto &[varying, coefficient] : coefficientsOf(address)) {
      if (coefficient.isZero() || std::ranges::all_of(varying, isCondition))
        continue;
      const Expr atom = *std::ranges::find_if_not(varying, isCondition);
      std::vector<Expr> loops;
      std::ranges::copy_if(counters, std::back_inserter(loops),
                           [&](Expr c) { return atom == c || (!atom.is(Op::Counter) && dependsOn(atom, c)); });
      const Polynomial primitive = coefficient.dividedBy(coefficient.content());
      families[primitive].smallest = std::gcd(families[primitive].smallest, coefficient.content());
      // A phase, as in `y * w + 2 * x + y % 2`, is no dimension.
      const auto counts = [&](Expr c) { return address.hasAtom([&](Expr other) { return other == c; }); };
      const bool isPeriodic =
          (atom.is(Op::Rem) || atom.is(Op::And)) && asInteger(atom[1]).value_or(INT64_MAX) <= kLongestPhase;
      const bool isPhase = !atom.is(Op::Counter) &&
                           (std::ranges::all_of(loops, counts) || (isPeriodic && std::ranges::any_of(loops, counts)));
      if (!loops.empty() && !isPhase)
        factors[primitive].insert({std::abs(coefficient.content()), loops});
    }
    for (const auto &[primitive, uses] : factors)
      for (const auto &[factor, loops] : uses)
        if (factor > uses.begin()->first && std::ranges::find_first_of(loops, uses.begin()->second) == loops.end())
          families[primitive].pitches.insert(factor);
  }

  // The rows of a block, as in `8 * y * w + 3 * w`, are rows too.
  for (const Polynomial &address : addresses)
    for (auto &[primitive, family] : families) {
      const auto &[lead, factor] = *primitive.terms().begin();
      if (const std::int64_t offset = address.coefficient(lead); offset % factor == 0)
        family.smallest = std::gcd(family.smallest, offset / factor);
    }

  families[Polynomial(1)].smallest = 1;
  std::vector<Polynomial> strides;
  for (const auto &[primitive, family] : families) {
    strides.push_back(primitive * family.smallest);
    for (const std::int64_t pitch : family.pitches)
      strides.push_back(primitive * pitch);
  }
  std::ranges::stable_sort(strides, std::greater(),
                           [](const Polynomial &p) { return std::pair(degreeOf(p), p.content()); });
  if (strides.size() > 1)
    addPlanes(addresses, counters, strides);
  return strides;
}

std::vector<Polynomial> subscriptsOf(const Polynomial &address, const std::vector<Polynomial> &strides) {
  std::vector<Polynomial> subscripts(strides.size());
  for (auto [varying, coefficient] : coefficientsOf(address)) {
    const bool counts = !std::ranges::all_of(varying, isCondition);
    for (size_t i = 0; i < strides.size() && !coefficient.isZero(); ++i) {
      Polynomial rest = coefficient;
      const Polynomial quotient = i + 1 == strides.size() ? std::exchange(rest, {}) : divideOut(rest, strides[i]);
      // A counter stays in one dimension, with a literal factor.
      if (counts && i + 1 < strides.size() && (!rest.isZero() || !quotient.asConstant()))
        continue;
      subscripts[i] += quotient * Polynomial(varying, 1);
      coefficient = rest;
    }
  }
  // Division reads `y * w + w - 1 - x` as row y + 1, column -1 - x. A column that never rises was meant to borrow.
  Polynomial &column = subscripts.back();
  const bool rises =
      std::ranges::any_of(column.terms(), [](const auto &term) { return !term.first.empty() && term.second > 0; });
  if (strides.size() > 1 && !rises && column.constantTerm() < 0) {
    column += strides[strides.size() - 2];
    subscripts[strides.size() - 2] += -1;
  }
  return subscripts;
}

} // namespace systole
