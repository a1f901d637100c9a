// memcpy, memmove, memset and the search for an extreme, as loops over elements.
#include "Interpreter.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/Symbolic/Bits.h"
#include "systole/Symbolic/LoopRunner.h"

namespace systole {
namespace {

/// Whether `to` lies in the same array as `from`, and less than `bytes` after it.
Expr runsInto(Expr from, Expr to, Expr bytes) {
  if (from.is(Op::Select))
    return select(from[0], runsInto(from[1], to, bytes), runsInto(from[2], to, bytes));
  if (to.is(Op::Select))
    return select(to[0], runsInto(from, to[1], bytes), runsInto(from, to[2], bytes));
  if (split(from).base != split(to).base)
    return boolean(false);
  const Expr gap = collectTerms(distance(to, from, 1));
  return both(less(index(0), gap), less(gap, bytes));
}

} // namespace

/// The scalar type that fills an object of this type, or bytes if there is no such one.
Type Interpreter::unitOf(clang::QualType type, const clang::Stmt *where) {
  type = context_.getBaseElementType(type);
  if (type->isIncompleteType())
    return Type::U8;
  if (!isAggregate(type))
    return typeOf(type, where);
  std::set<Type> units;
  std::int64_t bytes = 0;
  forEachPart(type, where, [&](std::int64_t, clang::QualType part) {
    units.insert(unitOf(part, where));
    bytes += context_.getTypeSizeInChars(part).getQuantity();
  });
  return units.size() == 1 && sizeOf(type, where) == index(bytes) ? *units.begin() : Type::U8;
}

void Interpreter::repeat(Expr times, const std::function<void(Expr)> &action, const clang::Stmt *where) {
  const Expr counter = machine_.allocate("element", 8, true);
  const Site at = site(where);
  machine_.write(counter, index(0), at);
  const SourceLoop loop = {at, [&] { return less(machine_.read(Type::I64, counter, at), times); },
                           [&](const Machine::Label &) {
                             const Expr i = machine_.read(Type::I64, counter, at);
                             action(i);
                             machine_.write(counter, i + index(1), at);
                           }};
  LoopRunner(machine_, loop).run();
}

Expr Interpreter::pointerIn(const clang::Expr *plainIterator) {
  const Expr copy = allocate(plainIterator->getType(), "", plainIterator);
  initialize(copy, plainIterator->getType(), plainIterator);
  return machine_.read(Type::Pointer, copy, site(plainIterator));
}

/// The value of `*std::max_element(first, last)`; empty for anything else. The library's own loop carries a pointer,
/// and so is no reduction.
Expr Interpreter::extremeElement(const clang::Expr *element) {
  const auto *unary = llvm::dyn_cast<clang::UnaryOperator>(element->IgnoreParens());
  const auto *star = llvm::dyn_cast<clang::CXXOperatorCallExpr>(element->IgnoreParens());
  const clang::Expr *place = unary && unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr()
                             : star && star->getOperator() == clang::OO_Star && star->getNumArgs() == 1
                                 ? star->getArg(0)
                                 : nullptr;
  const auto *search = place ? llvm::dyn_cast<clang::CallExpr>(place->IgnoreImplicit()->IgnoreParens()) : nullptr;
  const clang::FunctionDecl *function = search ? search->getDirectCallee() : nullptr;
  const std::string name = function && function->isInStdNamespace() ? function->getNameAsString() : "";
  const clang::QualType type = element->getType();
  if ((name != "max_element" && name != "min_element") || search->getNumArgs() != 2 || !type->isRealType() ||
      !isPlainIterator(search->getType()))
    return {};
  const Expr first = pointerIn(search->getArg(0)), last = pointerIn(search->getArg(1));
  const Expr best = allocate(type.getUnqualifiedType(), name == "max_element" ? "greatest" : "least", search);
  write(best, type, read(first, type, search), search);
  const auto consider = [&](Expr i) {
    const Expr known = read(best, type, search), next = read(advance(first, i, type, search), type, search);
    write(best, type, select(name == "max_element" ? less(known, next) : less(next, known), next, known), search);
  };
  repeat(distance(last, first, bytesOf(typeOf(type, search))), consider, search);
  const Expr value = read(best, type, search);
  machine_.discard(best);
  return value;
}

Expr Interpreter::callOnBlock(unsigned builtin, const clang::CallExpr *e) {
  const auto unitAt = [&](const clang::Expr *pointer) {
    while (pointer->getType()->isVoidPointerType() && llvm::isa<clang::CastExpr>(pointer->IgnoreParens()))
      pointer = llvm::cast<clang::CastExpr>(pointer->IgnoreParens())->getSubExpr();
    return pointer->getType()->isPointerType() ? unitOf(pointer->getType()->getPointeeType(), e) : Type::U8;
  };
  const bool fills = builtin == clang::Builtin::BImemset;
  const Expr to = evaluate(e->getArg(0)), from = evaluate(e->getArg(1));
  const Polynomial bytes = toPolynomial(evaluate(e->getArg(2)), 64);
  const Site at = site(e);

  // The smaller unit serves both sides, and is aligned on both.
  Type written = unitAt(e->getArg(0)), read = fills ? written : unitAt(e->getArg(1));
  if (bytesOf(read) != bytesOf(written))
    read = written = bytesOf(read) < bytesOf(written) ? read : written;
  if (bytes.content() % bytesOf(written) != 0)
    read = written = Type::U8;
  const Expr size = index(bytesOf(written)), count = bytes.dividedBy(bytesOf(written)).toExpr();

  const auto valueAt = [&](Expr i) {
    if (!fills)
      return reinterpret(machine_.read(read, elementAt(from, i * size), at), written, at);
    std::vector<Piece> copies(static_cast<size_t>(bytesOf(written)));
    for (std::int64_t place = 0; Piece &copy : copies)
      copy = {convert(Type::U8, from), place++};
    return asInteger(from) == 0 ? zero(written) : assemble(written, copies, at);
  };
  const auto move = [&](Expr i) { machine_.write(elementAt(to, i * size), valueAt(i), at); };
  machine_.branch(
      builtin == clang::Builtin::BImemmove ? runsInto(from, to, bytes.toExpr()) : boolean(false),
      [&] { repeat(count, [&](Expr i) { move(count - index(1) - i); }, e); }, [&] { repeat(count, move, e); });
  return to;
}

} // namespace systole
