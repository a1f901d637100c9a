#include "Addresses.h"

#include "Libraries.h"
#include "Syntax.h"

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

/// For a part of a macro, such as the `g->rows` in `U(y, x)`. Empty unless it is of plain names that no macro changes.
std::string respelled(const clang::Expr *e, const clang::ASTContext &context) {
  const auto isPlainName = [](const clang::ValueDecl *decl) {
    return decl->getIdentifier() && !decl->getIdentifier()->hadMacroDefinition();
  };
  const auto isOdd = [&](const Stmt *part) {
    if (const auto *name = dyn_cast<clang::DeclRefExpr>(part))
      return name->hasQualifier() || name->hasExplicitTemplateArgs() || !isPlainName(name->getDecl()) ||
             !isa<clang::VarDecl, clang::EnumConstantDecl>(name->getDecl());
    if (const auto *member = dyn_cast<clang::MemberExpr>(part))
      return member->hasQualifier() || !isa<clang::FieldDecl>(member->getMemberDecl()) ||
             !isPlainName(member->getMemberDecl());
    return !isa<clang::IntegerLiteral, clang::ParenExpr, clang::ImplicitCastExpr, clang::ArraySubscriptExpr,
                clang::BinaryOperator, clang::CXXThisExpr>(part);
  };
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (!anyIn(e, isOdd))
    e->printPretty(stream, nullptr, context.getPrintingPolicy());
  return text;
}

} // namespace

bool Addresses::isOwn(const clang::Expr *object) const {
  object = object->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<clang::MemberExpr>(object))
    return !member->isArrow() && !member->getMemberDecl()->getType()->isReferenceType() &&
           isa<clang::FieldDecl>(member->getMemberDecl()) && isOwn(member->getBase());
  if (const auto *element = dyn_cast<clang::ArraySubscriptExpr>(object))
    return element->getBase()->IgnoreImpCasts()->getType()->isArrayType() && isOwn(element->getBase());
  const auto *name = dyn_cast<clang::DeclRefExpr>(object);
  const auto *variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return object->isPRValue() || isa<clang::StringLiteral>(object) ||
         (own_.contains(variable) && variable->hasLocalStorage() && !variable->getType()->isReferenceType());
}

bool Addresses::mayBeResident(const clang::Expr *object) const {
  if (const auto *name = dyn_cast<clang::DeclRefExpr>(object);
      name && isa<clang::VarDecl>(name->getDecl()) && name->getDecl()->getType()->isScalarType())
    return false;
  const auto *call = dyn_cast<clang::CallExpr>(object);
  const auto *binary = dyn_cast<clang::BinaryOperator>(object);
  const auto *unary = dyn_cast<clang::UnaryOperator>(object);
  const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return !isOwn(object) && !(binary && binary->isAssignmentOp()) && !(unary && unary->isIncrementDecrementOp()) &&
         !(callee && isTheLibrarys(callee) && llvm::is_contained({"min", "max", "clamp"}, callee->getNameAsString()));
}

bool Addresses::isFixed(const clang::Expr *object) const {
  object = object->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<clang::MemberExpr>(object))
    return member->isArrow() ? isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())
                             : isFixed(member->getBase());
  const auto *name = dyn_cast<clang::DeclRefExpr>(object);
  return name && isa<clang::VarDecl>(name->getDecl()) && !own_.contains(llvm::cast<clang::VarDecl>(name->getDecl())) &&
         llvm::cast<clang::VarDecl>(name->getDecl())->getStorageClass() != clang::SC_Register;
}

bool Addresses::canName(const clang::Expr *object) const {
  object = object->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<clang::MemberExpr>(object))
    return member->isArrow() ? canEvaluate(member->getBase()) : canName(member->getBase());
  if (const auto *element = dyn_cast<clang::ArraySubscriptExpr>(object))
    return element->getBase()->getType()->isPointerType() && canEvaluate(element->getBase()) &&
           canEvaluate(element->getIdx());
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(object))
    return unary->getOpcode() == clang::UO_Deref && canEvaluate(unary->getSubExpr());
  return isFixed(object);
}

bool Addresses::canEvaluate(const clang::Expr *value) const {
  const auto isSize = [&](const Stmt *part) {
    const auto *query = dyn_cast<clang::CXXMemberCallExpr>(part);
    return query && isFlatContainer(query->getObjectType()) && query->getMethodDecl()->getNameAsString() == "size" &&
           query->getImplicitObjectArgument()->isGLValue() && isFixed(query->getImplicitObjectArgument());
  };
  return !value->HasSideEffects(context_, false) && !anyIn(value, [&](const Stmt *part) {
    const auto *cast = dyn_cast<clang::ImplicitCastExpr>(part);
    const auto *binary = dyn_cast<clang::BinaryOperator>(part);
    if (cast && cast->getCastKind() == clang::CK_LValueToRValue && !cast->getSubExpr()->getType().isVolatileQualified())
      return !isFixed(cast->getSubExpr()) && !isa<clang::DeclRefExpr>(cast->getSubExpr()) &&
             (isGuarded_ || !canName(cast->getSubExpr()));
    if (binary && (binary->getOpcode() == clang::BO_Div || binary->getOpcode() == clang::BO_Rem))
      return isGuarded_ && !isa<clang::IntegerLiteral>(binary->getRHS()->IgnoreParenImpCasts());
    return isa<clang::CallExpr>(part)
               ? !isSize(part)
               : isa<clang::CXXConstructExpr, clang::StmtExpr, clang::VAArgExpr, clang::LambdaExpr>(part) ||
                     (cast && cast->getSubExpr()->getType().isVolatileQualified());
  });
}

