// A table of offsets that is not constant to the compiler, such as a global `int dx[] = {-1, 0, 1}`, most likely still
// holds what it was declared with. The call checks that. See test/differential/likely_tables.cpp.
#include "Interpreter.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

namespace systole {
namespace {

using llvm::dyn_cast;

constexpr size_t kMaxElements = 128;

const clang::Expr *initializerOf(const clang::ValueDecl *declared) {
  if (const auto *variable = dyn_cast<clang::VarDecl>(declared)) // An annotated one may be __managed__.
    return llvm::isa<clang::ParmVarDecl>(variable) || variable->hasAttr<clang::AnnotateAttr>()
               ? nullptr
               : variable->getAnyInitializer();
  const auto *field = dyn_cast<clang::FieldDecl>(declared);
  const auto *record = field ? dyn_cast<clang::CXXRecordDecl>(field->getParent()) : nullptr;
  if (!record)
    return nullptr;
  for (const clang::CXXConstructorDecl *constructor : record->ctors())
    if (const clang::FunctionDecl *defined = constructor->getDefinition())
      for (const clang::CXXCtorInitializer *given : llvm::cast<clang::CXXConstructorDecl>(defined)->inits())
        if (given->getMember() == field && given->isWritten())
          return given->getInit();
  return field->getInClassInitializer();
}

/// The list in braces, if that is all that a vector is made from.
const clang::Expr *withoutVector(const clang::Expr *initializer) {
  const auto *made = dyn_cast<clang::CXXConstructExpr>(initializer->IgnoreImplicit());
  const auto *list = made && made->getNumArgs() > 0 && isStandard(made->getType(), "vector")
                         ? dyn_cast<clang::CXXStdInitializerListExpr>(made->getArg(0)->IgnoreImplicit())
                         : nullptr;
  return list ? list->getSubExpr() : initializer;
}

/// False if the list leaves some out, as `{0}` does for a table that is filled later.
bool addLeaves(const clang::Expr *initializer, std::vector<const clang::Expr *> &leaves) {
  const auto *list = dyn_cast<clang::InitListExpr>(initializer->IgnoreImplicit());
  if (!list) {
    leaves.push_back(initializer);
    return leaves.size() <= kMaxElements && initializer->getType()->isIntegerType() &&
           initializer->getType()->getCanonicalTypeUnqualified() == leaves[0]->getType()->getCanonicalTypeUnqualified();
  }
  return !list->hasArrayFiller() &&
         llvm::all_of(list->inits(), [&](const clang::Expr *part) { return part && addLeaves(part, leaves); });
}

} // namespace

void Interpreter::noteTable(const clang::ValueDecl *declared, Expr address) {
  const clang::QualType type = declared->getType();
  if (!address.is(Op::Member) || !isInvariant(address))
    return;
  if (isStandard(type, "vector"))
    declaredTables_.emplace(intern(Op::Field, Type::Pointer, {address[0], index(address->value)}), declared);
  else if (type->isConstantArrayType() || isStandard(type, "array"))
    declaredTables_.emplace(split(address).base, declared);
}

/// Empty unless it is a constant, or sums and products of sizes that the region has read, as in `-w + 1`.
Expr Interpreter::likelyValueOf(const clang::Expr *element, bool isLocal) {
  if (element->isValueDependent() || context_.getTypeSize(element->getType()) > 64)
    return {};
  if (clang::Expr::EvalResult folded; element->EvaluateAsInt(folded, context_))
    return integer(typeOf(element->getType(), element), static_cast<std::int64_t>(folded.Val.getInt().getZExtValue()));
  const auto isOdd = [&](const clang::Stmt *part) {
    if (const auto *name = dyn_cast<clang::DeclRefExpr>(part))
      return !name->getType()->isIntegerType() || name->refersToEnclosingVariableOrCapture() ||
             !addresses_.contains(name->getDecl());
    if (const auto *member = dyn_cast<clang::MemberExpr>(part))
      return !outerThis_ || !llvm::isa<clang::CXXThisExpr>(member->getBase()) || !member->getType()->isIntegerType();
    if (const auto *binary = dyn_cast<clang::BinaryOperator>(part))
      return !binary->isAdditiveOp() && binary->getOpcode() != clang::BO_Mul;
    if (const auto *unary = dyn_cast<clang::UnaryOperator>(part))
      return !unary->isArithmeticOp();
    return !llvm::isa<clang::IntegerLiteral, clang::ParenExpr, clang::CastExpr, clang::CXXThisExpr>(part);
  };
  try {
    return isLocal && !anyIn(element, isOdd) ? evaluate(element) : Expr();
  } catch (const Refusal &) {
    return {};
  }
}

void Interpreter::noteLikelyTables(Region &region) {
  const std::vector<Expr> roots = expressionsOf(region), scalars = hostScalarsOf(roots);
  std::set<Expr> read;
  for (const Expr element : collect(roots, Op::Load))
    read.insert(element[0]);
  for (const auto &[array, declared] : std::map(declaredTables_)) {
    const clang::Expr *initializer = read.contains(array) ? initializerOf(declared) : nullptr;
    std::vector<const clang::Expr *> leaves;
    if (!initializer || !addLeaves(withoutVector(initializer), leaves) || leaves.size() < 2)
      continue;
    std::vector<Expr> elements;
    elements.reserve(leaves.size());
    for (const clang::Expr *leaf : leaves)
      elements.push_back(likelyValueOf(leaf, declared->getDeclContext() == marked_.function));
    const auto isKnown = [&](Expr element) {
      return element && isInvariant(element) && collect(element, Op::Unknown).empty() &&
             std::ranges::includes(scalars, hostScalarsOf({&element, 1}));
    };
    const std::string name = declared->getNameAsString();
    if (llvm::all_of(elements, isKnown))
      region.likelyTables[array] = {name, named(intern(Op::Table, Type::Pointer, std::move(elements)), name)};
  }
}

} // namespace systole
