#include "systole/Frontend/Frontend.h"

#include "Callers.h"
#include "CommandLine.h"
#include "HostFile/HostWriter.h"
#include "OtherFiles.h"
#include "Outlining/Callees.h"
#include "Outlining/Fingerprint.h"
#include "Outlining/FloatingState.h"
#include "Outlining/HostCalls.h"
#include "Outlining/Nests.h"
#include "Outlining/StaleAccesses.h"
#include "Pragmas/DataPragmas.h"
#include "Pragmas/Reductions.h"
#include "Reading.h"
#include "Syntax.h"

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
  Consumer(clang::Preprocessor &preprocessor, const SourceFile &source, Preprocessed &preprocessed,
           const Backend &backend, HostFile &output)
      : preprocessor_(preprocessor), source_(source), backend_(backend), output_(output), preprocessed_(preprocessed) {}

  // Clang is built without exceptions: none may leave this function.
  void HandleTranslationUnit(clang::ASTContext &context) override {
    clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
    if (diagnostics.hasErrorOccurred())
      return;
    clang::SourceLocation current;
    try {
      HostWriter writer(context);
      const Callers callers = source_.others.empty() ? Callers() : callersOf(source_);
      if (!source_.others.empty()) {
        std::vector<Mark> roots = findMarks(context, preprocessed_.directives);
        llvm::append_range(roots, entriesOf(context.getTranslationUnitDecl(), callers, roots));
        output_.otherInputs = importCallees(roots, source_, context, preprocessed_);
      }
      const std::vector<Mark> marks = findMarks(context, preprocessed_.directives);
      output_.regions = std::ssize(marks);
      for (const Mark &mark : marks) {
        current = mark.directive->begin;
        if (!mark.directive->isRegion()) {
          writer.addDataPragma(mark);
          continue;
        }
        if (!isUnusedInHeader(mark))
          addRegions(context, mark, marks, writer);
      }
      for (const Mark &entry : entriesOf(context.getTranslationUnitDecl(), callers, marks)) {
        current = entry.begin;
        addEntry(context, entry, marks, writer);
      }
      for (const Mark &mark : marks)
        if (mark.directive->kind == Directive::Data)
          warnOfHostAccesses(mark, marks, context);
      llvm::append_range(warnings_, backend_.warnings());
      for (const Note &warning : warnings_)
        diagnostics.Report(clang::SourceLocation::getFromRawEncoding(warning.site.token),
                           diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0"))
            << warning.text;
      for (const Conditional &conditional :
           conditionalsBehind(code_, preprocessed_.conditionals, preprocessor_, context))
        writer.addConditional(conditional);
      output_.text = writer.finish(preprocessed_, source_.includeBase);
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

  struct Translated {
    const Mark *mark;
    std::vector<Split> splits;
  };

  /// Each file that includes a library would otherwise compile all of its kernels.
  static bool isUnusedInHeader(const Mark &mark) {
    return llvm::all_of(mark.instances,
                        [&](const Marked &marked) {
                          const clang::FunctionDecl *function = marked.function;
                          return !function->getASTContext().getSourceManager().isInMainFile(mark.begin) &&
                                 !function->isUsed() &&
                                 (!function->isExternallyVisible() ||
                                  (function->isInlined() && function->getASTContext().getLangOpts().CPlusPlus));
                        }) &&
           !mark.pattern;
  }

  /// The functions that other files' regions may call.
  std::vector<Mark> entriesOf(const clang::DeclContext *scope, const Callers &callers, const std::vector<Mark> &marks) {
    std::vector<Mark> entries;
    for (const clang::Decl *decl : scope->decls()) {
      if (!decl->getASTContext().getSourceManager().isWrittenInMainFile(decl->getLocation()))
        continue;
      if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
        llvm::append_range(entries, entriesOf(llvm::cast<clang::DeclContext>(decl), callers, marks));
      const auto *function = llvm::dyn_cast<clang::FunctionDecl>(decl);
      const auto caller = function ? callers.find(function->getNameAsString()) : callers.end();
      if (caller == callers.end() || bodyOf(function) != function || function->isTemplated() ||
          markerOf(function, caller->second).empty())
        continue;
      const clang::SourceLocation place = function->getBody()->getBeginLoc();
      const Directive &directive =
          callersPragmas_.emplace_back(Directive{Directive::Systole, place, place, caller->second});
      if (const std::optional<Mark> entry = markOfBody(function, directive, preprocessed_.directives, marks))
        entries.push_back(*entry);
    }
    return entries;
  }

  /// Its caller inlines it if it can. What cannot be split either stays on the host, and is no error.
  void addEntry(clang::ASTContext &context, Mark entry, const std::vector<Mark> &marks, HostWriter &writer) {
    const Marked &body = entry.instances[0];
    if (guardsItsEffects(body.function))
      return addHostOnlyEntry(context, entry, marks, writer);
    std::optional<Refusal> why;
    for (const bool seeksReductions : {true, false}) {
      entry.seeksReductions = seeksReductions;
      NestFinder nests(marks, entry);
      const clang::Stmt *code = body.ancestors[0];
      if (!nests.holdsNest(code) ||
          (!nests.callsOut(code) && !reachesLoopOverLevels(code) && canBeInlined(context, entry)))
        return;
      const size_t known = callees_.size();
      std::vector<Translated> all;
      try {
        translateCallee(context, entry, marks, all);
      } catch (const Refusal &refusal) {
        callees_.resize(known);
        why = refusal;
        continue;
      }
      write(all, writer);
      writer.addMarker(markerOf(body.function, entry.directive->requests));
      ++output_.regions;
      return;
    }
    warnings_.push_back(
        {why->site ? why->site : siteOf(entry.begin, context.getSourceManager()),
         fmt::format("the loops of '{}', which a region of another file may call, stay on the host: {}; {}",
                     body.function->getNameAsString(), why->reason, why->remedy)});
  }

  void addHostOnlyEntry(clang::ASTContext &context, Mark entry, const std::vector<Mark> &marks, HostWriter &writer) {
    entry.isHostOnly = true;
    const size_t known = callees_.size();
    std::vector<Translated> all;
    try {
      translateCallee(context, entry, marks, all);
    } catch (const Refusal &) { // Its callers find no marker, and assume the worst.
      return callees_.resize(known);
    }
    write(all, writer);
    writer.addMarker(hostMarkerOf(entry.instances[0].function));
    ++output_.regions;
  }

  bool canBeInlined(clang::ASTContext &context, const Mark &entry) try {
    return !interpret(context, entry, entry.instances[0]).assumptions.usesStatics;
  } catch (const Refusal &) {
    return false;
  }

  void addRegions(clang::ASTContext &context, const Mark &mark, const std::vector<Mark> &marks, HostWriter &writer) {
    std::vector<Translated> all;
    translateWithCallees(context, mark, marks, all);
    write(all, writer);
  }

  void translateWithCallees(clang::ASTContext &context, const Mark &mark, const std::vector<Mark> &marks,
                            std::vector<Translated> &all) {
    const std::vector<Split> splits = translate(context, mark, marks);
    all.push_back({&mark, splits});
    for (const Split &split : splits)
      for (const Mark &callee : split.callees)
        translateCallee(context, callee, marks, all);
  }

  void translateCallee(clang::ASTContext &context, const Mark &callee, const std::vector<Mark> &marks,
                       std::vector<Translated> &all) {
    const auto known = std::ranges::find(callees_, callee.begin, &Mark::begin);
    if (known == callees_.end())
      translateWithCallees(context, callees_.emplace_back(callee), marks, all);
    else if (callee.isHostOnly)
      return;
    else if (known->directive->requests.fp != callee.directive->requests.fp ||
             known->directive->requests.reductions != callee.directive->requests.reductions ||
             known->directive->requests.tensor.has_value() != callee.directive->requests.tensor.has_value())
      throw Refusal{siteOf(callee.begin, context.getSourceManager()),
                    "two regions call this function, which has host statements, and they round differently",
                    "give both the same fp, reduction and tensor clauses"};
  }

  void write(const std::vector<Translated> &all, HostWriter &writer) {
    for (const auto &[mark, splits] : all) {
      writer.addRegions(*mark, splits);
      for (const Split &split : splits) {
        backend_.explain(split.explanation);
        for (const Note &warning : split.warnings)
          if (llvm::none_of(warnings_, [&](const Note &other) { return other.site.token == warning.site.token; }))
            warnings_.push_back(warning);
      }
    }
  }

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
    RowTables::Keys rowTables;
    for (std::set<const clang::ValueDecl *> temporaries;;) {
      Interpreter &reading =
          readings.emplace_back(context, preprocessor_, preprocessed_.dialect, marked, temporaries, rowTables);
      std::optional<Region> read;
      std::exception_ptr why;
      try {
        read = reading.run(requests);
      } catch (const Refusal &) {
        why = std::current_exception();
      }
      if (std::exchange(rowTables, reading.rowTables()) != reading.rowTables())
        continue;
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
    const clang::SourceLocation place = mark.isCallee ? mark.begin : mark.directive->begin;
    region->file = sources.getPresumedLoc(place).getFilename();
    region->site = siteOf(place, sources);
    region->requests = requests;
    region->isPart = marked.isPart;
    checkFloatingState(*region, marked);
    return {std::move(*region), chosen.assumptions(), {chosen.inlined().begin(), chosen.inlined().end()}};
  }

  clang::Preprocessor &preprocessor_;
  const SourceFile &source_;
  const Backend &backend_;
  HostFile &output_;
  Preprocessed &preprocessed_;
  std::deque<Directive> callersPragmas_;                          // stand for those of other files
  std::deque<Mark> callees_;                                      // that are split too
  std::map<std::string, std::map<const Mark *, size_t>> marksIn_; // numbered, by function
  std::vector<RegionKey> keys_;
  std::vector<Note> warnings_;
  std::vector<clang::SourceRange> code_; // of the regions, and of the functions that they call
};

class Action : public clang::ASTFrontendAction {
public:
  Action(const SourceFile &source, const Backend &backend, HostFile &output)
      : source_(source), backend_(backend), output_(output) {}
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, llvm::StringRef) override {
    if (!prepareToRead(compiler, source_, preprocessed_))
      return nullptr;
    return std::make_unique<Consumer>(compiler.getPreprocessor(), source_, preprocessed_, backend_, output_);
  }

private:
  const SourceFile &source_;
  const Backend &backend_;
  HostFile &output_;
  Preprocessed preprocessed_;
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
