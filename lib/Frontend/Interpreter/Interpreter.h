// Walks Clang's syntax tree and drives the Machine. The descent is by hand so that, wherever it
// stops, it can say why. Each file of this folder holds the members that are listed under its name.
#pragma once

#include "Pragmas/Marked.h"
#include "systole/Symbolic/Machine.h"

#include <llvm/ADT/MapVector.h>

namespace systole {

/// What the kernels take for granted about the source, for the host file to hold it to.
struct Assumptions {
  std::set<std::string> assertions;                   // constant expressions that must be true
  std::vector<const clang::CXXRecordDecl *> closures; // lambdas whose captures are read from memory
  std::map<std::string, std::string> symbols; // of other files' variables, by the names that the host file gives them
  std::vector<const clang::VarDecl *> registers; // `register` variables whose address may be taken
  bool usesStatics = false;                      // which no other file could reach
};

/// A real operand has no `imag`, which differs from a zero one for infinities and signs of zero.
struct Complex {
  Expr real, imag;
};

class Interpreter {
public:
  /// `temporaries` are arrays to treat as variables of the region's own.
  Interpreter(clang::ASTContext &context, clang::Preprocessor &preprocessor, const GccDialect &dialect,
              const Marked &marked, std::set<const clang::ValueDecl *> temporaries, RowTables::Keys rowTables);

  Region run(const Requests &requests);
  const Assumptions &assumptions() const { return assumptions_; }
  const llvm::SetVector<const clang::FunctionDecl *> &inlined() const { return inlined_; }
  /// Small outside arrays that were stored to and are not read afterwards.
  std::set<const clang::ValueDecl *> likelyTemporaries(const Region *region) const;
  /// Those that it was given, and those that it has met.
  const RowTables::Keys &rowTables() { return machine_.rowTables().found(); }
  /// Whether it has made an array on the device of one of these.
  bool tookForRowBuffer(const std::set<const clang::ValueDecl *> &temporaries) const;

private:
  struct FullExpression {
    std::vector<Expr> path;                                                  // the conditions that lead to it
    std::vector<std::pair<Expr, const clang::CXXDestructorDecl *>> cleanups; // of its temporaries
  };
  struct Frame {
    const clang::FunctionDecl *function = nullptr; // null for the region itself
    clang::SourceLocation call;
    std::map<const clang::Decl *, Expr> variables; // addresses
    std::map<const clang::OpaqueValueExpr *, Expr> opaques;
    Expr self, result, arrayIndex;
    std::optional<Machine::Label> returnTo, breakTo, continueTo;
    std::map<const clang::LabelDecl *, Machine::Label> labelsAhead = {};
    Expr initializing = {}; // what `this` means in a member's default
    Expr hasReturned = {};  // a flag for a return to set, in a loop that it can only break out of
    FullExpression *fullExpression = nullptr;
  };
  Frame &frame() { return frames_.back(); }

  // Statements.cpp
  void execute(const clang::Stmt *statement);
  void executeSerially(const clang::Stmt *statement);
  void executeBlock(const clang::CompoundStmt *block);
  void declareIfSkipped(const clang::Stmt *statement);
  void executeScoped(const clang::Stmt *statement);
  void executeBranch(const clang::Stmt *branch, Expr test);
  void executeLoop(const clang::Stmt *loop, const clang::Expr *test, const Machine::Action &body,
                   const clang::Expr *increment);
  void runLoop(const clang::Stmt *loop, const clang::Expr *test, const Machine::Action &body,
               const clang::Expr *increment);
  void leaveFunction(const clang::Stmt *statement);
  void executeSwitch(const clang::SwitchStmt *statement);
  void executeReturn(const clang::ReturnStmt *statement);
  void leave(const std::optional<Machine::Label> &target, const clang::Stmt *statement, std::string_view keyword);
  void declare(const clang::VarDecl *variable);

