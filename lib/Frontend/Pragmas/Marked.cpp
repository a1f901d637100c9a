#include "Marked.h"

#include "RawLexer.h"

namespace systole {
namespace {

using clang::SourceLocation;
using clang::Stmt;

class FunctionsAround : public clang::DynamicRecursiveASTVisitor {
public:
  explicit FunctionsAround(const clang::SourceManager &sources) : sources_(sources) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }
  bool TraverseDecl(clang::Decl *decl) override {
    const bool skipped = decl && decl->getLocation().isValid() && sources_.isInSystemHeader(decl->getLocation());
    return skipped || clang::DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }
  bool VisitFunctionDecl(clang::FunctionDecl *function) override {
    if (function->doesThisDeclarationHaveABody() && function->getBody())
      functions.insert(function);
    return true;
  }
  llvm::SetVector<const clang::FunctionDecl *> functions;

private:
  const clang::SourceManager &sources_;
};

/// Such a pragma must stay with the original loop. Any other, such as `omp single`, governs the call too.
bool spreadsLoop(const Directive &directive) {
  static const std::set<llvm::StringRef> kWords = {
      "distribute", "for",   "ivdep",    "kernels", "loop",   "nounroll", "novector",       "parallel", "simd",
      "target",     "teams", "taskloop", "tile",    "unroll", "vector",   "unroll_and_jam", "serial"};
  return directive.kind == Directive::Foreign &&
         llvm::any_of(directive.words, [](const std::string &word) { return kWords.contains(word); });
}

/// Whether only other preprocessor lines, such as the #endif of an #ifdef _OPENMP, lie between the two.
bool adjoins(const Directive &directive, SourceLocation next, const clang::ASTContext &context) {
  const clang::SourceManager &sources = context.getSourceManager();
  if (!sources.isWrittenInSameFile(directive.end, next))
    return false;
  bool inDirective = false;
  for (const clang::Token &token :
       rawTokensIn({directive.end, next.getLocWithOffset(-1)}, sources, context.getLangOpts())) {
    inDirective = token.isAtStartOfLine() ? token.is(clang::tok::hash) : inDirective;
    if (!inDirective)
      return false;
  }
  return true;
}

class Finder {
public:
  Finder(clang::ASTContext &context, const std::vector<Directive> &directives)
      : context_(context), sources_(context.getSourceManager()), directives_(directives), around_(sources_) {
    around_.TraverseAST(context);
  }

  Mark find(const Directive &directive, const Directive *endScop) const {
    Mark mark = {&directive, directive.begin, {}, {}};
    for (const clang::FunctionDecl *function : around_.functions) {
      Marked marked = {function, &directives_, {}, {}};
      if (!holds(function->getBody(), directive.begin) || !descend(function->getBody(), directive, endScop, marked))
        continue;
      if (!function->isTemplateInstantiation() || mark.end.isInvalid())
        mark.end = endOf(marked.statements.back(), context_);
      if (function->isDependentContext())
        mark.pattern = mark.pattern ? mark.pattern : function;
      else
        mark.instances.push_back(std::move(marked));
    }
    if (mark.end.isInvalid())
      throw nothingAfter(directive);
    mark.begin = withLoopPragmas(mark.begin, directives_, context_);
    return mark;
  }

  bool before(SourceLocation a, SourceLocation b) const {
    return sources_.isBeforeInTranslationUnit(sources_.getExpansionLoc(a), sources_.getExpansionLoc(b));
  }

private:
  Refusal nothingAfter(const Directive &directive) const {
    return {siteOf(directive.begin, sources_), "this pragma is not followed by a loop",
            "put it inside a function, on the line before a loop nest, a block or a call"};
  }

  bool holds(const Stmt *statement, SourceLocation location) const {
    return statement && statement->getBeginLoc().isValid() && before(statement->getBeginLoc(), location) &&
           before(location, sources_.getExpansionRange(statement->getEndLoc()).getEnd());
  }

  /// False if the pragma belongs to a lambda or a local class in `parent`, or to a discarded branch.
  bool descend(const Stmt *parent, const Directive &directive, const Directive *endScop, Marked &marked) const {
    if (llvm::isa<clang::Expr, clang::DeclStmt>(parent))
      return false;
    marked.ancestors.push_back(parent);
    for (const Stmt *child : parent->children()) {
      if (holds(child, directive.begin))
        return descend(child, directive, endScop, marked);
      if (!child || child->getBeginLoc().isInvalid() || before(child->getBeginLoc(), directive.begin))
        continue;
      if (endScop ? before(child->getBeginLoc(), endScop->begin) : marked.statements.empty())
        marked.statements.push_back(child);
    }
    if (!directive.isRegion()) // Its statement is the stand-in.
      return !marked.statements.empty() && marked.statements[0]->getBeginLoc() == directive.begin;
    const auto *choice = llvm::dyn_cast<clang::IfStmt>(parent);
    if (choice && choice->isConstexpr() && marked.function->isTemplateInstantiation() &&
        (marked.statements.empty() || llvm::isa<clang::NullStmt>(marked.statements[0]) ||
         (marked.statements[0] == choice->getElse() && before(directive.begin, choice->getElseLoc()))))
      return false;
    if (marked.statements.empty() || (!endScop && llvm::isa<clang::DeclStmt, clang::NullStmt>(marked.statements[0])))
      throw nothingAfter(directive);
    if (endScop && (!holds(parent, endScop->begin) || holds(marked.statements.back(), endScop->begin)))
      throw Refusal{siteOf(endScop->begin, sources_), "this #pragma endscop is not in the block of its #pragma scop",
                    "put the two around whole statements of one block"};
    return true;
  }

