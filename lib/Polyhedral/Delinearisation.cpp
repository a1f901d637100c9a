#include "systole/Polyhedral/Delinearisation.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Stream.h"
#include "systole/Polyhedral/Sample.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace systole {
namespace {

/// A literal factor above this inside a select is taken for a pitch.
constexpr std::int64_t kLargestRate = 64;
constexpr std::int64_t kLongestPhase = 8, kLongestRowStride = 4;
constexpr std::int64_t kWidestGhosts = 16; // cells before the start of a row that belong to it
constexpr int kDeepestSelects = 6;

/// In `for (x = 1; x < n; x += 2)`, `x / 2` is the number of the trip.
std::optional<Polynomial> wholeQuotient(Expr atom) {
  const std::int64_t operand = atom.is(Op::Div) || atom.is(Op::Shr) ? asInteger(atom[1]).value_or(0) : 0;
  if (operand < 1 || operand > kLongestPhase || !isSigned(atom.type()))
    return std::nullopt;
  const std::int64_t by = atom.is(Op::Shr) ? std::int64_t{1} << operand : operand;
  const Polynomial sum = toPolynomial(atom[0], kExact);
  const bool divides = std::ranges::all_of(sum.terms(), [&](const auto &term) {
    const auto &[monomial, coefficient] = term;
    // The axes of a fusion have no end, and their start says nothing.
    const bool counts = monomial.size() == 1 && monomial[0].is(Op::Counter) && asInteger(monomial[0][0]) >= 0 &&
                        asInteger(monomial[0][1]) != INT64_MAX;
    return coefficient > 0 && (monomial.empty() || (counts && coefficient % by == 0));
  });
  return divides ? std::optional(sum.dividedBy(by)) : std::nullopt;
}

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
      return wholeQuotient(atom);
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
  // Term by term, since each step changes the lesser ones: over n + 2, n * n + 2 * n is n, and not n + 2.
  for (auto term = rest.terms().begin(); term != rest.terms().end();) {
    const auto [monomial, coefficient] = *term;
    if (std::ranges::includes(monomial, lead) && (!lead.empty() || monomial.empty() || coefficient % factor == 0)) {
      Monomial others;
      std::ranges::set_difference(monomial, lead, std::back_inserter(others));
      const Polynomial step(others, floorDivide(coefficient + (factor - 1) / 2, factor));
      quotient += step;
      rest = rest - step * stride;
    }
    term = rest.terms().upper_bound(monomial);
  }
  return quotient;
}

/// The atoms that all terms have.
Monomial commonFactorOf(const Polynomial &p) {
  Monomial common = p.isZero() ? Monomial{} : p.terms().begin()->first;
  for (const auto &[monomial, coefficient] : p.terms())
    std::erase_if(common, [&](Expr atom) { return std::ranges::count(monomial, atom) == 0; });
  return common;
}

/// For each stride, without its literal factor, how many loops lie between its counter and that of the columns.
std::map<Polynomial, std::ptrdiff_t> depthsOf(const std::vector<Polynomial> &addresses) {
  std::map<Polynomial, std::ptrdiff_t> depths;
  for (const Polynomial &address : addresses) {
    std::map<std::int64_t, Polynomial> loops; // by the counters' numbers, which rise inwards
    for (const auto &[varying, coefficient] : coefficientsOf(address))
      if (varying.size() == 1 && varying[0].is(Op::Counter) && !coefficient.isZero())
        loops[varying[0]->value] = coefficient.dividedBy(coefficient.content());
    const auto column = std::ranges::find_if(loops, [](const auto &loop) { return loop.second == 1; });
    for (auto loop = loops.begin(); column != loops.end() && loop != loops.end(); ++loop)
      depths.emplace(loop->second, std::abs(std::distance(loops.begin(), loop) - std::distance(loops.begin(), column)));
  }
  return depths;
}

/// Planes of one array, as in `f[k * size + y * w + x]` with k unrolled or invariant, whose distance is no
/// counter's stride.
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
    const Polynomial size(commonFactorOf(apart), 1);
    // `nz * (nx + 4)` leads to the far ghost rows of a plane of (nz + 4) * (nx + 4), and nz is no stride.
    const auto hasItAsAnExtent = [&](Polynomial stride) {
      return !divideOut(stride, size).isZero() && !stride.isZero();
    };
    if (!size.asConstant() && std::ranges::none_of(strides, hasItAsAnExtent) &&
        !size.hasAtom([&](Expr atom) { return std::ranges::includes(sizes, hostScalarsOf({&atom, 1})); })) {
      std::int64_t factor = 0; // the rows of cells that have several members
      for (const Polynomial &other : shifts)
        factor = std::gcd(factor, (other - shifts.front()).content());
      strides.insert(strides.end() - 1, size * factor);
      return;
    }
  }
}

