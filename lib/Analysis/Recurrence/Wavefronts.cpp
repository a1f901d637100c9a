#include "Wavefronts.h"

#include "Stencil/Axes.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kMaxStaged = 10; // arrays; a later one is read or written cell by cell, if the order allows

Polynomial polynomialOf(Expr e) { return toPolynomial(e, 64); }

Polynomial originAt(const Wavefront::Grid &grid, Distance offset) {
  return polynomialOf(grid.origin) + polynomialOf(grid.lineStride) * offset.lines +
         polynomialOf(grid.cellStride) * offset.cells;
}

bool runTogether(const Wavefront::Grid &a, const Wavefront::Grid &b) {
  return a.array == b.array && a.lineStride == b.lineStride && a.cellStride == b.cellStride;
}

/// The least lag between neighbouring lines that leaves every dependence at least one step long.
int skewFor(Model &model, const std::vector<Link> &links) {
  std::string constraints = "skew >= 0";
  for (const auto &[store, read, distance] : links)
    if (distance.lines != 0)
      constraints += fmt::format(" and skew >= 1 and {} * skew + {} >= 1", std::abs(distance.lines),
                                 distance.lines > 0 ? distance.cells : -distance.cells);
  return static_cast<int>(isl::set(model.ctx(), "{ [skew] : " + constraints + " }").dim_min_val(0).num_si());
}

class WavefrontBuilder {
public:
  WavefrontBuilder(const Lines &lines, int skew, const Plan &plan, const Knowledges &knowledge)
      : lines_(lines), plan_(plan), knowledge_(knowledge) {
    front_.lines = lines.lines, front_.cells = lines.cells, front_.batches = lines.batches, front_.skew = skew;
  }

  Wavefront build() {
    for (const Store &store : lines_.parts.body.stores) {
      const auto grid = lines_.gridOf(store.array, store.bytes, store.value.type(), plan_);
      const bool isLinked = std::ranges::any_of(lines_.links, [&](const Link &link) { return link.isFrom(store); });
      const bool isStaged = grid && (isLinked || (isTrue(store.guard) && front_.outputs.size() < kMaxStaged));
      if (isStaged)
        front_.outputs.push_back({*grid, {}, !isTrue(store.guard), {}, {}}), stores_.push_back(store);
      if (!isStaged || !isTrue(store.guard))
        front_.body.stores.push_back(store);
    }

    Rewriter useTaps({}, [&](Expr e) { return !e->loads ? e : e.is(Op::Load) ? replace(e, useTaps) : Expr(); });
    for (size_t i = 0; i < stores_.size(); ++i) {
      const Expr value = useTaps(stores_[i].value), guard = useTaps(stores_[i].guard);
      front_.outputs[i].value = isTrue(guard) ? value : select(guard, value, oldTap(front_.outputs[i], false));
    }
    front_.body.terms = lines_.parts.body.terms;
    rewriteAll(front_.body, std::ref(useTaps));
    for (Carry &carry : front_.carries = lines_.parts.carries)
      carry.next = useTaps(carry.next);
    // Lines that only read each other's old values must still wait for each other.
    if (front_.skew > 0 && std::ranges::none_of(front_.outputs, [](const auto &o) { return o.depth() > 0; }))
      front_.outputs[0].ages[1] = 1;
    for (Wavefront::Output &output : front_.outputs)
      if (!output.ages.empty())
        output.border = oldTap(output, true);
    return front_;
  }

private:
  static Expr tap(const Wavefront::Grid &grid, int line, int step, std::int64_t number) {
    const std::vector<Expr> offsets = {integer(Type::I32, line), integer(Type::I32, step)};
    return named(intern(Op::Tap, grid.type, offsets, number, std::to_string(grid.array->age)), grid.array->name);
  }

  static std::optional<Distance> offsetOf(const Wavefront::Grid &grid, const Wavefront::Grid &from) {
    if (runTogether(grid, from))
      for (const int lines : {0, -1, 1, -2, 2, -3, 3, -4, 4})
        for (int cells = -Wavefront::kFarthestCell; cells <= Wavefront::kFarthestCell; ++cells)
          if (originAt(from, {lines, cells}) == polynomialOf(grid.origin))
            return Distance{lines, cells};
    return std::nullopt;
  }

