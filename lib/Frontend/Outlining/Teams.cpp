#include "Teams.h"

#include "Lookup.h"
#include "Syntax.h"

#include <clang/Lex/Lexer.h>

namespace systole {
namespace {

/// The GPU might still hold a copy of a thread's own array when that ends. `default(none)` would hide the host file's
/// own variables.
bool keepsOnlyScalars(const Directive &directive, const Marked &marked) {
  const auto isScalar = [&](const std::string &name) {
    const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(lookUp(marked, name));
    return !variable || variable->getType()->isScalarType();
  };
  const auto rule = llvm::find(directive.words, "default");
  return (rule == directive.words.end() || (rule + 1 != directive.words.end() && rule[1] == "shared")) &&
         llvm::all_of(directive.privates, isScalar) &&
         (!llvm::is_contained(directive.words, "reduction") || llvm::all_of(directive.names, isScalar));
}

/// Threads that share work out by their numbers may count on how many they are.
bool asksForItsThread(const clang::Stmt *code, std::set<const clang::FunctionDecl *> &seen) {
  return anyIn(code, [&](const clang::Stmt *part) {
    const auto *call = llvm::dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    if (!callee || !seen.insert(callee).second)
      return false;
    return callee->getNameAsString() == "omp_get_thread_num" ||
           (bodyOf(callee) && asksForItsThread(bodyOf(callee)->getBody(), seen));
  });
}

clang::SourceLocation afterWord(llvm::StringRef word, const Directive &directive, const clang::ASTContext &context) {
  for (clang::SourceLocation at = directive.begin;;) {
    const auto token = clang::Lexer::findNextToken(at, context.getSourceManager(), context.getLangOpts());
    if (!token || directive.end < token->getEndLoc() || token->is(clang::tok::eof))
      return {};
    if (token->is(clang::tok::raw_identifier) && token->getRawIdentifier() == word)
      return token->getEndLoc();
    at = token->getLocation();
  }
}

} // namespace

std::optional<TextEdit> confineToOneThread(const Directive &directive, const Marked &marked) {
  const clang::ASTContext &context = marked.function->getASTContext();
  const auto has = [&](llvm::StringRef word) { return llvm::is_contained(directive.words, word); };
  const auto refuse = [&](const char *remedy) {
    return Refusal{siteOf(directive.begin, context.getSourceManager()),
                   "this OpenMP directive governs statements that stay on the host", remedy};
  };
  if (!keepsOnlyScalars(directive, marked))
    throw refuse("let it share all arrays and objects, by default(shared)");
  std::set<const clang::FunctionDecl *> seen;
  if (llvm::any_of(marked.statements, [&](const clang::Stmt *code) { return asksForItsThread(code, seen); }))
    throw refuse("share the work out by 'omp for' and 'omp master', and not by omp_get_thread_num()");
  const std::string kind = directive.words.size() > 1 ? directive.words[1] : "";
  if (*context.getSourceManager().getCharacterData(directive.begin) != '#')
    throw refuse("write it as a #pragma, and not by a macro");
  const clang::SourceLocation place = afterWord(kind, directive, context);
  if (place.isValid() && kind == "parallel" && !has("for") && !has("sections") && !has("loop") && !has("master") &&
      !has("masked") && !(has("num_threads") && has("if")))
    return TextEdit{place, place, has("num_threads") ? " if(0)" : " num_threads(1)"};
  if (place.isValid() && llvm::is_contained({"master", "single", "barrier", "critical", "atomic", "flush"}, kind) &&
      directive.privates.empty() && !has("taskloop"))
    return TextEdit{directive.begin, directive.end, ""};
  if (kind == "for")
    return std::nullopt;
  throw refuse("write 'omp parallel for' on each nest instead");
}

} // namespace systole
