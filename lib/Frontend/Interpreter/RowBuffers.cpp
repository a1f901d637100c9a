// The Interpreter's choice between two readings of a local array. Most belong to one cell, and become variables. One
// that a row fills, as the row's own cells are stored, stays an array, which exists only on the device.
#include "Interpreter.h"
#include "Outlining/Liveness.h"
#include "Syntax.h"
#include "systole/IR/Rewrite.h"

namespace systole {
namespace {

constexpr std::int64_t kMaxTemporaryBytes = 2048, kMaxElementsOfCell = 32;

bool isRowBuffer(Expr array, const Region &region) {
  size_t own = 0, others = 0; // how deep the stores lie
  bool isFilled = false;
  std::vector<Expr> roots = expressionsOf(region);
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Store &store : body.stores) {
      size_t &depth = store.array == array ? own : others;
      depth = std::max(depth, store.array.is(Op::Temporary) ? 0 : loops.size());
      isFilled |= store.array == array && loops.size() > 1 && dependsOn(store.bytes, loops.back()->counter) &&
                  tripsOf(loops.back()->counter).value_or(INT64_MAX) > kMaxElementsOfCell;
    }
  });
  // The host has no address for it, and nothing would bound what the data picks from it.
  bool isPlain = llvm::none_of(region.liveOuts, [&](const LiveOut &liveOut) { return liveOut.value == array; });
  walk(roots,
       [&](Expr e) { return isPlain &= !llvm::is_contained(e->operands, array) || (e.is(Op::Load) && !isData(e[1])); });
  return isFilled && own <= others && isPlain;
}

} // namespace

/// Empty unless it may be a row buffer.
Expr Interpreter::localArrayFor(const clang::VarDecl *variable) {
  const clang::QualType type = variable->getType(), element = context_.getBaseElementType(type);
  if (!type->isArrayType() || variable->hasInit() || temporaries_.contains(variable) || !element->isArithmeticType() ||
      element.isVolatileQualified() ||
      (frame().function &&
       llvm::count_if(frames_, [&](const Frame &some) { return some.function == frame().function; }) > 1) ||
      (type->isConstantSizeType() &&
       context_.getTypeSizeInChars(type) <= context_.getTypeSizeInChars(element) * kMaxElementsOfCell))
    return {};
  Expr &array = localArrays_[variable];
  return array = array ? array : localArray(variable->getNameAsString());
}

std::set<const clang::ValueDecl *> Interpreter::likelyTemporaries(const Region *region) const {
  std::set<const clang::ValueDecl *> found;
  for (Expr array : machine_.storedArrays()) {
    const auto outsider = outsiders_.find(array.is(Op::Member) ? array[0] : array);
    if (outsider == outsiders_.end())
      continue;
    const clang::QualType type = outsider->second->getType();
    if (!type->isIncompleteType() && type->isConstantSizeType() &&
        context_.getTypeSizeInChars(type).getQuantity() <= kMaxTemporaryBytes &&
        !isLiveAfter(outsider->second, marked_) && !(region && isRowBuffer(array, *region)))
      found.insert(outsider->second);
  }
  for (const auto &[variable, array] : localArrays_)
    if (!region || !isRowBuffer(array, *region))
      found.insert(variable);
  return found;
}

bool Interpreter::tookForRowBuffer(const std::set<const clang::ValueDecl *> &temporaries) const {
  return llvm::any_of(localArrays_, [&](const auto &local) { return temporaries.contains(local.first); });
}

} // namespace systole
