// The Interpreter's expressions: the order of their operands, literals, members and casts.
#include "Interpreter.h"
#include "Syntax.h"
#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"
#include "systole/Symbolic/Bits.h"
#include "systole/Symbolic/Oversized.h"

namespace systole {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// A 7 x 7 median that is sorted by hand in a time loop needs over a third of these. Reaching them takes some seconds.
constexpr std::int64_t kMaxEvaluations = 3'000'000;

/// The expression that `e` merely wraps.
const clang::Expr *unwrapped(const clang::Expr *e) {
  if (const auto *full = dyn_cast<clang::FullExpr>(e); full && !e->getType()->isArithmeticType())
    return full->getSubExpr();
  if (const auto *substituted = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(e))
    return substituted->getReplacement();
  if (const auto *argument = dyn_cast<clang::CXXDefaultArgExpr>(e))
    return argument->getExpr();
  if (const auto *member = dyn_cast<clang::CXXDefaultInitExpr>(e))
    return member->getExpr();
  if (const auto *rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(e))
    return rewritten->getSemanticForm();
  return e->IgnoreParens();
}

/// A call such as std::min(a, b), whose temporaries nothing can point to once its result has been read.
bool isCallOnNumbers(const clang::Expr *e) {
  const auto *call = dyn_cast<clang::CallExpr>(e->IgnoreParens());
  return call && call->getStmtClass() == clang::Stmt::CallExprClass && e->getType()->isArithmeticType() &&
         llvm::all_of(call->arguments(), [](const clang::Expr *a) { return a->getType()->isArithmeticType(); });
}

bool hasUnorderedOperands(const clang::Expr *e, const clang::LangOptions &language) {
  if (const auto *binary = dyn_cast<clang::BinaryOperator>(e))
    return !binary->isLogicalOp() && !binary->isCommaOp() &&
           !(language.CPlusPlus17 && (binary->isAssignmentOp() || binary->isShiftOp()));
  if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(e))
    return !construction->isListInitialization();
  if (const auto *operation = dyn_cast<clang::CXXOperatorCallExpr>(e))
    return !language.CPlusPlus17 ||
           !llvm::is_contained({clang::OO_LessLess, clang::OO_GreaterGreater, clang::OO_Subscript, clang::OO_AmpAmp,
                                clang::OO_PipePipe, clang::OO_Comma},
                               operation->getOperator());
  return isa<clang::CallExpr, clang::ArraySubscriptExpr>(e);
}

} // namespace

Expr Interpreter::condition(const clang::Expr *e) {
  const Expr value = evaluate(e);
  if (value.type() == Type::Pointer)
    if (const Expr why = machine_.rowTables().checkDistance(value, zero(Type::Pointer), Type::Bool, site(e)))
      return why;
  return value.type() == Type::Pointer ? comparePointers(Op::Ne, value, zero(Type::Pointer))
                                       : convert(Type::Bool, value);
}

Expr Interpreter::evaluate(const clang::Expr *e) {
  if (++steps_ > kMaxEvaluations)
    throw Oversized{{{},
                     "this region is too large once its calls are inlined and its short loops unrolled",
                     "split it into several regions, or write repeated code as loops"}};
  if (const auto *full = dyn_cast<clang::ExprWithCleanups>(e)) {
    Expr value;
    withCleanups(full, [&] { value = evaluate(full->getSubExpr()); });
    return value;
  }
  if (const clang::Expr *inner = unwrapped(e); inner != e)
    return evaluate(inner);
  beginOperand(e);
  const Expr value = evaluateParts(e);
  endOperand(e);
  return value;
}

void Interpreter::beginOperand(const clang::Expr *e) {
  machine_.sequencing().enter(hasUnorderedOperands(e, context_.getLangOpts()));
}

void Interpreter::endOperand(const clang::Expr *e) {
  if (const Expr object = machine_.sequencing().leave())
    refuse(e,
           fmt::format("this and another operand both use {}, which one of them changes, and compilers differ in "
                       "which comes first",
                       object->name.empty() ? "one object" : "'" + object->name + "'"),
           "compute one of the two into a variable first");
}

/// For an operand whose value is not needed, such as the object in `f().staticMember`.
void Interpreter::evaluateForEffects(const clang::Expr *e) {
  if (e->HasSideEffects(context_))
    evaluate(e);
}

