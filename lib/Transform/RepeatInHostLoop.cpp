#include "systole/Transform/RepeatInHostLoop.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"

#include <algorithm>
#include <ranges>

namespace systole {
namespace {

constexpr size_t kLargestRing = 6;
constexpr std::int64_t kMaxLevels = 3;

/// The host's variables after some assignments, in terms of those before. Each statement has Params of its own, so here
/// a variable is known by its spelling.
class HostState {
public:
  void assign(const std::vector<LiveOut> &assignments) {
    Substitution changed;
    for (const auto &[address, value, site] : assignments)
      changed[fieldAt(valueOf(address), index(0), value.type())] = valueOf(value);
    changed.merge(values_);
    values_ = std::move(changed);
  }

  Expr valueOf(Expr e) const {
    return Rewriter([&](Expr part) {
      if (part.is(Op::Param)) {
        const bool isAddress = part->text.starts_with("&") || part->text == "this";
        const Expr address = intern(Op::Param, Type::Pointer, {}, -1, isAddress ? part->text : "&" + part->text);
        part = isAddress ? address : fieldAt(address, index(0), part.type());
      } else if (part.is(Op::Field)) {
        part = fieldAt(part[0], part[1], part.type());
      }
      return values_.contains(part) ? values_.at(part) : part;
    })(e);
  }

private:
  static Expr fieldAt(Expr object, Expr offset, Type type) {
    for (; object.is(Op::Member); object = object[0])
      offset = offset + index(object->value);
    return intern(Op::Field, type, {object, offset});
  }

  Substitution values_;
};

std::vector<Expr> rootsOf(const std::vector<Statement> &statements) {
  Region region;
  region.statements = statements;
  return expressionsOf(region);
}

class StepRepeater {
public:
  StepRepeater(const Region &region, const LoopContext &context) : region_(region) {
    state_.assign(region.liveOuts);
    for (const std::vector<LiveOut> &assignments : context.assignments)
      state_.assign(assignments);
    loop_.steps = fresh(Op::Param, Type::I32, "steps");
    loop_.looksAhead = context.readsResults;
    step_ = {fresh(Op::Counter, Type::I32, "step", {index(0), toIndex(loop_.steps)}), false, region.site,
             region.statements};
  }

  std::variant<RepeatedRegion, std::string> run() {
    if (loop_.looksAhead)
      handBackRecords();
    storeResults();
    tabulate();
    findInputs();
    for (const auto &[spelling, input] : inputs_)
      if (!follow(input))
        return "'" + input->name + "' changes from step to step, " +
               (loop_.looksAhead ? "and the host needs a result of each"
                                 : "and neither counts them nor is a buffer that takes turns");
    Rewriter inStep({}, [&](Expr e) {
      return inStep_.contains(e) ? inStep_.at(e) : isHostScalar(e) || e.type() == Type::Pointer ? e : Expr();
    });
    rewriteAll(step_.statements, std::ref(inStep));
    region_.statements = {step_};
    return RepeatedRegion{region_, loop_};
  }

private:
  /// Steps that run ahead store nothing that the host can see. So `history[t] = change` is one more result.
  void handBackRecords() {
    std::map<Expr, int> uses;
    for (const Expr read : collect(rootsOf(step_.statements), Op::Load))
      ++uses[read[0]];
    forEachBody(step_.statements, [&](const Body &body, const std::vector<const Loop *> &) {
      for (const Store &store : body.stores)
        ++uses[store.array];
    });
    const auto isRecord = [&](const Store &store) {
      return !store.array.is(Op::Temporary) && uses[store.array] == 1 && isTrue(store.guard) &&
             isInvariant(store.bytes) && store.value->loads && !isHalf(store.value.type());
    };
    for (Statement &statement : step_.statements)
      if (auto *body = std::get_if<Body>(&statement))
        for (Store &store : body->stores | std::views::filter(isRecord)) {
          const Element result = temporaryElement(store.array->name + "_entry", store.value.type());
          const Expr element = intern(Op::Offset, Type::Pointer, {store.array, store.bytes});
          region_.liveOuts.push_back(
              {named(intern(Op::Member, Type::Pointer, {element}), store.array->name), result.read(), store.site});
          store = result.write(store.value, store.site);
        }
  }

  /// The host still computes the floating-point values that it did for a single step, and with its own math library.
  void tabulate() {
    const auto changes = [&](Expr e) {
      return std::ranges::any_of(hostScalarsOf({&e, 1}), [&](Expr scalar) { return !mostlyStays(scalar); });
    };
    Rewriter toSeries({}, [&](Expr e) {
      if (loop_.looksAhead || !isInvariant(e))
        return Expr();
      if ((e.type() != Type::F32 && e.type() != Type::F64) || !changes(e))
        return e;
      const std::string name = e->name.empty() ? "value" : e->name;
      const Expr array = loop_.series.emplace_back(fresh(Op::Param, Type::Pointer, name + "_series"), e).array;
      return named(load(e.type(), array, toIndex(step_.counter) * index(bytesOf(e.type())), boolean(true)), name);
    });
    rewriteAll(step_.statements, std::ref(toSeries));
  }