/// Whether a counter with this much left over, after whole rows, walks along a diagonal.
bool isDiagonal(const Polynomial &rest, const Polynomial &stride) {
  return (rest == 1 || rest == -1) && stride.asConstant().value_or(INT64_MAX) > kLongestPhase;
}

/// `a[i * w + i]` moves by w + 1, which is no stride where w is one. Of two such, the rows' is the one that goes with
/// columns, or else the simpler.
void dropDiagonals(const std::vector<Polynomial> &addresses, std::vector<Polynomial> &strides) {
  std::set<Polynomial> rows;
  for (const Polynomial &address : addresses) {
    std::set<Polynomial> steps;
    for (const auto &[varying, coefficient] : coefficientsOf(address))
      if (!varying.empty())
        steps.insert({coefficient, coefficient * -1});
    if (steps.contains(1))
      rows.merge(steps);
  }
  // Planes of w * h show that the rows are w long, even if no counter moves along a column.
  for (size_t i = strides.size() - 2; i > 0; --i) {
    Polynomial plane = strides[i - 1];
    const Polynomial row = strides[i] - strides[i].constantTerm();
    if (!row.isZero() && isDiagonal(strides[i] - row, row) && (divideOut(plane, row), plane.isZero()) &&
        std::ranges::count(strides, row) == 0)
      strides[i] = row;
  }
  const auto claim = [&](const Polynomial &stride) {
    return std::pair(rows.contains(stride), -std::ssize(stride.terms()));
  };
  for (const Polynomial &stride : std::vector(strides))
    if (std::ranges::any_of(strides, [&](const Polynomial &row) {
          return isDiagonal(stride - row, row) && claim(row) >= claim(stride);
        }))
      std::erase(strides, stride);
}

/// The colour `c` in `u[2 * x + c]` looks like a component, until `u[2 * x + c + 1]` steps into the next cell.
void dropColours(const std::vector<Polynomial> &addresses, std::vector<Polynomial> &strides) {
  for (size_t i = strides.size() - 1; i > 0; --i) {
    const std::int64_t period = strides[i - 1].content() / strides[i].content();
    if (period > kLongestPhase || strides[i] * period != strides[i - 1])
      continue;
    std::map<Polynomial, std::set<std::int64_t>> shifts;
    for (const Polynomial &address : addresses)
      if (const Polynomial subscript = subscriptsOf(address, strides)[i]; !subscript.asConstant())
        shifts[subscript - subscript.constantTerm()].insert(subscript.constantTerm());
    if (std::ranges::any_of(shifts, [&](const auto &entry) {
          const auto &[colour, by] = entry;
          const std::optional<Reach> reach = reachOf(colour.toExpr());
          return by.size() > 1 && (!reach || reach->max - reach->min + *by.rbegin() - *by.begin() >= period);
        }))
      strides.erase(strides.begin() + static_cast<std::ptrdiff_t>(i) - 1);
  }
}

/// A loop over every other row of 66 cells moves by 132. Its reads of the rows between show how long one is.
void shortenRows(const std::vector<Polynomial> &addresses, std::vector<Polynomial> &strides) {
  const std::int64_t pitch = strides.size() > 1 ? strides[strides.size() - 2].asConstant().value_or(0) : 0;
  for (std::int64_t rows = 2; rows <= kLongestRowStride; ++rows) {
    const std::int64_t width = pitch / rows;
    if (pitch % rows != 0 || width <= 2 * kLongestPhase)
      continue;
    const auto fits = [&](const Polynomial &address) {
      const std::optional<Reach> reach = reachOf(subscriptsOf(address, strides).back().toExpr());
      return reach && reach->width() <= width && 2 * reach->width() > width;
    };
    const auto isARowAway = [&](const Polynomial &address) {
      const std::int64_t apart = std::abs((address - addresses.front()).asConstant().value_or(0)) % pitch;
      return std::abs(apart - width) <= 2 || std::abs(pitch - apart - width) <= 2;
    };
    if (std::ranges::any_of(addresses, isARowAway) && std::ranges::all_of(addresses, fits)) {
      strides[strides.size() - 2] = width;
      return;
    }
  }
}

