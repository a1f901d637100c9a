#include "Fingerprint.h"

#include "RawLexer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

namespace systole {
namespace {

using llvm::dyn_cast;

std::string spell(const llvm::APSInt &value) { return llvm::toString(value, 10); }
std::string spell(const llvm::APFloat &value) { return "x" + llvm::toString(value.bitcastToAPInt(), 16, false); }

std::string spell(const clang::APValue &value) {
  if (value.isInt() || value.isFloat())
    return value.isInt() ? spell(value.getInt()) : spell(value.getFloat());
  if (value.isComplexFloat())
    return spell(value.getComplexFloatReal()) + "+" + spell(value.getComplexFloatImag());
  std::string parts;
  // Zeros are left out, since Clang may or may not list those at the end.
  const auto add = [&](unsigned place, const clang::APValue &part) {
    if (const std::string text = spell(part); !text.empty() && text != "0" && text != "x0")
      parts += fmt::format("[{}:{}]", place, text);
  };
  for (unsigned i = 0; value.isArray() && i < value.getArrayInitializedElts(); ++i)
    add(i, value.getArrayInitializedElt(i));
  for (unsigned i = 0; value.isStruct() && i < value.getStructNumBases(); ++i)
    add(i, value.getStructBase(i));
  for (unsigned i = 0; value.isStruct() && i < value.getStructNumFields(); ++i)
    add(value.getStructNumBases() + i, value.getStructField(i));
  if (value.isUnion() && value.getUnionField())
    add(value.getUnionField()->getFieldIndex(), value.getUnionValue());
  return parts;
}

class Facts : public clang::DynamicRecursiveASTVisitor {
public:
  Facts(clang::ASTContext &context, clang::Preprocessor &preprocessor)
      : context_(context), sources_(context.getSourceManager()), preprocessor_(preprocessor) {}

  std::string addStatement(const clang::Stmt *statement) {
    TraverseStmt(const_cast<clang::Stmt *>(statement));
    return tokensOf(statement->getSourceRange());
  }

  void addFunction(const clang::FunctionDecl *function) {
    if (!isUsers(function->getLocation()))
      return;
    if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer *initializer : constructor->inits())
        if (initializer->isWritten() || initializer->isInClassMemberInitializer())
          TraverseStmt(initializer->getInit());
    if (function->isImplicit() || function->isDefaulted())
      return;
    TraverseStmt(function->getBody());
    facts_.insert(fmt::format("function {} {}", spellType(function->getReturnType()),
                              tokensOf({function->getLocation(), function->getEndLoc()})));
  }

  std::string all() const { return llvm::join(facts_, "\n"); }

  bool VisitVarDecl(clang::VarDecl *variable) override { return addName(variable, variable->getLocation()); }
  bool VisitDeclRefExpr(clang::DeclRefExpr *e) override { return addName(e->getDecl(), e->getLocation()); }
  bool VisitMemberExpr(clang::MemberExpr *e) override { return addName(e->getMemberDecl(), e->getMemberLoc()); }
  bool VisitCXXDefaultArgExpr(clang::CXXDefaultArgExpr *e) override { return TraverseStmt(e->getExpr()); }
  bool VisitCXXDefaultInitExpr(clang::CXXDefaultInitExpr *e) override { return TraverseStmt(e->getExpr()); }
  bool VisitIntegerLiteral(clang::IntegerLiteral *e) override { return addValue("literal", e, e->getLocation()); }
  bool VisitFloatingLiteral(clang::FloatingLiteral *e) override { return addValue("literal", e, e->getLocation()); }
  bool VisitUnaryExprOrTypeTraitExpr(clang::UnaryExprOrTypeTraitExpr *e) override {
    return addValue("size", e, e->getOperatorLoc());
  }
  bool VisitSubstNonTypeTemplateParmExpr(clang::SubstNonTypeTemplateParmExpr *e) override {
    return addValue("argument " + tokensOf(e->getNameLoc()), e, e->getNameLoc());
  }
  bool VisitExplicitCastExpr(clang::ExplicitCastExpr *e) override {
    if (isUsers(e->getBeginLoc()))
      facts_.insert("cast " + spellType(e->getType()));
    return true;
  }

private:
  /// Not so what __LINE__ or assert expands to.
  bool isUsers(clang::SourceLocation location) const {
    location = sources_.getSpellingLoc(location);
    return location.isValid() && !sources_.isInSystemHeader(location) && !sources_.isWrittenInScratchSpace(location);
  }