  // Expressions.cpp. An lvalue or an aggregate evaluates to its address.
  Expr evaluate(const clang::Expr *e);
  Expr evaluateParts(const clang::Expr *e);
  void beginOperand(const clang::Expr *e);
  void endOperand(const clang::Expr *e);
  void evaluateForEffects(const clang::Expr *e);
  Expr condition(const clang::Expr *e);
  Expr evaluateLiteral(const clang::Expr *e);
  Expr evaluateString(const clang::StringLiteral *text);
  Expr evaluateCast(const clang::CastExpr *cast);
  Expr evaluateMember(const clang::MemberExpr *e);
  void nameMemberOfElement(Expr object, Expr address, const clang::FieldDecl *field);

  // Operators.cpp
  Expr advance(Expr pointer, Expr elements, clang::QualType elementType, const clang::Stmt *where);
  Expr unknownGap(Expr a, Expr b, const clang::BinaryOperator *e);
  Expr evaluateUnary(const clang::UnaryOperator *e);
  Expr arithmetic(clang::BinaryOperatorKind kind, Expr a, Expr b);
  bool wrapsAround(Type type) const;
  Expr negative(Expr e) const;
  Expr evaluateAssignment(const clang::BinaryOperator *e);
  Expr evaluateOrdering(const clang::BinaryOperator *e);
  Expr evaluateBinary(const clang::BinaryOperator *e);
  Expr evaluateConditional(const clang::AbstractConditionalOperator *e);

  // Objects.cpp
  static bool isAggregate(clang::QualType type);
  Type typeOf(clang::QualType type, const clang::Stmt *where);
  void refuseVectors(const clang::Expr *e) const;
  Expr sizeOf(clang::QualType type, const clang::Stmt *where);
  bool isInRunningCode(const clang::Stmt *code);
  void noteArraySizes(clang::QualType type);
  void requireNativeOrder(const clang::TypeDecl *type, const clang::Stmt *where);
  std::int64_t offsetOf(const clang::FieldDecl *field, const clang::Stmt *where);
  std::int64_t offsetOf(const clang::CastExpr *cast);
  Expr localArrayFor(const clang::VarDecl *variable);
  Expr allocate(clang::QualType type, const std::string &name, const clang::Stmt *where);
  Expr materialize(const clang::MaterializeTemporaryExpr *e);
  void withCleanups(const clang::ExprWithCleanups *e, const Machine::Action &action);
  Expr misalignment(const clang::BinaryOperator *e);
  Expr read(Expr address, clang::QualType type, const clang::Stmt *where);
  void write(Expr address, clang::QualType type, Expr value, const clang::Stmt *where);
  void initialize(Expr address, clang::QualType type, const clang::Expr *e);
  void initializeAggregate(Expr address, clang::QualType type, const clang::Expr *e);
  void initializeFromList(Expr address, clang::QualType type, llvm::ArrayRef<clang::Expr *> items,
                          const clang::Expr *where);
  void forEachPart(clang::QualType type, const clang::Stmt *where,
                   llvm::function_ref<void(std::int64_t, clang::QualType)> visit);
  void copy(Expr to, Expr from, clang::QualType type, const clang::Stmt *where);
  void clear(Expr address, clang::QualType type, const clang::Stmt *where);
  bool flatten(const clang::APValue &value, clang::QualType type, std::int64_t at,
               std::map<std::int64_t, Expr> &scalars);

  // Calls.cpp
  Expr call(const clang::CallExpr *e, Expr result = {});
  void construct(Expr address, const clang::CXXConstructExpr *e);
  const clang::FunctionDecl *calleeOf(const clang::CallExpr *e);
  void inlineCall(const clang::FunctionDecl *declared, Expr self, llvm::ArrayRef<const clang::Expr *> arguments,
                  Expr result, const clang::Expr *where);
  void enter(Frame callee);
  void inheritConstructor(Expr address, const clang::CXXInheritedCtorInitExpr *e);
  void initializeMembers(const clang::CXXConstructorDecl *constructor);
  Expr pointerTo(const clang::FunctionDecl *function);

