// The Interpreter's types and objects. An aggregate is nothing but its scalars, at their offsets.
#include "Interpreter.h"
#include "Syntax.h"
#include "systole/IR/Build.h"

#include <llvm/Support/SaveAndRestore.h>

namespace systole {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr std::int64_t kMaxLocalBytes = 1 << 16;

bool isClass(clang::QualType type, llvm::StringRef name) {
  const clang::RecordDecl *record = type->getAsRecordDecl();
  return record && record->getIdentifier() && record->getName() == name;
}

bool isCudaHalf(clang::QualType type) { return isClass(type, "__half") || isClass(type, "__nv_bfloat16"); }

/// How many of an object's bytes a copy of its scalars is sure to keep.
std::int64_t bytesShownBy(clang::QualType type, const clang::ASTContext &context) {
  if (const auto *array = context.getAsConstantArrayType(type))
    return array->getSExtSize() * bytesShownBy(array->getElementType(), context);
  if (type->isIncompleteArrayType())
    return 0;
  const clang::RecordDecl *record = type->getAsRecordDecl();
  const std::int64_t size = context.getTypeSizeInChars(type).getQuantity();
  if (!record || record->isUnion())
    return type->hasBooleanRepresentation() || (!record && !type->isAnyComplexType() && size > 8) ? 0 : size;
  std::int64_t bytes = 0;
  for (const clang::FieldDecl *field : record->fields())
    bytes += field->isBitField() ? 0 : bytesShownBy(field->getType(), context);
  return bytes;
}

} // namespace

bool Interpreter::isAggregate(clang::QualType type) {
  return type->isArrayType() || type->isAnyComplexType() || type->isVectorType() ||
         (type->isRecordType() && !isCudaHalf(type));
}

Type Interpreter::typeOf(clang::QualType type, const clang::Stmt *where) {
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType())
    return Type::Pointer;
  if (type->isBooleanType())
    return Type::Bool;
  if (type->isIntegralOrEnumerationType() && context_.getTypeSize(type) <= 64 && !type->isBitIntType())
    return integerType(static_cast<int>(context_.getTypeSize(type) / 8), type->isSignedIntegerOrEnumerationType());
  if (type->isFloat16Type() || isClass(type, "__half"))
    return Type::F16;
  if (type->isBFloat16Type() || isClass(type, "__nv_bfloat16"))
    return Type::BF16;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float))
    return Type::F32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return Type::F64;
  refuse(where, fmt::format("the GPU has no type like '{}'", type.getAsString()),
         "use an integer of up to 64 bits, half, float or double");
}

/// For what Intrinsics.cpp has no rule for.
void Interpreter::refuseVectors(const clang::Expr *e) const {
  const auto isVector = [](const clang::Stmt *part) {
    const auto *value = llvm::dyn_cast_or_null<clang::Expr>(part);
    return value && value->getType()->isVectorType();
  };
  if (isVector(e) || llvm::any_of(e->children(), isVector))
    refuse(e, "this operation on a SIMD vector cannot run on the GPU",
           "write the loop on scalars; each cell gets a thread or a lane");
}

Expr Interpreter::sizeOf(clang::QualType type, const clang::Stmt *where) {
  if (type->isVoidType())
    return index(1);
  if (const auto *array = context_.getAsVariableArrayType(type)) {
    if (const auto known = arrayBytes_.find(array->getSizeExpr()); known != arrayBytes_.end())
      return known->second;
    if (!isInRunningCode(array->getSizeExpr()))
      return sizeOfCapturedArray(type, where);
    return toIndex(evaluate(array->getSizeExpr())) * sizeOf(array->getElementType(), where);
  }
  if (type->isIncompleteType())
    refuse(where, fmt::format("the size of '{}' is not known here", type.getAsString()), "include its definition");
  return index(context_.getTypeSizeInChars(type).getQuantity());
}

bool Interpreter::isInRunningCode(const clang::Stmt *code) {
  const clang::SourceManager &sources = context_.getSourceManager();
  const clang::CharSourceRange running =
      sources.getExpansionRange(frame().function ? frame().function->getSourceRange()
                                                 : clang::SourceRange(marked_.written().front()->getBeginLoc(),
                                                                      marked_.written().back()->getEndLoc()));
  return sources.isPointWithin(sources.getExpansionLoc(code->getBeginLoc()), running.getBegin(), running.getEnd());
}

