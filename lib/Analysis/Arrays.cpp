#include "Arrays.h"

#include "systole/IR/Build.h"

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kMaxTableBytes = 16384;

/// The condition on invariants, such as `inPitch == outPitch`, under which two addresses are always equal.
Expr whenEqual(Expr a, Expr b) {
  Expr same = boolean(true);
  for (const auto &[varying, difference] : coefficientsOf(expandAddress(a) - expandAddress(b)))
    same = both(same, equal(difference.dividedBy(difference.content()).toExpr(), index(0)));
  return same;
}

/// What an atom is if it does not wrap around. For a wide type that is checked at the call, and for a narrow one here.
std::optional<Polynomial> unwrapped(Expr atom) {
  if (!mayWrap(atom))
    return std::nullopt;
  const Polynomial value = toResidue(atom, unwrapped);
  const std::optional<Reach> reach = reachOf(value.toExpr());
  const bool fits = reach && reach->min >= minOf(atom.type()) && reach->max <= maxOf(atom.type());
  return fits || bytesOf(atom.type()) >= 4 ? std::optional(value) : std::nullopt;
}

/// Whether a cell that uses what `read` gives is the only one that could store with `write` to the same subscript.
bool isWriter(const Access &write, const Access &read, const Body &body) {
  const std::vector<Expr> known = conjunctsOf(read.guard);
  return (body.stores.size() == 1 && body.terms.empty()) ||
         std::ranges::all_of(conjunctsOf(whereItMayHold(write.guard)),
                             [&](Expr test) { return std::ranges::count(known, test) > 0; });
}

/// The end in bytes that a `test` sets to an access, if it is one of the access's own index.
Expr endUnder(Expr test, const Access &access) {
  constexpr std::int64_t kLargestIndex = std::int64_t{1} << 40, kLargestRecord = 1 << 16;
  if ((!test.is(Op::Lt) && !test.is(Op::Le)) || !isInteger(test[0].type()) || !isInvariant(test[1]))
    return {};
  const auto varies = [](Expr atom) { return !isInvariant(atom); };
  const Polynomial place = toPolynomial(toIndex(test[0]), 64), bytes = toPolynomial(access.bytes, 64);
  if (std::ranges::none_of(place.terms(), [&](const auto &term) {
        return std::ranges::any_of(term.first, varies) && (term.first.size() > 1 || mayWrap(term.first[0]));
      }))
    return {};
  const auto &[lead, factor] = *place.terms().begin();
  const std::int64_t record = bytes.coefficient(lead) / factor;
  const Polynomial rest = bytes - place * record;
  if (record <= 0 || record > kLargestRecord || rest.hasAtom(varies))
    return {};
  Expr limit = toIndex(test[1]);
  if (bytesOf(test[1].type()) == 8)
    limit = toIndex(binary(Op::Min, test[1], integer(test[1].type(), kLargestIndex)));
  return collectTerms(rest.toExpr() + (limit - index(test.is(Op::Lt) ? 1 : 0)) * index(record) +
                      index(bytesOf(access.type)));
}

/// What the host's scalars add to the subscript of a tap.
Polynomial originOf(const Polynomial &element) {
  Polynomial origin;
  for (const auto &[monomial, coefficient] : element.terms())
    if (!monomial.empty() && std::ranges::all_of(monomial, isHostScalar))
      origin += Polynomial(monomial, coefficient);
  return isInvariant(element.toExpr()) ? 0 : origin;
}

} // namespace

void findEnds(const std::vector<Access> &accesses, Plan &plan) {
  for (const auto &[pointer, group] : byArray(accesses)) {
    Expr end;
    for (const Access &access : group) {
      Expr own;
      for (const Expr test : conjunctsOf(access.guard))
        own = own ? own : endUnder(test, access);
      end = own && end ? binary(Op::Max, end, own) : own;
      if (!end)
        break;
    }
    if (!pointer.is(Op::Temporary))
      plan.arrays.at(pointer).end = end;
  }
}

void describeArrays(const std::vector<Access> &accesses, Plan &plan) {
  for (const auto &[pointer, group] : byArray(accesses)) {
    ArrayPlan &array = plan.arrays[pointer];
    const Type type = group[0].type;
    array.mixed = std::ranges::any_of(group, [&](const Access &access) {
      return access.type != type || expandAddress(access.bytes).content() % bytesOf(type) != 0;
    });
    array.type = array.mixed ? Type::U8 : type;
    array.written = std::ranges::any_of(group, &Access::writes);
  }
}

