#include "systole/Frontend/Frontend.h"

#include "CommandLine.h"
#include "DataPragmas.h"
#include "HostWriter.h"
#include "Reductions.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>

namespace systole {
namespace {

using Translate = std::function<Launcher(Region)>;
using Explain = std::function<void(const std::string &)>;

class Consumer : public clang::ASTConsumer {
public:
  Consumer(clang::Preprocessor &preprocessor, const Translate &translate, const Explain &explain, HostFile &output)
      : preprocessor_(preprocessor), translate_(translate), explain_(explain), output_(output) {
    watchPreprocessor(preprocessor, preprocessed_);
  }

  // Clang is built without exceptions: none may leave this function.
  void HandleTranslationUnit(clang::ASTContext &context) override {
    clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
    if (diagnostics.hasErrorOccurred())
      return;
    clang::SourceLocation current;
    try {
      HostWriter writer(context);
      const std::vector<Mark> marks = findMarks(context, preprocessed_.directives);
      output_.regions = std::ssize(marks);
      for (const Mark &mark : marks) {
        current = mark.directive->begin;
        if (!mark.directive->isRegion()) {
          writer.addDataPragma(mark);
          continue;
        }
        const std::vector<Split> splits = translate(context, mark, marks);
        for (const Split &split : splits)
          explain_(split.explanation);
        writer.addRegions(mark, splits);
      }
      for (const Mark &mark : marks)
        if (mark.directive->kind == Directive::Data)
          warnOfHostAccesses(mark, marks, context);
      output_.text = writer.finish(preprocessed_);
    } catch (const Refusal &refusal) {
      report(inTermsOfPragmas(refusal), current, diagnostics);
    } catch (const std::exception &fault) {
      report({{}, fmt::format("internal error: {}", fault.what()), "please report this region as a bug"}, current,
             diagnostics);
    }
  }

private:
  /// To the interpreter, a data or update pragma is a call that it cannot enter.
  static Refusal inTermsOfPragmas(Refusal refusal) {
    if (refusal.reason.find(kStandInName) == std::string::npos)
      return refusal;
    refusal.reason = "this pragma is inside another region";
    refusal.remedy = "put it between the nests, or outside the region";
    return refusal;
  }

  using Interpretation = std::pair<Region, Assumptions>;

  std::vector<Split> translate(clang::ASTContext &context, const Mark &mark, const std::vector<Mark> &marks) {
    std::map<const clang::FunctionDecl *, Interpretation> wholes; // a template's are asked for twice
    const auto interpretOnce = [&](const Marked &marked) {
      if (marked.isPart)
        return interpret(context, mark, marked);
      if (!wholes.contains(marked.function))
        wholes.emplace(marked.function, interpret(context, mark, marked));
      return wholes.at(marked.function);
    };
    const auto translatePart = [&](const Marked &marked) {
      auto [region, assumptions] = interpretOnce(marked);
      return TranslatedInstance{marked, translate_(std::move(region)), std::move(assumptions)};
    };
    return split(mark, marks, preprocessed_.directives,
                 {[&](const Marked &marked) { return interpretOnce(marked).first; }, translatePart});
  }

  Interpretation interpret(clang::ASTContext &context, const Mark &mark, const Marked &marked) {
    Requests requests = mark.directive->requests;
    if (marked.isPart) // A later part, or a later run of this one, may read what is scratch for the whole.
      requests.scratch.clear();
    // An outside array may be a window that each cell fills for itself, or a real grid. Only
    // running the region shows which arrays are written, so the first reading is tried second.
    Interpreter plain(context, preprocessor_, marked, {});
    std::optional<Region> region;
    std::exception_ptr refusal;
    const auto attempt = [&](Interpreter &candidate) {
      try {
        region = candidate.run(requests);
        return true;
      } catch (const Refusal &) {
        refusal = refusal ? refusal : std::current_exception();
        return false;
      }
    };
    attempt(plain);
    Interpreter privatised(context, preprocessor_, marked, plain.likelyTemporaries());
    const Interpreter &chosen = !plain.likelyTemporaries().empty() && attempt(privatised) ? privatised : plain;
    if (!region)
      std::rethrow_exception(refusal);

    const clang::SourceManager &sources = context.getSourceManager();
    bool insideParallel = false;
    std::vector<clang::SourceRange> ranges = {{mark.begin, mark.end}};
    for (const clang::FunctionDecl *function : chosen.inlined())
      ranges.push_back(function->getSourceRange());
    for (const clang::SourceRange code : ranges) {
      checkWorksharing(code, preprocessed_.directives, sources, insideParallel);
      requests.reductions.merge(reductionsIn(code, preprocessed_.directives, sources));
    }

    const clang::FunctionDecl *named = marked.function;
    while (!named->getIdentifier() && named->getParentFunctionOrMethod())
      named = llvm::cast<clang::FunctionDecl>(named->getParentFunctionOrMethod());
    region->function = named->getNameAsString();
    region->file = sources.getPresumedLoc(mark.directive->begin).getFilename();
    region->site = siteOf(mark.directive->begin, sources);
    region->requests = requests;
    return {std::move(*region), chosen.assumptions()};
  }

  clang::Preprocessor &preprocessor_;
  const Translate &translate_;
  const Explain &explain_;
  HostFile &output_;
  Preprocessed preprocessed_;
};

/// nvcc offers these to host code too, and Clang only to device code.
constexpr const char *kNvccHostFunctions = R"(
# 1 "<nvcc>" 3
#define SYSTOLE_EXTREME(name, sign)                                                                  \
  template <class A, class B, char = sizeof(char[__is_integral(A) && __is_integral(B) ? 1 : -1])>    \
  auto name(A a, B b) -> decltype(a + b) { return a sign b ? a : b; }                                \
  inline float name(float a, float b) { return __builtin_f##name##f(a, b); }                         \
  inline double name(double a, double b) { return __builtin_f##name(a, b); }                         \
  inline double name(float a, double b) { return __builtin_f##name(a, b); }                          \
  inline double name(double a, float b) { return __builtin_f##name(a, b); }
SYSTOLE_EXTREME(min, <)
SYSTOLE_EXTREME(max, >)
)";

class Action : public clang::ASTFrontendAction {
public:
  Action(const Translate &translate, const Explain &explain, HostFile &output)
      : translate_(translate), explain_(explain), output_(output) {}
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, llvm::StringRef) override {
    if (clang::Preprocessor &preprocessor = compiler.getPreprocessor(); compiler.getLangOpts().CUDA)
      preprocessor.setPredefines(preprocessor.getPredefines() + kNvccHostFunctions);
    return std::make_unique<Consumer>(compiler.getPreprocessor(), translate_, explain_, output_);
  }

private:
  const Translate &translate_;
  const Explain &explain_;
  HostFile &output_;
};

} // namespace

std::optional<HostFile> runFrontend(const SourceFile &source, const Translate &translate, const Explain &explain) {
  HostFile output;
  const llvm::IntrusiveRefCntPtr files = new clang::FileManager({});
  clang::tooling::ToolInvocation invocation(clangCommandLine(source),
                                            std::make_unique<Action>(translate, explain, output), files.get());
  return invocation.run() ? std::optional(output) : std::nullopt;
}

} // namespace systole