/// A variable-length array keeps the size that it had when it was declared.
void Interpreter::noteArraySizes(clang::QualType type) {
  if (!type->isVariablyModifiedType() || type->getAs<clang::TypedefType>() || type->getAs<clang::TypeOfExprType>() ||
      type->getAs<clang::DecltypeType>() || type->getAs<clang::AutoType>())
    return;
  const auto *array = context_.getAsVariableArrayType(type);
  noteArraySizes(array                   ? array->getElementType()
                 : type->isPointerType() ? type->getPointeeType()
                                         : context_.getBaseElementType(type));
  if (array) {
    arrayBytes_.erase(array->getSizeExpr());
    const Expr bytes = sizeOf(type, array->getSizeExpr());
    arrayBytes_[array->getSizeExpr()] = bytes;
  }
}

/// gcc swaps the bytes of such a struct's members, in C.
void Interpreter::requireNativeOrder(const clang::TypeDecl *type, const clang::Stmt *where) {
  const auto *record = dyn_cast<clang::RecordDecl>(type);
  if (!context_.getLangOpts().CPlusPlus &&
      dialect_.isBigEndian(record ? record->getBraceRange().getEnd() : type->getLocation(),
                           context_.getSourceManager()))
    refuse(where, "this struct's members are stored big-endian",
           "use a plain struct, and __builtin_bswap on its members");
}

std::int64_t Interpreter::offsetOf(const clang::FieldDecl *field, const clang::Stmt *where) {
  requireNativeOrder(field->getParent(), where);
  if (field->isBitField())
    refuse(where, fmt::format("'{}' is a bit-field", field->getNameAsString()),
           "use a whole integer, with shifts and masks");
  return static_cast<std::int64_t>(context_.getFieldOffset(field) / 8);
}

std::int64_t Interpreter::offsetOf(const clang::CastExpr *cast) {
  const bool upwards = cast->getCastKind() != clang::CK_BaseToDerived;
  const clang::QualType derived = upwards ? cast->getSubExpr()->getType() : cast->getType();
  const clang::CXXRecordDecl *record =
      (derived->isPointerType() ? derived->getPointeeType() : derived)->getAsCXXRecordDecl();
  std::int64_t offset = 0;
  for (const clang::CXXBaseSpecifier *base : cast->path()) {
    if (base->isVirtual())
      refuse(cast, "this reaches a member through a virtual base class",
             "copy the member to a variable before the region");
    offset +=
        context_.getASTRecordLayout(record).getBaseClassOffset(base->getType()->getAsCXXRecordDecl()).getQuantity();
    record = base->getType()->getAsCXXRecordDecl();
  }
  return upwards ? offset : -offset;
}

Expr Interpreter::allocate(clang::QualType type, const std::string &name, const clang::Stmt *where) {
  if (needsDestroying(type) && !holdsOnlyGrids(type))
    refuseAllocation(type, where);
  const auto bytes = type->isReferenceType() ? std::optional<std::int64_t>(8) : asInteger(sizeOf(type, where));
  if (!bytes || *bytes > kMaxLocalBytes)
    refuse(where, fmt::format("the local array '{}' is not of a small, constant size", name),
           "give it a constant size, or allocate it before the region");
  const Expr address = machine_.allocate(name, *bytes, !isAggregate(type));
  if (isAggregate(type))
    alignments_[address] = context_.getTypeAlignInChars(type).getQuantity();
  return address;
}

/// `uintptr_t(p) % 16` or `& 15`, as libraries assert it of their own objects. Empty for any other expression.
Expr Interpreter::misalignment(const clang::BinaryOperator *e) {
  const auto *cast = dyn_cast<clang::CastExpr>(e->getLHS()->IgnoreParens());
  while (cast && (cast->getCastKind() == clang::CK_NoOp || cast->getCastKind() == clang::CK_IntegralCast))
    cast = dyn_cast<clang::CastExpr>(cast->getSubExpr()->IgnoreParens());
  if (!cast || cast->getCastKind() != clang::CK_PointerToIntegral ||
      (e->getOpcode() != clang::BO_Rem && e->getOpcode() != clang::BO_And))
    return {};
  const Expr pointer = evaluate(cast->getSubExpr());
  const std::uint64_t period =
      asInteger(evaluate(e->getRHS())).value_or(-2) + (e->getOpcode() == clang::BO_And ? 1 : 0);
  const clang::QualType element = cast->getSubExpr()->getType()->getPointeeType();
  const auto divides = [&](std::int64_t alignment) { return period != 0 && period <= 128 && alignment % period == 0; };
  const Type type = typeOf(e->getType(), e);
  if (!element.isNull() && element->isArithmeticType() && divides(context_.getTypeAlignInChars(element).getQuantity()))
    return zero(type);
  if (pointer.is(Op::Select) || !alignments_.contains(split(pointer).base) ||
      !divides(alignments_.at(split(pointer).base)))
    return evaluate(cast);
  return convert(type, binary(Op::Rem, split(pointer).bytes, index(static_cast<std::int64_t>(period))));
}

