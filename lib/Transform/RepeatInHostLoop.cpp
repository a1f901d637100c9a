#include "systole/Transform/RepeatInHostLoop.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Temporary.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kLargestRing = 6;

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
    storeResults();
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
  /// What the kernels hand back is worked out in each step, into an element of its own.
  void storeResults() {
    Body results;
    for (LiveOut &liveOut : region_.liveOuts) {
      if (!liveOut.value->loads)
        continue;
      loop_.inputs.push_back({liveOut.address, liveOut.address});
      if (liveOut.value.is(Op::Load) && liveOut.value[0].is(Op::Temporary))
        continue;
      const Element last = temporaryElement(liveOut.address->name + "_last", liveOut.value.type());
      results.stores.push_back(last.write(liveOut.value, liveOut.site));
      liveOut.value = last.read();
    }
    loop_.looksAhead &= !loop_.inputs.empty();
    if (!results.stores.empty())
      step_.statements.emplace_back(std::move(results));
  }

  void findInputs() {
    walk(rootsOf(step_.statements), [&](Expr e) {
      const bool isInput = isHostScalar(e) || e.type() == Type::Pointer;
      if (isInput && !e.is(Op::Table) && !e.is(Op::Temporary))
        inputs_[HostState().valueOf(e)] = e;
      return !isInput;
    });
  }

  /// The input whose value this one has in the next step.
  Expr successorOf(Expr input) const {
    const auto found = inputs_.find(state_.valueOf(input));
    return found == inputs_.end() ? Expr() : found->second;
  }

  bool follow(Expr input) {
    if (input.type() == Type::Pointer)
      return followBuffer(input);
    const Expr now = HostState().valueOf(input), next = state_.valueOf(input);
    // The sizes of buffers that take turns are mostly equal, and what is set under a test mostly stays.
    if (next == now || isHostScalar(next) || (next.is(Op::Select) && (next[1] == now || next[2] == now))) {
      loop_.inputs.push_back({input, input});
      return true;
    }
    const bool counts = isInteger(input.type()) && bytesOf(input.type()) >= 4 && !next->loads;
    const auto stride = counts ? (toResidue(next) - toResidue(now)).asConstant() : std::nullopt;
    // Steps that run ahead would read past the end of a table of sources.
    if (!stride || loop_.looksAhead)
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
