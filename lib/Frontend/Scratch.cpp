// The Interpreter's account of the arrays that nothing reads after the region.
#include "Interpreter.h"
#include "Liveness.h"
#include "systole/IR/Naming.h"
#include "systole/IR/Rewrite.h"

namespace systole {
namespace {

bool isStandard(clang::QualType type, llvm::StringRef name) {
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record && record->isInStdNamespace() && record->getIdentifier() && record->getName() == name;
}

} // namespace

void Interpreter::findScratch(Region &region, const std::vector<Request<std::string>> &named) const {
  std::set<Expr> written;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      written.insert(store.array);
  });
  for (const Expr array : written) {
    const auto owner = outsiders_.find(array.is(Op::Member) || array.is(Op::Field) ? array[0] : array);
    if (owner == outsiders_.end())
      continue;
    const clang::QualType type = owner->second->getType();
    const bool owns =
        array.is(Op::Field) ? isStandard(type, "vector") : type->isArrayType() || isStandard(type, "array");
    if (owns && !isLiveAfter(owner->second, marked_))
      region.scratch.insert(array);
  }
  for (const Request<std::string> &name : named) {
    const auto isMeant = [&](Expr array) { return isReachedThrough(array, name.value); };
    if (llvm::none_of(written, isMeant))
      throw Refusal{name.clause, fmt::format("'{}' is not an array that this region writes", name.value),
                    "name only those in scratch()"};
    llvm::copy_if(written, std::inserter(region.scratch, region.scratch.end()), isMeant);
  }
  // After a swap, another variable leads to it.
  for (const LiveOut &liveOut : region.liveOuts)
    if (liveOut.value.type() == Type::Pointer)
      walk(liveOut.value, [&](Expr e) { return region.scratch.erase(e), true; });
}

} // namespace systole
