#include "FlatIndices.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Accesses.h"

#include <algorithm>

namespace systole {
namespace {

using Strides = std::vector<Polynomial>; // largest first

/// `total / stride`, if nothing is left over.
std::optional<Polynomial> multipleOf(const Polynomial &total, const Polynomial &stride) {
  const std::vector<Polynomial> parts = subscriptsOf(total, {stride, 1});
  return stride == 1 ? total : parts[1].isZero() ? std::optional(parts[0]) : std::nullopt;
}

Polynomial elementOf(Expr bytes, Type type) { return expandAddress(bytes).dividedBy(bytesOf(type)); }

Nest deepestOf(const std::vector<Nest> &nests) {
  return std::ranges::max(nests, {}, [](const Nest &nest) { return nest.loops.size(); });
}

class FlatSplitter {
public:
  FlatSplitter(const std::vector<Nest> &nests, const Repeat *loop)
      : main_(deepestOf(nests)), sizes_(hostScalarsOf(main_.counters())), strides_(stridesOfSweeps(nests, loop)) {}

  Expr assumed = boolean(true);

  void split(Nest &nest) {
    if (sweeps(nest) || (nest.loops.size() == 1 && splitLoop(nest)))
      return;
    Rewriter splitReads(
        [&](Expr e) { return e.is(Op::Load) ? rebuild(e, {e[0], splitPlace(e[0], e[1], e.type()), e[2]}) : e; });
    rewriteAll(nest.body, std::ref(splitReads));
    for (Store &store : nest.body.stores)
      store.bytes = splitPlace(store.array, store.bytes, store.value.type());
  }

private:
  bool sweeps(const Nest &nest) const { return nest.loops.size() == main_.loops.size(); }
  bool isOfSizes(Expr e) const { return std::ranges::includes(sizes_, hostScalarsOf({&e, 1})); }

  Expr splitPlace(Expr array, Expr bytes, Type type) {
    if (!strides_.contains(array) || bytes->loads || expandAddress(bytes).content() % bytesOf(type) != 0)
      return bytes;
    const Strides &strides = strides_.at(array);
    Polynomial address = elementOf(bytes, type);
    const std::vector<Polynomial> subscripts = subscriptsOf(address, strides);
    Polynomial flat = coefficientsOf(subscripts.back())[{}];
    flat += -flat.constantTerm();
    // With a row of its own, as in u[y0 * w + x0], it is a column. So is one that the sizes give, as in u[w - 1].
    if (isOfSizes(flat.toExpr()) ||
        !std::all_of(subscripts.begin(), subscripts.end() - 1, [](const Polynomial &row) { return row.asConstant(); }))
      return bytes;
    Expr rest = flat.toExpr();
    for (const Polynomial &stride : std::span(strides).first(strides.size() - 1)) {
      assumed = both(assumed, less(index(0), stride.toExpr()));
      const Expr divisor = binary(Op::Max, stride.toExpr(), index(1));
      address += Polynomial::atom(binary(Op::Div, rest, divisor)) * stride;
      rest = binary(Op::Rem, rest, divisor);
    }
    return ((address - flat + Polynomial::atom(rest)) * bytesOf(type)).toExpr();
  }

  /// A count of its own, such as a vector's size, is taken for that of a grid with equal borders before and after.
  std::optional<Polynomial> endOf(Expr flat, const Polynomial &stride) {
    const Polynomial end = toPolynomial(flat[1], 64);
    const bool isProduct = end.hasAtom([](Expr atom) { return mayWrap(atom) && !collect(atom, Op::Mul).empty(); });
    if (auto rows = multipleOf(end, stride); rows || (isOfSizes(flat[1]) && !isProduct))
      return rows;
    const Expr outer = main_.loops.front().counter;
    Polynomial rows = toPolynomial(outer[0] + outer[1], 64);
    assumed = both(assumed, equal(flat[1], (rows * stride).toExpr()));
    return rows;
  }

  bool splitLoop(Nest &nest) {
    const Expr flat = nest.loops[0].counter;
    const std::vector<Access> accesses = accessesOf(nest.body, {});
    const auto found = std::ranges::find_if(accesses, [&](const Access &a) { return strides_.contains(a.array); });
    if (found == accesses.end() || elementOf(found->bytes, found->type) != Polynomial::atom(flat))
      return false;
    const Strides &strides = strides_.at(found->array);
    std::vector<Polynomial> firsts = {multipleOf(toPolynomial(flat[0], 64), strides[0]).value_or(-1)}, ends = {0};
    for (size_t i = 1; i < strides.size(); ++i) {
      firsts.emplace_back();
      ends.push_back(multipleOf(strides[i - 1], strides[i]).value_or(0));
    }
    if (firsts[0] == -1 || std::count(ends.begin() + 1, ends.end(), Polynomial()) > 0)
      return false;
    ends[0] = endOf(flat, strides[0]).value_or(0);
    if (ends[0].isZero() || (strides.size() == 2 && ends[0] - firsts[0] == 1))
      return false;

    Polynomial place;
    const NestLoop whole = nest.loops[0];
    nest.loops.clear();
    for (size_t i = 0; i < strides.size(); ++i) {
      const Expr counter = fresh(Op::Counter, flat.type() == Type::I32 ? Type::I32 : Type::I64,
                                 main_.loops[i].counter->name, {firsts[i].toExpr(), ends[i].toExpr()});
      nest.loops.push_back({counter, false, whole.site});
      assumed = both(assumed, less(index(0), strides[i].toExpr()));
      place += Polynomial::atom(counter) * strides[i];
    }
    Rewriter toCells = substituter({{flat, convert(flat.type(), place.toExpr(nest.loops[0].counter.type()))}});
    rewriteAll(nest.body, std::ref(toCells));
    return true;
  }

  const Nest main_;
  const std::vector<Expr> sizes_;
  const std::map<Expr, Strides> strides_;
};

} // namespace

std::map<Expr, Strides> stridesOfSweeps(const std::vector<Nest> &nests, const Repeat *loop) {
  const size_t axes = deepestOf(nests).loops.size();
  std::map<Expr, Strides> all;
  for (const Nest &nest : nests)
    for (const Access &access : nest.loops.size() == axes ? accessesOf(nest.body, {}) : std::vector<Access>{}) {
      const Strides strides = stridesOf({elementOf(access.bytes, access.type)}, nest.counters());
      for (const Expr array : strides.size() == axes ? rotationOf(access.array, loop) : std::vector<Expr>{})
        all.try_emplace(array, strides);
    }
  return all;
}

Expr splitFlatIndices(std::vector<Nest> &nests, const Repeat *loop) {
  FlatSplitter splitter(nests, loop);
  for (Nest &nest : nests)
    splitter.split(nest);
  return splitter.assumed;
}

} // namespace systole
