#include "Borders.h"

#include "Interior.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr int kFarthest = 16;
constexpr std::int64_t kMaxUnrolledTaps = 2 * kFarthest + 1;
constexpr size_t kMaxChoices = 36; // for one read

bool isNear(const std::optional<Reach> &reach) { return reach && reach->min >= -kFarthest && reach->max <= kFarthest; }

class BorderFinder {
public:
  BorderFinder(Model &model, const Fields &fields, const Nest &nest, const Placement &placement)
      : model_(model), fields_(fields), nest_(nest), placement_(placement) {}

  Borders find(const Store &store) {
    borders_ = {store, {}, {}, placement_.domain};
    if (!measureReads()) {
      Rewriter unroll =
          unroller([](const Fold &fold) { return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxUnrolledTaps; });
      borders_.store.value = unroll(store.value), borders_.store.guard = unroll(store.guard);
      measureReads();
    }
    resolve();
    for (const Expr fold : collect(roots(), Op::Fold))
      if (!tripsOf(fold[0]))
        throw Obstacle{fmt::format("the length of the loop over {} is not a constant", fold[0]->name)};
    for (const Expr read : collect(roots(), Op::Load))
      if (const Field *field = fields_.find(read[0]); field && field->written && !borders_.offsets.contains(read))
        throw Obstacle{
            fmt::format("line {} reads '{}' at more than {} cells from the one that it writes, as at a periodic border",
                        store.site.line, read[0]->name, kFarthest)};
    return borders_;
  }

private:
  std::vector<Expr> roots() const { return {borders_.store.value, borders_.store.guard}; }

  /// False if a border rule stands in a tap loop.
  bool measureReads() {
    std::set<Expr> tapCounters;
    for (const Expr fold : collect(roots(), Op::Fold))
      if (!nest_.varies(fold[0]))
        tapCounters.insert(fold[0]);
    borders_.offsets.clear();
    for (const Expr read : collect(roots(), Op::Load)) {
      const Field *field = fields_.find(read[0]);
      if (!field || read[1]->loads)
        continue;
      std::vector<Offset> offsets;
      for (size_t axis = 0; const Polynomial &coordinate : field->coordinatesOf(read[1])) {
        const Polynomial offset = coordinate - placement_.cell[axis++];
        const bool isRuled = offset.hasAtom([&](Expr atom) { return !atom.is(Op::Counter) && !isInvariant(atom); });
        if (isRuled && std::ranges::any_of(offset.toExpr()->variables, [&](Expr v) { return tapCounters.contains(v); }))
          return false;
        if (isRuled || (!offset.hasAtom([&](Expr atom) { return !tapCounters.contains(atom); }) &&
                        isNear(reachOf(offset.toExpr()))))
          offsets.push_back({offset.toExpr(), isRuled ? std::vector{0} : std::vector<int>{}});
      }
      if (offsets.size() == fields_.axes())
        borders_.offsets[read] = offsets;
    }
    return true;
  }

  /// The values of an offset where its load is made, whatever the sizes.
  std::optional<Reach> rangeOf(Expr offset, Expr guard) {
    model_.extendBudget();
    const Value value = model_.subscriptOf(toPolynomial(offset, 64), false);
    std::vector<Expr> tests = conjunctsOf(guard);
    std::erase_if(tests, [masks = model_.masksIn(guard)](Expr test) { return masks.contains(test); });
    const Truth made = meet(model_.domainOf(nest_.counters()), model_.truthOf(allOf(tests)));
    const isl::id name(model_.ctx(), "s0");
    const isl::set values =
        made.it.intersect(made.facts)
            .intersect(value.facts)
            .intersect(model_.parameter(name).eq_set(value.it))
            .unbind_params(isl::multi_id(isl::space::unit(model_.ctx()).add_unnamed_tuple(1), isl::id_list(name)))
            .project_out_all_params();
    const isl::val min = values.dim_min_val(0), max = values.dim_max_val(0);
    if (!min.is_int() || !max.is_int() || min.lt(-kFarthest) || max.gt(kFarthest))
      return std::nullopt;
    return Reach{static_cast<int>(min.num_si()), static_cast<int>(max.num_si())};
  }

  /// Asks for the interior of a nest that stores each test and each ruled offset.
  void resolve() {
    Nest probe = {nest_.loops, {}};
    const auto ask = [&](Expr e) {
      probe.body.stores.push_back({borders_.store.array, index(0), e, boolean(true), {}});
    };
    walk(roots(), [&](Expr e) {
      if (isComparison(e) && !e->loads && isInteger(e[0].type()) && nest_.varies(e))
        ask(e);
      return true;
    });
    for (const auto &[read, offsets] : borders_.offsets)
      for (const Offset &offset : offsets)
        if (!offset.choices.empty())
          ask(offset.value);
    std::map<Expr, Expr> answers;
    if (!probe.body.stores.empty() && !placement_.isThin()) {
      const Interior interior = findInterior(model_, probe, Sample(nest_.counters(), Sample::Large));
      for (size_t i = 0; i < probe.body.stores.size(); ++i)
        answers[probe.body.stores[i].value] = interior.body.stores[i].value;
      if (interior.box)
        narrowTo(*interior.box);
    }
    for (const auto &[question, answer] : answers)
      if (answer.is(Op::Constant) && answer.type() == Type::Bool)
        borders_.tests[question] = isTrue(answer);
    for (auto entry = borders_.offsets.begin(); entry != borders_.offsets.end();)
      entry = listChoices(entry->first, entry->second, answers) ? std::next(entry) : borders_.offsets.erase(entry);
  }

  void narrowTo(const Box &box) {
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
      const auto &[axis, offset] = placement_.counters.at(nest_.loops[loop].counter);
      const Expr first = collectTerms(box.ranges[loop].first + offset.toExpr());
      borders_.interior[axis] = {first,
                                 select(box.when, collectTerms(box.ranges[loop].last + (offset + 1).toExpr()), first)};
    }
  }

  bool listChoices(Expr read, std::vector<Offset> &offsets, const std::map<Expr, Expr> &answers) {
    size_t combinations = 1;
    for (Offset &offset : offsets) {
      if (offset.choices.empty())
        continue;
      const std::pair key(offset.value, read[2]);
      const std::optional<Reach> range =
          ranges_.contains(key) ? ranges_.at(key) : ranges_[key] = rangeOf(offset.value, read[2]);
      if (!range)
        return false;
      const auto usual = placement_.isThin() ? range->min : withoutWrapping(answers.at(offset.value)).asConstant();
      if (!usual || std::abs(*usual) > kFarthest)
        return false;
      offset.choices = {static_cast<int>(*usual)};
      for (int choice = range->min; choice <= range->max; ++choice)
        if (choice != *usual)
          offset.choices.push_back(choice);
      combinations *= offset.choices.size();
    }
    return combinations <= kMaxChoices;
  }

  Model &model_;
  const Fields &fields_;
  const Nest &nest_;
  const Placement &placement_;
  Borders borders_;
  std::map<std::pair<Expr, Expr>, std::optional<Reach>> ranges_;
};

} // namespace

Borders bordersOf(Model &model, const Fields &fields, const Nest &nest, const Store &store,
                  const Placement &placement) {
  return BorderFinder(model, fields, nest, placement).find(store);
}

} // namespace systole
