// Names that lead out of the region. A constant is built in, and asserted in the host file.
// Anything else is reached from the address of a variable that the host file can name.
#include "Files.h"
#include "Interpreter.h"
#include "Outlining/Lookup.h"
#include "Outlining/Uses.h"
#include "Pragmas/Privates.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"
#include "systole/IR/Text.h"

#include <clang/AST/Mangle.h>

namespace systole {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr std::int64_t kMaxConstantBytes = 1 << 15;

const clang::CXXRecordDecl *closureOf(const clang::FunctionDecl *function) {
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  return method && method->getParent()->isLambda() ? method->getParent() : nullptr;
}

/// Whether the variable is a local lambda, or one that captures such a lambda, and holds no other of this type.
bool holdsFreshClosure(const clang::ValueDecl *holder, const clang::CXXRecordDecl *closure) {
  const auto *variable = dyn_cast<clang::VarDecl>(holder);
  const auto *lambda = variable && variable->hasLocalStorage() && variable->hasInit()
                           ? dyn_cast<clang::LambdaExpr>(variable->getInit()->IgnoreUnlessSpelledInSource())
                           : nullptr;
  return lambda && (lambda->getLambdaClass() == closure || llvm::all_of(lambda->captures(), [&](const auto &capture) {
                      if (!capture.capturesVariable())
                        return true;
                      const clang::ValueDecl *captured = capture.getCapturedVar();
                      const clang::CXXRecordDecl *type =
                          captured->getType().getNonReferenceType()->getAsCXXRecordDecl();
                      return !type || !type->isLambda() || holdsFreshClosure(captured, closure);
                    }));
}

/// "R == 2". C cannot compare floating values when it compiles.
std::optional<std::string> equalityOf(const std::string &name, Expr value, const clang::LangOptions &language) {
  if (const auto whole = asInteger(value); whole && *whole != INT64_MIN)
    return fmt::format("(long long){} == {}", name, *whole);
  if (language.CPlusPlus17 && value.is(Op::Constant) && isFloat(value.type()) && std::isfinite(floatValueOf(value)))
    return fmt::format("(double){} == {:a}", name, floatValueOf(value));
  return std::nullopt;
}

} // namespace

Expr Interpreter::addressOf(const clang::DeclRefExpr *reference) {
  const clang::ValueDecl *variable = reference->getDecl();
  if (const auto *function = dyn_cast<clang::FunctionDecl>(variable))
    return pointerTo(function);
  Expr address;
  if (const auto local = frame().variables.find(variable); local != frame().variables.end())
    address = local->second;
  else if (const auto *declared = dyn_cast<clang::VarDecl>(variable); declared && constant(declared, reference))
    return constant(declared, reference);
  else if (closureOf(frame().function) && reference->refersToEnclosingVariableOrCapture())
    return captured(variable, reference);
  else
    return capture(variable, reference);
  return isa<clang::VarDecl>(variable) && variable->getType()->isReferenceType()
             ? machine_.read(Type::Pointer, address, site(reference))
             : address;
}

Expr Interpreter::thisPointer(const clang::Expr *where) {
  if (frame().initializing)
    return frame().initializing;
  if (closureOf(frame().function) && !(frame().self && isa<clang::CXXConstructorDecl>(frame().function)))
    return captured(nullptr, where);
  if (frame().function)
    return frame().self;
  if (!outerThis_)
    outerThis_ = fresh(Op::Param, Type::Pointer, "self", {}, "this");
  assumptions_.assertions.insert(fmt::format(
      "sizeof(*this) == {}", context_.getTypeSizeInChars(where->getType()->getPointeeType()).getQuantity()));
  return outerThis_;
}

bool Interpreter::keepsItsValue(const clang::ValueDecl *variable) {
  const auto *declared = dyn_cast<clang::VarDecl>(variable);
  const auto [entry, isNew] = isOnlyRead_.try_emplace(declared);
  if (isNew)
    entry->second = declared && isOnlyRead(declared);
  return entry->second;
}

