// The Interpreter's account of the arrays that nothing reads after the region.
#include "Interpreter.h"
#include "Outlining/Liveness.h"
#include "Syntax.h"
#include "systole/IR/Naming.h"
#include "systole/IR/Rewrite.h"

namespace systole {

void Interpreter::findScratch(Region &region, const std::vector<Request<std::string>> &named) const {
  std::set<Expr> written;
  forEachBody(region.statements, [&](const Body &body, const std::vector<const Loop *> &) {
    for (const Store &store : body.stores)
      written.insert(store.array);
  });
  for (const Expr array : written) {
    if (isLocalArray(array))
      region.scratch.insert(array);
    const auto owner = outsiders_.find(array.is(Op::Member) || array.is(Op::Field) ? array[0] : array);
    if (owner == outsiders_.end())
      continue;
    const clang::QualType type = owner->second->getType();
    if (array.is(Op::Field)
            ? isStandard(type, "vector") && !areElementsLiveAfter(owner->second, marked_)
            : (type->isArrayType() || isStandard(type, "array")) && !isLiveAfter(owner->second, marked_))
      region.scratch.insert(array);
  }
  for (const Request<std::string> &name : named) {
    const auto isMeant = [&](Expr array) {
      const auto table = std::ranges::find(region.rowTables, array, &RowTable::array);
      return isReachedThrough(table != region.rowTables.end() ? table->entries : array, name.value);
    };
    if (llvm::none_of(written, isMeant))
      throw Refusal{name.clause, fmt::format("'{}' is not an array that this region writes", name.value),
                    "name only those in scratch()"};
    llvm::copy_if(written, std::inserter(region.scratch, region.scratch.end()), isMeant);
  }
  // After a swap, another variable leads to it.
  for (const LiveOut &liveOut : region.liveOuts)
    if (liveOut.value.type() == Type::Pointer)
      walk(liveOut.value, [&](Expr e) {
        std::erase_if(region.scratch,
                      [&](Expr array) { return array == e || (array.is(Op::Member) && array[0] == e); });
        return !e.is(Op::Field);
      });
}

} // namespace systole