void chooseTables(Plan &plan) {
  std::map<Expr, Reach> reaches;
  std::map<Expr, Polynomial> origins;
  std::set<Expr> excluded;
  forEachLaunch(std::as_const(plan.commands), [&](const Launch &launch) {
    excluded.insert(launch.inspected.begin(), launch.inspected.end());
    for (const Access &access : accessesOf(launch.nest.body, {})) {
      const ArrayPlan &array = plan.arrays.at(access.array);
      const Polynomial element = toPolynomial(access.bytes, 64, unwrapped).dividedBy(unitOf(array));
      const Polynomial &origin = origins.try_emplace(access.array, originOf(element)).first->second;
      const auto reach = reachOf((element - origin).toExpr());
      if (!reach || array.written || array.mixed || launch.nest.varies(access.bytes))
        excluded.insert(access.array);
      else
        reaches.emplace(access.array, *reach).first->second.include(*reach);
    }
  });
  std::int64_t room = kMaxTableBytes;
  for (const auto &[pointer, reach] : reaches) {
    ArrayPlan &array = plan.arrays.at(pointer);
    const std::int64_t bytes = std::int64_t{reach.width()} * unitOf(array);
    if (excluded.contains(pointer) || bytes > room)
      continue;
    array.table = reach;
    array.tableOrigin = origins.at(pointer).toExpr();
    room -= bytes;
  }
}

void dropNeedlessLoadChecks(Plan &plan) {
  for (auto &[pointer, array] : plan.arrays)
    array.checksLoads &= array.written || array.has(Touch::MayRead) || array.has(Touch::MayReadAnywhere);
}

void dropDeadLaunches(Plan &plan) {
  std::map<Expr, int> users;
  forEachLaunch(std::as_const(plan.commands), [&](const Launch &launch) {
    for (const Access &access : accessesOf(launch.nest.body, {}))
      users[access.array] += access.writes ? 1 : 2;
  });
  for (auto command = plan.commands.begin(); command != plan.commands.end() && plan.commands.size() > 1;) {
    const auto *launch = std::get_if<Launch>(&*command);
    const bool isDead =
        launch && launch->is<Parallel>() && !launch->reduction &&
        std::ranges::all_of(launch->nest.body.stores, [&](const Store &store) {
          const ArrayPlan &array = plan.arrays.at(store.array);
          return array.isScratch && !array.isPlane && users[store.array] == 1 && store.value.is(Op::Constant);
        });
    for (const Store &store : isDead ? launch->nest.body.stores : std::vector<Store>{})
      plan.arrays.at(store.array).isUnstored = boolean(true);
    command = isDead ? plan.commands.erase(command) : command + 1;
  }
}

void allowInPlace(const Region &region, Plan &plan) {
  std::map<Expr, int> users;
  forEachLaunch(std::as_const(plan.commands), [&](const Launch &launch) {
    for (const auto &[array, accesses] : byArray(accessesOf(launch.nest.body, {})))
      ++users[array];
  });
  // Only a launch that is made once, alone uses both arrays, and reads a cell's own element before it stores it.
  for (const Command &command : plan.commands) {
    const auto *launch = std::get_if<Launch>(&command);
    if (!launch || launch->is<Scatter>() ||
        (!launch->is<Scan, Wavefront>() && std::ranges::any_of(launch->nest.loops, &NestLoop::serial)))
      continue;
    const auto isOwnCell = [&](const Access &write) {
      return std::ranges::all_of(launch->nest.loops,
                                 [&](const NestLoop &l) { return !l.serial || dependsOn(write.bytes, l.counter); });
    };
    const auto groups = byArray(accessesOf(launch->nest.body, {}));
    for (const auto &[output, writes] : groups)
      for (const auto &[input, reads] : groups) {
        const ArrayPlan &out = plan.arrays.at(output), &in = plan.arrays.at(input);
        if (!out.written || output.is(Op::Temporary) || in.written || in.table || in.mixed || out.mixed ||
            unitOf(in) != unitOf(out) || users[input] + users[output] > 2 ||
            region.readsAfterWrites.contains({input, output}))
          continue;
        Expr when = boolean(true);
        for (const Access &read : reads) {
          Expr own = boolean(false);
          for (const Access &write : writes)
            if (write.writes && isOwnCell(write) && !read.bytes->loads &&
                (isTrue(write.guard) || write.guard == read.guard ||
                 (writes.size() == 1 && isWriter(write, read, launch->nest.body))))
              own = either(own, whenEqual(read.bytes, write.bytes));
          when = both(when, own);
        }
        if (!isFalse(when))
          plan.inPlace.push_back({output, input, when});
      }
  }
}

} // namespace systole
