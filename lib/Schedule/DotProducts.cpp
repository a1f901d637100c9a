// One instruction multiplies four bytes by four others, and adds the products to a sum. A stage holds each element
// with the three that follow it, so that a window takes its rows four taps at a time:
//
//   s + k0 * in@0 + k1 * in@1 + k2 * in@2 + k3 * in@3    becomes    bytes::dot(in_four@0, bytes::pack(k0, ..., k3), s)
//
// See test/differential/dot_products.cpp, and the runtime's bytes.cuh.
#include "DotProducts.h"

#include "Intervals.h"
#include "Regrouping.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr int kInWord = 4, kFewestTerms = 3;

/// The taps of one channel in one row.
struct Line {
  size_t stage;
  std::int64_t row, middle, channel;
  auto operator<=>(const Line &) const = default;
};
using Weights = std::map<std::int64_t, Polynomial>; // by cell

Expr pack(std::vector<Expr> bytes) { return intern(Op::Call, Type::U32, std::move(bytes), 0, "bytes::pack"); }

class DotFinder {
public:
  DotFinder(const StageGraph &graph, const Plan &plan) : graph_(graph), plan_(plan), intervals_(graph) {}

  /// Empty unless `e` is a sum that has some.
  Expr withDots(Expr e) {
    if (!e->taps)
      return e;
    const Expr wide = e.is(Op::Convert) && bytesOf(e.type()) < bytesOf(e[0].type()) ? e[0] : e;
    if ((!wide.is(Op::Add) && !wide.is(Op::Sub)) || !isInteger(wide.type()) || !isInteger(e.type()) ||
        bytesOf(e.type()) > 4)
      return {};
    Polynomial rest = toResidue(e);
    std::vector<std::function<Expr(Expr)>> dots;
    for (const auto &[line, weights] : linesOf(rest))
      takeDots(line, weights, rest, dots);
    if (dots.empty())
      return {};
    Expr sum = convert(Type::I32, rewrite(rest.toExpr(Type::U32)));
    for (const auto &dot : dots)
      sum = dot(sum);
    return named(convert(e.type(), sum), e->name);
  }

  Rewriter rewrite{{}, [this](Expr e) { return withDots(e); }};
  std::vector<Stage> stages;
  std::vector<Invariant> invariants;

private:
  bool isWeight(Expr e) const {
    return !e->taps && e->variables.empty() && std::ranges::all_of(collect(e, Op::Load), [&](Expr read) {
      return read[0].is(Op::Table) || plan_.arrays.at(read[0]).table;
    });
  }

  std::map<Line, Weights> linesOf(const Polynomial &sum) const {
    std::map<Line, Weights> lines;
    for (const auto &[factors, coefficient] : sum.terms()) {
      Monomial weight;
      std::ranges::copy_if(factors, std::back_inserter(weight), [&](Expr factor) { return isWeight(factor); });
      if (weight.size() + 1 != factors.size())
        continue;
      const Expr tap = *std::ranges::find_if_not(factors, [&](Expr factor) { return isWeight(factor); });
      if (!tap.is(Op::Tap) || !tap->variables.empty() || (tap.type() != Type::U8 && tap.type() != Type::I8))
        continue;
      const std::int64_t rate = graph_.stageOf(tap).rate, cell = floorDivide(tap[kLane]->value, rate);
      const Line line = {static_cast<size_t>(tap->value), tap[kMarch]->value, tap[kMiddle]->value,
                         tap[kLane]->value - cell * rate};
      lines[line][cell] += Polynomial(weight, coefficient);
    }
    return lines;
  }

  Expr tapOf(const Line &line, std::int64_t cell) const {
    return graph_.tap(line.stage, {integer(Type::I32, cell * graph_.stages[line.stage].rate + line.channel),
                                   integer(Type::I32, line.row), integer(Type::I32, line.middle)});
  }

  /// The last word of a line overlaps the one before, and so stays inside the window.
  void takeDots(const Line &line, const Weights &weights, Polynomial &rest,
                std::vector<std::function<Expr(Expr)>> &dots) {
    const std::int64_t lastStart = weights.rbegin()->first - kInWord + 1;
    for (auto next = weights.begin(); next != weights.end() && weights.begin()->first <= lastStart;) {
      const std::int64_t first = std::min(next->first, lastStart);
      const auto end = weights.lower_bound(first + kInWord);
      std::vector<Expr> bytes(kInWord, zero(Type::I32));
      Polynomial taken;
      for (const auto &[cell, weight] : std::ranges::subrange(next, end)) {
        bytes[static_cast<size_t>(cell - first)] = weight.toExpr(Type::I32);
        taken += weight * Polynomial::atom(tapOf(line, cell));
      }
      const auto fit = [&](Type type) {
        return std::ranges::all_of(bytes, [&](Expr byte) { return intervals_(byte).liesIn(Interval::of(type)); });
      };
      if (std::distance(std::exchange(next, end), end) < kFewestTerms || (!fit(Type::U8) && !fit(Type::I8)))
        continue;
      rest = rest - taken;
      const std::string function = fmt::format("bytes::dot<{}, {}>", cudaNameOf(graph_.stages[line.stage].type),
                                               cudaNameOf(fit(Type::U8) ? Type::U8 : Type::I8));
      dots.emplace_back([function, taps = wordAt(line, first), word = held(pack(bytes))](Expr sum) {
        return intern(Op::Call, Type::I32, {taps, word, sum}, 0, function);
      });
    }
  }

  Expr wordAt(const Line &line, std::int64_t first) {
    std::vector<Expr> taps(kInWord);
    for (std::int64_t cell = 0; Expr &tap : taps)
      tap = convert(Type::I32, tapOf({line.stage, 0, 0, line.channel}, cell++ - 1));
    const Expr word = pack(taps);
    auto stage = std::ranges::find(stages, word, &Stage::value);
    if (const std::string &name = graph_.stages[line.stage].array->name; stage == stages.end())
      stage = stages.insert(stage, {{fresh(Op::Temporary, Type::Pointer, name + "_four"), Type::U32, {}, {}}, word});
    return intern(Op::Tap, Type::U32,
                  {integer(Type::I32, first + 1), integer(Type::I32, line.row), integer(Type::I32, line.middle)},
                  std::ssize(graph_.stages) + (stage - stages.begin()));
  }

  /// Weights are packed once, before the march.
  Expr held(Expr word) {
    if (std::ranges::all_of(word->operands, [](Expr byte) { return byte.is(Op::Constant); }))
      return word;
    const Expr self = named(intern(Op::Call, Type::U32, {}, word->age, "held"), "weights");
    if (std::ranges::count(invariants, self, &Invariant::self) == 0)
      invariants.push_back({self, word});
    return self;
  }

  const StageGraph &graph_;
  const Plan &plan_;
  Intervals intervals_;
};

} // namespace

std::optional<StageGraph> useDotProducts(const StageGraph &graph, const Plan &plan) {
  const auto holdsBytes = [](const Stage &stage) { return stage.type == Type::U8 || stage.type == Type::I8; };
  if (graph.halo == Halo::Packed || std::ranges::none_of(graph.stages, holdsBytes))
    return std::nullopt;
  StageGraph dotted = writeOutIntegerWindows(graph);
  DotFinder finder(graph, plan);
  rewriteAll(dotted, std::ref(finder.rewrite));
  if (finder.stages.empty())
    return std::nullopt;
  std::ranges::copy(finder.stages, std::back_inserter(dotted.stages));
  std::ranges::copy(finder.invariants, std::back_inserter(dotted.invariants));
  normalise(dotted);
  return dotted;
}

} // namespace systole