Expr Interpreter::evaluateParts(const clang::Expr *e) {
  if (dialect_.hasOtherCharset() && isa<clang::CharacterLiteral, clang::StringLiteral>(e))
    refuse(e, "kernels know only UTF-8, and a flag names another character set", "write the character's number");
  if (const auto *temporary = dyn_cast<clang::MaterializeTemporaryExpr>(e))
    return materialize(temporary);
  if (const auto *literal = dyn_cast<clang::CompoundLiteralExpr>(e)) {
    const Expr address = allocate(e->getType(), "", e);
    initialize(address, e->getType(), literal->getInitializer());
    return e->isGLValue() || isAggregate(e->getType()) ? address : read(address, e->getType(), e);
  }
  if (const auto *opaque = dyn_cast<clang::OpaqueValueExpr>(e))
    return frame().opaques.contains(opaque) ? frame().opaques.at(opaque) : evaluate(opaque->getSourceExpr());
  if (const auto *member = dyn_cast<clang::MemberExpr>(e))
    return evaluateMember(member);
  if (const auto *reference = dyn_cast<clang::DeclRefExpr>(e);
      reference && !isa<clang::EnumConstantDecl>(reference->getDecl()))
    return addressOf(reference);
  if (const Expr value = evaluateComplex(e))
    return value;
  if (const Expr value = evaluateOnLanes(e))
    return value;
  const auto *operation = dyn_cast<clang::BinaryOperator>(e);
  const auto *sign = dyn_cast<clang::UnaryOperator>(e);
  if ((operation && operation->getOpcode() != clang::BO_Assign && !operation->isCommaOp()) ||
      (sign && (sign->isArithmeticOp() || sign->isIncrementDecrementOp())) ||
      isa<clang::AbstractConditionalOperator>(e))
    refuseVectors(e);
  if (operation)
    return evaluateBinary(operation);
  if (e->isPRValue() && isAggregate(e->getType())) {
    const Expr address = allocate(e->getType(), "", e);
    initialize(address, e->getType(), e);
    return address;
  }
  if (const auto *cast = dyn_cast<clang::CastExpr>(e))
    return evaluateCast(cast);
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(e))
    return evaluateUnary(unary);
  if (const auto *conditional = dyn_cast<clang::AbstractConditionalOperator>(e))
    return evaluateConditional(conditional);
  if (const auto *subscript = dyn_cast<clang::ArraySubscriptExpr>(e)) {
    const Expr array = evaluate(subscript->getBase());
    return advance(array, evaluate(subscript->getIdx()), e->getType(), e);
  }
  if (const auto *invocation = dyn_cast<clang::CallExpr>(e))
    return call(invocation);
  if (const auto *text = dyn_cast<clang::StringLiteral>(e))
    return evaluateString(text);
  if (isa<clang::CXXThisExpr>(e))
    return thisPointer(e);
  if (const auto *construction = dyn_cast<clang::CXXConstructExpr>(e)) { // Of one of CUDA's halves.
    const Type type = typeOf(e->getType(), e);
    return construction->getNumArgs() ? convert(type, valueOf(construction->getArg(0))) : zero(type);
  }
  if (const auto *list = dyn_cast<clang::InitListExpr>(e))
    return list->getNumInits() ? evaluate(list->getInit(0)) : zero(typeOf(e->getType(), e));
  if (const auto *block = dyn_cast<clang::StmtExpr>(e)) {
    Expr value;
    for (const clang::Stmt *statement : block->getSubStmt()->body())
      if (statement == block->getSubStmt()->body_back() && !e->getType()->isVoidType())
        value = evaluate(llvm::cast<clang::ValueStmt>(statement)->getExprStmt());
      else
        execute(statement);
    return value;
  }
  if (isa<clang::CXXThrowExpr>(e)) {
    machine_.trap(site(e));
    return {};
  }
  if (const auto *made = dyn_cast<clang::CXXNewExpr>(e); made && !made->isArray() && made->hasInitializer() &&
                                                         made->getOperatorNew()->isReservedGlobalPlacementOperator() &&
                                                         !needsDestroying(made->getAllocatedType())) {
    const Expr address = evaluate(made->getPlacementArg(0));
    initialize(address, made->getAllocatedType(), made->getInitializer());
    return address;
  }
  if (isa<clang::CXXNewExpr>(e))
    return evaluateAllocation(e);
  if (evaluateRelease(e))
    return {};
  return evaluateLiteral(e);
}