  /// The sizes of buffers that take turns are mostly equal, and what is set under a test mostly stays.
  bool mostlyStays(Expr scalar) const {
    const Expr now = HostState().valueOf(scalar), next = state_.valueOf(scalar);
    return next == now || (isHostScalar(next) && isInteger(next.type())) ||
           (next.is(Op::Select) && (next[1] == now || next[2] == now));
  }

  /// What the kernels hand back is worked out in each step, into an element of its own.
  void storeResults() {
    Body results;
    bool hasResults = false;
    for (LiveOut &liveOut : region_.liveOuts) {
      if (!liveOut.value->loads)
        continue;
      hasResults = true;
      if (!loop_.looksAhead) // Otherwise each step gets its own at once.
        loop_.inputs.push_back({liveOut.address, liveOut.address});
      if (liveOut.value.is(Op::Load) && liveOut.value[0].is(Op::Temporary))
        continue;
      const Element last = temporaryElement(liveOut.address->name + "_last", liveOut.value.type());
      results.stores.push_back(last.write(liveOut.value, liveOut.site));
      liveOut.value = last.read();
    }
    loop_.looksAhead &= hasResults;
    if (!results.stores.empty())
      step_.statements.emplace_back(std::move(results));
  }

  void findInputs() {
    walk(rootsOf(step_.statements), [&](Expr e) {
      const bool isInput = isHostScalar(e) || e.type() == Type::Pointer;
      if (isInput && !e.is(Op::Table) && !isLocalArray(e) && !e.is(Op::Temporary) &&
          std::ranges::count(loop_.series, e, &HostLoop::Series::array) == 0)
        inputs_[HostState().valueOf(e)] = e;
      return !isInput && e != step_.counter;
    });
  }

  /// The input whose value this one has in the next step.
  Expr successorOf(Expr input) const {
    const Expr next = state_.valueOf(input);
    if (inputs_.contains(next))
      return inputs_.at(next);
    // `grids[t % 2]` and `grids[(t + 1) % 2]` are spelt alike only once t has a value.
    const auto sampled = [](Expr e) {
      return Rewriter(
          [](Expr part) { return part.is(Op::Field) && isInteger(part.type()) ? zero(part.type()) : part; })(e);
    };
    for (const auto &[spelling, other] : inputs_)
      if (sampled(spelling) == sampled(next))
        return other;
    return {};
  }

  /// What an input is so many steps later, in terms of the inputs now. Empty if that takes anything but integers among
  /// them.
  Expr after(std::int64_t steps, Expr input) const {
    Expr value = HostState().valueOf(input);
    while (steps-- > 0)
      value = state_.valueOf(value);
    value = Rewriter({}, [&](Expr e) { return inputs_.contains(e) ? inputs_.at(e) : Expr(); })(value);
    const bool isKnown = std::ranges::all_of(hostScalarsOf({&value, 1}), [&](Expr scalar) {
      return isInteger(scalar.type()) && std::ranges::count(inputs_ | std::views::values, scalar) > 0;
    });
    return isKnown && !value->loads ? value : Expr();
  }

  /// The input, and those that its later values are worked out from. None if one of them cannot be followed.
  std::vector<Expr> numbersBehind(Expr input) const {
    std::vector<Expr> numbers = {input};
    for (size_t i = 0; i < numbers.size(); ++i) {
      const Expr next = after(1, numbers[i]);
      if (!next)
        return {};
      for (const Expr scalar : hostScalarsOf({&next, 1}))
        if (std::ranges::count(numbers, scalar) == 0)
          numbers.push_back(scalar);
    }
    return numbers;
  }

  /// After how many steps they all come back to 0, 1, 2 and so on. Zero if they do not.
  std::int64_t periodOf(const std::vector<Expr> &numbers) const {
    Substitution sample;
    for (const Expr number : numbers)
      sample.emplace(number, integer(number.type(), std::ssize(sample)));
    for (std::int64_t period = 1; period <= kMaxLevels; ++period)
      if (std::ranges::all_of(numbers, [&](Expr n) { return substitute(after(period, n), sample) == sample.at(n); }))
        return period;
    return 0;
  }