/// A static lambda, or a copy of one, holds what it captured in an earlier call of the function.
bool Interpreter::wasMadeInThisCall(const clang::CXXRecordDecl *closure, Expr self) const {
  while (self.is(Op::Member) || self.is(Op::Offset) || self.is(Op::Field))
    self = self[0];
  return closure->getDeclContext() == marked_.function && outsiders_.contains(self) &&
         holdsFreshClosure(outsiders_.at(self), closure);
}

/// A variable of an enclosing function, or `this` for null, as the running lambda sees it.
Expr Interpreter::captured(const clang::ValueDecl *variable, const clang::Expr *where) {
  const clang::CXXRecordDecl *closure = closureOf(frame().function);
  llvm::DenseMap<const clang::ValueDecl *, clang::FieldDecl *> fields;
  clang::FieldDecl *field = nullptr;
  closure->getCaptureFields(fields, field);
  if (variable)
    field = fields.lookup(variable);
  if (!field)
    refuse(where, "this variable is not captured by the lambda", "capture it");

  const bool byReference = field->getType()->isReferenceType() || (!variable && field->getType()->isPointerType());
  if (!split(frame().self).base.is(Op::Local)) {
    // Made before the region: the variable itself serves, if it is in sight and holds the same value.
    if (variable && wasMadeInThisCall(closure, frame().self) && hostNameOf(variable) &&
        (byReference || (variable->getType()->isScalarType() && keepsItsValue(variable))))
      return capture(variable, where);
    if (!llvm::is_contained(assumptions_.closures, closure))
      assumptions_.closures.push_back(closure);
  }
  const Expr address = memberAt(frame().self, offsetOf(field, where));
  if (address.is(Op::Member))
    named(address, variable ? variable->getNameAsString() : "self");
  return byReference ? machine_.read(Type::Pointer, address, site(where)) : address;
}

/// Empty unless the variable's value is known when translating.
Expr Interpreter::constant(const clang::VarDecl *variable, const clang::Expr *where) {
  const clang::QualType type = variable->getType();
  const clang::VarDecl *definition = nullptr;
  // Without `const`, a helper's static variable could not be reached, and a table of offsets would hide the window.
  const bool isWanted =
      variable->isStaticLocal() || (type->isArrayType() && context_.getBaseElementType(type)->isIntegerType());
  if (isa<clang::ParmVarDecl>(variable) || !(type.isConstant(context_) || isWanted) || type.isVolatileQualified() ||
      !variable->getAnyInitializer(definition) || definition->isWeak() || !type->isConstantSizeType())
    return {};
  if (const auto known = addresses_.find(variable); known != addresses_.end())
    return split(known->second).base.is(Op::Param) ? Expr() : known->second;
  if (!type.isConstant(context_) && !keepsItsValue(variable))
    return {};
  const clang::CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  const std::int64_t bytes = context_.getTypeSizeInChars(type).getQuantity();
  if (bytes > kMaxConstantBytes || (record && record->hasMutableFields()) || definition->getInit()->isValueDependent())
    return {};
  // std::is_constant_evaluated() is false for a local `const float`.
  const bool isEvaluatedEarly = !variable->hasLocalStorage() || variable->mightBeUsableInConstantExpressions(context_);
  clang::APValue value;
  llvm::SmallVector<clang::PartialDiagnosticAt> notes;
  std::map<std::int64_t, Expr> scalars;
  if (!definition->getInit()->EvaluateAsInitializer(value, context_, definition, notes, isEvaluatedEarly) ||
      !flatten(value, type, 0, scalars))
    return {};

  const clang::LangOptions &language = context_.getLangOpts();
  if (const auto name = where && !isImported(definition->getLocation(), context_.getSourceManager())
                            ? hostNameOf(variable)
                            : std::nullopt) {
    const bool usable = language.CPlusPlus && !isAggregate(type) && variable->isUsableInConstantExpressions(context_);
    if (const auto same = usable ? equalityOf(*name, scalars.at(0), language) : std::nullopt)
      assumptions_.assertions.insert(*same);
    else if (isAggregate(type) && !variable->getType()->isIncompleteType())
      assumptions_.assertions.insert(fmt::format("sizeof({}) == {}", *name, bytes));
  }
  const std::function<void(const clang::Stmt *)> assertMacros = [&](const clang::Stmt *code) {
    if (isa<clang::IntegerLiteral, clang::FloatingLiteral>(code))
      assertMacro(llvm::cast<clang::Expr>(code));
    for (const clang::Stmt *child : code->children())
      if (child)
        assertMacros(child);
  };
  assertMacros(definition->getInit());
  return addresses_[variable] = machine_.allocateConstant(variable->getNameAsString(), bytes, scalars);
}

