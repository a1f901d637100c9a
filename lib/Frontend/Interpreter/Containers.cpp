// Vectors, and the classes that hold them. A vector of the region's own holds only memory that the region has
// allocated, and an outside vector never does: where it would take over such memory, as in `u = step(u)`, it takes a
// copy of the elements. See test/differential/containers_in_time_loops.cpp.
#include "Interpreter.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <clang/AST/RecordLayout.h>

namespace systole {
namespace {

using clang::QualType;
using llvm::dyn_cast;

constexpr std::int64_t kPointerBytes = 8, kVectorBytes = 3 * kPointerBytes;

/// Null unless this is a plain std::vector. libstdc++ and libc++ both hold the pointers to its first element, to its
/// end and to the end of its memory, in that order.
QualType elementOfVector(const clang::CXXRecordDecl *record) {
  const auto *vector = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(record);
  if (!vector || !vector->isInStdNamespace() || vector->getName() != "vector")
    return {};
  const QualType element = vector->getTemplateArgs()[0].getAsType();
  const bool isPlain = !element->isBooleanType() && isStandard(vector->getTemplateArgs()[1].getAsType(), "allocator") &&
                       vector->getASTContext().getASTRecordLayout(vector).getSize().getQuantity() == kVectorBytes;
  return isPlain ? element : QualType();
}

QualType elementOfVector(QualType type) { return elementOfVector(type->getAsCXXRecordDecl()); }

/// A number or a struct of them, which is copied bit for bit.
bool isCell(QualType type, const clang::ASTContext &context) {
  return !type.isNull() && !type->isPointerType() && !type.isVolatileQualified() &&
         type.isTriviallyCopyableType(context) && type->isConstantSizeType();
}

/// A vector of cells, or of rows of them.
bool isGrid(QualType type, const clang::ASTContext &context) {
  const QualType element = elementOfVector(type);
  return !element.isNull() && (isCell(element, context) || isCell(elementOfVector(element), context));
}

/// Whether it is made of plain values and of the library's classes that `isLeaf` takes, by classes that `isSimple`
/// does.
bool consistsOf(QualType type, const clang::ASTContext &context, llvm::function_ref<bool(QualType)> isLeaf,
                llvm::function_ref<bool(const clang::CXXRecordDecl *)> isSimple) {
  type = context.getBaseElementType(type);
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (!record || type.isTriviallyCopyableType(context) || isLeaf(type))
    return true;
  const auto holds = [&](const auto &part) { return consistsOf(part.getType(), context, isLeaf, isSimple); };
  return !record->isUnion() && isSimple(record) && llvm::all_of(record->bases(), holds) &&
         llvm::all_of(llvm::make_pointee_range(record->fields()), holds);
}

/// Null unless it is a local variable that a constructor has made.
const clang::CXXConstructExpr *constructionOf(const clang::Expr *object) {
  const auto *name = dyn_cast<clang::DeclRefExpr>(object->IgnoreParenImpCasts());
  const auto *variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->hasLocalStorage() && variable->hasInit()
             ? dyn_cast<clang::CXXConstructExpr>(variable->getInit()->IgnoreImplicit())
             : nullptr;
}

/// The nests may well use the same vector by its own name, and the two would then seem to overlap.
bool isLocalReference(const clang::Expr *vector) {
  const auto *name = dyn_cast<clang::DeclRefExpr>(vector->IgnoreParenImpCasts());
  const auto *variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->isLocalVarDecl() && variable->getType()->isReferenceType() && variable->hasInit() &&
         llvm::isa<clang::DeclRefExpr>(variable->getInit()->IgnoreParenImpCasts());
}

bool isOwnObject(Expr object) { return split(object).base.is(Op::Local); }

/// Those that are written out.
std::vector<const clang::Expr *> argumentsOf(const clang::CXXConstructExpr *e) {
  std::vector<const clang::Expr *> arguments(e->arg_begin(), e->arg_end());
  std::erase_if(arguments, llvm::IsaPred<clang::CXXDefaultArgExpr>);
  return arguments;
}

/// As in `(n)` or `(n, value)`.
bool givesSize(llvm::ArrayRef<const clang::Expr *> arguments, QualType element, const clang::ASTContext &context) {
  return !arguments.empty() && arguments.size() <= 2 && arguments[0]->getType()->isIntegerType() &&
         (arguments.size() == 1 || context.hasSameUnqualifiedType(arguments[1]->getType(), element));
}

/// As in `(u.begin(), u.end())` or `(p, p + n)`, with no conversion.
bool givesRange(llvm::ArrayRef<const clang::Expr *> arguments, QualType element, const clang::ASTContext &context) {
  if (arguments.size() != 2 || !isCell(element, context) || !isPlainIterator(arguments[0]->getType()))
    return false;
  QualType pointer = arguments[0]->getType();
  if (const auto *wrapper = pointer->getAsCXXRecordDecl())
    pointer = llvm::cast<clang::ClassTemplateSpecializationDecl>(wrapper)->getTemplateArgs()[0].getAsType();
  return context.hasSameUnqualifiedType(pointer->getPointeeType(), element);
}

} // namespace

bool Interpreter::holdsOnlyGrids(QualType type) const {
  return consistsOf(
      type, context_, [&](QualType part) { return isGrid(part, context_) || !needsDestroying(part); },
      [](const clang::CXXRecordDecl *record) {
        return !record->isInStdNamespace() && record->getDestructor() && record->getDestructor()->isDefaulted();
      });
}

/// Its capacity, since some programs subscript what they have only reserved.
void Interpreter::noteVectorSize(const clang::CXXRecordDecl *record, Expr object) {
  if (elementOfVector(record).isNull())
    return;
  machine_.rowTables().noteVector(object);
  if (!object.is(Op::Member))
    return;
  const auto pointerAt = [&](std::int64_t offset) {
    return intern(Op::Field, Type::Pointer, {object[0], index(object->value + offset)});
  };
  objectBytes_[pointerAt(0)] = distance(named(pointerAt(2 * kPointerBytes), object->name + "_limit"), pointerAt(0), 1);
}

Interpreter::Elements Interpreter::elementsOf(Expr object, QualType vector, const clang::Stmt *where) {
  noteVectorSize(vector->getAsCXXRecordDecl(), object);
  const auto pointerAt = [&](std::int64_t offset) {
    return machine_.read(Type::Pointer, named(memberAt(object, offset), object->name), site(where));
  };
  const QualType element = elementOfVector(vector);
  return {pointerAt(0), distance(pointerAt(kPointerBytes), pointerAt(0), sizeOf(element, where)->value), element};
}

void Interpreter::setElements(Expr object, Expr first, Expr end, const clang::Stmt *where) {
  for (const std::int64_t pointer : {0, 1, 2})
    machine_.write(memberAt(object, pointer * kPointerBytes), pointer == 0 ? first : end, site(where));
}

/// Between vectors of one size an assignment allocates nothing, and the call checks that they are.
void Interpreter::copyElements(const Elements &to, const Elements &from, const clang::Stmt *where) {
  const Site at = site(where);
  machine_.branch(negate(equal(from.count, to.count)), [&] {
    machine_.trap(at, fmt::format("the vectors of the assignment at line {} differ in size", at.line));
  });
  const QualType type = to.type;
  repeat(
      from.count,
      [&](Expr i) {
        const Expr target = advance(to.first, i, type, where), source = advance(from.first, i, type, where);
        if (elementOfVector(type).isNull())
          copy(target, source, type, where);
        else
          copyElements(elementsOf(target, type, where), elementsOf(source, type, where), where);
      },
      where);
}

/// Gives a vector of the region's own its array. `rowLength` is for a vector of rows.
Interpreter::Elements Interpreter::reserve(Expr object, QualType vector, Expr count, Expr rowLength,
                                           const clang::Expr *where) {
  const QualType element = elementOfVector(vector);
  std::string name = split(object).base->name;
  for (const Frame &maker : llvm::reverse(frames_)) // A result goes by its function's name.
    if (name.empty() && maker.function && maker.function->getIdentifier())
      name = maker.function->getName();
  if (name.empty())
    name = "argument";
  const Expr first = allocateOnDevice(name, count * sizeOf(element, where), where);
  if (rowLength) {
    const Expr rowBytes = rowLength * sizeOf(elementOfVector(element), where);
    machine_.declareRows(split(first).base, allocateOnDevice(name, count * rowBytes, where, 1), rowBytes);
  }
  setElements(object, first, advance(first, count, element, where), where);
  return {first, count, element};
}

/// As `Cell()` does.
void Interpreter::makeDefault(Expr place, QualType cell, const clang::Expr *where) {
  clear(place, cell, where);
  const clang::CXXRecordDecl *record = cell->getAsCXXRecordDecl();
  if (!record || record->hasTrivialDefaultConstructor() || isStandard(cell, "complex"))
    return;
  const auto constructor = llvm::find_if(record->ctors(), [](const auto *one) { return one->param_empty(); });
  if (constructor == record->ctor_end())
    refuseAllocation(cell, where);
  initialize(place, cell,
             clang::CXXConstructExpr::Create(context_, cell, where->getBeginLoc(), *constructor, false, {}, false,
                                             false, false, false, clang::CXXConstructionKind::Complete, {}));
}

/// Each element starts as a copy of `value`, if there is one.
void Interpreter::fillVector(Expr object, QualType vector, const clang::Expr *count, const clang::Expr *value,
                             const clang::Expr *where) {
  const QualType element = elementOfVector(vector), cell = elementOfVector(element);
  const clang::Expr *rowLength = nullptr;
  if (!cell.isNull()) { // `vector<vector<T>>(rows, vector<T>(columns))`
    const clang::Expr *made = value ? value->IgnoreUnlessSpelledInSource() : nullptr;
    if (const auto *cast = llvm::dyn_cast_or_null<clang::CXXFunctionalCastExpr>(made))
      made = cast->getSubExpr()->IgnoreImplicit();
    const auto *row = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(made);
    const auto arguments = row ? argumentsOf(row) : std::vector<const clang::Expr *>{};
    if (!givesSize(arguments, cell, context_))
      refuseAllocation(vector, where);
    rowLength = arguments[0];
    value = arguments.size() > 1 ? arguments[1] : nullptr;
  }
  const Expr length = rowLength ? toIndex(evaluate(rowLength)) : Expr(), source = value ? evaluate(value) : Expr();
  const std::function<void(const Elements &)> fill = [&](const Elements &all) {
    repeat(
        all.count,
        [&](Expr i) {
          const Expr place = advance(all.first, i, all.type, where);
          if (!elementOfVector(all.type).isNull())
            fill(elementsOf(place, all.type, where));
          else
            source ? copy(place, source, all.type, where) : makeDefault(place, all.type, where);
        },
        where);
  };
  fill(reserve(object, vector, toIndex(evaluate(count)), length, where));
}

void Interpreter::copyVector(Expr object, Expr source, QualType vector, const clang::Expr *where) {
  const Elements from = elementsOf(source, vector, where);
  const bool hasRows = !elementOfVector(from.type).isNull();
  const Expr rowLength =
      hasRows ? elementsOf(advance(from.first, index(0), from.type, where), from.type, where).count : Expr();
  copyElements(reserve(object, vector, from.count, rowLength, where), from, where);
}

bool Interpreter::constructVector(Expr object, const clang::CXXConstructExpr *e) {
  const clang::CXXConstructorDecl *constructor = e->getConstructor();
  const QualType vector = e->getType();
  if (!isGrid(vector, context_))
    return false;
  const std::vector<const clang::Expr *> arguments = argumentsOf(e);
  const Expr none = zero(Type::Pointer);
  if (arguments.empty()) {
    setElements(object, none, none, e);
  } else if (constructor->isCopyConstructor()) {
    copyVector(object, evaluate(arguments[0]), vector, e);
  } else if (constructor->isMoveConstructor()) {
    const Expr source = evaluate(arguments[0]);
    if (!isOwnObject(source))
      refuseAllocation(vector, e);
    copy(object, source, vector, e);
    setElements(source, none, none, e);
  } else if (givesSize(arguments, elementOfVector(vector), context_)) {
    fillVector(object, vector, arguments[0], arguments.size() > 1 ? arguments[1] : nullptr, e);
  } else if (const QualType cell = elementOfVector(vector); givesRange(arguments, cell, context_)) {
    const Expr first = pointerIn(arguments[0]),
               count = distance(pointerIn(arguments[1]), first, sizeOf(cell, e)->value);
    copyElements(reserve(object, vector, count, {}, e), {first, count, cell}, e);
  } else {
    refuseAllocation(vector, e);
  }
  return true;
}

/// The outside vector keeps its memory, so what pointed into either no longer means what it does in the source.
void Interpreter::handOver(Expr outside, Expr own, QualType vector, const clang::Expr *where, bool isSized) {
  if (!collect(outside, Op::Local).empty())
    refuseAllocation(vector, where);
  // One that the region has not used may well be empty, and then every call would fall back.
  if (!isSized && !machine_.hasBeenRead(outside))
    refuse(
        where, "this gives a new vector to one from outside the region, which may not have its size yet",
        "give that one its size before the region, and assign it a named vector, as in `auto next = f(a); b = next;`");
  const Elements to = elementsOf(outside, vector, where), from = elementsOf(own, vector, where);
  copyElements(to, from, where);
  const Expr lost =
      unknown(Type::Pointer, {site(where), "this changes which vector owns memory that is used afterwards",
                              "assign one vector to the other, or make both before the region"});
  std::vector<Expr> stale = {to.first, machine_.read(Type::Pointer, memberAt(outside, kPointerBytes), site(where)),
                             from.first};
  if (!elementOfVector(to.type).isNull())
    for (const Expr first : {to.first, from.first})
      stale.push_back(elementsOf(advance(first, index(0), to.type, where), to.type, where).first);
  machine_.forgetPointersInto(stale, lost, outside, kVectorBytes);
}

void Interpreter::swapObjects(Expr a, Expr b, QualType type, const clang::Expr *where) {
  const bool isVector = !elementOfVector(type).isNull();
  if (isVector && isOwnObject(a) != isOwnObject(b))
    return isOwnObject(a) ? handOver(b, a, type, where) : handOver(a, b, type, where);
  if (isVector && !isOwnObject(a) && !collect(std::array{a, b}, Op::Local).empty())
    refuseAllocation(type, where);
  if (!isVector && needsDestroying(type) && (type->isArrayType() || !type->getAsCXXRecordDecl()->isInStdNamespace()))
    return forEachPart(type, where, [&](std::int64_t at, QualType part) {
      swapObjects(memberAt(a, at), memberAt(b, at), part, where);
    });
  for (const Expr object : {a, b})
    noteVectorSize(type->getAsCXXRecordDecl(), object);
  const Expr kept =
      needsDestroying(type) ? machine_.allocate("", sizeOf(type, where)->value, false) : allocate(type, "", where);
  copy(kept, a, type, where);
  copy(a, b, type, where);
  copy(b, kept, type, where);
  machine_.discard(kept);
}

void Interpreter::assignObject(Expr to, Expr from, QualType type, bool moves, bool isSized, const clang::Expr *where) {
  const Site at = site(where);
  if (isGrid(type, context_)) {
    const Expr none = zero(Type::Pointer);
    if (moves && !isOwnObject(from))
      refuseAllocation(type, where);
    if (moves)
      isOwnObject(to) ? copy(to, from, type, where) : handOver(to, from, type, where, isSized);
    else if (isOwnObject(to) && machine_.read(Type::Pointer, to, at) == none)
      copyVector(to, from, type, where);
    else
      copyElements(elementsOf(to, type, where), elementsOf(from, type, where), where);
    if (moves)
      setElements(from, none, none, where);
  } else if (needsDestroying(type)) {
    forEachPart(type, where, [&](std::int64_t offset, QualType part) {
      assignObject(memberAt(to, offset), memberAt(from, offset), part, moves, isSized, where);
    });
  } else if (type->isIntegerType() && machine_.isInALoop() && machine_.hasBeenRead(to) &&
             isHostScalar(read(to, type, where)) && isHostScalar(read(from, type, where))) {
    // It is likely to be a size, which must stay the same from step to step.
    machine_.branch(negate(equal(read(to, type, where), read(from, type, where))), [&] {
      machine_.trap(at, fmt::format("the objects of the assignment at line {} differ in '{}'", at.line,
                                    read(to, type, where)->name));
    });
  } else {
    copy(to, from, type, where);
  }
}

std::optional<Expr> Interpreter::callOnContainer(const clang::FunctionDecl *function, const clang::CallExpr *e) {
  const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
  const auto *member = dyn_cast<clang::CXXMemberCallExpr>(e);
  const std::string name = function->getNameAsString();
  std::vector<const clang::Expr *> operands(e->arg_begin(), e->arg_end());
  if (member)
    operands.insert(operands.begin(), member->getImplicitObjectArgument());
  if (operands.empty() || (method && !member && !llvm::isa<clang::CXXOperatorCallExpr>(e)))
    return std::nullopt;
  const QualType type = member ? member->getObjectType() : operands[0]->getType();
  const bool isOfVector = method && !elementOfVector(method->getParent()).isNull();
  if (!type->isRecordType() || !needsDestroying(type))
    return std::nullopt;

  const auto isMovedWhole = [&](QualType part) {
    return !elementOfVector(part).isNull() || isStandard(part, "unique_ptr") || isStandard(part, "shared_ptr") ||
           isStandard(part, "valarray");
  };
  const auto movesByParts = [](const clang::CXXRecordDecl *record) {
    return !record->isInStdNamespace() && record->hasSimpleMoveConstructor() && record->hasSimpleMoveAssignment() &&
           record->hasSimpleDestructor();
  };
  const bool isGenericSwap = !method && function->isInStdNamespace() && function->isTemplateInstantiation() &&
                             !type->getAsCXXRecordDecl()->isInStdNamespace() &&
                             consistsOf(type, context_, isMovedWhole, movesByParts);
  if (name == "swap" && operands.size() == 2 && ((isOfVector && isGrid(type, context_)) || isGenericSwap)) {
    const Expr a = evaluate(operands[0]), b = evaluate(operands[1]);
    swapObjects(a, b, type, e);
    return Expr();
  }

  const auto isGridPart = [&](QualType part) { return isGrid(part, context_); };
  const auto assignsByParts = [&](const clang::CXXRecordDecl *record) {
    return movesByParts(record) && record->hasSimpleCopyAssignment();
  };
  if (method && (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator()) &&
      consistsOf(type, context_, isGridPart, assignsByParts)) {
    const Expr from = evaluate(operands[1]), to = evaluate(operands[0]);
    // `std::vector<float> old;` most likely gets its size from an assignment, which only the host can make.
    const clang::CXXConstructExpr *made = constructionOf(operands[0]);
    if (!isOwnObject(to) && ((made && made->getNumArgs() == 0) || llvm::any_of(operands, isLocalReference)))
      refuseAllocation(type, e);
    assignObject(to, from, type, method->isMoveAssignmentOperator(), made && !argumentsOf(made).empty(), e);
    return to;
  }

  if (!isOfVector || !member || !isGrid(type, context_))
    return std::nullopt;
  if (name == "back") { // The library's own counts from the end, which would seem to be another array.
    const Elements all = elementsOf(evaluate(operands[0]), type, e);
    return advance(all.first, all.count - index(1), all.type, e);
  }
  if (!llvm::is_contained({"resize", "assign", "push_back", "emplace_back", "insert", "reserve"}, name))
    return std::nullopt;
  const Expr object = evaluate(operands[0]);
  if ((name != "resize" && name != "assign") ||
      !givesSize(llvm::ArrayRef(operands).drop_front(), elementOfVector(type), context_) || !isOwnObject(object) ||
      machine_.read(Type::Pointer, object, site(e)) != zero(Type::Pointer))
    refuse(e, "this changes the size of a vector, which may allocate",
           "give it its size before the region, or use a local array of constant size");
  fillVector(object, type, operands[1], operands.size() > 2 ? operands[2] : nullptr, e);
  return Expr();
}

void Interpreter::refuseAllocation(QualType type, const clang::Stmt *where) const {
  refuse(where,
         fmt::format("this makes a '{}', which allocates or must be destroyed, inside the region", type.getAsString()),
         "make it before the region, pass it by reference, or use a local array or std::array of constant size");
}

} // namespace systole
