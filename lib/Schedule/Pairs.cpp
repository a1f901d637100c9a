// Two cells share a register, as the word `low + 65536 * high`. That is linear, so one instruction adds, subtracts or
// scales both, whatever their signs and sizes. Any other operation needs each cell within its own 16 bits, which
// intervals prove and a bias arranges:
//
//   max(a - b, 0)    becomes    pair::max(a - b + pair::both(255), pair::both(255)) - pair::both(255)
//
// What has no such form is computed for each cell in turn. See test/differential/pairs.cpp, and the runtime's
// pairs.cuh.
#include "Pairs.h"

#include "Intervals.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace systole {
namespace {

constexpr Type kWord = Type::U32;
constexpr int kHalfBits = 16, kHalfMax = 0xffff, kFlagBit = 15;
constexpr int kDeepestFolds = 2; // Their intervals take time with the product of their trips.

struct Unpairable {};

/// `word` is that of the two values, each plus `bias`. For a Bool, only the top bit of each half counts.
struct Pair {
  Expr word;
  std::int64_t bias = 0;
};

Expr call(const char *function, std::vector<Expr> operands) {
  return intern(Op::Call, kWord, std::move(operands), 0, std::string("pair::") + function);
}
Expr inBoth(Expr e) { return asInteger(e) == 0 ? zero(kWord) : call("both", {convert(Type::I32, e)}); }
Expr inBoth(std::int64_t value) { return inBoth(integer(Type::I32, value)); }
Expr flagsOf(bool value) { return inBoth(value ? 1 << kFlagBit : 0); }

Expr withBias(const Pair &pair, std::int64_t bias) {
  return bias < pair.bias ? pair.word - inBoth(pair.bias - bias) : pair.word + inBoth(bias - pair.bias);
}

bool isNarrow(Interval values) { return values.width() <= kHalfMax && values.liesIn({INT32_MIN / 2, INT32_MAX / 2}); }

/// One that brings the values into a half, and is a multiple of `unit`. The wish costs no instruction.
std::optional<std::int64_t> biasFor(Interval values, std::int64_t wish, std::int64_t unit = 1) {
  if (!isNarrow(values))
    return std::nullopt;
  const auto least = static_cast<std::int64_t>(std::ceil(-values.min / static_cast<double>(unit))) * unit;
  for (const std::int64_t bias : {wish, std::int64_t{0}, least})
    if (bias % unit == 0 && values.liesIn({static_cast<double>(-bias), static_cast<double>(kHalfMax - bias)}))
      return bias;
  return std::nullopt;
}

template <class T> T required(std::optional<T> value) {
  if (!value)
    throw Unpairable{};
  return *value;
}

/// Pairs the expressions of a graph, or of the body of one fold.
class Pairer {
public:
  Pairer(const StageGraph &graph, StageGraph &paired) : graph_(graph), paired_(paired), intervals_(graph) {}

  /// Halves that can be taken apart, as a shuffle does.
  void pairStage(size_t number) {
    const Expr value = graph_.stages[number].value;
    const Pair pair = pairOf(value);
    stageBiases_[number] = value.type() == Type::Bool ? 0 : required(biasFor(intervals_(value), pair.bias));
    paired_.stages[number].value = withBias(pair, stageBiases_[number]);
    paired_.stages[number].type = kWord;
  }

  /// The bits that memory holds for it, in the low end of each half.
  Expr storedBitsOf(Expr value) {
    const std::int64_t bias = intervals_(value).min < 0 ? -minOf(value.type()) : 0;
    return binary(Op::Xor, withBias(pairOf(value), bias), inBoth(bias));
  }

private:
  using Cells = std::array<Expr, 2>;

  bool varies(Expr e) const {
    return e->taps || std::ranges::any_of(e->variables, [&](Expr v) { return variables_.contains(v); });
  }

  Pair pairOf(Expr e) {
    const std::optional<Pair> &direct = directly(e);
    if (direct)
      return *direct;
    if (e.type() != Type::Bool && !isInteger(e.type()))
      throw Unpairable{};
    const auto [low, high] = cellsOf(e);
    const Expr word = convert(kWord, low) + convert(kWord, high) * integer(kWord, 1 << kHalfBits);
    return {e.type() == Type::Bool ? binary(Op::Shl, word, integer(kWord, kFlagBit)) : word};
  }