/// A destructor is run if it is all that the object's end takes, and the whole expression comes this way.
Expr Interpreter::materialize(const clang::MaterializeTemporaryExpr *e) {
  const clang::QualType type = e->getType();
  const clang::CXXRecordDecl *record = needsDestroying(type) ? type->getAsCXXRecordDecl() : nullptr;
  const auto needsIt = [](const auto &part) { return needsDestroying(part.getType()); };
  FullExpression *whole = frame().fullExpression;
  const bool isDestroyedHere =
      record && whole && e->getStorageDuration() == clang::SD_FullExpression && !record->isInStdNamespace() &&
      record->getDestructor() && !record->isPolymorphic() && llvm::none_of(record->bases(), needsIt) &&
      llvm::none_of(llvm::make_pointee_range(record->fields()), needsIt) && whole->path == machine_.label().path;
  const Expr address = isDestroyedHere ? machine_.allocate("", sizeOf(type, e)->value, false) : allocate(type, "", e);
  initialize(address, type, e->getSubExpr());
  if (isDestroyedHere)
    whole->cleanups.emplace_back(address, record->getDestructor());
  return address;
}

void Interpreter::withCleanups(const clang::ExprWithCleanups *e, const Machine::Action &action) {
  FullExpression whole = {machine_.label().path, {}};
  const llvm::SaveAndRestore current(frame().fullExpression, &whole);
  action();
  for (const auto [object, destructor] : llvm::reverse(whole.cleanups))
    inlineCall(destructor, object, {}, {}, e);
}

Expr Interpreter::read(Expr address, clang::QualType type, const clang::Stmt *where) {
  return machine_.read(typeOf(type, where), address, site(where));
}

void Interpreter::write(Expr address, clang::QualType type, Expr value, const clang::Stmt *where) {
  machine_.write(address, convert(typeOf(type, where), value), site(where));
}

void Interpreter::forEachPart(clang::QualType type, const clang::Stmt *where,
                              llvm::function_ref<void(std::int64_t, clang::QualType)> visit) {
  if (const auto *array = context_.getAsConstantArrayType(type)) {
    const std::int64_t size = context_.getTypeSizeInChars(array->getElementType()).getQuantity();
    for (std::int64_t i = 0; i < array->getSExtSize(); ++i)
      visit(i * size, array->getElementType());
    return;
  }
  if (const auto *lanes = type->getAs<clang::VectorType>()) {
    for (std::int64_t i = 0; i < lanes->getNumElements(); ++i)
      visit(i * bytesOf(typeOf(lanes->getElementType(), where)), lanes->getElementType());
    return;
  }
  if (const auto *complex = type->getAs<clang::ComplexType>()) {
    visit(0, complex->getElementType());
    return visit(bytesOf(partTypeOf(type, where)), complex->getElementType());
  }
  const clang::RecordDecl *record = type->getAsRecordDecl();
  if (!record) // A flexible array member is no part of a copy.
    return;
  if (record->isUnion()) {
    // A member that shows every bit stands for all. Failing that, whole numbers do.
    for (const clang::FieldDecl *field : record->fields())
      if (!field->isBitField() &&
          bytesShownBy(field->getType(), context_) == context_.getTypeSizeInChars(type).getQuantity())
        return visit(0, field->getType());
    const clang::QualType unit = context_.getIntTypeForBitwidth(std::min(context_.getTypeAlign(type), 64U), false);
    for (std::uint64_t bit = 0; bit < context_.getTypeSize(type); bit += context_.getTypeSize(unit))
      visit(static_cast<std::int64_t>(bit / 8), unit);
    return;
  }
  if (const auto *derived = dyn_cast<clang::CXXRecordDecl>(record))
    for (const clang::CXXBaseSpecifier &base : derived->bases()) {
      if (base.isVirtual())
        refuse(where, "this copies an object with a virtual base class", "copy its members one by one");
      visit(context_.getASTRecordLayout(record).getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
            base.getType());
    }
  for (const clang::FieldDecl *field : record->fields())
    visit(offsetOf(field, where), field->getType());
}