/// A literal that is the whole of a macro, as in `#define R 2`, might be another under other flags.
void Interpreter::assertMacro(const clang::Expr *literal) {
  const clang::SourceManager &sources = context_.getSourceManager();
  const clang::SourceLocation location = literal->getExprLoc();
  if (!location.isMacroID() || !isa<clang::IntegerLiteral, clang::FloatingLiteral>(literal) ||
      sources.isInSystemMacro(location))
    return;
  const llvm::StringRef name = clang::Lexer::getImmediateMacroName(location, sources, context_.getLangOpts());
  const clang::MacroInfo *macro =
      preprocessor_
          .getMacroDefinitionAtLoc(preprocessor_.getIdentifierInfo(name),
                                   sources.getExpansionLoc(marked_.statements.front()->getBeginLoc()))
          .getMacroInfo();
  if (!macro || macro->isFunctionLike() || macro->getNumTokens() == 0)
    return;
  llvm::ArrayRef<clang::Token> tokens = macro->tokens();
  while (tokens.size() > 2 && tokens.front().is(clang::tok::l_paren) && tokens.back().is(clang::tok::r_paren))
    tokens = tokens.drop_front().drop_back();
  clang::Expr::EvalResult folded;
  std::map<std::int64_t, Expr> scalars;
  if (tokens.size() == 1 && tokens[0].getLocation() == sources.getSpellingLoc(location) &&
      literal->EvaluateAsRValue(folded, context_) && flatten(folded.Val, literal->getType(), 0, scalars))
    if (const auto same = equalityOf(name.str(), scalars.at(0), context_.getLangOpts()))
      assumptions_.assertions.insert(*same);
}

std::optional<std::string> Interpreter::hostNameOf(const clang::ValueDecl *variable) {
  const auto [entry, isNew] = hostNames_.try_emplace(variable);
  if (isNew)
    entry->second = isImported(variable->getCanonicalDecl()->getLocation(), context_.getSourceManager())
                        ? std::nullopt
                        : spellingAt(marked_, variable, preprocessor_);
  return entry->second;
}

/// Follows pointers and arrays from an outside variable: asserts the size of what they lead to, and
/// has the host work out the size of each variable-length array, as it was when declared.
void Interpreter::describeCapturedType(clang::QualType type, const std::string &name) {
  std::string spelling = name;
  while (type->isPointerType() || type->isArrayType()) {
    if (const auto *array = context_.getAsVariableArrayType(type);
        array && !arrayBytes_.contains(array->getSizeExpr())) {
      const std::int64_t unit = context_.getTypeSizeInChars(context_.getBaseElementType(type)).getQuantity();
      const Expr elements =
          fresh(Op::Param, Type::I64, name + "_pitch", {}, fmt::format("sizeof({}) / {}", spelling, unit));
      arrayBytes_[array->getSizeExpr()] = elements * index(unit);
    } else if (type->isConstantArrayType() && spelling != name) {
      assumptions_.assertions.insert(
          fmt::format("sizeof({}) == {}", spelling, context_.getTypeSizeInChars(type).getQuantity()));
    }
    spelling.insert(0, "*");
    type = type->isPointerType() ? type->getPointeeType() : context_.getAsArrayType(type)->getElementType();
  }
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (type->isIncompleteType() || type->isFunctionType() || (record && record->isLambda()))
    return;
  if (spelling != name || isAggregate(type))
    assumptions_.assertions.insert(
        fmt::format("sizeof({}) == {}", spelling, context_.getTypeSizeInChars(type).getQuantity()));
}