/// How many whole rows to move into a column; likewise planes into a row. Division reads `y * w + w - 1 - x` as row
/// y + 1, column -1 - x, and `y * 64 + x + 40` as row y + 1, column x - 24.
std::int64_t rowsToBorrow(const Polynomial &row, const Polynomial &column, const Polynomial &width, bool isLast) {
  const auto moves = [&](int sign) {
    return std::ranges::any_of(column.terms(),
                               [&](const auto &term) { return !term.first.empty() && term.second * sign > 0; });
  };
  // Row -1 of plane z is more likely a ghost row than the last of plane z - 1.
  if (!moves(1) && column.constantTerm() < 0 && (isLast || row.constantTerm() > 0))
    return 1;
  if (const auto reach = width.asConstant() ? reachOf(column.toExpr()) : std::nullopt) {
    const std::int64_t ghosts = std::min(kWidestGhosts, width.asConstant().value_or(0) / 4);
    const bool isBefore = reach->min + reach->max < 0 && (moves(-1) || reach->min < -ghosts);
    return isBefore ? 1 : reach->min >= width.asConstant() ? -1 : 0;
  }
  const Expr place = moves(-1) ? column.toExpr() : index(0);
  return Sample(collect(place, Op::Counter), Sample::Small).valueOf(place).value_or(0) < -kWidestGhosts ? 1 : 0;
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
    std::map<Polynomial, std::int64_t> phases;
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
      const auto movesMore = [&](Expr c) {
        return address.hasAtom([&](Expr other) { return other != atom && dependsOn(other, c); });
      };
      const bool isPeriodic =
          (atom.is(Op::Rem) || atom.is(Op::And)) && asInteger(atom[1]).value_or(INT64_MAX) <= kLongestPhase;
      const bool isPhase = !atom.is(Op::Counter) && (std::ranges::all_of(loops, counts) ||
                                                     (isPeriodic && std::ranges::any_of(loops, movesMore)));
      if (!loops.empty() && !isPhase)
        factors[primitive].insert({std::abs(coefficient.content()), loops});
      else if (!loops.empty() && std::abs(coefficient.content()) > kLongestPhase)
        phases[primitive] = std::abs(coefficient.content());
    }
    // A phase may count whole rows: those of `(2 * x + y % 2) * 11 + y` are 11 long, and not 22.
    for (const auto &[primitive, uses] : factors)
      for (const auto &[factor, loops] : uses)
        if (factor > uses.begin()->first && std::ranges::find_first_of(loops, uses.begin()->second) == loops.end()) {
          const std::int64_t row = std::gcd(factor, phases[primitive]);
          families[primitive].pitches.insert(row > std::max(uses.begin()->first, kLongestPhase) ? row : factor);
        }
  }

  // The rows of a block, as in `8 * y * w + 3 * w`, are rows too, and so are those of a plane at `h * w`.
  for (const Polynomial &address : addresses) {
    const Polynomial origin = coefficientsOf(address)[{}];
    for (auto &[primitive, family] : families) {
      const auto &[lead, factor] = *primitive.terms().begin();
      for (const auto &[monomial, offset] : origin.terms())
        if (std::ranges::includes(monomial, lead) && offset % factor == 0)
          family.smallest = std::gcd(family.smallest, offset / factor);
    }
  }

  families[Polynomial(1)].smallest = 1;
  std::vector<Polynomial> strides;
  for (const auto &[primitive, family] : families) {
    strides.push_back(primitive * family.smallest);
    for (const std::int64_t pitch : family.pitches)
      strides.push_back(primitive * pitch);
  }
  // Of `z * plane + y * row`, only the order of the loops suggests which is larger.
  std::map<Polynomial, std::ptrdiff_t> depths = depthsOf(addresses);
  std::ranges::stable_sort(strides, std::greater(), [&](const Polynomial &p) {
    return std::tuple(degreeOf(p), depths[p.dividedBy(p.content())], p.content());
  });
  dropColours(addresses, strides);
  shortenRows(addresses, strides);
  if (strides.size() > 2)
    dropDiagonals(addresses, strides);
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
      // Off a diagonal, a counter stays in one dimension, with a literal factor.
      const bool fits = rest.isZero() || (i + 2 == strides.size() && isDiagonal(rest, strides[i]));
      if (counts && i + 1 < strides.size() && (!fits || !quotient.asConstant()))
        continue;
      subscripts[i] += quotient * Polynomial(varying, 1);
      coefficient = rest;
    }
  }
  for (size_t i = strides.size() - 1; i > 0; --i) {
    Polynomial rest = strides[i - 1];
    const Polynomial extent = divideOut(rest, strides[i]);
    const std::int64_t rows =
        rest.isZero() ? rowsToBorrow(subscripts[i - 1], subscripts[i], extent, i + 1 == strides.size()) : 0;
    subscripts[i] += extent * rows;
    subscripts[i - 1] += -rows;
  }
  return subscripts;
}

} // namespace systole