  std::string tokensOf(clang::SourceRange code) {
    const clang::CharSourceRange range = sources_.getExpansionRange(code);
    std::string text;
    for (const clang::Token &token : rawTokensIn(range.getAsRange(), sources_, context_.getLangOpts()))
      text += wordOf(token, token.getLocation());
    return text;
  }

  /// Notes the definition that a user's macro of this name has at `use`.
  std::string wordOf(const clang::Token &token, clang::SourceLocation use) {
    std::string word = token.is(clang::tok::greatergreater) ? "> >" : preprocessor_.getSpelling(token);
    std::erase(word, '\r');
    const auto known = preprocessor_.getIdentifierTable().find(word);
    const clang::MacroInfo *macro = known == preprocessor_.getIdentifierTable().end()
                                        ? nullptr
                                        : preprocessor_.getMacroDefinitionAtLoc(known->second, use).getMacroInfo();
    if (macro && isUsers(macro->getDefinitionLoc()) && macros_.insert(macro).second) {
      std::string definition = "macro " + word + " ";
      for (const clang::IdentifierInfo *parameter : macro->params())
        definition += parameter->getName().str() + ", ";
      for (const clang::Token &part : macro->tokens())
        definition += wordOf(part, use);
      facts_.insert(definition);
    }
    return word + " ";
  }

  bool addValue(const std::string &role, const clang::Expr *e, clang::SourceLocation location) {
    if (clang::Expr::EvalResult result;
        isUsers(location) && !e->isValueDependent() && e->EvaluateAsRValue(result, context_))
      facts_.insert(role + " = " + spell(result.Val));
    return true;
  }

  bool addName(const clang::ValueDecl *named, clang::SourceLocation use) {
    if (!isUsers(use) || named->isImplicit() || !named->getIdentifier() || llvm::isa<clang::FunctionDecl>(named) ||
        !names_.insert(named).second)
      return true;
    std::string fact = "name " + named->getName().str() + " " + spellType(named->getType());
    if (const auto *enumerator = dyn_cast<clang::EnumConstantDecl>(named))
      fact += " = " + spell(enumerator->getInitVal());
    if (const auto *variable = dyn_cast<clang::VarDecl>(named))
      fact += constantIn(variable);
    facts_.insert(fact);
    return true;
  }

  /// The value of a variable that may be built into the kernels.
  std::string constantIn(const clang::VarDecl *variable) const {
    const clang::QualType type = variable->getType();
    const bool isTable = type->isArrayType() && context_.getBaseElementType(type)->isIntegerType();
    const clang::VarDecl *definition = nullptr;
    clang::APValue value;
    llvm::SmallVector<clang::PartialDiagnosticAt> notes;
    if (llvm::isa<clang::ParmVarDecl>(variable) || type->isDependentType() ||
        !(type.isConstant(context_) || variable->isStaticLocal() || isTable) ||
        !variable->getAnyInitializer(definition) || definition->getInit()->isValueDependent() ||
        !definition->getInit()->EvaluateAsInitializer(value, context_, definition, notes, true))
      return {};
    return " = " + spell(value);
  }