/// A variable of another file, which this one need not declare.
Expr Interpreter::captureBySymbol(const clang::VarDecl *variable, const clang::Expr *where) {
  const std::string name = variable->getNameAsString(), symbol = clang::ASTNameGenerator(context_).getName(variable);
  if (!variable->isExternallyVisible() || variable->getTLSKind() != clang::VarDecl::TLS_None || variable->isInline() ||
      variable->getType()->isReferenceType())
    refuse(where,
           fmt::format("'{}' belongs to another file, and has no symbol by which the region could reach it", name),
           "give it a constant value or make it a plain global, or pass it as an argument");
  const std::string alias = "systole_" + identifierFrom(symbol);
  assumptions_.symbols[alias] = symbol;
  const Expr param = fresh(Op::Param, Type::Pointer, name, {}, "&" + alias);
  outsiders_[param] = variable;
  if (!isAggregate(variable->getType()))
    machine_.adopt(param, context_.getTypeSizeInChars(variable->getType()).getQuantity());
  noteTable(variable, memberAt(param, 0));
  return memberAt(param, 0);
}

Expr Interpreter::capture(const clang::ValueDecl *variable, const clang::Expr *where) {
  variable = llvm::cast<clang::ValueDecl>(variable->getCanonicalDecl());
  if (const auto known = addresses_.find(variable); known != addresses_.end())
    return known->second;
  const auto name = hostNameOf(variable);
  if (const auto *declared = dyn_cast<clang::VarDecl>(variable))
    assumptions_.usesStatics |= declared->hasGlobalStorage() && !declared->isExternallyVisible();
  if (const auto *declared = dyn_cast<clang::VarDecl>(variable);
      !name && declared && declared->isFileVarDecl() && isImported(where->getExprLoc(), context_.getSourceManager()))
    return addresses_[variable] = captureBySymbol(declared, where);
  if (const auto *declared = dyn_cast<clang::VarDecl>(variable);
      !name && declared && declared->isStaticLocal() && !variable->getType().isConstant(context_))
    refuse(
        where,
        fmt::format("'{}' is static, so it may carry a value from one cell to the next", variable->getNameAsString()),
        "make it const, or drop the `static` if each cell sets it anew");
  if (!name)
    refuse(
        where,
        fmt::format("'{}' is not a constant, and cannot be named where the region stands", variable->getNameAsString()),
        "make it constexpr, or pass its value in as an argument");
  if (frame().function && isUnlistedInOpenMp(variable, marked_))
    refuse(where,
           fmt::format("the region must pass '{}' to its kernels, and stands in an OpenMP construct with default(none)",
                       *name),
           fmt::format("add shared({}) to that construct", variable->getNameAsString()));
  const clang::QualType type = variable->getType().getNonReferenceType();
  describeCapturedType(type, *name);
  const Expr param = fresh(Op::Param, Type::Pointer, variable->getNameAsString(), {}, "&" + *name);
  outsiders_[param] = variable;
  // Work on a stream may change a __managed__ variable, so the runtime must be the one to read it.
  const bool isManaged =
      llvm::any_of(variable->getMostRecentDecl()->specific_attrs<clang::AnnotateAttr>(),
                   [](const clang::AnnotateAttr *note) { return note->getAnnotation() == "managed"; });
  if ((!isAggregate(type) && !variable->getType()->isReferenceType() && !isManaged) || temporaries_.contains(variable))
    machine_.adopt(param, context_.getTypeSizeInChars(type).getQuantity());
  if ((type->isConstantArrayType() || isStandard(type, "array")) && !variable->getType()->isReferenceType())
    objectBytes_[memberAt(param, 0)] = sizeOf(type, where);
  noteTable(variable, memberAt(param, 0));
  return addresses_[variable] = memberAt(param, 0);
}

