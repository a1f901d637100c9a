#include "Lookup.h"

namespace systole {
namespace {

using clang::NamedDecl;
using llvm::dyn_cast;
using llvm::isa;

clang::SourceLocation startOfRegion(const Marked &marked) { return marked.written().front()->getBeginLoc(); }

/// Finds the last declaration of a name that comes before a place, in a scope that is still open there.
class LocalLookup : public clang::DynamicRecursiveASTVisitor {
public:
  LocalLookup(llvm::StringRef name, clang::SourceLocation place, const clang::ASTContext &context)
      : name_(name), place_(place), context_(context), sources_(context.getSourceManager()) {
    ShouldVisitImplicitCode = true; // the members of an anonymous union
  }

  bool TraverseStmt(clang::Stmt *code) override {
    const bool isScope =
        llvm::isa_and_nonnull<clang::CompoundStmt, clang::ForStmt, clang::CXXForRangeStmt, clang::WhileStmt,
                              clang::IfStmt, clang::SwitchStmt, clang::CXXCatchStmt>(code);
    return (isScope && (!isBefore(code->getBeginLoc()) || isBefore(code->getEndLoc()))) ||
           llvm::isa_and_nonnull<clang::LambdaExpr>(code) || clang::DynamicRecursiveASTVisitor::TraverseStmt(code);
  }
  /// Only C lets a name out of a struct: that of an enumerator.
  bool TraverseDecl(clang::Decl *decl) override {
    const auto *record = llvm::dyn_cast_or_null<clang::CXXRecordDecl>(decl);
    const auto *enumeration = llvm::dyn_cast_or_null<clang::EnumDecl>(decl);
    if (record && record->isAnonymousStructOrUnion())
      llvm::for_each(record->decls(), [&](const clang::Decl *member) { consider(member); });
    if (!decl || isa<clang::ParmVarDecl>(decl))
      return true;
    if (!isa<clang::FieldDecl>(decl))
      consider(decl);
    if (const auto *import = dyn_cast<clang::BaseUsingDecl>(decl))
      llvm::for_each(import->shadows(), [&](const auto *shadow) { consider(shadow, import->getLocation()); });
    return record || (enumeration && enumeration->isScoped()) || clang::DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }

  void consider(const clang::Decl *decl, clang::SourceLocation at = {}) {
    const auto *named = dyn_cast<NamedDecl>(decl);
    if (!named || !named->getIdentifier() || named->getName() != name_ || isa<clang::LabelDecl>(decl) ||
        (isa<clang::VarDecl>(decl) && decl->isImplicit()) || !isBefore(at.isValid() ? at : decl->getLocation()))
      return;
    // A variable hides a tag of its own scope, and C keeps tags apart altogether.
    if (!isa<clang::TagDecl>(decl) || (context_.getLangOpts().CPlusPlus && !found))
      found = named->getUnderlyingDecl();
  }

  const NamedDecl *found = nullptr;

private:
  bool isBefore(clang::SourceLocation location) const {
    return location.isValid() && location != place_ && sources_.isBeforeInTranslationUnit(location, place_);
  }