  Expr oldTap(const Wavefront::Grid &grid, bool isBorder) {
    auto input =
        std::ranges::find_if(front_.inputs, [&](const auto &known) { return offsetOf(grid, known).has_value(); });
    const bool isNew = input == front_.inputs.end();
    if (isNew) {
      // Counted from the store, the offsets say how far behind another sweep must stay.
      const auto output =
          std::ranges::find_if(front_.outputs, [&](const auto &o) { return offsetOf(grid, o).has_value(); });
      input = front_.inputs.insert(input, {output != front_.outputs.end() ? *output : grid, {}, {}, true});
    }
    const Distance offset = offsetOf(grid, *input).value_or(Distance{});
    const int step = offset.cells + front_.skew * offset.lines;
    input->lines.insert(offset.lines);
    isNew ? void(input->steps = {step, step}) : input->steps.include({step, step});
    input->isOnlyBorder &= isBorder && offset == Distance{};
    return tap(*input, offset.lines, step, input - front_.inputs.begin());
  }

  Expr newTap(const Link &link) {
    const auto store = std::ranges::find_if(stores_, [&](const Store &s) { return link.isFrom(s); });
    Wavefront::Output &output = front_.outputs[static_cast<size_t>(store - stores_.begin())];
    const int age = link.distance.cells + front_.skew * link.distance.lines;
    output.ages[link.distance.lines] = std::max(output.ages[link.distance.lines], age);
    return tap(output, -link.distance.lines, -age, -1 - (store - stores_.begin()));
  }

  Expr replace(Expr read, Rewriter &useTaps) {
    const auto grid = lines_.gridOf(read[0], read[1], read.type(), plan_);
    if (!grid)
      return {};
    const auto link = std::ranges::find_if(lines_.links, [&](const Link &known) { return known.isOf(read); });
    const bool isCertain =
        knowledge_.at(read[0]) == Knowledge::Exact || (isTrue(read[2]) && knowledge_.at(read[0]) != Knowledge::Loose);
    if (link == lines_.links.end() && (!isCertain || front_.inputs.size() >= kMaxStaged))
      return {}; // No other cell writes it.
    const Expr value = link != lines_.links.end() && link->distance > Distance{} ? newTap(*link) : oldTap(*grid, false);
    if (isCertain)
      return value;
    // The array's span holds every cell of the nest, but perhaps not this one beside it.
    return select(intern(Op::Inside, Type::Bool, {read[0], read[1]}), value,
                  rebuild(read, {read[0], read[1], useTaps(read[2])}));
  }

  const Lines &lines_;
  const Plan &plan_;
  const Knowledges &knowledge_;
  Wavefront front_;
  std::vector<Store> stores_; // by output
};

} // namespace

std::optional<Wavefront::Grid> Lines::gridOf(Expr array, Expr bytes, Type type, const Plan &plan) const {
  if (array.is(Op::Table) || plan.arrays.at(array).mixed)
    return std::nullopt;
  Polynomial origin = expandAddress(bytes).dividedBy(bytesOf(type));
  std::array<Polynomial, 2> strides;
  for (size_t axis = 0; const NestLoop &loop : {lines, cells}) {
    const Polynomial stride = origin.extractFactorOf(loop.counter);
    origin += stride * polynomialOf(loop.descending ? loop.counter[1] - index(1) : loop.counter[0]);
    strides.at(axis++) = stride * (loop.descending ? -1 : 1);
  }
  const auto moves = [&](Expr atom) {
    return isData(atom) || std::ranges::any_of(atom->variables, [&](Expr variable) {
             return variable->value >= std::min(lines.counter->value, cells.counter->value) &&
                    std::ranges::count(batches, variable) == 0;
           });
  };
  if (origin.hasAtom(moves) ||
      std::ranges::any_of(strides, [&](const auto &s) { return s.isZero() || s.hasAtom(moves); }))
    return std::nullopt;
  return Wavefront::Grid{array,
                         type,
                         origin.toExpr(),
                         strides[0].toExpr(),
                         strides[1].toExpr(),
                         byStride({lines.counter, cells.counter}, bytes)[0] == cells.counter};
}

bool Lines::isEven(const Link &link, const Plan &plan) const {
  const auto written = gridOf(link.store.array, link.store.bytes, link.store.type, plan),
             read = gridOf(link.read.array, link.read.bytes, link.read.type, plan);
  return written && read && runTogether(*written, *read) &&
         originAt(*read, link.distance) == polynomialOf(written->origin) &&
         std::abs(link.distance.lines) <= Wavefront::kFarthestLine &&
         std::abs(link.distance.cells) <= Wavefront::kFarthestCell;
}

Wavefront buildWavefront(Model &model, const Lines &lines, const Plan &plan, const Knowledges &knowledge) {
  return WavefrontBuilder(lines, skewFor(model, lines.links), plan, knowledge).build();
}

} // namespace systole