  // Library.cpp
  std::optional<Expr> callLibrary(const clang::FunctionDecl *function, const clang::CallExpr *e);
  std::optional<Expr> callMath(llvm::StringRef name, const clang::CallExpr *e);
  std::optional<Expr> callOnHalves(const clang::FunctionDecl *function, const clang::CallExpr *e);
  bool sortLocalArray(const clang::Expr *first, const clang::Expr *last, const clang::Expr *order,
                      const clang::CallExpr *e);
  Expr valueOf(const clang::Expr *argument);

  // Intrinsics.cpp
  Expr evaluateOnLanes(const clang::Expr *e);
  std::optional<Expr> callOnLanes(llvm::StringRef name, const clang::CallExpr *e);
  std::vector<Expr> lanesOf(const clang::Expr *e);
  std::vector<Expr> lanesAt(Expr address, const clang::Expr *e);
  Expr vectorOf(const std::vector<Expr> &lanes, const clang::Expr *e, Expr address = {});

  // Borders.cpp
  Expr interpolateBorder(const clang::CallExpr *e);

  // Blocks.cpp
  Expr callOnBlock(unsigned builtin, const clang::CallExpr *e);
  Type unitOf(clang::QualType type, const clang::Stmt *where);
  Expr pointerIn(const clang::Expr *plainIterator);
  Expr extremeElement(const clang::Expr *element);
  void repeat(Expr times, const std::function<void(Expr)> &action, const clang::Stmt *where);

  // Containers.cpp
  struct Elements {
    Expr first, count;
    clang::QualType type;
  };
  /// Whether its destructor does nothing but free vectors that the region can hold.
  bool holdsOnlyGrids(clang::QualType type) const;
  bool constructVector(Expr object, const clang::CXXConstructExpr *e);
  std::optional<Expr> callOnContainer(const clang::FunctionDecl *function, const clang::CallExpr *e);
  void noteVectorSize(const clang::CXXRecordDecl *record, Expr object);
  Elements elementsOf(Expr object, clang::QualType vector, const clang::Stmt *where);
  void setElements(Expr object, Expr first, Expr end, const clang::Stmt *where);
  void copyElements(const Elements &to, const Elements &from, const clang::Stmt *where);
  Elements reserve(Expr object, clang::QualType vector, Expr count, Expr rowLength, const clang::Expr *where);
  void makeDefault(Expr place, clang::QualType cell, const clang::Expr *where);
  void fillVector(Expr object, clang::QualType vector, const clang::Expr *count, const clang::Expr *value,
                  const clang::Expr *where);
  void copyVector(Expr object, Expr source, clang::QualType vector, const clang::Expr *where);
  void handOver(Expr outside, Expr own, clang::QualType vector, const clang::Expr *where, bool isSized = false);
  void swapObjects(Expr a, Expr b, clang::QualType type, const clang::Expr *where);
  void assignObject(Expr to, Expr from, clang::QualType type, bool moves, bool isSized, const clang::Expr *where);
  [[noreturn]] void refuseAllocation(clang::QualType type, const clang::Stmt *where) const;

  // Allocations.cpp
  struct Allocation {
    Expr array;
    Site site;
    bool isInALoop = false;
  };
  /// `part` tells apart several for one place.
  Expr allocateOnDevice(const std::string &name, Expr bytes, const clang::Expr *where, int part = 0);
  /// Empty unless it is a `new`, or the cast of a `malloc` or a `calloc`.
  Expr evaluateAllocation(const clang::Expr *e);
  bool evaluateRelease(const clang::Expr *e);
  void checkAllocations(const Region &region) const;

