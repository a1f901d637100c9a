#include "DataPragmas.h"

#include "systole/IR/Text.h"

#include <llvm/ADT/StringExtras.h>

namespace systole {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

const clang::CXXMethodDecl *methodOf(const clang::CXXRecordDecl *record, llvm::StringRef name) {
  if (!record || !record->hasDefinition())
    return nullptr;
  for (const clang::CXXMethodDecl *method : record->methods())
    if (method->getNameAsString() == name)
      return method;
  for (const clang::CXXBaseSpecifier &base : record->bases())
    if (const clang::CXXMethodDecl *method = methodOf(base.getType()->getAsCXXRecordDecl(), name))
      return method;
  return nullptr;
}

/// The arguments of SYSTOLE_DATA and SYSTOLE_UPDATE: the name, the first and the last element, and the count.
std::string describe(const ParsedSection &parsed, const clang::ASTContext &context) {
  const auto refuse = [&](const clang::Expr *where, const std::string &reason, const std::string &remedy) {
    throw Refusal{siteOf(where->getBeginLoc(), context.getSourceManager()), reason, remedy};
  };
  const std::string &name = parsed.section->array;
  const std::string array = "(" + name + ")";
  std::vector<Section::Range> ranges = parsed.section->ranges;
  clang::QualType type = parsed.array->getType();
  if (ranges.empty() && methodOf(type->getAsCXXRecordDecl(), "size"))
    ranges.push_back({"0", array + ".size()"});
  else if (ranges.empty() && (!type->isArrayType() || type->isIncompleteType()))
    refuse(parsed.array, fmt::format("the length of '{}' is not known", name), fmt::format("write {}[0:length]", name));
  for (const clang::Expr *bound : parsed.bounds)
    if (!bound->getType()->isIntegralOrUnscopedEnumerationType())
      refuse(bound->IgnoreParenImpCasts(), "the start and the length of a section are whole numbers", "convert this");

  std::string first = array, last = array;
  std::vector<std::string> lengths;
  for (const auto &[start, length] : ranges) {
    type = elementOf(type, context);
    if (type.isNull() || type->isIncompleteType())
      refuse(parsed.array, fmt::format("'{}' has no elements to make this section of", name),
             "name a pointer, an array or a container of numbers or plain structs");
    lengths.push_back("SYSTOLE_LONG((" + length + "))");
    first += fmt::format("[{}]", start);
    last += fmt::format("[({}) + ({}) - 1]", start, length);
  }
  if (type = context.getBaseElementType(type); type->isPointerType() || !type.isTriviallyCopyableType(context))
    refuse(parsed.array, fmt::format("the elements of '{}' only lead to the data", name),
           "name each array that they point to");
  return fmt::format("{}, ({}), ({}), {}", quoted(name), first, last,
                     ranges.empty() ? "1" : llvm::join(lengths, " * "));
}

void checkPlace(const Mark &pragma, const Marked &instance, const clang::SourceManager &sources) {
  const Site site = siteOf(pragma.directive->begin, sources);
  const auto *scope = dyn_cast<clang::IfStmt>(instance.statements.front());
  if (!scope) {
    const auto isLabel = [](const Stmt *s) { return isa<clang::LabelStmt, clang::SwitchCase>(s); };
    if (!isa<clang::CompoundStmt>(*llvm::find_if_not(llvm::reverse(instance.ancestors), isLabel)))
      throw Refusal{site, "this update takes the place of the statement after it", "put braces around the two"};
    return;
  }
  if (isa<clang::DeclStmt, clang::NullStmt>(scope->getElse()))
    throw Refusal{site, "this data scope holds no statement", "put it before a loop, a block or a call"};
  if (const Stmt *jump = jumpInto(scope, instance))
    throw Refusal{siteOf(jump->getBeginLoc(), sources),
                  "this jumps into a data scope",
                  "move the label before the pragma",
                  {{site, "the scope starts here"}}};
}

} // namespace

std::vector<ParsedSection> sectionsOf(const Mark &pragma, const Marked &instance) {
  const Stmt *standIn = instance.statements.front();
  const auto *scope = dyn_cast<clang::IfStmt>(standIn);
  const auto *call =
      llvm::cast<clang::CallExpr>((scope ? scope->getCond() : llvm::cast<clang::Expr>(standIn))->IgnoreImplicit());
  std::vector<ParsedSection> sections;
  const clang::Expr *const *argument = call->getArgs() + 1;
  for (const Section &section : pragma.directive->sections) {
    const auto *address = dyn_cast<clang::UnaryOperator>((*argument)->IgnoreImplicit());
    const clang::Expr *const *bounds = argument + 1;
    const clang::Expr *array = address ? address->getSubExpr() : *argument;
    argument = bounds + 2 * section.ranges.size();
    sections.push_back({&section, array->IgnoreParens(), {bounds, argument}});
  }
  return sections;
}

clang::QualType elementOf(clang::QualType type, const clang::ASTContext &context) {
  if (const clang::ArrayType *array = context.getAsArrayType(type))
    return array->getElementType();
  const clang::CXXMethodDecl *subscript = methodOf(type->getAsCXXRecordDecl(), "operator[]");
  if (subscript && subscript->getReturnType()->isLValueReferenceType())
    return subscript->getReturnType().getNonReferenceType();
  return type->isPointerType() ? type->getPointeeType() : clang::QualType();
}

std::string hostCodeOf(const Mark &pragma, const std::string &prefix, clang::ASTContext &context) {
  std::vector<std::string> statements;
  for (const Marked &instance : pragma.instances) {
    checkPlace(pragma, instance, context.getSourceManager());
    statements.clear();
    for (const ParsedSection &parsed : sectionsOf(pragma, instance))
      statements.push_back(pragma.directive->kind == Directive::Update
                               ? fmt::format("SYSTOLE_UPDATE({}, {});", parsed.section->use, describe(parsed, context))
                               : fmt::format("SYSTOLE_DATA({}{}, SYSTOLE_{}, {});", prefix, statements.size(),
                                             llvm::StringRef(parsed.section->use).upper(), describe(parsed, context)));
  }
  if (pragma.instances.empty())
    return "struct systole_instance; static_assert(systole_dependent<systole_instance>(0), "
           "\"Systole did not translate this instantiation\");";
  return llvm::join(statements, " ");
}

clang::SourceLocation startOfScope(const Mark &scope) {
  const bool holdsLoop = llvm::any_of(scope.instances, [](const Marked &instance) {
    return isa<clang::ForStmt, clang::CXXForRangeStmt>(llvm::cast<clang::IfStmt>(instance.statements[0])->getElse());
  });
  return holdsLoop ? scope.begin : scope.directive->begin;
}

} // namespace systole
