// The Interpreter's types and objects. An aggregate is nothing but its scalars, at their offsets.
#include "Interpreter.h"
#include "systole/IR/Build.h"

namespace systole {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr std::int64_t kMostLocalBytes = 1 << 16;

bool isClass(clang::QualType type, llvm::StringRef name) {
  const clang::RecordDecl *record = type->getAsRecordDecl();
  return record && record->getIdentifier() && record->getName() == name;
}

bool isCudaHalf(clang::QualType type) { return isClass(type, "__half") || isClass(type, "__nv_bfloat16"); }

} // namespace

bool Interpreter::isAggregate(clang::QualType type) {
  return type->isArrayType() || type->isAnyComplexType() || (type->isRecordType() && !isCudaHalf(type));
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

Expr Interpreter::sizeOf(clang::QualType type, const clang::Stmt *where) {
  if (type->isVoidType())
    return index(1);
  if (const auto *array = context_.getAsVariableArrayType(type)) {
    const auto known = arrayBytes_.find(array->getSizeExpr());
    return known != arrayBytes_.end()
               ? known->second
               : toIndex(evaluate(array->getSizeExpr())) * sizeOf(array->getElementType(), where);
  }
  if (type->isIncompleteType())
    refuse(where, fmt::format("the size of '{}' is not known here", type.getAsString()), "include its definition");
  return index(context_.getTypeSizeInChars(type).getQuantity());
}

/// A variable-length array keeps the size that it had when it was declared.
void Interpreter::noteArraySizes(clang::QualType type) {
  if (!type->isVariablyModifiedType() || type->getAs<clang::TypedefType>())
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

std::int64_t Interpreter::offsetOf(const clang::FieldDecl *field, const clang::Stmt *where) {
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

/// Whether its destructor, or that of a part of it, does anything.
bool Interpreter::needsDestroying(clang::QualType type) const {
  if (type.isDestructedType() != clang::QualType::DK_cxx_destructor)
    return false;
  const clang::CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  const clang::CXXDestructorDecl *destructor = record->getDestructor();
  const auto needsIt = [&](const auto &part) { return needsDestroying(part.getType()); };
  return !destructor || !(destructor->isDefaulted() || destructor->hasTrivialBody()) ||
         llvm::any_of(record->bases(), needsIt) || llvm::any_of(llvm::make_pointee_range(record->fields()), needsIt);
}

Expr Interpreter::allocate(clang::QualType type, const std::string &name, const clang::Stmt *where) {
  if (needsDestroying(type))
    refuse(
        where,
        fmt::format("this makes a '{}', which allocates or must be destroyed, inside the region", type.getAsString()),
        "make it before the region, pass it by reference, or use a local array or std::array of constant size");
  const auto bytes = type->isReferenceType() ? std::optional<std::int64_t>(8) : asInteger(sizeOf(type, where));
  if (!bytes || *bytes > kMostLocalBytes)
    refuse(where, fmt::format("the local array '{}' is not of a small, constant size", name),
           "give it a constant size, or allocate it before the region");
  return machine_.allocate(name, *bytes, !isAggregate(type));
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
  if (const auto *complex = type->getAs<clang::ComplexType>()) {
    visit(0, complex->getElementType());
    return visit(bytesOf(partTypeOf(type, where)), complex->getElementType());
  }
  const clang::RecordDecl *record = type->getAsRecordDecl();
  if (const auto *derived = dyn_cast<clang::CXXRecordDecl>(record))
    for (const clang::CXXBaseSpecifier &base : derived->bases())
      visit(context_.getASTRecordLayout(record).getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
            base.getType());
  // Of a union, the largest member stands for all.
  for (const clang::FieldDecl *field : record->fields())
    if (!record->isUnion() || context_.getTypeSize(field->getType()) == context_.getTypeSize(type)) {
      visit(offsetOf(field, where), field->getType());
      if (record->isUnion())
        return;
    }
  if (record->isUnion())
    refuse(where, "this copies a union with padding", "copy the member that is in use");
}

void Interpreter::copy(Expr to, Expr from, clang::QualType type, const clang::Stmt *where) {
  if (!isAggregate(type))
    return write(to, type, read(from, type, where), where);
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
  if (list && list->getInitializedFieldInUnion() && !items.empty())
    return initialize(address, list->getInitializedFieldInUnion()->getType(), items[0]);
  forEachPart(type, where, [&](std::int64_t at, clang::QualType part) {
    const clang::Expr *item = !items.empty() ? items.consume_front() : list ? list->getArrayFiller() : nullptr;
    item ? initialize(memberAt(address, at), part, item) : clear(memberAt(address, at), part, where);
  });
}

void Interpreter::initialize(Expr address, clang::QualType type, const clang::Expr *e) {
  if (!isAggregate(type))
    return write(address, type, evaluate(e), e);
  e = e->IgnoreParens();
  if (const Expr value = evaluateComplex(e))
    return copy(address, value, type, e);
  const auto *cast = dyn_cast<clang::CastExpr>(e);
  const auto *list = dyn_cast<clang::InitListExpr>(e);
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
  if (const auto *text = dyn_cast<clang::StringLiteral>(e))
    return copy(address, evaluateString(text), type, e);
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