  std::string spellType(clang::QualType type) {
    type = type.getCanonicalType();
    if (type->isDependentType())
      return "?";
    if (!type->getPointeeType().isNull())
      return "*" + spellType(type->getPointeeType());
    if (const clang::ArrayType *array = context_.getAsArrayType(type)) {
      const auto *fixed = dyn_cast<clang::ConstantArrayType>(array);
      return "[" + (fixed ? std::to_string(fixed->getZExtSize()) : "") + "]" + spellType(array->getElementType());
    }
    if (const auto *complex = type->getAs<clang::ComplexType>())
      return "c" + spellType(complex->getElementType());
    if (const clang::RecordDecl *record = type->getAsRecordDecl())
      return spellRecord(record);
    if (type->isIncompleteType() || !type->isScalarType())
      return "?";
    const char *kind = type->isBFloat16Type()                     ? "b"
                       : type->isFloatingType()                   ? "f"
                       : type->isSignedIntegerOrEnumerationType() ? "i"
                                                                  : "u";
    return kind + std::to_string(context_.getTypeSize(type));
  }

  /// A library's members are its own business, and a lambda's captures are named where they are used.
  std::string spellRecord(const clang::RecordDecl *record) {
    std::string name = record->getName().str();
    if (const auto *instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(record))
      for (const clang::TemplateArgument &argument : instance->getTemplateArgs().asArray())
        name += argument.getKind() == clang::TemplateArgument::Type       ? "<" + spellType(argument.getAsType()) + ">"
                : argument.getKind() == clang::TemplateArgument::Integral ? "<" + spell(argument.getAsIntegral()) + ">"
                                                                          : "";
    record = record->getDefinition();
    if (!record || record->isLambda() || record->isInvalidDecl() || !isUsers(record->getLocation()) ||
        !records_.insert(record).second)
      return name;
    std::string fact = "record " + name;
    if (const clang::QualType type = context_.getTypeDeclType(llvm::cast<clang::TypeDecl>(record));
        type.isTriviallyCopyableType(context_))
      fact += " " + std::to_string(context_.getTypeSize(type));
    if (const auto *derived = dyn_cast<clang::CXXRecordDecl>(record))
      for (const clang::CXXBaseSpecifier &base : derived->bases())
        fact += " " + spellType(base.getType());
    for (const clang::FieldDecl *field : record->fields())
      fact += fmt::format(" {} {}", spellType(field->getType()), field->getName().str());
    facts_.insert(fact);
    return name;
  }

  clang::ASTContext &context_;
  const clang::SourceManager &sources_;
  clang::Preprocessor &preprocessor_;
  std::set<std::string> facts_;
  std::set<const clang::MacroInfo *> macros_;
  std::set<const clang::ValueDecl *> names_;
  std::set<const clang::RecordDecl *> records_;
};

} // namespace

std::string fingerprintOf(const Marked &marked, llvm::ArrayRef<const clang::FunctionDecl *> inlined,
                          clang::Preprocessor &preprocessor) {
  Facts facts(marked.function->getASTContext(), preprocessor);
  std::string text;
  for (const clang::Stmt *statement : marked.written())
    text += facts.addStatement(statement) + "\n";
  for (const clang::FunctionDecl *function : inlined)
    facts.addFunction(function);
  const auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(text + facts.all()));
  return llvm::toHex(llvm::ArrayRef(hash).take_front(8), true);
}

std::string plainNameOf(const clang::FunctionDecl *function) {
  std::vector<std::string> names;
  for (const clang::DeclContext *scope = function; scope; scope = scope->getParent()) {
    const auto *named = dyn_cast<clang::NamedDecl>(scope);
    const auto *method = dyn_cast<clang::CXXMethodDecl>(scope);
    if (named && named->getIdentifier())
      names.push_back(named->getName().str());
    else if (scope->isFunctionOrMethod() && !(method && method->getParent()->isLambda()))
      names.emplace_back(llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(scope) ? "object" : "operator");
  }
  return llvm::join(llvm::reverse(names), "::");
}

} // namespace systole