void Interpreter::copy(Expr to, Expr from, clang::QualType type, const clang::Stmt *where) {
  if (!isAggregate(type))
    return write(to, type, read(from, type, where), where);
  constexpr std::int64_t kMaxBytesOneByOne = 1024;
  if (const auto *array = context_.getAsConstantArrayType(type);
      array && sizeOf(type, where)->value > kMaxBytesOneByOne && !machine_.bytesFrom(to) && !machine_.bytesFrom(from)) {
    const clang::QualType element = array->getElementType();
    return repeat(
        index(array->getSExtSize()),
        [&](Expr i) { copy(advance(to, i, element, where), advance(from, i, element, where), element, where); }, where);
  }
  forEachPart(type, where,
              [&](std::int64_t at, clang::QualType part) { copy(memberAt(to, at), memberAt(from, at), part, where); });
}

void Interpreter::clear(Expr address, clang::QualType type, const clang::Stmt *where) {
  if (!isAggregate(type))
    return write(address, type, zero(typeOf(type, where)), where);
  forEachPart(type, where, [&](std::int64_t at, clang::QualType part) { clear(memberAt(address, at), part, where); });
}

void Interpreter::initializeFromList(Expr address, clang::QualType type, llvm::ArrayRef<clang::Expr *> items,
                                     const clang::Expr *where) {
  const auto *list = dyn_cast<clang::InitListExpr>(where);
  const auto *parenthesized = dyn_cast<clang::CXXParenListInitExpr>(where);
  const auto initializePart = [&](Expr at, clang::QualType part, const clang::Expr *item) {
    // In a member's default, `this` is the object that is being made.
    const llvm::SaveAndRestore self(frame().initializing,
                                    isa<clang::CXXDefaultInitExpr>(item) ? address : frame().initializing);
    initialize(at, part, item);
  };
  if (const clang::FieldDecl *member = list            ? list->getInitializedFieldInUnion()
                                       : parenthesized ? parenthesized->getInitializedFieldInUnion()
                                                       : nullptr;
      member && !items.empty())
    return initializePart(memberAt(address, offsetOf(member, where)), member->getType(), items[0]);
  forEachPart(type, where, [&](std::int64_t at, clang::QualType part) {
    const clang::Expr *item = !items.empty()  ? items.consume_front()
                              : list          ? list->getArrayFiller()
                              : parenthesized ? parenthesized->getArrayFiller()
                                              : nullptr;
    item ? initializePart(memberAt(address, at), part, item) : clear(memberAt(address, at), part, where);
  });
}

void Interpreter::initialize(Expr address, clang::QualType type, const clang::Expr *e) {
  if (!isAggregate(type))
    return write(address, type, evaluate(e), e);
  e = e->IgnoreParens();
  beginOperand(e);
  initializeAggregate(address, type, e);
  endOperand(e);
}

