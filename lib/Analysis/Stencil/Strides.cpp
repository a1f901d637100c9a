#include "Strides.h"

#include "Probes.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kLongestStride = 4, kWidestSpacing = 64;

/// The store's subscript along some axis is stride * counter + rest.
struct Strided {
  std::int64_t stride;
  Polynomial rest;
  bool isOfReads; // Its stores go to records, so the subscript is that of a read.
};

Polynomial varyingPartOf(const Polynomial &p) {
  Polynomial part;
  for (const auto &[monomial, coefficient] : p.terms())
    part += std::ranges::all_of(monomial, isInvariant) ? Polynomial() : Polynomial(monomial, coefficient);
  return part;
}

/// The access that has the nest's cells. Receivers may be further apart than the cells of one colour.
std::pair<Access, std::int64_t> anchorOf(const Body &body, const std::set<Expr> &fields) {
  const Access anchor = centreOf(body, [&](Expr array) { return fields.contains(array); }).value();
  return {anchor, anchor.writes ? kLongestStride : kWidestSpacing};
}

/// The elements in a row of the anchor's array, if that is a constant, and too many for a stride; or else 1.
std::int64_t constantRowOf(const Access &anchor, const Nest &nest) {
  std::vector<Polynomial> addresses;
  for (const Access &access : accessesOf(nest.body, {}))
    if (access.array == anchor.array)
      addresses.push_back(expandAddress(access.bytes).dividedBy(bytesOf(anchor.type)));
  const std::vector<Polynomial> strides = stridesOf(addresses, nest.counters());
  const std::int64_t row = strides.size() > 1 ? strides[strides.size() - 2].asConstant().value_or(1) : 1;
  return anchor.writes && row > kLongestStride ? row : 1;
}

std::optional<Strided> stridedBy(Expr counter, const Nest &nest, const std::set<Expr> &fields, bool isWide) {
  const auto [anchor, longest] = anchorOf(nest.body, fields);
  Polynomial address = expandAddress(anchor.bytes).dividedBy(bytesOf(anchor.type)), dense;
  const std::int64_t row = constantRowOf(anchor, nest);
  // In cells, or in rows.
  const auto strideOf = [&](const Polynomial &step) {
    const std::int64_t factor = step.content();
    return step.asConstant() && factor % row == 0 ? factor / row : factor;
  };
  const std::int64_t stride = strideOf(Polynomial(address).extractFactorOf(counter));
  if (stride < 2 || stride > longest || !isInvariant(counter[0]))
    return std::nullopt;
  for (const Expr other : nest.counters())
    if (const Polynomial apart = Polynomial(address).extractFactorOf(other); !apart.isZero())
      dense += apart.dividedBy(std::abs(strideOf(apart)) <= longest ? strideOf(apart) : 1) * Polynomial::atom(other);
  for (Polynomial &subscript : subscriptsOf(address, stridesOf({dense}, nest.counters())))
    if (subscript.extractFactorOf(counter) == stride && !dependsOn(subscript.toExpr(), counter))
      return Strided{stride, anchor.writes || isWide ? subscript : varyingPartOf(subscript),
                     !anchor.writes}; // A line's row is in there too.
  return std::nullopt;
}

/// What `p` is at least, or at most, in all cells; and how much further it may go the other way.
std::pair<Polynomial, std::int64_t> extremeOf(Model &model, const Nest &nest, const Polynomial &p, Op op) {
  const Polynomial varying = varyingPartOf(p);
  if (varying.isZero())
    return {p, 0};
  std::vector<Expr> counters = varying.toExpr()->variables;
  const isl::id name(model.ctx(), "s0");
  const Value value = model.valueOf(varying);
  const Truth domain = model.domainOf(counters);
  const isl::set values =
      domain.it.intersect(domain.facts)
          .intersect(value.facts)
          .intersect(model.parameter(name).eq_set(value.it))
          .unbind_params(isl::multi_id(isl::space::unit(model.ctx()).add_unnamed_tuple(1), isl::id_list(name)))
          .project_out_all_params();
  const isl::val min = values.dim_min_val(0), max = values.dim_max_val(0);
  if (!min.is_int() || !max.is_int() || max.sub(min).gt(2 * kLongestStride))
    throw Obstacle{fmt::format("the cells of the nest at line {} are not a box", nest.site().line)};
  return {p - varying + (op == Op::Min ? min : max).num_si(), max.sub(min).num_si()};
}

/// The counter's trips as the source has them, which leave the mask if the launch has put them there.
Expr takeTrips(MaskedNest &masked, Expr counter) {
  Expr trips = counter[1];
  std::vector<Expr> tests = conjunctsOf(masked.mask);
  std::erase_if(tests, [&](Expr test) {
    const bool isEnd = test.is(Op::Lt) && test[0] == counter;
    trips = isEnd ? test[1] : trips;
    return isEnd || test == lessEqual(counter[0], counter);
  });
  masked.mask = allOf(tests);
  return trips;
}