  Cells cellsOf(Expr e) {
    if (!varies(e))
      return {e, e};
    if (const auto found = cells_.find(e); found != cells_.end())
      return found->second;
    const std::optional<Pair> direct = directly(e);
    const std::optional<std::int64_t> bias = direct ? biasFor(intervals_(e), direct->bias) : std::nullopt;
    if (!bias && e->op < Op::Convert)
      throw Unpairable{};
    Cells cells;
    for (size_t half = 0; half < cells.size(); ++half)
      if (direct && bias) {
        const Expr word = e.type() == Type::Bool ? countOf(direct->word) : withBias(*direct, *bias);
        const Expr bits = convert(Type::I32, call(half == 0 ? "low" : "high", {word}));
        cells.at(half) = convert(e.type(), bits - integer(Type::I32, *bias));
      } else {
        std::vector<Expr> operands;
        for (const Expr operand : e->operands)
          operands.push_back(cellsOf(operand).at(half));
        cells.at(half) = rebuild(e, std::move(operands));
      }
    return cells_[e] = cells;
  }

  static Expr countOf(Expr flags) { return both(binary(Op::Shr, flags, integer(kWord, kFlagBit)), inBoth(1)); }

  /// Without taking the cells apart at its last operation.
  const std::optional<Pair> &directly(Expr e) {
    if (const auto found = pairs_.find(e); found != pairs_.end())
      return found->second;
    std::optional<Pair> pair = isFloat(e.type()) || e.type() == Type::Pointer ? std::nullopt
                               : varies(e)                                    ? ofOperation(e)
                                                                              : ofUniform(e);
    if (pair && pair->word->op >= Op::Convert && isData(pair->word))
      located(named(pair->word, e.is(Op::Tap) ? "" : e->name), e->site);
    return pairs_[e] = pair && std::abs(pair->bias) > INT32_MAX / 2 ? std::nullopt : pair;
  }

  static std::optional<Pair> ofUniform(Expr e) {
    if (e.type() == Type::Bool)
      return Pair{select(e, flagsOf(true), flagsOf(false))};
    const std::optional<std::int64_t> constant = asInteger(e);
    return constant && *constant > -kHalfMax && *constant <= kHalfMax ? Pair{zero(kWord), -*constant} : Pair{inBoth(e)};
  }

  std::optional<Pair> ofOperation(Expr e) {
    if (e.is(Op::Tap))
      return ofTap(e);
    if (e.is(Op::Carried))
      return variables_.at(e);
    if (e.is(Op::Result))
      return resultsOf(e[0]).at(static_cast<size_t>(e->value));
    if (e->op < Op::Convert || std::ranges::any_of(e->operands, [](Expr part) { return isFloat(part.type()); }))
      return std::nullopt;
    if (isComparison(e))
      return e[0].type() == Type::Bool ? std::nullopt : ofComparison(e);
    if (e.type() == Type::Bool)
      return ofLogic(e);
    if (e.is(Op::Convert))
      return ofConversion(e);
    // A word wraps around as 32 bits do.
    if (bytesOf(e.type()) < 4 && !intervals_.unwrapped(e).liesIn(Interval::of(e.type())))
      return std::nullopt;
    const std::optional<Pair> linear = ofLinear(e);
    return linear ? linear : ofHalves(e);
  }

  Pair ofTap(Expr tap) const {
    const auto number = static_cast<size_t>(tap->value);
    const Expr word = paired_.tap(number, tap->operands);
    if (graph_.stages[number].value)
      return {word, stageBiases_.at(number)};
    const std::int64_t bias = -minOf(tap.type());
    return {binary(Op::Xor, tap.type() == Type::I8 ? both(word, inBoth(0xff)) : word, inBoth(bias)), bias};
  }

  const std::vector<Pair> &resultsOf(Expr node) {
    if (const auto found = results_.find(node); found != results_.end())
      return found->second;
    const Fold fold = Fold::of(node);
    Pairer body = *this;
    body.intervals_ = intervals_.inside(fold);
    const auto isOpen = [](const auto &entry) { return !entry.first->variables.empty(); };
    std::erase_if(body.pairs_, isOpen);
    std::erase_if(body.cells_, isOpen);
    std::erase_if(body.results_, isOpen);
    for (const Fold::Variable &variable : fold.variables)
      body.variables_[variable.self] = {fresh(Op::Carried, kWord, variable.self->name)};
    if (body.varies(fold.counter) || body.varies(fold.proceed))
      throw Unpairable{};

    Fold words = fold;
    for (Fold::Variable &variable : words.variables)
      variable = {body.variables_.at(variable.self).word, withBias(pairOf(variable.initial), 0),
                  withBias(body.pairOf(variable.next), 0)};
    std::vector<Pair> results;
    results.reserve(words.variables.size());
    for (size_t i = 0; i < words.variables.size(); ++i)
      results.push_back({result(located(words.node(), node->site), i)});
    return results_[node] = results;
  }

