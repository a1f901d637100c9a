#include "systole/Frontend/Frontend.h"

#include "CommandLine.h"
#include "HostFile/HostMacros.h"
#include "HostFile/HostWriter.h"
#include "Outlining/Fingerprint.h"
#include "Outlining/FloatingState.h"
#include "Outlining/StaleAccesses.h"
#include "Pragmas/DataPragmas.h"
#include "Pragmas/Reductions.h"

#include <clang/AST/ASTLambda.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>

#include <list>

namespace systole {
namespace {

class Consumer : public clang::ASTConsumer {
public:
  /// Throws std::runtime_error.
  Consumer(clang::Preprocessor &preprocessor, const SourceFile &source, const Backend &backend, HostFile &output)
      : preprocessor_(preprocessor), backend_(backend), output_(output) {
    if (!source.compiler.empty())
      useHostMacros(preprocessor,
                    {source.compiler, flagsThatDefineMacros(source.flags), preprocessor.getLangOpts().CPlusPlus != 0});
    for (const std::string &flag : source.flags)
      preprocessed_.dialect.seeFlag(flag);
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
          backend_.explain(split.explanation);
        writer.addRegions(mark, splits);
      }
      for (const Mark &mark : marks)
        if (mark.directive->kind == Directive::Data)
          warnOfHostAccesses(mark, marks, context);
      for (const Note &warning : backend_.warnings())
        diagnostics.Report(clang::SourceLocation::getFromRawEncoding(warning.site.token),
                           diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0"))
            << warning.text;
      for (const Conditional &conditional :
           conditionalsBehind(code_, preprocessed_.conditionals, preprocessor_, context))
        writer.addConditional(conditional);
      output_.text = writer.finish(preprocessed_);
    } catch (const Refusal &refusal) {
      report(refusal, current, diagnostics);
    } catch (const std::exception &fault) {
      report({{}, fmt::format("internal error: {}", fault.what()), "please report this region as a bug"}, current,
             diagnostics);
    }
  }

private:
  struct Interpretation {
    Region region;
    Assumptions assumptions;
    std::vector<const clang::FunctionDecl *> inlined;
  };

  RegionKey keyOf(const Mark &mark, const Marked &marked, const Interpretation &interpretation) {
    const llvm::StringRef file = llvm::sys::path::filename(interpretation.region.file);
    RegionKey key = {
        llvm::json::isUTF8(file) ? file.str() : llvm::json::fixUTF8(file), plainNameOf(marked.function), 0, {}};
    key.number =
        static_cast<int>(marksIn_[key.function].insert({&mark, marksIn_[key.function].size() + 1}).first->second);
    // Equal loops in one function may well run at different sizes.
    const std::string fingerprint = key.loop = fingerprintOf(marked, interpretation.inlined, preprocessor_);
    for (int copy = 2; llvm::any_of(keys_, [&](const RegionKey &other) { return other.names(key); }); ++copy)
      key.loop = fmt::format("{}-{}", fingerprint, copy);
    return key;
  }

  std::vector<Split> translate(clang::ASTContext &context, const Mark &mark, const std::vector<Mark> &marks) {
    std::map<const clang::FunctionDecl *, Interpretation> wholes; // a template's are asked for twice
    const auto interpretOnce = [&](const Marked &marked) {
      if (marked.isPart)
        return interpret(context, mark, marked);
      if (!wholes.contains(marked.function))
        wholes.emplace(marked.function, interpret(context, mark, marked));
      return wholes.at(marked.function);
    };
    const auto translatePart = [&](const Marked &marked, const std::optional<LoopContext> &loop) {
      Interpretation found = interpretOnce(marked);
      const RegionKey key = keyOf(mark, marked, found);
      Launcher launcher = backend_.translate(std::move(found.region), key, loop);
      keys_.push_back(key);
      return TranslatedInstance{marked, std::move(launcher), std::move(found.assumptions)};
    };
    return split(mark, marks, preprocessed_.directives,
                 {[&](const Marked &marked) { return interpretOnce(marked).region; }, translatePart});
  }