  llvm::StringRef name_;
  clang::SourceLocation place_;
  const clang::ASTContext &context_;
  const clang::SourceManager &sources_;
};

const NamedDecl *memberNamed(const clang::CXXRecordDecl *record, clang::DeclarationName name) {
  if (const auto members = record->lookup(name); !members.empty())
    return members.front()->getUnderlyingDecl();
  for (const clang::CXXBaseSpecifier &base : record->bases())
    if (const clang::CXXRecordDecl *inherited = base.getType()->getAsCXXRecordDecl())
      if (const NamedDecl *member = memberNamed(inherited, name))
        return member;
  return nullptr;
}

/// A template's parameters are gone from its instantiations, but not from the text.
const clang::TemplateParameterList *templateParametersOf(const clang::DeclContext *scope) {
  const clang::Decl *pattern = nullptr;
  if (const auto *function = dyn_cast<clang::FunctionDecl>(scope))
    pattern = function->getTemplateInstantiationPattern();
  else if (const auto *record = dyn_cast<clang::CXXRecordDecl>(scope))
    pattern = record->getTemplateInstantiationPattern();
  return pattern ? pattern->getDescribedTemplateParams() : nullptr;
}

bool isAMacro(const NamedDecl *named, clang::SourceLocation place, clang::Preprocessor &preprocessor) {
  const clang::MacroInfo *macro =
      named->getIdentifier() ? preprocessor.getMacroDefinitionAtLoc(named->getIdentifier(), place).getMacroInfo()
                             : nullptr;
  return macro && macro->isObjectLike() &&
         (macro->getNumTokens() != 1 || macro->tokens()[0].getIdentifierInfo() != named->getIdentifier());
}

/// "::physics::gravity", if the region may use that name and it leads nowhere else.
std::optional<std::string> qualifiedNameOf(const clang::ValueDecl *variable) {
  const auto isRestricted = [](const clang::Decl *decl) {
    return decl->getAccess() == clang::AS_private || decl->getAccess() == clang::AS_protected;
  };
  if (isRestricted(variable) || isa<clang::VarTemplateSpecializationDecl>(variable))
    return std::nullopt;
  const NamedDecl *named = variable;
  for (const clang::DeclContext *scope = variable->getDeclContext(); scope; scope = scope->getParent()) {
    const auto *outer = dyn_cast<NamedDecl>(scope);
    if (isa<clang::ClassTemplateSpecializationDecl, clang::FunctionDecl>(scope) ||
        (scope->isRecord() && (isRestricted(outer) || !outer->getIdentifier())))
      return std::nullopt;
    // The name skips an anonymous namespace, so it finds whatever the one around that has.
    if (!scope->isTransparentContext() &&
        llvm::any_of(scope->lookup(named->getDeclName()), [&](const NamedDecl *other) {
          return !isa<clang::TagDecl>(other) && !declaresSameEntity(other->getUnderlyingDecl(), named);
        }))
      return std::nullopt;
    if (outer && outer->getIdentifier() && !scope->isTransparentContext())
      named = outer;
  }
  clang::PrintingPolicy policy = variable->getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string qualified = "::";
  llvm::raw_string_ostream stream(qualified);
  variable->printQualifiedName(stream, policy);
  return qualified;
}

} // namespace

const NamedDecl *lookUp(const Marked &marked, llvm::StringRef name) {
  clang::ASTContext &context = marked.function->getASTContext();
  for (const clang::VarDecl *variable : marked.hoisted)
    if (variable->getName() == name)
      return variable;
  LocalLookup lookup(name, startOfRegion(marked), context);
  for (const clang::DeclContext *scope = marked.function; !lookup.found && !scope->isFileContext();
       scope = scope->getParent()) {
    if (const clang::TemplateParameterList *parameters = templateParametersOf(scope))
      llvm::for_each(*parameters, [&](const NamedDecl *parameter) { lookup.consider(parameter); });
    const auto *record = dyn_cast<clang::CXXRecordDecl>(scope);
    if (const auto *function = dyn_cast<clang::FunctionDecl>(scope)) {
      llvm::for_each(function->parameters(), [&](const NamedDecl *parameter) { lookup.consider(parameter); });
      lookup.TraverseStmt(function->getBody());
    } else if (record && record->isLambda()) {
      for (const clang::LambdaCapture &capture : record->captures())
        if (capture.capturesVariable() && capture.getCapturedVar()->isInitCapture())
          lookup.consider(capture.getCapturedVar());
    } else if (const NamedDecl *member = record ? memberNamed(record, &context.Idents.get(name)) : nullptr) {
      return member;
    }
  }
  return lookup.found;
}

std::optional<std::string> spellingAt(const Marked &marked, const clang::ValueDecl *variable,
                                      clang::Preprocessor &preprocessor) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  const clang::SourceLocation region = sources.getExpansionLoc(marked.statements.front()->getBeginLoc());
  const bool isMember = variable->getDeclContext()->isRecord(); // which a method sees wherever it is declared
  if (!variable->getIdentifier() || isAMacro(variable, region, preprocessor) ||
      !(isMember || sources.isBeforeInTranslationUnit(variable->getCanonicalDecl()->getLocation(),
                                                      marked.statements.front()->getBeginLoc())))
    return std::nullopt;
  const NamedDecl *found = lookUp(marked, variable->getName());
  if (declaresSameEntity(found, variable))
    return variable->getNameAsString();
  if (variable->getParentFunctionOrMethod() ||
      !sources.isBeforeInTranslationUnit(sources.getExpansionLoc(variable->getCanonicalDecl()->getLocation()), region))
    return std::nullopt;
  if (!preprocessor.getLangOpts().CPlusPlus)
    return found ? std::nullopt : std::optional(variable->getNameAsString());
  return qualifiedNameOf(variable);
}

} // namespace systole
