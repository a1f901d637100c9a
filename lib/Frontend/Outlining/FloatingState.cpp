#include "FloatingState.h"

#include "Syntax.h"
#include "systole/IR/Rewrite.h"

namespace systole {
namespace {

/// Whether the code after the region looks at errno before it calls anything that might set it.
bool readsErrnoNext(const Marked &marked) {
  bool isLater = false;
  for (const clang::Stmt *next : marked.ancestors.back()->children()) {
    if (!std::exchange(isLater, isLater || next == marked.written().back()))
      continue;
    bool isErrno = false;
    if (anyIn(next, [&](const clang::Stmt *code) {
          const auto *call = llvm::dyn_cast<clang::CallExpr>(code);
          isErrno = call && mentions(call, "__errno_location");
          return call != nullptr;
        }))
      return isErrno;
  }
  return false;
}

} // namespace

void checkFloatingState(const Region &region, const Marked &marked) {
  const clang::Stmt *body = marked.function->getBody();
  const bool readsFlags = mentions(body, "fetestexcept") || mentions(body, "fegetexceptflag");
  if (!readsFlags && !(marked.function->getASTContext().getLangOpts().MathErrno && readsErrnoNext(marked)))
    return;
  for (const Expr root : expressionsOf(region))
    walk(root, [&](Expr e) {
      if (isFloat(e.type()) && (e.is(Op::Call) || (readsFlags && e->op >= Op::Convert)))
        throw Refusal{region.site,
                      fmt::format("this function looks at {}, which a kernel's arithmetic does not set",
                                  readsFlags ? "the floating-point exception flags" : "errno"),
                      "test the results with isnan() or isinf() instead"};
      return true;
    });
}

} // namespace systole
