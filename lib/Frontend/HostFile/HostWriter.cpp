#include "HostWriter.h"

#include "Files.h"
#include "Pragmas/DataPragmas.h"
#include "Syntax.h"
#include "systole/IR/Text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <systole/version.h>

namespace systole {
namespace {

/// Spelled without any header, since the user's own macros must come before the first one.
std::string_view hostNameOf(Type type) {
  switch (type) {
  case Type::Pointer:
    return "void *";
  case Type::F32:
  case Type::F64:
    return cudaNameOf(type);
  case Type::U32:
    return "unsigned";
  case Type::I64:
    return "long";
  case Type::U64:
    return "unsigned long";
  default:
    return "int";
  }
}

class LambdaFinder : public clang::DynamicRecursiveASTVisitor {
public:
  explicit LambdaFinder(const clang::CXXRecordDecl *closure) : closure_(closure) {}
  bool TraverseDecl(clang::Decl *decl) override {
    const clang::SourceManager &sources = closure_->getASTContext().getSourceManager();
    const bool elsewhere = decl && decl->getLocation().isValid() && !isRewritable(decl->getLocation(), sources);
    return elsewhere || clang::DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }
  bool VisitLambdaExpr(clang::LambdaExpr *lambda) override {
    found = lambda->getLambdaClass()->getLocation() == closure_->getLocation() ? lambda : nullptr;
    return !found;
  }
  const clang::LambdaExpr *found = nullptr;

private:
  const clang::CXXRecordDecl *closure_;
};

/// The lambda as written, if that is rewritable and outside any macro.
const clang::LambdaExpr *lambdaOf(const clang::CXXRecordDecl *closure) {
  LambdaFinder finder(closure);
  finder.TraverseAST(closure->getASTContext());
  return finder.found && finder.found->getBeginLoc().isFileID() && finder.found->getEndLoc().isFileID() ? finder.found
                                                                                                        : nullptr;
}

} // namespace

/// The text may have lines of its own, and what follows may be a pragma.
void HostWriter::insertBefore(clang::SourceLocation location, const std::string &text) {
  replace(location, location, fmt::format("{}\n#line {}\n", text, sources_.getPresumedLineNumber(location)));
}

/// A variable of the host file's own must hide none of the user's.
std::string HostWriter::unusedName(std::string name) const {
  while (context_.Idents.find(name) != context_.Idents.end())
    name += "_too";
  return name;
}

/// Makes the compiler report the next line at the pragma.
std::string HostWriter::lineOf(const Mark &mark) const {
  return fmt::format("#line {}\n", sources_.getPresumedLineNumber(mark.isCallee ? mark.begin : mark.directive->begin));
}

std::string HostWriter::tellOf(const LazyScalar &scalar, std::string_view action) const {
  return fmt::format("systole_{}_scalar({}, (void *)&{})", action, scope(), scalar.name);
}

std::string HostWriter::guardOf(const LazyScalar &scalar) {
  return fmt::format(" SYSTOLE_VARIABLE(systole_variable_{0}, {1}, &{2}, sizeof {2});", ++guards_, scope(),
                     scalar.name);
}

std::string HostWriter::callTo(const Mark &mark, const Run &run) {
  const TranslatedInstance &instance = run.translated;
  std::vector<std::string> types, arguments;
  for (const Expr argument : instance.launcher.arguments) {
    types.emplace_back(hostNameOf(argument.type()));
    arguments.push_back((argument.type() == Type::Pointer ? "(void *)" : "") + argument->text);
  }
  prototypes_.insert(
      fmt::format("int {}({});\n", instance.launcher.symbol, types.empty() ? "void" : llvm::join(types, ", ")));
  for (const auto &[alias, symbol] : instance.assumptions.symbols)
    prototypes_.insert(fmt::format("{}char {}[] __asm__({});\n", context_.getLangOpts().CPlusPlus ? "" : "extern ",
                                   alias, systole::quoted(symbol)));
  hasStrict_ |= instance.launcher.fp == FpMode::Strict;

  std::string text;
  for (const std::string &assertion : instance.assumptions.assertions)
    text += fmt::format("{}  SYSTOLE_ASSUME({});\n", lineOf(mark), assertion);
  if (instance.marked.isPart)
    text += fmt::format("  systole_before_region({});\n", scope());
  for (const LazyScalar &scalar : scalars_) {
    if (scalar.runsByValue.contains(run.begin))
      text += fmt::format("  {};\n", tellOf(scalar, "deliver"));
    if (scalar.runsByAddress.contains(run.begin))
      text += fmt::format("  {};\n", tellOf(scalar, "defer"));
  }
  return text + fmt::format("  {} = {}{}({});\n", flag(), mark.isCallee ? scope() + " && " : "",
                            instance.launcher.symbol, fmt::join(arguments, ", "));
}

std::string HostWriter::dispatch(const Mark &mark, const std::vector<const Run *> &instances) {
  hasTemplates_ = true;
  std::map<std::string, std::string> calls;
  for (const Run *instance : instances) {
    const std::string call = callTo(mark, *instance);
    if (calls.try_emplace(instanceTest(mark, instance->translated.marked, context_, tags_), call).first->second != call)
      throw Refusal{{},
                    "two instantiations of this template differ only in arguments that the host file cannot name",
                    "pass function objects whose types are declared before the template"};
  }
  std::string text, matches = "0";
  for (const auto &[test, call] : calls) {
    text += fmt::format("  if constexpr ({}) {{\n{}  }}\n", test, call);
    matches += fmt::format(" + ({})", test);
  }
  return text +
         fmt::format("  struct systole_instance;\n{}  static_assert(systole_dependent<systole_instance>({}) == 1, "
                     "\"Systole did not translate this instantiation\");\n",
                     lineOf(mark), matches);
}

/// Compilers lay out the captures of a lambda in the order of its capture list, if it has a whole one.
void HostWriter::pinCaptures(const clang::CXXRecordDecl *closure, const Mark &mark) {
  const auto isImplicit = [](const clang::LambdaCapture &capture) { return capture.isImplicit(); };
  if (llvm::none_of(closure->captures(), isImplicit) || !pinned_.insert(closure->getLocation()).second)
    return;
  const clang::LambdaExpr *lambda = lambdaOf(closure);
  if (!lambda)
    throw Refusal{siteOf(closure->getLocation(), sources_),
                  "this lambda's layout depends on the compiler, as its captures are implicit",
                  "list its captures",
                  {{siteOf(mark.directive->begin, sources_), "it is called in this region"}}};
  std::vector<std::string> captures;
  for (const clang::LambdaCapture &capture : closure->captures()) {
    const auto *variable =
        capture.capturesVariable() ? llvm::dyn_cast<clang::VarDecl>(capture.getCapturedVar()) : nullptr;
    std::string text = capture.getCaptureKind() == clang::LCK_ByRef      ? "&"
                       : capture.getCaptureKind() == clang::LCK_StarThis ? "*"
                                                                         : "";
    text += capture.capturesThis() ? "this" : capture.getCapturedVar()->getNameAsString();
    if (variable && variable->isInitCapture())
      text += " = " + clang::Lexer::getSourceText(sources_.getExpansionRange(variable->getInit()->getSourceRange()),
                                                  sources_, context_.getLangOpts())
                          .str();
    captures.push_back(text);
  }
  replace(lambda->getIntroducerRange().getBegin().getLocWithOffset(1), lambda->getIntroducerRange().getEnd(),
          llvm::join(captures, ", "));
}

/// C does not let the address of a register variable be taken. The keyword may be spelled by a macro.
void HostWriter::dropRegister(const clang::VarDecl *variable) {
  const clang::LangOptions &language = context_.getLangOpts();
  const clang::SourceLocation first = variable->getBeginLoc();
  const auto isKeyword = [&](clang::SourceLocation at) {
    llvm::SmallString<16> buffer;
    return clang::Lexer::getSpelling(sources_.getSpellingLoc(at), buffer, sources_, language) == "register";
  };
  clang::SourceLocation word = sources_.getExpansionLoc(first);
  const bool isWholeMacro = first.isMacroID() && clang::Lexer::isAtEndOfMacroExpansion(first, sources_, language);
  if (!isWholeMacro || !isKeyword(first))
    while (word < sources_.getExpansionLoc(variable->getLocation()) && !isKeyword(word))
      word = clang::Lexer::findNextToken(word, sources_, language).value_or(clang::Token()).getLocation();
  // In `register x;`, it is all that declares an int.
  clang::TypeLoc written = variable->getTypeSourceInfo()->getTypeLoc();
  while (written.getNextTypeLoc())
    written = written.getNextTypeLoc();
  const auto builtin = written.getAs<clang::BuiltinTypeLoc>();
  const bool isImplicitInt =
      builtin && written.getType()->isSpecificBuiltinType(clang::BuiltinType::Int) &&
      (!builtin.hasWrittenTypeSpec() || sources_.getExpansionLoc(builtin.getBeginLoc()).isInvalid() ||
       builtin.getBeginLoc() == variable->getLocation());
  if (word < sources_.getExpansionLoc(variable->getLocation()) && pinned_.insert(word).second)
    replace(word, clang::Lexer::getLocForEndOfToken(word, 0, sources_, language), isImplicitInt ? "int" : "");
}

void HostWriter::addRun(const Mark &mark, const std::vector<const Run *> &instances) {
  for (const Run *instance : instances) {
    for (const clang::CXXRecordDecl *closure : instance->translated.assumptions.closures)
      pinCaptures(closure, mark);
    for (const clang::VarDecl *variable : instance->translated.assumptions.registers)
      dropRegister(variable);
  }
  const Run &run = *instances.front();
  std::string declarations;
  for (const Hoist &hoist : run.hoists)
    declarations.insert(0, hoist.declaration + " ");
  for (const LazyScalar &scalar : scalars_)
    if (scalar.hoistedBefore == run.begin)
      declarations += guardOf(scalar);
  insertBefore(run.begin, fmt::format("{3}{{\n  int {0} = 0;\n{1}  if (!{0}) {{\n    SYSTOLE_ORIGINAL({2});", flag(),
                                      mark.pattern ? dispatch(mark, instances) : callTo(mark, run),
                                      unusedName("systole_original"), declarations));
  for (const Hoist &hoist : run.hoists)
    replace(hoist.begin, hoist.firstName, "");
  replace(run.end, run.end, " }}");
}

std::vector<std::string> HostWriter::announcementsOf(const HostEffects &effects, const HostCode &code) {
  std::vector<std::string> calls;
  for (const auto &[applies, effect] : {std::pair{effects.isUnknown, "UNKNOWN"},
                                        {effects.touchesText, "TEXT"},
                                        {effects.readsAny && !effects.writesAny, "READS"},
                                        {effects.writesAny, "WRITES"}})
    if (applies)
      calls.push_back(fmt::format("systole_before_host({}, SYSTOLE_{})", scope(), effect));
  for (const LazyScalar &scalar : scalars_)
    if (!effects.accesses.empty() && llvm::any_of(scalar.uses, [&](const LazyScalar::Use &use) {
          return use.isInAddress && code.begin <= use.begin && use.begin < code.end;
        }))
      calls.push_back(tellOf(scalar, "deliver"));
  for (const auto &[address, bytes, writes] : effects.accesses)
    calls.push_back(bytes.empty()
                        ? fmt::format("systole_before_string({}, {})", scope(), address)
                        : fmt::format("systole_before_access({}, {}, {}, {:d})", scope(), address, bytes, writes));
  if (effects.exchanges)
    calls.push_back(fmt::format("systole_before_exchange({})", scope()));
  return calls;
}

void HostWriter::addHostCode(const HostCode &code) {
  const HostEffects &effects = code.effects;
  if (code.kind == HostCode::Variable && effects == HostEffects{.touchesText = true})
    return replace(code.end, code.end, fmt::format(" SYSTOLE_STRING(systole_variable_{}, {});", ++guards_, scope()));
  if (code.kind == HostCode::Variable) {
    const bool isExact = effects == HostEffects{effects.accesses};
    return replace(code.end, code.end,
                   fmt::format(" SYSTOLE_VARIABLE(systole_variable_{}, {}, {}, {});", ++guards_, scope(),
                               isExact ? effects.accesses[0].address : "SYSTOLE_NULL",
                               isExact ? effects.accesses[0].bytes : "0"));
  }
  std::vector<std::string> calls = announcementsOf(effects, code);
  if (!code.marker.empty())
    prototypes_.insert(fmt::format("{}const char {} __attribute__((__weak__));\n",
                                   context_.getLangOpts().CPlusPlus ? "" : "extern ", code.marker));
  if (!code.marker.empty() && !code.unsplit)
    calls.push_back(
        fmt::format("systole_before_call_of({}, &{}, {})", scope(), code.marker,
                    systole::quoted(llvm::cast<clang::CallExpr>(code.code)->getDirectCallee()->getNameAsString())));
  else if (code.offersScope)
    calls.push_back(fmt::format("systole_before_call({})", scope()));
  std::string text = llvm::join(calls, ", ");
  if (!code.marker.empty() && code.unsplit)
    text =
        fmt::format("(&{} ? ({}) : ({}))", code.marker, text, llvm::join(announcementsOf(*code.unsplit, code), ", "));
  if (code.kind == HostCode::Expression) {
    replace(code.begin, code.begin, "(" + text + ", ");
    return replace(code.end, code.end, ")");
  }
  const auto isStatic = [](const clang::VarDecl *variable) { return variable->isStaticLocal(); };
  if (const auto variables = variablesOf(code.code); code.kind == HostCode::Statement &&
                                                     context_.getLangOpts().CPlusPlus11 && !variables.empty() &&
                                                     llvm::all_of(variables, isStatic)) {
    // Once it has been set up, the declaration does nothing.
    insertBefore(code.begin, fmt::format("static thread_local bool systole_passed_{0}; if (!systole_passed_{0}) {1};",
                                         ++guards_, text));
    return replace(code.end, code.end, fmt::format(" systole_passed_{} = true;", guards_));
  }
  insertBefore(code.begin, (code.kind == HostCode::Body ? "{ " : "") + text + ";");
  if (code.kind == HostCode::Body)
    replace(code.end, code.end, " }");
}

/// Edits at one place keep their order, so this comes before the rest of a mark's, and openScalarUses() after.
void HostWriter::closeScalarUses() {
  for (const LazyScalar &scalar : scalars_)
    for (const LazyScalar::Use &use : scalar.uses)
      replace(use.end, use.end, use.isStatement ? " }" : ")");
  for (const LazyScalar &scalar : scalars_)
    if (scalar.declarationEnd.isValid())
      replace(scalar.declarationEnd, scalar.declarationEnd, guardOf(scalar));
}

void HostWriter::openScalarUses() {
  std::multimap<clang::SourceLocation, std::pair<clang::SourceLocation, std::string>> byEnd;
  for (const LazyScalar &scalar : scalars_)
    for (const LazyScalar::Use &use : scalar.uses) {
      const std::string call = tellOf(scalar, use.onlyOverwrites ? "discard" : "deliver");
      byEnd.insert({use.end, {use.begin, use.isStatement ? "{ " + call + "; " : "(" + call + ", "}});
    }
  for (const auto &[begin, text] : llvm::make_second_range(llvm::reverse(byEnd))) // the outermost first
    replace(begin, begin, text);
}

void HostWriter::addRegions(const Mark &mark, const std::vector<Split> &splits) {
  // The instantiations of a template share one text, which must serve them all.
  struct Piece {
    clang::SourceLocation end;
    std::vector<const Run *> runs = {};
    std::vector<const HostCode *> hostCode = {};
  };
  std::map<std::pair<clang::SourceLocation, bool>, Piece> pieces; // by start, with a variable's guard first
  const auto refuse = [&](clang::SourceLocation where) {
    throw Refusal{siteOf(where, sources_), "this runs on the GPU in one instantiation and on the host in another",
                  "put the pragma on each nest"};
  };
  const auto pieceAt = [&](const auto &part) -> Piece & {
    Piece &piece = pieces.try_emplace({part.begin, part.begin != part.end}, part.end).first->second;
    if (piece.end != part.end)
      refuse(part.begin);
    return piece;
  };
  for (const Split &split : splits) {
    for (const Run &run : split.runs)
      pieceAt(run).runs.push_back(&run);
    for (const HostCode &code : split.hostCode)
      pieceAt(code).hostCode.push_back(&code);
  }

  const bool isSplit = llvm::any_of(splits, [](const Split &split) { return !split.isWhole; });
  // A callee's variables end before its scope does.
  scalars_ = mark.isCallee ? std::vector<LazyScalar>{} : findLazyScalars(mark, splits);
  closeScalarUses();
  if (isSplit)
    insertBefore(mark.begin, fmt::format("{{ SYSTOLE_{}SCOPE({});", mark.isCallee ? "CALLERS_" : "", scope()));
  if (splits.empty()) // a template that nothing instantiates
    insertBefore(mark.begin, "{" + dispatch(mark, {}));
  clang::SourceLocation reached = mark.begin;
  for (const auto &[start, piece] : pieces) {
    if (start.first < std::exchange(reached, piece.end) || piece.runs.empty() == piece.hostCode.empty() ||
        llvm::any_of(piece.runs, [&](const Run *run) { return run->hoists != piece.runs[0]->hoists; }))
      refuse(start.first);
    if (!piece.runs.empty()) {
      addRun(mark, piece.runs);
      continue;
    }
    HostCode code = *piece.hostCode[0];
    if (llvm::any_of(piece.hostCode, [&](const HostCode *other) { return other->effects != code.effects; }))
      code.effects = {.writesAny = true, .isUnknown = true};
    if (llvm::any_of(piece.hostCode,
                     [&](const HostCode *other) {
                       return other->offersScope != code.offersScope || other->marker != code.marker;
                     }) ||
        (code.offersScope && code.effects.isUnknown))
      refuse(start.first);
    addHostCode(code);
  }
  openScalarUses();
  for (const TextEdit &edit : splits.empty() ? std::vector<TextEdit>{} : splits[0].edits)
    replace(edit.begin, edit.end, edit.text);
  if (isSplit || splits.empty())
    replace(mark.end, mark.end, " }");
}

void HostWriter::addDataPragma(const Mark &mark) {
  hasTemplates_ |= mark.pattern != nullptr;
  const std::string code = hostCodeOf(mark, fmt::format("systole_section_{}_", ++guards_), context_);
  if (mark.directive->kind == Directive::Update)
    return replace(mark.directive->begin, mark.directive->begin, code);
  insertBefore(startOfScope(mark), "{ " + code);
  replace(mark.end, mark.end, " }");
}

void HostWriter::addConditional(const Conditional &conditional) {
  const clang::PresumedLoc place = sources_.getPresumedLoc(conditional.begin);
  // nvcc reads a host file a second time, for the device.
  const std::string test = fmt::format(
      "#if !defined __CUDA_ARCH__ && !({})\n#line {} {}\n#error \"this #if went another way when the kernels were "
      "generated; translate again with this compiler's flags, and with --host-compiler\"\n#endif",
      llvm::join(conditional.outcomes, " && "), place.getLine(), quoted(place.getFilename()));
  if (sources_.isWrittenInMainFile(conditional.begin))
    insertBefore(conditional.begin, test);
  else
    headersConditionals_ += test + "\n";
}

std::string HostWriter::preamble() const {
  const clang::LangOptions &language = context_.getLangOpts();
  const llvm::StringRef path = sources_.getFileEntryRefForID(sources_.getMainFileID())->getName();
  std::string text = fmt::format(
      "/* Generated by Systole from {}. Each region is now a call, with the original loop to fall back on. */\n"
      "#include <systole/{}.h>\n"
      "SYSTOLE_ASSUME(SYSTOLE_RUNTIME_VERSION == {});\n",
      commentText(llvm::sys::path::filename(path)), hasTemplates_ ? "instances" : "host", SYSTOLE_RUNTIME_VERSION);
  text += headersConditionals_;
  for (const std::string &prototype : prototypes_)
    text += (language.CPlusPlus ? "extern \"C\" " : "") + prototype;
  if (hasStrict_)
    text += "#include <systole/strict.h>\n";
  return text + fmt::format("#line 1 {}\n", quoted(path));
}

std::string HostWriter::finish(const Preprocessed &preprocessed, const std::string &includeBase) {
  for (const Directive &directive : preprocessed.directives)
    if (directive.kind != Directive::Foreign && !directive.startsMacro)
      replace(directive.begin, directive.end, "");
  std::set<size_t> tagged;
  for (const auto &[closure, tag] : tags_)
    if (const clang::LambdaExpr *lambda = tagged.insert(tag).second ? lambdaOf(closure) : nullptr) {
      replace(lambda->getBeginLoc(), lambda->getBeginLoc(), fmt::format("systole_tagged<{}>(", tag));
      replace(lambda->getEndLoc().getLocWithOffset(1), lambda->getEndLoc().getLocWithOffset(1), ")");
    }

  return preamble() + edited_.finish(preprocessed, includeBase);
}

} // namespace systole