  clang::ASTContext &context_;
  const clang::SourceManager &sources_;
  const std::vector<Directive> &directives_;
  FunctionsAround around_;
};

} // namespace

SourceLocation withLoopPragmas(SourceLocation begin, const std::vector<Directive> &directives,
                               const clang::ASTContext &context) {
  for (const Directive &earlier : llvm::reverse(directives))
    if (context.getSourceManager().isBeforeInTranslationUnit(earlier.begin, begin)) {
      if (!spreadsLoop(earlier) || !adjoins(earlier, begin, context))
        break;
      begin = earlier.begin;
    }
  return begin;
}

SourceLocation endOf(const Stmt *statement, const clang::ASTContext &context) {
  const clang::SourceManager &sources = context.getSourceManager();
  const SourceLocation last = sources.getExpansionRange(statement->getEndLoc()).getEnd();
  const auto next = clang::Lexer::findNextToken(last, sources, context.getLangOpts());
  if (next && next->is(clang::tok::semi))
    return next->getEndLoc();
  return clang::Lexer::getLocForEndOfToken(last, 0, sources, context.getLangOpts());
}

std::vector<Mark> findMarks(clang::ASTContext &context, const std::vector<Directive> &directives) {
  const clang::SourceManager &sources = context.getSourceManager();
  const Finder finder(context, directives);
  const auto isScop = [](const Directive &d) { return d.kind == Directive::Scop || d.kind == Directive::EndScop; };
  std::vector<Mark> marks;
  const Directive *expectedEnd = nullptr, *regionStart = nullptr;
  SourceLocation regionEnd;
  for (auto directive = directives.begin(); directive != directives.end(); ++directive) {
    const Site site = siteOf(directive->begin, sources);
    if (directive->kind == Directive::Foreign || &*directive == expectedEnd)
      continue;
    if (directive->kind == Directive::EndScop)
      throw Refusal{site, "this #pragma endscop has no #pragma scop before it", "add one, or remove this"};
    if (directive->kind == Directive::Scop) {
      const auto next = std::find_if(directive + 1, directives.end(), isScop);
      if (next == directives.end() || next->kind != Directive::EndScop)
        throw Refusal{site, "this #pragma scop has no #pragma endscop", "add one after the region's last statement"};
      expectedEnd = &*next;
    }
    if (regionStart && directive->kind != Directive::Update && finder.before(directive->begin, regionEnd))
      throw Refusal{site,
                    "this pragma is inside another region",
                    directive->isRegion() ? "remove one of the two" : "put it before the region",
                    {{siteOf(regionStart->begin, sources), "the other region starts here"}}};
    marks.push_back(finder.find(*directive, directive->kind == Directive::Scop ? expectedEnd : nullptr));
    if (directive->isRegion()) {
      regionStart = &*directive;
      regionEnd = marks.back().end;
    }
  }
  return marks;
}

void checkWorksharing(clang::SourceRange code, const std::vector<Directive> &directives,
                      const clang::SourceManager &sources, bool &insideParallel) {
  const clang::CharSourceRange range = sources.getExpansionRange(code);
  for (const Directive &directive : directives) {
    if (directive.words.size() < 2 || directive.words[0] != "omp" ||
        !sources.isPointWithin(directive.begin, range.getBegin(), range.getEnd()))
      continue;
    insideParallel |= llvm::is_contained(directive.words, "parallel") || llvm::is_contained(directive.words, "teams");
    if (!insideParallel && llvm::is_contained({"for", "sections", "single", "master", "masked", "barrier", "distribute",
                                               "atomic", "critical", "ordered"},
                                              directive.words[1]))
      throw Refusal{
          siteOf(directive.begin, sources),
          fmt::format(
              "this 'omp {}' belongs to a parallel region outside Systole's, so every thread would run the whole nest",
              directive.words[1]),
          "write 'omp parallel for' on each nest instead, or, if the parallel region has no host statements, put "
          "#pragma systole around it"};
  }
}

const Stmt *jumpInto(const Stmt *statement, const Marked &marked) {
  const clang::SourceManager &sources = marked.function->getASTContext().getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(statement->getSourceRange());
  const auto isInside = [&](const Stmt *label) {
    return label &&
           sources.isPointWithin(sources.getExpansionLoc(label->getBeginLoc()), range.getBegin(), range.getEnd());
  };
  const std::function<const Stmt *(const Stmt *)> search = [&](const Stmt *code) -> const Stmt * {
    if (!code || code == statement)
      return nullptr;
    if (const auto *jump = llvm::dyn_cast<clang::GotoStmt>(code); jump && isInside(jump->getLabel()->getStmt()))
      return code;
    if (const auto *choice = llvm::dyn_cast<clang::SwitchStmt>(code))
      for (const clang::SwitchCase *label = choice->getSwitchCaseList(); label; label = label->getNextSwitchCase())
        if (isInside(label))
          return code;
    for (const Stmt *child : code->children())
      if (const Stmt *found = search(child))
        return found;
    return nullptr;
  };
  return search(marked.function->getBody());
}

} // namespace systole