std::string Addresses::textOf(const clang::Expr *e) const {
  const llvm::StringRef text = clang::Lexer::getSourceText(clang::CharSourceRange::getTokenRange(e->getSourceRange()),
                                                           context_.getSourceManager(), context_.getLangOpts());
  const bool isImplicit = anyIn(e, [](const Stmt *part) {
    const auto *name = dyn_cast<clang::DeclRefExpr>(part);
    return isa<clang::OpaqueValueExpr>(part) || (name && name->getDecl()->isImplicit());
  });
  if (depth_ > 0 || isImplicit)
    return "";
  return text.empty() || text.find_first_of("\r\n") != llvm::StringRef::npos ? respelled(e, context_) : text.str();
}

bool Addresses::isPart(const clang::MemberExpr *member) {
  return isa<clang::FieldDecl>(member->getMemberDecl()) && !member->getMemberDecl()->getType()->isReferenceType();
}

const clang::Expr *Addresses::wholeOf(const clang::Expr *object) const {
  object = object->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<clang::MemberExpr>(object); member && isPart(member) && !member->isArrow())
    return wholeOf(member->getBase());
  const auto *element = dyn_cast<clang::ArraySubscriptExpr>(object);
  const auto *array =
      element ? context_.getAsConstantArrayType(element->getBase()->IgnoreImpCasts()->getType()) : nullptr;
  return array && array->getZExtSize() > 1 ? wholeOf(element->getBase()) : object;
}

bool Addresses::isPlainAccess(const clang::Expr *object) const {
  const auto *call = dyn_cast<clang::CallExpr>(object);
  const auto *member = dyn_cast<clang::CXXMemberCallExpr>(object);
  const auto isAtHand = [&](const clang::Expr *argument) {
    return !isa<clang::CXXDefaultArgExpr>(argument) &&
           (argument->isGLValue() ? canName(argument) : canEvaluate(argument));
  };
  return call && !isGuarded_ && call->isLValue() && call->getType()->isArithmeticType() &&
         onlyFindsAPlace(call->getDirectCallee()) && llvm::all_of(call->arguments(), isAtHand) &&
         (!member || isAtHand(member->getImplicitObjectArgument()));
}

std::optional<HostEffects::Access> Addresses::endOfContainer(const clang::Expr *object, bool writes) const {
  const auto *call = dyn_cast<clang::CXXMemberCallExpr>(object);
  if (!call || !isFlatContainer(call->getObjectType()) || !call->getImplicitObjectArgument()->isLValue() ||
      !isFixed(call->getImplicitObjectArgument()))
    return std::nullopt;
  const std::string name = call->getMethodDecl()->getNameAsString(), text = textOf(call->getImplicitObjectArgument());
  if (text.empty() || (name != "front" && name != "back"))
    return std::nullopt;
  return HostEffects::Access{name == "front" ? fmt::format("({}).data()", text)
                                             : fmt::format("({0}).data() + (({0}).size() - !({0}).empty())", text),
                             fmt::format("sizeof *({}).data()", text), writes};
}

std::optional<HostEffects::Access> Addresses::variableAround(const clang::Expr *object, bool writes) const {
  object = wholeOf(object);
  const auto *unary = dyn_cast<clang::UnaryOperator>(object);
  const bool isPointee = unary && unary->getOpcode() == clang::UO_Deref;
  const auto *name = dyn_cast<clang::DeclRefExpr>(isPointee ? unary->getSubExpr()->IgnoreImpCasts() : object);
  const auto *variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  if (!variable)
    return std::nullopt;
  if (own_.contains(variable) && variable->isLocalVarDecl() && variable->hasLocalStorage() && variable->hasInit() &&
      !mentions(variable->getInit(), variable->getNameAsString()) &&
      (isPointee ? variable->isImplicit() && variable->getInit()->IgnoreImpCasts()->getType()->isArrayType()
                 : variable->getType()->isReferenceType()))
    return variableAround(variable->getInit(), writes);
  const std::string text = textOf(name);
  if (isPointee || !isFixed(name) || !context_.getAsConstantArrayType(name->getType()) || text.empty())
    return std::nullopt;
  return HostEffects::Access{"&(" + text + ")", "sizeof(" + text + ")", writes};
}

} // namespace systole