Expr Interpreter::evaluateLiteral(const clang::Expr *e) {
  if (isa<clang::ArrayInitIndexExpr>(e))
    return convert(Type::U64, frame().arrayIndex);
  if (isa<clang::CXXNullPtrLiteralExpr, clang::CXXScalarValueInitExpr, clang::ImplicitValueInitExpr>(e))
    return e->getType()->isVoidType() ? Expr() : zero(typeOf(e->getType(), e));
  if (const auto *size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(e);
      size && size->getKind() == clang::UETT_SizeOf && size->getTypeOfArgument()->isVariableArrayType()) {
    if (!size->isArgumentType())
      evaluate(size->getArgumentExpr());
    return convert(Type::U64, sizeOf(size->getTypeOfArgument(), e));
  }
  if (const auto *reference = dyn_cast<clang::DeclRefExpr>(e); reference && !frame().function)
    if (const auto name = hostNameOf(reference->getDecl()))
      assumptions_.assertions.insert(
          fmt::format("(long long){} == {}", *name,
                      llvm::cast<clang::EnumConstantDecl>(reference->getDecl())->getInitVal().getExtValue()));

  if (const auto dispute = disputeAbout(e, context_))
    refuse(e, *dispute, "cast it to the type that you mean");

  clang::Expr::EvalResult folded;
  std::map<std::int64_t, Expr> scalars;
  if (!e->isPRValue() || !e->EvaluateAsRValue(folded, context_) || folded.HasSideEffects)
    refuse(e, fmt::format("this kind of expression ({}) cannot run on the GPU", e->getStmtClassName()),
           "compute its value before the region");
  typeOf(e->getType(), e);
  if (!flatten(folded.Val, e->getType(), 0, scalars))
    refuse(e, "this constant is not a number", "compute its value before the region");
  assertMacro(e);
  return scalars.at(0);
}

Expr Interpreter::evaluateString(const clang::StringLiteral *text) {
  const auto *array = context_.getAsConstantArrayType(text->getType());
  const Type type = typeOf(array->getElementType(), text);
  std::vector<Expr> characters(array->getZExtSize(), zero(type));
  for (size_t i = 0; i < std::min<size_t>(characters.size(), text->getLength()); ++i)
    characters[i] = integer(type, text->getCodeUnit(i));
  return named(intern(Op::Table, Type::Pointer, characters), "text");
}

Expr Interpreter::evaluateMember(const clang::MemberExpr *e) {
  const clang::ValueDecl *member = e->getMemberDecl();
  if (!isa<clang::FieldDecl>(member))
    evaluateForEffects(e->getBase());
  if (const auto *variable = dyn_cast<clang::VarDecl>(member)) {
    const Expr known = constant(variable, e);
    return known ? known : capture(variable, e);
  }
  if (isa<clang::EnumConstantDecl>(member))
    return integer(typeOf(e->getType(), e), llvm::cast<clang::EnumConstantDecl>(member)->getInitVal().getExtValue());
  const auto *field = dyn_cast<clang::FieldDecl>(member);
  if (!field)
    refuse(e, "this uses a member function as a value", "call it directly");
  clang::QualType holder = e->isArrow() ? e->getBase()->getType()->getPointeeType() : e->getBase()->getType();
  for (; const auto *alias = holder->getAs<clang::TypedefType>(); holder = alias->desugar())
    requireNativeOrder(alias->getDecl(), e);
  const Expr object = evaluate(e->getBase());
  Expr address = memberAt(object, offsetOf(field, e));

  // "image_width": the object's name and the member's, unless the member is a library's own.
  // An object has the address of its first member, and so may have got that one's name.
  const bool hasOwnName = !object->name.empty() && (object->value != 0 || field->getName().starts_with("_"));
  const Expr root = object.is(Op::Member) && !hasOwnName ? object[0] : object;
  const std::string part = field->getName().trim('_').str();
  const clang::CXXRecordDecl *record = field->getType()->getAsCXXRecordDecl();
  const bool isLeaf = !isAggregate(field->getType()) == !field->getType()->isArrayType() ||
                      (record && record->isInStdNamespace()); // whose own members give no names
  if (address.is(Op::Member) && !root->name.empty() && isLeaf)
    named(address, field->getName().starts_with("_") ? root->name
                   : root->name == "self"            ? part
                                                     : root->name + "_" + part);
  else if (address.is(Op::Member) && address->value != 0)
    named(address, field->getName().starts_with("_") ? root->name : part);

  if (address.is(Op::Offset) && address->variables.empty())
    nameMemberOfElement(object, address, field);
  noteTable(field, address);

  if (field->getType()->isReferenceType())
    address = machine_.read(Type::Pointer, address, site(e));
  return e->isPRValue() && !isAggregate(e->getType()) ? read(address, e->getType(), e) : address;
}