void Interpreter::initializeAggregate(Expr address, clang::QualType type, const clang::Expr *e) {
  if (const Expr value = evaluateComplex(e))
    return copy(address, value, type, e);
  if (const Expr value = evaluateOnLanes(e))
    return copy(address, value, type, e);
  if (const auto *full = dyn_cast<clang::ExprWithCleanups>(e))
    return withCleanups(full, [&] { initialize(address, type, full->getSubExpr()); });
  const auto *cast = dyn_cast<clang::CastExpr>(e);
  const auto *list = dyn_cast<clang::InitListExpr>(e);
  if (cast && cast->getCastKind() == clang::CK_BitCast && cast->getSubExpr()->getType()->isVectorType())
    return copy(address, evaluate(cast->getSubExpr()), cast->getSubExpr()->getType(), e);
  if (cast && cast->getCastKind() != clang::CK_NoOp && cast->getCastKind() != clang::CK_LValueToRValue)
    refuseVectors(e);
  if (isa<clang::FullExpr, clang::CXXBindTemporaryExpr>(e) || (cast && cast->getSubExpr()->isPRValue()) ||
      (list && list->isTransparent()))
    return initialize(address, type, llvm::cast<clang::Expr>(*e->child_begin()));
  if (cast)
    return copy(address, evaluate(cast->getSubExpr()), type, e);
  if (list)
    return initializeFromList(address, type, list->inits(), e);
  if (const auto *parenthesized = dyn_cast<clang::CXXParenListInitExpr>(e))
    return initializeFromList(address, type, parenthesized->getInitExprs(), e);
  if (const auto *lambda = dyn_cast<clang::LambdaExpr>(e))
    return initializeFromList(address, type, {lambda->capture_init_begin(), lambda->capture_init_end()}, e);
  if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(e))
    return construct(address, construction);
  if (const auto *inherited = dyn_cast<clang::CXXInheritedCtorInitExpr>(e))
    return inheritConstructor(address, inherited);
  std::map<std::int64_t, Expr> scalars;
  if (clang::Expr::EvalResult folded; isa<clang::UserDefinedLiteral>(e) && e->EvaluateAsRValue(folded, context_) &&
                                      flatten(folded.Val, type, 0, scalars)) // Its argument is a long double.
    return copy(address, machine_.allocateConstant("literal", sizeOf(type, e)->value, scalars), type, e);
  if (isa<clang::StringLiteral>(e))
    return copy(address, evaluate(e), type, e);
  if (const auto *invocation = dyn_cast<clang::CallExpr>(e))
    return static_cast<void>(call(invocation, address));
  if (isa<clang::ImplicitValueInitExpr>(e))
    return clear(address, type, e);
  if (const auto *argument = dyn_cast<clang::CXXDefaultArgExpr>(e))
    return initialize(address, type, argument->getExpr());
  if (const auto *member = dyn_cast<clang::CXXDefaultInitExpr>(e))
    return initialize(address, type, member->getExpr());
  if (const auto *choice = dyn_cast<clang::ConditionalOperator>(e))
    return machine_.branch(
        condition(choice->getCond()), [&] { initialize(address, type, choice->getTrueExpr()); },
        [&] { initialize(address, type, choice->getFalseExpr()); });
  if (const auto *loop = dyn_cast<clang::ArrayInitLoopExpr>(e)) {
    frame().opaques[loop->getCommonExpr()] = evaluate(loop->getCommonExpr()->getSourceExpr());
    std::int64_t next = 0;
    return forEachPart(type, e, [&](std::int64_t at, clang::QualType part) {
      frame().arrayIndex = index(next++);
      initialize(memberAt(address, at), part, loop->getSubExpr());
    });
  }
  if (const auto *braces = dyn_cast<clang::CXXStdInitializerListExpr>(e)) {
    // A pointer to the elements, then their number or their end.
    const clang::QualType elements = braces->getSubExpr()->getType();
    const Expr first = elementAt(evaluate(braces->getSubExpr()), index(0));
    return forEachPart(type, e, [&](std::int64_t at, clang::QualType part) {
      const Expr length = index(context_.getAsConstantArrayType(elements)->getSExtSize());
      write(memberAt(address, at), part,
            at == 0                 ? first
            : part->isPointerType() ? elementAt(first, sizeOf(elements, e))
                                    : length,
            e);
    });
  }
  if (!isa<clang::CompoundLiteralExpr, clang::MemberExpr, clang::BinaryOperator, clang::OpaqueValueExpr>(e))
    refuse(e, fmt::format("this kind of initializer ({}) cannot run on the GPU", e->getStmtClassName()),
           "build the value before the region");
  copy(address, evaluate(e), type, e);
}

/// False if the constant holds anything but numbers.
bool Interpreter::flatten(const clang::APValue &value, clang::QualType type, std::int64_t at,
                          std::map<std::int64_t, Expr> &scalars) {
  const clang::Stmt *where = marked_.statements.front();
  if (value.isComplexFloat()) {
    const clang::QualType part = type->castAs<clang::ComplexType>()->getElementType();
    return flatten(clang::APValue(value.getComplexFloatReal()), part, at, scalars) &&
           flatten(clang::APValue(value.getComplexFloatImag()), part,
                   at + context_.getTypeSizeInChars(part).getQuantity(), scalars);
  }
  if (value.isInt() && value.getInt().getBitWidth() <= 64)
    scalars[at] =
        integer(typeOf(type, where), static_cast<std::int64_t>(value.getInt().extend(65).getLoBits(64).getZExtValue()));
  else if (value.isFloat() && context_.getTypeSize(type) <= 64)
    scalars[at] = floating(typeOf(type, where), value.getFloat().convertToDouble());
  else if (!isAggregate(type) || !(value.isArray() || value.isStruct()))
    return false;
  if (!isAggregate(type))
    return true;

  bool numbers = true;
  unsigned position = 0;
  forEachPart(type, where, [&](std::int64_t offset, clang::QualType part) {
    const unsigned i = position++;
    const auto partValue = [&]() -> const clang::APValue & {
      if (value.isArray())
        return i < value.getArrayInitializedElts() ? value.getArrayInitializedElt(i) : value.getArrayFiller();
      return i < value.getStructNumBases() ? value.getStructBase(i)
                                           : value.getStructField(i - value.getStructNumBases());
    };
    numbers = numbers && flatten(partValue(), part, at + offset, scalars);
  });
  return numbers;
}

} // namespace systole