  bool followLevel(Expr input) {
    const std::vector<Expr> numbers = input.is(Op::Distance) ? std::vector<Expr>{} : numbersBehind(input);
    bool isSize = false; // or takes turns with one
    forEachBody(step_.statements, [&](const Body &, const std::vector<const Loop *> &loops) {
      for (const Loop *loop : loops)
        for (const Expr scalar : hostScalarsOf(loop->counter->operands))
          isSize |= std::ranges::count(numbers, scalar) > 0;
    });
    if (isSize)
      return false;
    const std::int64_t period = periodOf(numbers);
    if (period < 2)
      return false;
    const Expr phase = binary(Op::Rem, step_.counter, integer(Type::I32, period));
    // Each later value as well, so that `(now + 1) % 2` is `now` again in the next step.
    for (std::int64_t first = 0; first < period; ++first) {
      Expr value = after(first, input);
      for (std::int64_t later = 1; later < period; ++later)
        value = select(equal(phase, integer(Type::I32, later)), after((first + later) % period, input), value);
      inStep_.try_emplace(after(first, input), value);
    }
    for (const Expr number : numbers) {
      loop_.inputs.push_back({toIndex(number), toIndex(after(1, number))});
      if (const Expr comesBack = equal(after(period, number), number); !isTrue(comesBack))
        region_.checks.push_back({either(equal(loop_.steps, integer(Type::I32, 1)), comesBack),
                                  "'" + number->name + "' does not take turns"});
    }
    return true;
  }

  /// Whether a step that runs ahead could touch other elements than those so far, or needs the host's math library.
  bool steersSteps(Expr counter) const {
    std::vector<Expr> steering;
    for (const Expr e : collect(rootsOf(step_.statements), Op::Load))
      steering.insert(steering.end(), {e[1], e[2]});
    std::ranges::copy_if(collect(rootsOf(step_.statements), Op::Call), std::back_inserter(steering), isInvariant);
    std::ranges::copy(collect(rootsOf(step_.statements), Op::Counter), std::back_inserter(steering));
    forEachBody(step_.statements, [&](const Body &body, const std::vector<const Loop *> &) {
      for (const Store &store : body.stores)
        steering.insert(steering.end(), {store.bytes, store.guard});
    });
    bool steers = false;
    walk(steering, [&](Expr e) {
      steers |= e == counter;
      const bool takesTurns = (e.is(Op::Rem) && asInteger(e[1]) == 2) || (e.is(Op::And) && asInteger(e[1]) == 1);
      return !takesTurns;
    });
    return steers;
  }

  bool follow(Expr input) {
    if (input.type() == Type::Pointer)
      return followBuffer(input);
    const Expr now = HostState().valueOf(input), next = state_.valueOf(input);
    if (next != now && followLevel(input))
      return true;
    if (mostlyStays(input)) {
      loop_.inputs.push_back({input, input});
      return true;
    }
    const bool counts = isInteger(input.type()) && bytesOf(input.type()) >= 4 && !next->loads;
    const auto stride = counts ? (toResidue(next) - toResidue(now)).asConstant() : std::nullopt;
    if (!stride || (loop_.looksAhead && steersSteps(input)))
      return false;
    loop_.inputs.push_back({toIndex(input), toIndex(input) + index(*stride)});
    inStep_[input] = input + convert(input.type(), step_.counter) * integer(input.type(), *stride);
    return true;
  }

  bool followBuffer(Expr buffer) {
    Ring ring;
    for (Expr member = buffer; ring.arrays.empty() || member != buffer; member = successorOf(member)) {
      if (!member || ring.arrays.size() == kLargestRing)
        return false;
      ring.arrays.push_back(member);
    }
    loop_.inputs.push_back({buffer, successorOf(buffer)});
    if (ring.arrays.size() == 1 || inStep_.contains(buffer))
      return true;
    for (const Expr member : ring.arrays)
      ring.roles.push_back(inStep_[member] = fresh(Op::Param, Type::Pointer, member->name));
    step_.rings.push_back(ring);
    return std::ranges::none_of(ring.arrays, [&](Expr member) { return isUsedAsValue(member); });
  }

  /// As in a comparison, and not only to load and store.
  bool isUsedAsValue(Expr pointer) const {
    bool found = false;
    walk(rootsOf(step_.statements), [&](Expr e) {
      found |= !e.is(Op::Load) && !isHostScalar(e) && std::ranges::count(e->operands, pointer) > 0;
      return !isHostScalar(e) && e.type() != Type::Pointer;
    });
    return found;
  }

  Region region_;
  HostState state_;
  HostLoop loop_;
  Loop step_;
  Substitution inputs_; // by their spelling
  Substitution inStep_;
};

} // namespace

std::variant<RepeatedRegion, std::string> repeatInHostLoop(const Region &region, const LoopContext &context) {
  return StepRepeater(region, context).run();
}

} // namespace systole
