// The Evaluator's loads and stores.
#include "Evaluator.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <algorithm>

namespace systole {

Expr Evaluator::subscriptOf(Expr array, Expr bytes, Type type) const {
  const ArrayPlan *known = array.is(Op::Table) ? nullptr : &plan_.arrays.at(array);
  const int size = bytesOf(type);
  if (known && known->table)
    return (withoutWrapping(bytes).dividedBy(size) - withoutWrapping(known->tableOrigin) - known->table->min)
        .toExpr(Type::I32);
  if (known ? known->mixed : type != array[0].type())
    return bytes;
  const Polynomial terms = toPolynomial(bytes, 64);
  const Expr element =
      divideExactly(bytes, size)
          .value_or(terms.content() % size == 0 ? terms.dividedBy(size).toExpr() : binary(Op::Div, bytes, index(size)));
  return element.is(Op::Constant) && reachOf(element)                              ? convert(Type::I32, element)
         : element.is(Op::Convert) && preservesValue(element[0].type(), Type::I64) ? element[0]
                                                                                   : element;
}

Code Evaluator::element(Expr array, Type type, Code subscript) {
  const ArrayPlan *known = array.is(Op::Table) ? nullptr : &plan_.arrays.at(array);
  const bool mixed = known ? known->mixed || (known->type == Type::Bool && type == Type::U8) : type != array[0].type();
  return mixed ? instance("at", type)((*this)(array), std::move(subscript)) : (*this)(array)[std::move(subscript)];
}

Code Evaluator::read(Expr load) {
  const auto value = [&] { return element(load[0], load.type(), (*this)(subscriptOf(load[0], load[1], load.type()))); };
  if (!load[0].is(Op::Table) && plan_.arrays.at(load[0]).table) // Every element within its reach is there.
    return value();
  Code guard = conjunction(dialect_.permission({load[1], load[2]}), guardOf(load[2]));
  if (const Code *known = writer_.find(extentOf(load[0]))) {
    const Code extent = *known;
    const Expr subscript = subscriptOf(load[0], load[1], load.type());
    const bool isShort = !plan_.arrays.at(load[0]).mixed && preservesValue(subscript.type(), Type::I32);
    guard = conjunction(guard, instance(isShort ? "hasElement" : "isLoadable",
                                        load.type())(extent, (*this)(isShort ? subscript : load[1])));
  }
  if (const auto probed = dialect_.probe ? dialect_.probe(load, guard, [&] { return (*this)(load[1]); }) : std::nullopt)
    return *probed;
  return guard == "true" ? value() : conditional(guard, value(), literal(zero(load.type())));
}

void Evaluator::accumulate(const std::vector<Expr> &terms, const Code &permission) {
  if (terms.empty())
    return;
  std::vector<Code> parts;
  std::ranges::transform(terms, std::back_inserter(parts), [&](Expr term) { return assigned(term); });
  const Code all = *writer_.find(totals());
  if (permission == "true")
    writer_.add(Assign{all, Code("combine")(all, braces(parts))});
  else
    writer_.add(Perform{Code("combineIf")(permission, all, braces(parts))});
}

void Evaluator::store(const std::vector<Store> &stores, const Code &permission) {
  if (stores.empty())
    return;
  std::vector<Expr> shared = conjunctsOf(stores[0].guard);
  for (const Store &store : stores)
    std::erase_if(shared, [&](Expr conjunct) { return std::ranges::count(conjunctsOf(store.guard), conjunct) == 0; });
  const auto storeAll = [&] {
    if (stores.size() > 1)
      for (const Store &store : stores) {
        fixed(store.value);
        std::ranges::for_each(conjunctsOf(store.guard), [&](Expr conjunct) { fixed(conjunct); });
      }
    for (const Store &store : stores)
      when(store.guard, [&] {
        const Type type = store.value.type();
        Code value = assigned(store.value);
        writer_.add(
            Assign{element(store.array, type, (*this)(subscriptOf(store.array, store.bytes, type))), std::move(value)});
      });
  };
  when(allOf(shared), storeAll, permission);
}

} // namespace systole