/// A variable-length array type from before the region has the size that it had then.
Expr Interpreter::sizeOfCapturedArray(clang::QualType type, const clang::Stmt *where) {
  const clang::VariableArrayType *array = context_.getAsVariableArrayType(type);
  const auto mayHaveChanged = [&](const clang::Stmt *part) {
    const auto *name = dyn_cast<clang::DeclRefExpr>(part);
    const auto *unary = dyn_cast<clang::UnaryOperator>(part);
    const auto *member = dyn_cast<clang::MemberExpr>(part);
    if (name)
      return !isa<clang::EnumConstantDecl>(name->getDecl()) &&
             !(keepsItsValue(name->getDecl()) && hostNameOf(name->getDecl()));
    return isa<clang::CallExpr, clang::ArraySubscriptExpr>(part) || (member && member->isArrow()) ||
           (unary && unary->getOpcode() == clang::UO_Deref);
  };
  if (!frame().function && !anyIn(array->getSizeExpr(), mayHaveChanged))
    return toIndex(evaluate(array->getSizeExpr())) * sizeOf(array->getElementType(), where);
  if (context_.getLangOpts().CPlusPlus) // g++ may work it out only where the type is first used.
    refuse(
        where,
        fmt::format("the size of '{}' may have changed since it was declared, and C++ compilers differ on which counts",
                    type.getAsString()),
        "give it a const variable as its size");
  const auto *alias = type->getAs<clang::TypedefType>();
  if (!alias || lookUp(marked_, alias->getDecl()->getName()) != alias->getDecl())
    refuse(where,
           fmt::format("the size of '{}' was fixed before the region, and cannot be named here", type.getAsString()),
           "declare a pointer of this type before the region, and use that");
  const std::string name = alias->getDecl()->getNameAsString();
  const std::int64_t unit = context_.getTypeSizeInChars(context_.getBaseElementType(type)).getQuantity();
  return arrayBytes_[array->getSizeExpr()] =
             fresh(Op::Param, Type::I64, name + "_pitch", {}, fmt::format("sizeof({}) / {}", name, unit)) * index(unit);
}

/// A local scalar that the region only reads, and that no pointer leads to, need not be passed by its address.
void Interpreter::passScalarsByValue(Region &region) {
  Substitution values;
  std::vector<Expr> roots = expressionsOf(region);
  std::ranges::transform(region.rowTables, std::back_inserter(roots), &RowTable::entries);
  for (const Expr field : collect(roots, Op::Field)) {
    const auto outsider = outsiders_.find(field[0]);
    const auto *variable = outsider != outsiders_.end() ? dyn_cast<clang::VarDecl>(outsider->second) : nullptr;
    if (variable && variable->hasLocalStorage() && variable->getType()->isScalarType() && !isHalf(field.type()) &&
        !machine_.wasAssigned(field[0]) && field.type() == typeOf(variable->getType(), marked_.statements.front()) &&
        (keepsItsValue(variable) || !mayBeReachedUnnamed(variable)))
      values[field] = fresh(Op::Param, field.type(), field[0]->name, {},
                            (variable->getType()->isEnumeralType() ? "(long long)" : "") + field[0]->text.substr(1));
  }
  Rewriter byValue = substituter(std::move(values));
  rewriteAll(region, std::ref(byValue));
  for (const auto &[param, outsider] : outsiders_)
    if (const auto *variable = dyn_cast<clang::VarDecl>(outsider);
        variable && variable->getStorageClass() == clang::SC_Register)
      assumptions_.registers.push_back(variable);
}

} // namespace systole
