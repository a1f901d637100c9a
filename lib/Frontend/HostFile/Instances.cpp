#include "Instances.h"

#include "Files.h"

#include <clang/AST/QualTypeNames.h>

namespace systole {
namespace {

using llvm::dyn_cast;

class TestWriter {
public:
  TestWriter(const Mark &mark, clang::ASTContext &context, LambdaTags &tags)
      : mark_(mark), context_(context), tags_(tags) {}

  /// `function` and every template around it, from the inside out.
  std::string testFor(const clang::FunctionDecl *function) {
    const clang::FunctionDecl *pattern = nullptr;
    unsigned outerLists = 0;
    for (const clang::DeclContext *scope = function; scope; scope = scope->getParent()) {
      if (const auto *inner = dyn_cast<clang::FunctionDecl>(scope); inner && inner->getTemplateInstantiationPattern()) {
        pattern = inner->getTemplateInstantiationPattern();
        outerLists = pattern->getNumTemplateParameterLists();
        if (inner->getTemplateSpecializationArgs() && pattern->getDescribedFunctionTemplate() &&
            !testArguments(*pattern->getDescribedFunctionTemplate()->getTemplateParameters(),
                           inner->getTemplateSpecializationArgs()->asArray()))
          testParameters(pattern, inner);
      } else if (const auto *record = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
                 record && !record->isExplicitSpecialization()) {
        // A member defined outside its class names the class's parameters anew.
        const auto origin = record->getSpecializedTemplateOrPartial();
        const auto *partial = dyn_cast<clang::ClassTemplatePartialSpecializationDecl *>(origin);
        const clang::TemplateParameterList *parameters =
            outerLists > 0 ? pattern->getTemplateParameterList(--outerLists)
            : partial ? partial->getTemplateParameters()
                      : record->getTemplateInstantiationPattern()->getDescribedClassTemplate()->getTemplateParameters();
        testArguments(*parameters, record->getTemplateInstantiationArgs().asArray());
      }
    }
    return tests_.empty() ? "true" : fmt::format("{}", fmt::join(tests_, " && "));
  }

private:
  /// False if some parameter has no name to test.
  bool testArguments(const clang::TemplateParameterList &parameters,
                     llvm::ArrayRef<clang::TemplateArgument> arguments) {
    bool allNamed = true;
    for (const auto [parameter, argument] : llvm::zip(parameters, arguments)) {
      const std::string name = parameter->isImplicit() ? "" : parameter->getNameAsString();
      if (name.empty())
        allNamed = false;
      else if (argument.getKind() == clang::TemplateArgument::Type)
        testType(name, argument.getAsType());
      else if (argument.getKind() == clang::TemplateArgument::Integral)
        tests_.push_back(
            fmt::format("(long long){} == {}", name, argument.getAsIntegral().extOrTrunc(64).getSExtValue()));
      else if (argument.getKind() == clang::TemplateArgument::Pack)
        tests_.push_back(fmt::format("sizeof...({}) == {}", name, argument.pack_size()));
      else if (argument.getKind() == clang::TemplateArgument::Declaration && argument.getAsDecl()->getIdentifier())
        tests_.push_back(fmt::format("systole_is_called<{}>(\"{}\")", name, argument.getAsDecl()->getNameAsString()));
    }
    return allNamed;
  }

  void testParameters(const clang::FunctionDecl *pattern, const clang::FunctionDecl *instance) {
    for (const auto [written, actual] : llvm::zip(pattern->parameters(), instance->parameters())) {
      if (written->isParameterPack())
        return;
      if (written->getIdentifier() && written->getType()->isDependentType())
        testType(fmt::format("decltype({})", written->getNameAsString()), actual->getType());
    }
  }

  void testType(const std::string &name, clang::QualType type) {
    type = type.getCanonicalType();
    const clang::CXXRecordDecl *record = type.getNonReferenceType()->getAsCXXRecordDecl();
    const clang::TagDecl *tag = type.getNonReferenceType()->getAsTagDecl();
    if (isNameable(type)) {
      clang::PrintingPolicy policy = context_.getPrintingPolicy();
      policy.SuppressUnwrittenScope = true;
      tests_.push_back(
          fmt::format("__is_same({}, {})", name, clang::TypeName::getFullyQualifiedName(type, context_, policy)));
    } else if (record && record->isLambda()) {
      const clang::SourceLocation at = record->getLocation();
      if (mark_.instances.size() > 1 && at.isFileID() && isRewritable(at, context_.getSourceManager()))
        tests_.push_back(
            fmt::format("systole_tag_of<{}>() == {}", name, tags_.insert({record, at.getRawEncoding()}).first->second));
    } else if (tag && tag->getIdentifier()) {
      tests_.push_back(fmt::format("systole_is_called<{}>(\"{}\") && sizeof({}) == {}", name, tag->getNameAsString(),
                                   name, context_.getTypeSizeInChars(type.getNonReferenceType()).getQuantity()));
      if (const auto *specialization = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag))
        for (const clang::TemplateArgument &argument : specialization->getTemplateArgs().asArray())
          testSpelling(name, argument);
    }
  }

  void testSpelling(const std::string &name, const clang::TemplateArgument &argument) {
    const auto mentions = [&](const std::string &word) {
      tests_.push_back(fmt::format("systole_is_called<{}>(\"{}\")", name, word));
    };
    if (argument.getKind() == clang::TemplateArgument::Type && argument.getAsType()->isBuiltinType())
      mentions(llvm::StringRef(argument.getAsType().getCanonicalType().getAsString()).split(' ').first.str());
    else if (argument.getKind() == clang::TemplateArgument::Integral &&
             argument.getIntegralType()->isSignedIntegerType())
      mentions(std::to_string(argument.getAsIntegral().getExtValue()));
  }

  /// Whether its name means the same at the region.
  bool isNameable(clang::QualType type) const {
    if (!type->getPointeeType().isNull())
      return isNameable(type->getPointeeType());
    if (const auto *array = context_.getAsArrayType(type))
      return isNameable(array->getElementType());
    if (const auto *function = type->getAs<clang::FunctionProtoType>())
      return isNameable(function->getReturnType()) &&
             llvm::all_of(function->param_types(), [&](clang::QualType t) { return isNameable(t); });
    const clang::TagDecl *tag = type->getAsTagDecl();
    if (!tag)
      return true;
    const clang::SourceManager &sources = context_.getSourceManager();
    if (!tag->getIdentifier() || tag->getParentFunctionOrMethod() ||
        (tag->getAccess() != clang::AS_none && tag->getAccess() != clang::AS_public) ||
        !sources.isBeforeInTranslationUnit(sources.getExpansionLoc(tag->getLocation()), mark_.begin))
      return false;
    const auto *specialization = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
    return !specialization ||
           llvm::all_of(specialization->getTemplateArgs().asArray(), [&](const clang::TemplateArgument &argument) {
             return argument.getKind() == clang::TemplateArgument::Type
                        ? isNameable(argument.getAsType())
                        : argument.getKind() == clang::TemplateArgument::Integral;
           });
  }

  const Mark &mark_;
  clang::ASTContext &context_;
  LambdaTags &tags_;
  std::vector<std::string> tests_;
};

} // namespace

std::string instanceTest(const Mark &mark, const Marked &instance, clang::ASTContext &context, LambdaTags &tags) {
  return TestWriter(mark, context, tags).testFor(instance.function);
}

} // namespace systole