  std::optional<Pair> ofLinear(Expr e) {
    if (e.is(Op::Add) || e.is(Op::Sub)) {
      const Pair a = pairOf(e[0]), b = pairOf(e[1]);
      return Pair{binary(e->op, a.word, b.word), e.is(Op::Add) ? a.bias + b.bias : a.bias - b.bias};
    }
    if (e.is(Op::Neg))
      return scaled(pairOf(e[0]), integer(Type::I32, -1));
    if (const auto bits = e.is(Op::Shl) ? asInteger(e[1]) : std::nullopt; bits >= 0 && bits < kHalfBits)
      return scaled(pairOf(e[0]), integer(Type::I32, std::int64_t{1} << bits.value_or(0)));
    if (e.is(Op::Mul) && varies(e[0]) != varies(e[1]))
      return varies(e[0]) ? scaled(pairOf(e[0]), e[1]) : scaled(pairOf(e[1]), e[0]);
    if (e.is(Op::Select) && !varies(e[0])) {
      const Pair a = pairOf(e[1]), b = pairOf(e[2]);
      const std::int64_t bias = varies(e[1]) ? a.bias : b.bias;
      return Pair{select(e[0], withBias(a, bias), withBias(b, bias)), bias};
    }
    return std::nullopt;
  }

  static Pair scaled(const Pair &pair, Expr factor) {
    const std::int64_t constant = asInteger(factor).value_or(INT32_MAX);
    if (constant < -kHalfMax || constant > kHalfMax)
      return {withBias(pair, 0) * convert(kWord, factor)};
    const Expr word = pair.word * integer(kWord, std::abs(constant));
    return {constant < 0 ? unary(Op::Neg, word) : word, pair.bias * constant};
  }

  /// Two values in the halves of two words, under one bias.
  struct Operands {
    Expr a, b;
    std::int64_t bias;
  };
  std::optional<Operands> inHalves(Expr first, Expr second) {
    const Interval x = intervals_(first), y = intervals_(second);
    const Interval values = {std::min(x.min, y.min), std::max(x.max, y.max)};
    if (!isNarrow(values))
      return std::nullopt;
    const Pair a = pairOf(first), b = pairOf(second);
    const std::int64_t bias = required(biasFor(values, varies(first) ? a.bias : b.bias));
    return Operands{withBias(a, bias), withBias(b, bias), bias};
  }

  std::optional<Pair> ofHalves(Expr e) {
    if (e.is(Op::Min) || e.is(Op::Max) || e.is(Op::Abs)) {
      const auto in = inHalves(e[0], e.is(Op::Abs) ? unary(Op::Neg, e[0]) : e[1]);
      return in ? std::optional(Pair{call(e.is(Op::Min) ? "min" : "max", {in->a, in->b}), in->bias}) : std::nullopt;
    }
    if (e.is(Op::Select)) {
      const auto in = inHalves(e[1], e[2]);
      return in ? std::optional(Pair{call("choose", {pairOf(e[0]).word, in->a, in->b}), in->bias}) : std::nullopt;
    }
    if (e.is(Op::And) || e.is(Op::Or) || e.is(Op::Xor)) {
      if (!intervals_(e[0]).liesIn({0, kHalfMax}) || !intervals_(e[1]).liesIn({0, kHalfMax}))
        return std::nullopt;
      return Pair{binary(e->op, withBias(pairOf(e[0]), 0), withBias(pairOf(e[1]), 0))};
    }
    const std::int64_t by = e.is(Op::Shr) || e.is(Op::Div) ? asInteger(e[1]).value_or(0) : 0;
    if (e.is(Op::Shr) && by > 0 && by < kHalfBits)
      return shiftedRight(e[0], static_cast<int>(by));
    if (e.is(Op::Div) && by > 1 && by <= kHalfMax && std::has_single_bit(static_cast<unsigned>(by)) &&
        intervals_(e[0]).min >= 0)
      return shiftedRight(e[0], std::countr_zero(static_cast<unsigned>(by)));
    return std::nullopt;
  }

  std::optional<Pair> shiftedRight(Expr e, int bits) {
    const auto bias = biasFor(intervals_(e), 0, 1 << bits);
    if (!bias)
      return std::nullopt;
    const Expr shifted = binary(Op::Shr, withBias(pairOf(e), *bias), integer(kWord, bits));
    return Pair{both(shifted, inBoth(kHalfMax >> bits)), *bias / (1 << bits)};
  }

  std::optional<Pair> ofConversion(Expr e) {
    const Type type = e.type();
    if (e[0].type() == Type::Bool)
      return Pair{countOf(pairOf(e[0]).word)};
    const Interval values = intervals_(e[0]);
    if (bytesOf(type) >= 4 || values.liesIn(Interval::of(type)))
      return directly(e[0]);
    // It wraps around: int8_t(v) is ((v + 128) & 255) - 128.
    const std::int64_t own = -minOf(type), modulus = std::int64_t{1} << bitsOf(type);
    const auto shift = static_cast<double>(own);
    const auto bias = biasFor({values.min + shift, values.max + shift}, 0, modulus);
    if (!bias)
      return std::nullopt;
    return Pair{both(withBias(pairOf(e[0]), *bias + own), inBoth(modulus - 1)), own};
  }