  Interpretation interpret(clang::ASTContext &context, const Mark &mark, const Marked &marked) {
    if (marked.function->isConstexprSpecified() && !marked.function->isTemplateInstantiation() &&
        !clang::isLambdaCallOperator(marked.function))
      throw Refusal{{}, "this region is in a constexpr function, which cannot launch kernels", "remove the constexpr"};
    Requests requests = mark.directive->requests;
    if (marked.isPart) // A later part, or a later run of this one, may read what is scratch for the whole.
      requests.scratch.clear();
    // An outside array may be a window that each cell fills for itself, or a real grid. Only
    // running the region shows which arrays are written, so the first reading is tried second.
    std::list<Interpreter> readings;
    const Interpreter *accepted = nullptr;
    std::optional<Region> region;
    std::exception_ptr refusal;
    for (std::set<const clang::ValueDecl *> temporaries;;) {
      Interpreter &reading = readings.emplace_back(context, preprocessor_, preprocessed_.dialect, marked, temporaries);
      std::optional<Region> read;
      std::exception_ptr why;
      try {
        read = reading.run(requests);
      } catch (const Refusal &) {
        why = std::current_exception();
      }
      const std::set<const clang::ValueDecl *> more = reading.likelyTemporaries(read ? &*read : nullptr);
      if (reading.tookForRowBuffer(more)) { // A cell's own array cannot be one that all cells share.
        llvm::copy_if(more, std::inserter(temporaries, temporaries.end()),
                      [&](const clang::ValueDecl *array) { return reading.tookForRowBuffer({array}); });
        continue;
      }
      const bool isSecond = accepted || refusal;
      refusal = refusal ? refusal : why;
      if (read) {
        region = std::move(read);
        accepted = &reading;
      }
      if (isSecond || more.empty())
        break;
      temporaries.insert(more.begin(), more.end());
    }
    if (!region)
      std::rethrow_exception(refusal);
    const Interpreter &chosen = *accepted;

    const clang::SourceManager &sources = context.getSourceManager();
    bool insideParallel = false;
    std::vector<clang::SourceRange> ranges = {{mark.begin, mark.end}};
    for (const clang::FunctionDecl *function : chosen.inlined())
      ranges.push_back(function->getSourceRange());
    for (const clang::SourceRange code : ranges) {
      if (!llvm::is_contained(code_, code))
        code_.push_back(code);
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
    checkFloatingState(*region, marked);
    return {std::move(*region), chosen.assumptions(), {chosen.inlined().begin(), chosen.inlined().end()}};
  }

  clang::Preprocessor &preprocessor_;
  const Backend &backend_;
  HostFile &output_;
  Preprocessed preprocessed_;
  std::map<std::string, std::map<const Mark *, size_t>> marksIn_; // numbered, by function
  std::vector<RegionKey> keys_;
  std::vector<clang::SourceRange> code_; // of the regions, and of the functions that they call
};

/// nvcc offers these to host code too, and Clang only to device code. Clang also forgets what is __managed__.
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
#undef __managed__
#define __managed__ __attribute__((annotate("managed")))
)";

class Action : public clang::ASTFrontendAction {
public:
  Action(const SourceFile &source, const Backend &backend, HostFile &output)
      : source_(source), backend_(backend), output_(output) {}
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, llvm::StringRef) override {
    if (clang::Preprocessor &preprocessor = compiler.getPreprocessor(); compiler.getLangOpts().CUDA)
      preprocessor.setPredefines(preprocessor.getPredefines() + kNvccHostFunctions);
    try {
      return std::make_unique<Consumer>(compiler.getPreprocessor(), source_, backend_, output_);
    } catch (const std::runtime_error &error) {
      clang::DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
      diagnostics.Report(diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << error.what();
      return nullptr;
    }
  }

private:
  const SourceFile &source_;
  const Backend &backend_;
  HostFile &output_;
};

} // namespace

std::optional<HostFile> runFrontend(const SourceFile &source, const Backend &backend) {
  HostFile output;
  const llvm::IntrusiveRefCntPtr files = new clang::FileManager({});
  clang::tooling::ToolInvocation invocation(clangCommandLine(source), std::make_unique<Action>(source, backend, output),
                                            files.get());
  return invocation.run() ? std::optional(output) : std::nullopt;
}

} // namespace systole
