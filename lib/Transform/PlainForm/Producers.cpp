#include "Producers.h"

#include "systole/IR/Build.h"
#include "systole/Polyhedral/Delinearisation.h"

#include <algorithm>

namespace systole {

std::optional<Origin> originOf(const Producer &producer, Expr bytes) {
  const std::vector<Expr> counters = Nest{producer.loops, {}}.counters();
  const int unit = bytesOf(producer.store.value.type());
  // As they are, so that arithmetic that may wrap around stays whole, and is then no counter.
  const Polynomial stored = toPolynomial(producer.store.bytes, 64), wanted = toPolynomial(bytes, 64);
  if (stored.content() % unit != 0 || wanted.content() % unit != 0)
    return std::nullopt;
  const std::vector<Polynomial> strides = stridesOf({stored.dividedBy(unit)}, counters);
  const std::vector<Polynomial> from = subscriptsOf(stored.dividedBy(unit), strides),
                                to = subscriptsOf(wanted.dividedBy(unit), strides);
  Origin origin = {{}, boolean(true)};
  for (size_t i = 0; i < strides.size(); ++i) {
    const auto counter = std::ranges::find_if(counters, [&](Expr c) { return from[i].coefficient({c}) == 1; });
    const Polynomial place = to[i] - from[i] + (counter == counters.end() ? 0 : Polynomial::atom(*counter));
    if (!isInvariant((to[i] - place).toExpr()))
      return std::nullopt;
    if (counter == counters.end()) {
      origin.exists = both(origin.exists, equal(place.toExpr(), index(0)));
      continue;
    }
    const Expr at = place.toExpr();
    origin.exists = both(origin.exists, both(lessEqual((*counter)[0], at), less(at, (*counter)[1])));
    const bool isWider = place.hasAtom([&](Expr atom) { return !preservesValue(atom.type(), counter->type()); });
    origin.counters[*counter] = isWider ? convert(counter->type(), at) : place.toExpr(counter->type());
  }
  if (origin.counters.size() != counters.size())
    return std::nullopt;
  origin.exists = both(origin.exists, substitute(producer.store.guard, origin.counters));
  return origin;
}

} // namespace systole
