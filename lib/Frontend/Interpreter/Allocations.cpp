// Memory that a region allocates for itself, by a vector, `new` or `malloc`. It exists only on the device, as one array
// for each place in the source, which the steps of a time loop share.
#include "Interpreter.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

namespace systole {
namespace {

constexpr const char *kReason = "this allocates or frees memory in each cell";
constexpr const char *kRemedy = "allocate before the region, or use a local array of constant size";

bool isOfTheLibrary(const clang::CallExpr *call, llvm::StringRef name) {
  const clang::FunctionDecl *function = call ? call->getDirectCallee() : nullptr;
  return function && function->isExternC() && !function->hasBody() && function->getName() == name;
}

} // namespace

Expr Interpreter::allocateOnDevice(const std::string &name, Expr bytes, const clang::Expr *where, int part) {
  const Site at = site(where);
  if (machine_.loopDepth() > 1)
    refuse(where, kReason, kRemedy);
  if (!machine_.isInTrial() && isData(bytes))
    refuse(where, "the size of this allocation depends on what the region computes", "make it before the region");
  machine_.branch(less(bytes, index(0)), [&] { machine_.trap(at); });

  std::vector<unsigned> calls = {static_cast<unsigned>(part)};
  for (const Frame &caller : frames_)
    calls.push_back(caller.call.getRawEncoding());
  Allocation &allocation = allocations_[{where, calls}];
  if (!allocation.array)
    allocation = {localArray(name), at};
  allocation.isInALoop |= machine_.isInALoop();
  if (isInvariant(bytes))
    objectBytes_[allocation.array] = bytes;
  machine_.forgetPointersInto({allocation.array},
                              unknown(Type::Pointer, {at, "what this allocated the last time is still in use",
                                                      "allocate both buffers before the region, and exchange them"}));
  return elementAt(allocation.array, index(0));
}

Expr Interpreter::evaluateAllocation(const clang::Expr *e) {
  const auto *made = llvm::dyn_cast<clang::CXXNewExpr>(e);
  const auto *cast = llvm::dyn_cast<clang::CastExpr>(e);
  const auto *call = cast ? llvm::dyn_cast<clang::CallExpr>(cast->getSubExpr()->IgnoreParens()) : nullptr;
  const bool isCleared = isOfTheLibrary(call, "calloc") ||
                         (made && llvm::isa_and_nonnull<clang::ImplicitValueInitExpr>(made->getInitializer()));
  if ((!made && !isCleared && !isOfTheLibrary(call, "malloc")) || !e->getType()->isPointerType())
    return {};
  const clang::QualType element = e->getType()->getPointeeType();
  const clang::Expr *count = made ? made->getArraySize().value_or(nullptr) : call->getArg(0);
  if (!count || element->isIncompleteType() || !element->isConstantSizeType() || !element.isTrivialType(context_) ||
      (made && (made->getNumPlacementArgs() > 0 || !made->getOperatorNew()->isReplaceableGlobalAllocationFunction() ||
                (made->hasInitializer() && !isCleared))))
    refuse(e, kReason, kRemedy);
  const Expr size = sizeOf(element, e);
  Expr bytes = toIndex(evaluate(count));
  if (made || isCleared)
    bytes = bytes * (made ? size : toIndex(evaluate(call->getArg(1))));
  const Expr first = allocateOnDevice("allocated", bytes, e);
  if (isCleared)
    repeat(
        divideExactly(bytes, size->value).value_or(binary(Op::Div, bytes + size - index(1), size)),
        [&](Expr i) { clear(advance(first, i, element, e), element, e); }, e);
  return first;
}

bool Interpreter::evaluateRelease(const clang::Expr *e) {
  const auto *deleted = llvm::dyn_cast<clang::CXXDeleteExpr>(e);
  const auto *call = llvm::dyn_cast<clang::CallExpr>(e);
  if (!deleted && !isOfTheLibrary(call, "free"))
    return false;
  const Expr pointer = evaluate(deleted ? deleted->getArgument() : call->getArg(0));
  if (pointer != zero(Type::Pointer) && !isLocalArray(split(pointer).base))
    refuse(e, "this frees memory that the region has not allocated", "free it after the region");
  return true;
}

/// The cells of a loop could not share one array.
void Interpreter::checkAllocations(const Region &region) const {
  std::map<Expr, const Loop *> outermost;
  std::set<const Loop *> aroundNests;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &loops) {
    for (const Store &store : loops.empty() ? std::vector<Store>{} : body.stores)
      if (isLocalArray(store.array))
        outermost[store.array] = loops.front();
      else if (loops.size() > 1 && !store.array.is(Op::Temporary))
        aroundNests.insert(loops.front());
  });
  for (const auto &[place, allocation] : allocations_) {
    const Expr array = allocation.array;
    if (allocation.isInALoop && outermost.contains(array) && !aroundNests.contains(outermost.at(array)))
      throw Refusal{allocation.site, kReason, kRemedy};
    bool escapes = llvm::any_of(region.liveOuts, [&](const LiveOut &liveOut) { return liveOut.value == array; });
    walk(expressionsOf(region),
         [&](Expr e) { return !(escapes |= !e.is(Op::Load) && llvm::is_contained(e->operands, array)); });
    if (escapes)
      throw Refusal{allocation.site, "this memory outlives the region, or its address matters",
                    "allocate it before the region"};
  }
}

} // namespace systole