/// "blocks_u" for `blocks[k].u`, and "density_data" for `tiles[k].fields.density.data`.
void Interpreter::nameMemberOfElement(Expr object, Expr address, const clang::FieldDecl *field) {
  const std::string part = field->getName().trim('_').str();
  if (const clang::RecordDecl *record = field->getType()->getAsRecordDecl();
      record && !field->getName().starts_with("_"))
    memberNames_[{address, record->getCanonicalDecl()}] = part;
  const auto holder = memberNames_.find({object, field->getParent()->getCanonicalDecl()});
  const std::string name = (holder != memberNames_.end() ? holder->second : address[0]->name) + "_" + part;
  if (field->getType()->isPointerType())
    named(intern(Op::Field, Type::Pointer, {address[0], collectTerms(address[1])}), name);
  else if (holder != memberNames_.end() && field->getType()->isIntegerType())
    for (const Type type : {Type::I32, Type::U32, Type::I64, Type::U64})
      named(intern(Op::Field, type, {address[0], address[1]}), name);
}

Expr Interpreter::evaluateCast(const clang::CastExpr *cast) {
  const clang::Expr *operand = cast->getSubExpr();
  if (const Expr memory = evaluateAllocation(cast))
    return memory;
  switch (cast->getCastKind()) {
  case clang::CK_LValueToRValue: {
    if (const Expr extreme = extremeElement(operand))
      return extreme;
    const int mark = Machine::mark();
    const Expr value = read(evaluate(operand), cast->getType(), operand);
    if (isCallOnNumbers(operand))
      machine_.release(mark);
    return value;
  }
  case clang::CK_LValueToRValueBitCast:
    if (isAggregate(operand->getType()))
      return read(evaluate(operand), cast->getType(), operand);
    return reinterpret(valueOf(operand), typeOf(cast->getType(), cast), site(cast));
  case clang::CK_ArrayToPointerDecay:
    return elementAt(evaluate(operand), index(0));
  case clang::CK_ToVoid:
    evaluate(operand);
    return {};
  case clang::CK_NoOp:
    if (cast->isPRValue() && (cast->getType()->isFloat16Type() || cast->getType()->isBFloat16Type()))
      return convert(typeOf(cast->getType(), cast), evaluate(operand));
    return evaluate(operand);
  case clang::CK_BitCast:
    refuseVectors(cast);
    return evaluate(operand);
  case clang::CK_LValueBitCast:
  case clang::CK_FunctionToPointerDecay:
  case clang::CK_UserDefinedConversion:
  case clang::CK_ConstructorConversion:
    return evaluate(operand);
  case clang::CK_DerivedToBase:
  case clang::CK_UncheckedDerivedToBase:
  case clang::CK_BaseToDerived: {
    const std::int64_t offset = offsetOf(cast);
    const Expr object = evaluate(operand), null = zero(Type::Pointer);
    const bool mayBeNull = cast->isPRValue() && cast->getCastKind() != clang::CK_UncheckedDerivedToBase &&
                           !isa<clang::CXXThisExpr>(operand->IgnoreParenImpCasts());
    return offset == 0 ? object
                       : select(mayBeNull ? comparePointers(Op::Eq, object, null) : boolean(false), null,
                                memberAt(object, offset));
  }
  case clang::CK_NullToPointer:
    evaluateForEffects(operand);
    return zero(Type::Pointer);
  case clang::CK_PointerToBoolean:
  case clang::CK_IntegralToBoolean:
  case clang::CK_FloatingToBoolean:
    return condition(operand);
  case clang::CK_IntegralCast:
  case clang::CK_IntegralToFloating:
  case clang::CK_FloatingToIntegral:
  case clang::CK_FloatingCast:
    if (context_.getTypeSize(operand->getType()) > 64 && cast->isEvaluatable(context_)) // As in (float)0.1L.
      return evaluateLiteral(cast);
    return convert(typeOf(cast->getType(), cast), evaluate(operand));
  case clang::CK_PointerToIntegral:
  case clang::CK_IntegralToPointer:
    refuse(cast, "this turns a pointer into a number or back, which hides the array that it points into",
           "do the arithmetic on a char pointer");
  default:
    refuse(cast,
           fmt::format("the conversion from '{}' to '{}' cannot run on the GPU", operand->getType().getAsString(),
                       cast->getType().getAsString()),
           "use integers, half, float, double, and pointers into arrays of them");
  }
}

} // namespace systole
