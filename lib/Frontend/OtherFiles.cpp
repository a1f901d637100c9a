#include "OtherFiles.h"

#include "Callers.h"
#include "CommandLine.h"
#include "Reading.h"
#include "Syntax.h"

#include <clang/AST/ASTImporter.h>
#include <clang/AST/ASTImporterSharedState.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/MemoryBuffer.h>

namespace systole {
namespace {

using clang::FunctionDecl;

/// It is parsed only once its text is seen to hold a name that is wanted. One that does not parse defines nothing.
class OtherFile : clang::tooling::ToolAction, clang::SyntaxOnlyAction {
public:
  OtherFile(const SourceFile &source, clang::ASTContext &into, const GccDialect &dialect)
      : source_(source), into_(into), dialect_(dialect), functions_(functionsIn(source)) {
    if (const auto buffer = llvm::MemoryBuffer::getFile(source.path))
      text_ = (*buffer)->getBuffer();
  }

  /// Unless it is `thorough`, it overlooks a definition that a macro makes.
  const FunctionDecl *definitionOf(const FunctionDecl *wanted, const std::string &symbol, bool thorough) {
    const auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(wanted);
    const std::string word = wanted->getIdentifier() ? wanted->getNameAsString()
                             : method                ? method->getParent()->getNameAsString()
                                                     : "operator";
    isSearched_ = true;
    if ((thorough ? text_.find(word) != std::string::npos : functions_.contains(word)) &&
        !std::exchange(isParsed_, true))
      parse();
    const auto found = definitions_.find(symbol);
    return found != definitions_.end() ? found->second : nullptr;
  }

  /// Null if the importer cannot take it.
  const FunctionDecl *import(const FunctionDecl *definition,
                             const std::shared_ptr<clang::ASTImporterSharedState> &state) {
    if (!importer_)
      importer_.emplace(into_, into_.getSourceManager().getFileManager(), unit_->getASTContext(),
                        unit_->getFileManager(),
                        /*MinimalImport=*/false, state);
    const auto imported = llvm::expectedToOptional(importer_->Import(definition));
    return imported ? llvm::cast<FunctionDecl>(*imported) : nullptr;
  }

  void addLoopPragmas(std::vector<Directive> &directives) {
    for (Directive directive : importer_ ? preprocessed_.directives : std::vector<Directive>{}) {
      bool isPlaced = directive.kind == Directive::Foreign;
      for (clang::SourceLocation *place : {&directive.begin, &directive.end, &directive.next})
        if (const auto imported = isPlaced ? llvm::expectedToOptional(importer_->Import(*place)) : std::nullopt)
          *place = *imported;
        else
          isPlaced = false;
      if (isPlaced) // In the order of the tree, all that is imported comes first.
        directives.insert(directives.begin(), directive);
    }
  }

  void addFilesRead(std::set<std::string> &files) const {
    if (isSearched_)
      files.insert(source_.path);
    if (importer_)
      for (auto file = unit_->getSourceManager().fileinfo_begin(); file != unit_->getSourceManager().fileinfo_end();
           ++file)
        files.insert(file->first.getName().str());
  }

  /// The interpreter asks this file's options about all the code that it runs.
  bool hasSameMeaning() const {
    const auto meaningOf = [](const clang::LangOptions &language, const GccDialect &dialect) {
      return std::tuple<bool, bool, bool, bool, unsigned, bool, bool>(
          language.CPlusPlus, language.CharIsSigned, language.ShortEnums,
          language.isSignedOverflowDefined() || dialect.asksForWrapping(), language.PackStruct,
          dialect.hasOtherCharset(), language.getComplexRange() == clang::LangOptions::CX_Basic);
    };
    return meaningOf(unit_->getLangOpts(), preprocessed_.dialect) == meaningOf(into_.getLangOpts(), dialect_) &&
           text_.find("scalar_storage_order") == std::string::npos;
  }

private:
  void parse() {
    const llvm::IntrusiveRefCntPtr files = new clang::FileManager({});
    clang::tooling::ToolInvocation invocation(clangCommandLine(source_), static_cast<ToolAction *>(this), files.get(),
                                              std::make_shared<clang::PCHContainerOperations>());
    invocation.setDiagnosticConsumer(&silent_);
    if (invocation.run())
      addDefinitions(unit_->getASTContext().getTranslationUnitDecl());
  }

  bool runInvocation(std::shared_ptr<clang::CompilerInvocation> invocation, clang::FileManager *files,
                     std::shared_ptr<clang::PCHContainerOperations> containers, clang::DiagnosticConsumer *) override {
    const auto options = std::make_shared<clang::DiagnosticOptions>(invocation->getDiagnosticOpts());
    const auto diagnostics =
        clang::CompilerInstance::createDiagnostics(files->getVirtualFileSystem(), *options, &silent_, false);
    unit_.reset(clang::ASTUnit::LoadFromCompilerInvocationAction(invocation, containers, options, diagnostics, this));
    return unit_ && !diagnostics->hasErrorOccurred();
  }

  bool BeginSourceFileAction(clang::CompilerInstance &compiler) override {
    return prepareToRead(compiler, source_, preprocessed_);
  }

