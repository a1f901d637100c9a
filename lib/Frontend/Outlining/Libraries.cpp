#include "Libraries.h"

#include "Syntax.h"

#include <llvm/Support/Regex.h>

namespace systole {

using clang::QualType;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

bool isTheLibrarys(const clang::Decl *decl) {
  for (const clang::DeclContext *scope = decl->getDeclContext(); scope; scope = scope->getParent())
    if (scope->isStdNamespace())
      return true;
  return false;
}

bool isKindOf(QualType type, std::initializer_list<llvm::StringRef> prefixes) {
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record && record->getIdentifier() && isTheLibrarys(record) &&
         llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return record->getName().starts_with(prefix); });
}

bool isFlatContainer(QualType type) {
  const auto *record = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!record || !isKindOf(type, {"vector", "array"}))
    return false;
  const QualType element = record->getTemplateArgs()[0].getAsType();
  return element->isArithmeticType() && !element->isBooleanType();
}

bool isSelfContained(QualType type) {
  return !isStandard(type, "basic_string_view") &&
         isKindOf(type, {"basic_ostream", "basic_ofstream", "basic_ostringstream", "basic_ios", "ios_base", "_Set",
                         "basic_string", "allocator", "duration", "time_point"});
}

bool isPlainLibraryCall(const clang::FunctionDecl *function) {
  static const std::set<llvm::StringRef> kNames = {"printf",
                                                   "fprintf",
                                                   "sprintf",
                                                   "snprintf",
                                                   "__printf_chk",
                                                   "__fprintf_chk",
                                                   "puts",
                                                   "fputs",
                                                   "putchar",
                                                   "putc",
                                                   "fputc",
                                                   "fflush",
                                                   "clock",
                                                   "time",
                                                   "difftime",
                                                   "rand",
                                                   "srand",
                                                   "clock_gettime",
                                                   "gettimeofday",
                                                   "omp_get_wtime",
                                                   "MPI_Wtime",
                                                   "abort",
                                                   "__assert_fail",
                                                   "MPI_Wtick",
                                                   "getrusage",
                                                   "timespec_get",
                                                   "getpid",
                                                   "sleep",
                                                   "usleep",
                                                   "perror",
                                                   "nvtxMarkA",
                                                   "nvtxRangePushA",
                                                   "nvtxRangePop",
                                                   "omp_set_num_threads",
                                                   "omp_set_dynamic",
                                                   "omp_set_schedule",
                                                   "fopen",
                                                   "fclose",
                                                   "fwrite"};
  const llvm::StringRef name = function->getIdentifier() ? function->getName() : "";
  return (function->isExternC() || name.starts_with("nvtx")) && (kNames.contains(name) || name.starts_with("omp_get_"));
}

TextUse textUseOf(const clang::Expr *pointer, const clang::FunctionDecl *function, const clang::CallExpr *call) {
  if (function->isOverloadedOperator())
    return function->getOverloadedOperator() == clang::OO_GreaterGreater ? TextUse::Writes : TextUse::ReadsToNull;
  const auto position = static_cast<unsigned>(llvm::find(call->arguments(), pointer) - call->arg_begin());
  if (position < function->getNumParams())
    return function->getParamDecl(position)->getType()->getPointeeType().isConstQualified() ? TextUse::ReadsToNull
                                                                                            : TextUse::Writes;
  const auto *format =
      dyn_cast<clang::StringLiteral>(call->getArg(function->getNumParams() - 1)->IgnoreParenImpCasts());
  if (!format || llvm::Regex("%[^a-zA-Z%]*h*n").match(format->getBytes()))
    return TextUse::Writes;
  // %.4s and %p need no null.
  return llvm::Regex("%[^a-zA-Z%]*(\\.[0-9*$]*s|p)").match(format->getBytes()) ? TextUse::Reads : TextUse::ReadsToNull;
}

bool onlyFindsAPlace(const clang::FunctionDecl *function, int depth) {
  constexpr int kDeepest = 4;
  const auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  const clang::FunctionDecl *definition = function ? bodyOf(function) : nullptr;
  const auto *body = definition ? dyn_cast<clang::CompoundStmt>(definition->getBody()) : nullptr;
  if (!body || body->size() != 1 || !isa<clang::ReturnStmt>(body->body_front()) || (method && method->isVirtual()) ||
      depth > kDeepest)
    return false;
  return !anyIn(body->body_front(), [&](const Stmt *part) {
    if (const auto *call = dyn_cast<clang::CallExpr>(part)) {
      const clang::FunctionDecl *callee = call->getDirectCallee();
      return callee && isTheLibrarys(callee)
                 ? !llvm::is_contained({"operator[]", "data", "get", "size"}, callee->getNameAsString()) ||
                       !isa<clang::CXXMethodDecl>(callee) || callee->isStatic() ||
                       !isKindOf(llvm::cast<clang::CXXMethodDecl>(callee)->getFunctionObjectParameterType(),
                                 {"vector", "array", "span", "unique_ptr"})
                 : !onlyFindsAPlace(callee, depth + 1);
    }
    const auto *binary = dyn_cast<clang::BinaryOperator>(part);
    const auto *unary = dyn_cast<clang::UnaryOperator>(part);
    return binary  ? binary->isAssignmentOp()
           : unary ? unary->isIncrementDecrementOp()
                   : !isa<clang::ReturnStmt, clang::DeclRefExpr, clang::MemberExpr, clang::CXXThisExpr, clang::CastExpr,
                          clang::ParenExpr, clang::IntegerLiteral, clang::ArraySubscriptExpr,
                          clang::ConditionalOperator, clang::SubstNonTypeTemplateParmExpr>(part);
  });
}

bool handlesVariadicArguments(const clang::FunctionDecl *function) {
  static const std::set<llvm::StringRef> kNames = {"vprintf",          "vfprintf",           "vsprintf",
                                                   "vsnprintf",        "__builtin_va_start", "__builtin_c23_va_start",
                                                   "__builtin_va_end", "__builtin_va_copy"};
  return function->isExternC() && function->getIdentifier() && kNames.contains(function->getName());
}

bool isOfGrids(const clang::FunctionDecl *function) {
  return function->getIdentifier() && function->getName().starts_with("systole_grid_");
}

bool onlyComputes(const clang::FunctionDecl *function) {
  const clang::Builtin::Context &builtins = function->getASTContext().BuiltinInfo;
  const unsigned id = function->getBuiltinID();
  return id != 0 && (builtins.isConst(id) || builtins.isPure(id) || builtins.isConstWithoutErrnoAndExceptions(id) ||
                     builtins.isConstWithoutExceptions(id));
}

} // namespace systole
