#include "Teams.h"

#include "Lookup.h"
#include "Syntax.h"

#include <clang/Lex/Lexer.h>

namespace systole {
namespace {

/// The GPU might still hold a copy of a thread's own array when that ends.
bool copiesOnlyScalars(const Directive &directive, const Marked &marked) {
  const auto isScalar = [&](const std::string &name) {
    const auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(lookUp(marked, name));
    return !variable || variable->getType()->isScalarType();
  };
  return llvm::all_of(directive.privates, isScalar) &&
         (!llvm::is_contained(directive.words, "reduction") || llvm::all_of(directive.names, isScalar));
}

/// Threads that share work out by their numbers may count on how many they are.
const clang::CallExpr *questionForThreadIn(const clang::Stmt *code, std::set<const clang::FunctionDecl *> &seen) {
  const clang::CallExpr *found = nullptr;
  anyIn(code, [&](const clang::Stmt *part) {
    const auto *call = llvm::dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    if (callee && seen.insert(callee).second)
      found = callee->getNameAsString() == "omp_get_thread_num" ? call
              : bodyOf(callee)                                  ? questionForThreadIn(bodyOf(callee)->getBody(), seen)
                                                                : nullptr;
    return found != nullptr;
  });
  return found;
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
  const clang::SourceManager &sources = context.getSourceManager();
  const auto refuse = [&](const char *reason, const char *remedy) {
    return Refusal{siteOf(directive.begin, sources),
                   std::string("this OpenMP directive governs host statements, and ") + reason, remedy};
  };
  if (const auto rule = llvm::find(directive.words, "default");
      rule != directive.words.end() && (rule + 1 == directive.words.end() || rule[1] != "shared"))
    throw refuse("its default() would hide the variables that Systole adds", "remove that clause");
  if (!copiesOnlyScalars(directive, marked))
    throw refuse("gives each thread an array or an object of its own", "declare that inside the block");
  std::set<const clang::FunctionDecl *> seen;
  for (const clang::Stmt *code : marked.statements)
    if (const clang::CallExpr *call = questionForThreadIn(code, seen)) {
      Refusal refusal = refuse("so gets one thread, but the code asks for its thread's number",
                               "share the work out by 'omp for' and 'omp master' instead");
      refusal.notes.push_back({siteOf(call->getBeginLoc(), sources), "it asks here"});
      throw std::move(refusal);
    }
  const std::string kind = directive.words.size() > 1 ? directive.words[1] : "";
  if (*sources.getCharacterData(directive.begin) != '#')
    throw refuse("comes from a macro", "write it as a #pragma");
  const clang::SourceLocation place = afterWord(kind, directive, context);
  if (place.isValid() && kind == "parallel" && !has("for") && !has("sections") && !has("loop") && !has("master") &&
      !has("masked") && !(has("num_threads") && has("if")))
    return TextEdit{place, place, has("num_threads") ? " if(0)" : " num_threads(1)"};
  if (place.isValid() && llvm::is_contained({"master", "single", "barrier", "critical", "atomic", "flush"}, kind) &&
      directive.privates.empty() && !has("taskloop"))
    return TextEdit{directive.begin, directive.end, ""};
  if (kind == "for")
    return std::nullopt;
  throw refuse("cannot be held to one thread", "write 'omp parallel for' on each nest instead");
}

} // namespace systole