  // Complex.cpp
  Expr evaluateComplex(const clang::Expr *e);
  std::optional<Expr> callOnComplex(llvm::StringRef name, const clang::CallExpr *e);
  Complex complexArithmetic(const clang::BinaryOperator *e, const Complex &a, const Complex &b);
  Complex complexValueOf(const clang::Expr *e);
  Complex readComplex(Expr address, clang::QualType type, const clang::Stmt *where);
  Expr temporaryFor(const Complex &z, const clang::Expr *e);
  Type partTypeOf(clang::QualType type, const clang::Stmt *where);

  // Captures.cpp
  Expr addressOf(const clang::DeclRefExpr *reference);
  Expr thisPointer(const clang::Expr *where);
  Expr captured(const clang::ValueDecl *variable, const clang::Expr *where);
  Expr constant(const clang::VarDecl *variable, const clang::Expr *where);
  Expr captureBySymbol(const clang::VarDecl *variable, const clang::Expr *where);
  Expr capture(const clang::ValueDecl *variable, const clang::Expr *where);
  std::optional<std::string> hostNameOf(const clang::ValueDecl *variable);
  bool keepsItsValue(const clang::ValueDecl *variable);
  bool wasMadeInThisCall(const clang::CXXRecordDecl *closure, Expr self) const;
  Expr sizeOfCapturedArray(clang::QualType type, const clang::Stmt *where);
  void describeCapturedType(clang::QualType type, const std::string &name);
  void assertMacro(const clang::Expr *literal);
  void passScalarsByValue(Region &region);

  // LikelyTables.cpp
  void noteTable(const clang::ValueDecl *declared, Expr address);
  Expr likelyValueOf(const clang::Expr *element, bool isLocal);
  void noteLikelyTables(Region &region);

  // Scratch.cpp
  void findScratch(Region &region, const std::vector<Request<std::string>> &named) const;

  // Interpreter.cpp
  void noteObjectSizes(Region &region) const;
  std::set<Expr> deadVariables() const;
  Site site(const clang::Stmt *where) const;
  Site site(clang::SourceLocation location) const;
  [[noreturn]] void refuse(const clang::Stmt *where, const std::string &reason, const std::string &remedy) const;
  [[noreturn]] void refuse(clang::SourceLocation where, const std::string &reason, const std::string &remedy) const;

  clang::ASTContext &context_;
  clang::Preprocessor &preprocessor_;
  const GccDialect &dialect_;
  const Marked &marked_;
  const std::set<const clang::ValueDecl *> temporaries_;
  std::map<const clang::ValueDecl *, Expr> localArrays_;
  llvm::MapVector<std::pair<const clang::Expr *, std::vector<unsigned>>, Allocation,
                  std::map<std::pair<const clang::Expr *, std::vector<unsigned>>, unsigned>>
      allocations_; // by their place, and the calls that lead there
  Machine machine_;
  std::deque<Frame> frames_;
  std::map<const clang::ValueDecl *, Expr> addresses_;      // of outside variables and constants
  std::map<Expr, const clang::ValueDecl *> outsiders_;      // by their Param
  std::map<const clang::Expr *, Expr> arrayBytes_;          // of variable-length arrays, by their size expression
  std::map<Expr, Expr> objectBytes_;                        // by the address of an array or of a vector's first element
  std::map<Expr, const clang::ValueDecl *> declaredTables_; // likewise
  std::map<Expr, std::int64_t> alignments_;                 // of the region's own objects
  std::map<const clang::ValueDecl *, std::optional<std::string>> hostNames_;
  std::map<std::pair<Expr, const clang::Decl *>, std::string> memberNames_; // by address and class
  std::map<const clang::VarDecl *, bool> isOnlyRead_;
  std::map<Expr, const clang::FunctionDecl *> functions_;
  llvm::SetVector<const clang::FunctionDecl *> inlined_;
  std::set<const clang::Stmt *> limits_; // breaks that have become part of their loop's condition
  Assumptions assumptions_;
  Expr outerThis_;
  std::int64_t steps_ = 0;
};

} // namespace systole