  std::optional<Pair> ofLogic(Expr e) {
    if (!e.is(Op::Select) && !e.is(Op::Not) && !e.is(Op::And) && !e.is(Op::Or) && !e.is(Op::Xor))
      return std::nullopt;
    const auto flags = [&](size_t operand) { return pairOf(e[operand]).word; };
    if (e.is(Op::Select))
      return Pair{either(both(flags(0), flags(1)), both(unary(Op::Not, flags(0)), flags(2)))};
    return Pair{e.is(Op::Not) ? unary(Op::Not, flags(0)) : binary(e->op, flags(0), flags(1))};
  }

  std::optional<Pair> ofComparison(Expr e) {
    const Expr a = clampedNear(e[0], e[1]), b = clampedNear(e[1], e[0]);
    const Interval x = intervals_(a), y = intervals_(b);
    if (!isNarrow(x) || !isNarrow(y) || !Interval{y.min - x.max, y.max - x.min}.liesIn({-INT16_MAX, INT16_MAX}))
      return std::nullopt;
    const std::int64_t bias = pairOf(varies(a) ? a : b).bias;
    const Expr first = withBias(pairOf(a), bias), second = withBias(pairOf(b), bias);
    if (e.is(Op::Lt) || e.is(Op::Le))
      return Pair{call(e.is(Op::Lt) ? "isLess" : "isAtMost", {first, second})};
    const Expr isEqual = call("isEqual", {first, second});
    return Pair{e.is(Op::Eq) ? isEqual : unary(Op::Not, isEqual)};
  }

  /// A threshold beyond all values of the other side compares as one just beyond them does.
  Expr clampedNear(Expr e, Expr other) {
    const Interval own = intervals_(e), near = intervals_(other);
    if (varies(e) || !isNarrow(near))
      return e;
    if (near.min - 1 > own.min)
      e = binary(Op::Max, e, integer(e.type(), static_cast<std::int64_t>(near.min) - 1));
    return near.max + 1 < own.max ? binary(Op::Min, e, integer(e.type(), static_cast<std::int64_t>(near.max) + 1)) : e;
  }

  const StageGraph &graph_;
  StageGraph &paired_;
  Intervals intervals_;
  std::map<size_t, std::int64_t> stageBiases_;
  std::map<Expr, Pair> variables_; // of the folds around
  std::map<Expr, std::optional<Pair>> pairs_;
  std::map<Expr, Cells> cells_;
  std::map<Expr, std::vector<Pair>> results_;
};

bool isSmallInteger(Type type) { return isInteger(type) && bytesOf(type) <= 2; }

/// Whether the two cells of a pair differ only in their taps, and meet nothing that works on single cells.
bool suitsPairs(const StageGraph &graph) {
  const std::vector<Expr> roots = expressionsOf(graph);
  const auto dependsOnPlace = [&](Expr root) {
    return std::ranges::any_of(graph.axes | std::views::take(kAxes.size()),
                               [&](Expr axis) { return dependsOn(root, axis); });
  };
  const auto isDeep = [&](Expr fold) {
    return std::ranges::count_if(fold->variables, [](Expr v) { return v.is(Op::Counter); }) >= kDeepestFolds;
  };
  return (graph.halo == Halo::Loaded || (graph.halo == Halo::Recomputed && graph.axes.size() <= kMiddle)) &&
         !graph.keepsBorder && graph.stores.empty() && graph.terms.empty() &&
         std::ranges::all_of(graph.outputs, isSmallInteger, &Output::type) &&
         std::ranges::all_of(graph.stages, [](const Stage &s) { return s.value || isSmallInteger(s.type); }) &&
         std::ranges::none_of(roots, dependsOnPlace) && std::ranges::none_of(collect(roots, Op::Fold), isDeep);
}

} // namespace

std::optional<StageGraph> pairCells(const StageGraph &graph) {
  if (!suitsPairs(graph))
    return std::nullopt;
  StageGraph paired = graph;
  paired.cellsInWord = 2;
  try {
    Pairer pairer(graph, paired);
    for (size_t stage = 0; stage < graph.stages.size(); ++stage)
      if (graph.stages[stage].value)
        pairer.pairStage(stage);
    for (Output &output : paired.outputs)
      for (Expr &value : output.values)
        value = pairer.storedBitsOf(value);
  } catch (const Unpairable &) {
    return std::nullopt;
  }
  normalise(paired);
  return paired;
}

} // namespace systole