  void addDefinitions(const clang::DeclContext *scope) {
    clang::ASTNameGenerator names(unit_->getASTContext());
    for (const clang::Decl *decl : scope->decls())
      if (const auto *function = llvm::dyn_cast<FunctionDecl>(decl)) {
        if (function->doesThisDeclarationHaveABody() && function->isExternallyVisible() && !function->isTemplated() &&
            (!function->isInlined() || !into_.getLangOpts().CPlusPlus))
          definitions_[names.getName(function)] = function;
      } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl) &&
                 !unit_->getSourceManager().isInSystemHeader(decl->getLocation())) {
        addDefinitions(llvm::cast<clang::DeclContext>(decl));
      }
  }

  const SourceFile &source_;
  clang::ASTContext &into_;
  const GccDialect &dialect_;
  std::set<std::string> functions_;
  std::string text_;
  bool isSearched_ = false, isParsed_ = false;
  clang::IgnoringDiagConsumer silent_;
  Preprocessed preprocessed_;
  std::unique_ptr<clang::ASTUnit> unit_;
  std::optional<clang::ASTImporter> importer_;
  std::map<std::string, const FunctionDecl *> definitions_; // by their symbols
};

class CalleeImporter {
public:
  CalleeImporter(const SourceFile &source, clang::ASTContext &context, const GccDialect &dialect)
      : context_(context), names_(context) {
    for (const SourceFile &other : source.others)
      files.emplace_back(other, context, dialect);
  }

  void follow(const clang::Stmt *code) {
    anyIn(code, [&](const clang::Stmt *part) {
      if (const auto *name = llvm::dyn_cast<clang::DeclRefExpr>(part))
        follow(llvm::dyn_cast<FunctionDecl>(name->getDecl()));
      else if (const auto *member = llvm::dyn_cast<clang::MemberExpr>(part))
        follow(llvm::dyn_cast<FunctionDecl>(member->getMemberDecl()));
      else if (const auto *construction = llvm::dyn_cast<clang::CXXConstructExpr>(part))
        follow(construction->getConstructor());
      return false;
    });
  }

  std::deque<OtherFile> files;

private:
  void follow(const FunctionDecl *function) {
    if (!function || !seen_.insert(function->getCanonicalDecl()).second ||
        context_.getSourceManager().isInSystemHeader(function->getFirstDecl()->getLocation()))
      return;
    if (!function->hasBody() && function->isExternallyVisible() && !function->isImplicit() && !function->isWeak())
      import(function);
    if (const FunctionDecl *definition = bodyOf(function))
      follow(definition->getBody());
  }

  /// Where two files define it, they belong to different programs, and nothing says which is this one's.
  void import(const FunctionDecl *function) {
    const std::string symbol = names_.getName(function);
    std::vector<std::pair<OtherFile *, const FunctionDecl *>> found;
    for (const bool thorough : {false, true})
      if (found.empty())
        for (OtherFile &file : files)
          if (const FunctionDecl *definition = file.definitionOf(function, symbol, thorough))
            found.emplace_back(&file, definition);
    if (found.empty())
      return;
    if (found.size() > 1 || !bodyOf(found[0].second))
      return explain(function, "the linker decides which definition runs");
    if (!found[0].first->hasSameMeaning())
      return explain(function, "that is in another language, or built with flags that change what it means");
    if (!state_)
      state_ = std::make_shared<clang::ASTImporterSharedState>(*context_.getTranslationUnitDecl());
    // Two files may well have different types of one name, which the importer would report.
    context_.getDiagnostics().setSuppressAllDiagnostics(true);
    const bool isWhole = found[0].first->import(found[0].second, state_) != nullptr;
    context_.getDiagnostics().setSuppressAllDiagnostics(false);
    if (isWhole)
      return;
    for (FunctionDecl *part : function->redecls())
      part->setBody(nullptr);
    explain(function, "it uses a name that this file gives to a different type or constant");
  }

  /// The interpreter finds the reason on the declaration, if it comes to a call.
  void explain(const FunctionDecl *function, llvm::StringRef reason) {
    const_cast<FunctionDecl *>(function)->getMostRecentDecl()->addAttr(
        clang::AnnotateAttr::CreateImplicit(context_, reason, nullptr, 0));
  }

  clang::ASTContext &context_;
  clang::ASTNameGenerator names_;
  std::shared_ptr<clang::ASTImporterSharedState> state_;
  std::set<const FunctionDecl *> seen_;
};

} // namespace

std::set<std::string> importCallees(const std::vector<Mark> &marks, const SourceFile &source,
                                    clang::ASTContext &context, Preprocessed &preprocessed) {
  CalleeImporter importer(source, context, preprocessed.dialect);
  for (const Mark &mark : marks)
    for (const Marked &marked : mark.directive->isRegion() ? mark.instances : std::vector<Marked>{})
      llvm::for_each(marked.statements, [&](const clang::Stmt *statement) { importer.follow(statement); });
  std::set<std::string> read;
  for (OtherFile &file : importer.files) {
    file.addLoopPragmas(preprocessed.directives);
    file.addFilesRead(read);
  }
  return read;
}

} // namespace systole