/// Sums that hold all of stride * counter + rest get `cell` instead, and only what is left divides.
class ByCell {
public:
  ByCell(Expr counter, const Strided &strided, Expr cell)
      : counter_(counter), stride_(strided.stride), along_(Polynomial::atom(cell) - strided.rest) {}

  Expr operator()(Expr e) { return rewriter_(e); }

  /// An address moves by whole elements: with a stride of 2, the float `a[3 * k]` is not 6 bytes further for each cell.
  Expr address(Expr bytes, Type type) {
    const Polynomial step = toResidue(bytes).extractFactorOf(counter_);
    return step.isZero() || step.content() % (stride_ * bytesOf(type)) == 0 ? rewriter_(bytes) : bytes;
  }

private:
  Expr sum(Expr e) const {
    if (!isInteger(e.type()) || e->loads || !dependsOn(e, counter_))
      return e;
    const auto varying = [](const Polynomial &p) { return varyingPartOf(p).terms().size(); };
    Polynomial terms = toResidue(e);
    const auto before = varying(terms);
    const Polynomial factor = terms.extractFactorOf(counter_);
    if (factor.isZero() || factor.content() % stride_ != 0)
      return e;
    terms += factor.dividedBy(stride_) * along_;
    return varying(terms) <= before ? inTypeOf(e, terms) : e;
  }

  Expr counter_;
  std::int64_t stride_;
  Polynomial along_;
  Rewriter rewriter_{[this](Expr e) { return sum(e); },
                     [this](Expr e) {
                       return e.is(Op::Load) ? rebuild(e, {e[0], address(e[1], e.type()), rewriter_(e[2])}) : Expr();
                     }};
};

void removeStride(Model &model, MaskedNest &masked, Expr counter, const Strided &strided) {
  const auto &[stride, rest, isOfReads] = strided;
  const Expr trips = takeTrips(masked, counter);
  // `for (x = rest; x < limit; x += stride)` has (limit - rest + stride - 1) / stride trips.
  const bool divides = trips.is(Op::Div) && asInteger(trips[1]) == stride;
  const Polynomial start = rest + toPolynomial(counter[0], 64) * stride;
  const Polynomial limit =
      (divides ? toPolynomial(trips[0], 64) : toPolynomial(trips, 64) * stride) + rest - stride + 1;
  const auto [first, startSlack] = extremeOf(model, masked.nest, start, Op::Min);
  const auto [end, endSlack] = extremeOf(model, masked.nest, limit, Op::Max);
  const std::string &name = counter->name;
  const Expr cell = fresh(Op::Counter, Type::I64, name.substr(0, name.find("_trip")), {first.toExpr(), end.toExpr()});

  const Expr along = (Polynomial::atom(cell) - rest).toExpr();
  ByCell sums(counter, strided, cell);
  Rewriter others = substituter({{counter, convert(counter.type(), binary(Op::Div, along, index(stride)))}});
  std::ranges::find(masked.nest.loops, counter, &NestLoop::counter)->counter = cell;
  std::vector<Store> &stores = masked.nest.body.stores;
  const std::vector<Store> written = stores;
  rewriteAll(masked.nest.body, [&](Expr e) { return others(sums(e)); });
  for (size_t i = 0; i < stores.size(); ++i) // A record has an element for each trip.
    stores[i].bytes = others(isOfReads ? written[i].bytes : sums.address(written[i].bytes, written[i].value.type()));
  masked.mask = both(others(sums(masked.mask)), equal(binary(Op::Rem, along, index(stride)), index(0)));
  if (startSlack >= stride)
    masked.mask = both(masked.mask, lessEqual(start.toExpr(), cell));
  if (endSlack > 0)
    masked.mask = both(masked.mask, less(cell, limit.toExpr()));
}

} // namespace

MaskedNest withUnitStrides(const Plan &plan, const Launch &launch, const std::set<Expr> &fields) {
  const bool isWide = subsamples(launch.nest, fields) && launch.nest.loops.size() > 1;
  MaskedNest masked = {launch.nest, launch.inBounds};
  bool isStrided = false;
  for (const Expr counter : launch.nest.body.stores.empty() ? std::vector<Expr>{} : launch.nest.counters())
    if (const std::optional<Strided> strided = stridedBy(counter, masked.nest, fields, isWide)) {
      Model model(plan.precision);
      removeStride(model, masked, counter, *strided);
      isStrided = true;
    }
  if (!isStrided && !isTrue(masked.mask))
    throw Obstacle{fmt::format("the cells of the nest at line {} are not a box", launch.nest.site().line)};
  return masked;
}

} // namespace systole
