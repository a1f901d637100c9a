#include "Pragmas.h"

#include "DataPragmas.h"
#include "Files.h"
#include "RawLexer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace systole {
namespace {

struct Word {
  std::string text;
  Site site;
};

constexpr llvm::StringRef kClauses[] = {"fp",     "mapping", "cells",     "steps", "scratch",
                                        "tensor", "layout",  "reduction", "data",  "update"};

/// The words that a clause's first argument may be.
std::vector<llvm::StringRef> choicesOf(llvm::StringRef clause) {
  if (clause == "fp")
    return {"strict", "contract", "reassociate"};
  if (clause == "mapping")
    return {"systolic", "parallel"};
  if (clause == "tensor")
    return {"tf32"};
  return clause == "layout" ? std::vector<llvm::StringRef>(kArrangements.begin(), kArrangements.end())
                            : std::vector<llvm::StringRef>{};
}

/// Expands macros, but not the pragma's own words: `steps(steps)` works under `-Dsteps=8`.
void lexClauseToken(clang::Preprocessor &preprocessor, const std::vector<Word> &before, clang::Token &token) {
  preprocessor.LexUnexpandedToken(token);
  if (token.isNot(clang::tok::identifier) || !token.getIdentifierInfo()->hasMacroDefinition())
    return;
  const bool isArgument = std::ranges::count(before, "(", &Word::text) > std::ranges::count(before, ")", &Word::text);
  const bool isFirst = isArgument && before.size() > 1 && before.back().text == "(";
  const llvm::StringRef name = token.getIdentifierInfo()->getName();
  if (isArgument ? isFirst && llvm::is_contained(choicesOf(before.end()[-2].text), name)
                 : llvm::is_contained(kClauses, name))
    return;
  auto again = std::make_unique<clang::Token[]>(1);
  again[0] = token;
  preprocessor.EnterTokenStream(std::move(again), 1, /*DisableMacroExpansion=*/false, /*IsReinject=*/true);
  preprocessor.Lex(token);
}

/// "; did you mean 'cells'?", if one of the choices is near.
std::string suggestion(llvm::StringRef typed, llvm::ArrayRef<llvm::StringRef> choices) {
  for (const llvm::StringRef choice : choices)
    if (typed.edit_distance_insensitive(choice) <= 2)
      return fmt::format("; did you mean '{}'?", choice.str());
  return {};
}

size_t chooseAmong(const Word &word, std::string_view what, llvm::ArrayRef<llvm::StringRef> choices) {
  const auto *found = llvm::find(choices, word.text);
  if (found == choices.end())
    throw Refusal{word.site, fmt::format("unknown {} '{}'{}", what, word.text, suggestion(word.text, choices)),
                  "write one of: " + llvm::join(choices, ", ")};
  return static_cast<size_t>(found - choices.begin());
}

Request<int> parseCount(const Word &name, const Word &word, int max) {
  int count = 0;
  if (llvm::StringRef(word.text).getAsInteger(10, count) || count < 1 || count > max)
    throw Refusal{word.site, fmt::format("'{}' is not a number of {}", word.text, name.text),
                  fmt::format("write a whole number from 1 to {}", max)};
  return {count, name.site};
}

/// Takes a parenthesised list off the front of `words`; nothing if they do not start with one.
std::vector<Word> takeArguments(std::span<const Word> &words) {
  std::vector<Word> arguments;
  for (size_t i = 0; i + 2 < words.size() && words[i].text == (i == 0 ? "(" : ","); i += 2) {
    arguments.push_back(words[i + 1]);
    if (words[i + 2].text == ")") {
      words = words.subspan(i + 3);
      return arguments;
    }
  }
  return {};
}

TensorMode parseTensorMode(const std::vector<Word> &arguments) {
  if (arguments.empty())
    return TensorMode::AsDeclared;
  chooseAmong(arguments[0], "precision", choicesOf("tensor"));
  return TensorMode::Tf32;
}

/// `(soa)`, or `(soa: a, b)`.
LayoutRequest takeLayout(const Word &name, std::span<const Word> &words) {
  std::vector<Word> list(words.begin(), words.end());
  const bool namesArrays = list.size() > 2 && list[2].text == ":";
  if (namesArrays)
    list[2].text = ",";
  std::span<const Word> rest = list;
  const std::vector<Word> arguments = takeArguments(rest);
  if (arguments.empty() || (arguments.size() > 1 && !namesArrays))
    throw Refusal{name.site, "the clause 'layout' takes a layout in parentheses, and may name arrays after a colon",
                  "write it like layout(soa) or layout(transposed: a, b)"};
  words = words.last(rest.size());
  LayoutRequest request = {{Arrangement(chooseAmong(arguments[0], "layout", choicesOf(name.text))), name.site}};
  for (const Word &array : llvm::drop_begin(arguments))
    request.arrays.push_back({array.text, array.site});
  return request;
}

/// `(+: sum, other)`, as in OpenMP.
void takeReduction(const Word &name, std::span<const Word> &words, Requests &requests) {
  const bool hasOperator = words.size() > 2 && llvm::is_contained({"+", "*"}, words[1].text) && words[2].text == ":";
  std::vector<Word> list(words.begin(), words.end());
  if (hasOperator)
    list.erase(list.begin() + 1, list.begin() + 3);
  // Regions call `stats.sum` stats_sum, and `this->sum` sum.
  for (size_t i = 2; i + 1 < list.size() && list[i].text != ")"; ++i)
    if (list[i].text == "." || list[i].text == "->") {
      list[i - 1].text = (list[i - 1].text == "this" ? "" : list[i - 1].text + "_") +
                         llvm::StringRef(list[i + 1].text).trim('_').str();
      list.erase(list.begin() + static_cast<std::ptrdiff_t>(i), list.begin() + static_cast<std::ptrdiff_t>(i) + 2);
      --i;
    }
  std::span<const Word> rest = list;
  const std::vector<Word> arguments = takeArguments(rest);
  if (!hasOperator || arguments.empty())
    throw Refusal{name.site, "the clause 'reduction' takes + or *, a colon and names, in parentheses",
                  "write it like reduction(+: sum, energy)"};
  words = words.last(rest.size());
  for (const Word &variable : arguments)
    requests.reductions.insert(variable.text);
}

/// Takes the arguments of one clause off the front of `words`.
void takeClause(const Word &name, std::span<const Word> &words, Requests &requests) {
  if (name.text == "layout")
    return requests.layouts.push_back(takeLayout(name, words));
  if (name.text == "reduction")
    return takeReduction(name, words, requests);
  const bool isList = name.text == "scratch";
  const std::vector<Word> arguments = takeArguments(words);
  if ((arguments.empty() && name.text != "tensor") || (arguments.size() > 1 && !isList))
    throw Refusal{name.site,
                  fmt::format("the clause '{}' takes {} in parentheses", name.text, isList ? "names" : "one argument"),
                  "write it like fp(strict), mapping(parallel), cells(4), steps(8) or scratch(a, b)"};
  if (name.text == "fp")
    requests.fp = FpMode(chooseAmong(arguments[0], "fp mode", choicesOf(name.text)));
  else if (name.text == "mapping")
    requests.mapping = {Mapping(chooseAmong(arguments[0], "mapping", choicesOf(name.text))), name.site};
  else if (name.text == "cells")
    requests.cells = parseCount(name, arguments[0], kMaxCells);
  else if (name.text == "steps")
    requests.steps = parseCount(name, arguments[0], kMaxSteps);
  else if (name.text == "tensor")
    requests.tensor = {parseTensorMode(arguments), name.site};
  else
    for (const Word &array : arguments)
      requests.scratch.push_back({array.text, array.site});
}

Requests parseClauses(std::span<const Word> words) {
  Requests requests;
  std::set<std::string> given;
  while (!words.empty()) {
    const Word &name = words[0];
    if (name.text == "data" || name.text == "update")
      throw Refusal{name.site, fmt::format("'{}' is not a clause of a region", name.text),
                    "give it a #pragma systole of its own, before the region's"};
    chooseAmong(name, "clause", kClauses);
    if (!given.insert(name.text).second && !llvm::is_contained({"scratch", "layout", "reduction"}, name.text))
      throw Refusal{name.site, fmt::format("the clause '{}' is given twice", name.text), "keep one"};
    takeClause(name, words = words.subspan(1), requests);
    if (!words.empty() && words[0].text == ",")
      words = words.subspan(1);
  }
  return requests;
}

class RegionPragma : public clang::PragmaHandler {
public:
  RegionPragma(llvm::StringRef name, Directive::Kind kind, Preprocessed &found)
      : PragmaHandler(name), kind_(kind), found_(found) {}

  void HandlePragma(clang::Preprocessor &preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token &token) override {
    const clang::SourceManager &sources = preprocessor.getSourceManager();
    std::vector<Word> words;
    std::vector<clang::Token> tokens;
    lexClauseToken(preprocessor, words, token);
    // Macros in a section stay as they are, for the host file.
    const bool isAboutData = kind_ == Directive::Systole && token.is(clang::tok::identifier) &&
                             llvm::is_contained({"data", "update"}, token.getIdentifierInfo()->getName());
    for (; token.isNot(clang::tok::eod);
         isAboutData ? preprocessor.LexUnexpandedToken(token) : lexClauseToken(preprocessor, words, token)) {
      words.push_back({preprocessor.getSpelling(token), siteOf(token.getLocation(), sources)});
      tokens.push_back(token);
    }
    try {
      if (!isRewritable(introducer.Loc, sources))
        throw Refusal{
            {},
            "this pragma is in a system header, or in one that a flag includes, which Systole does not rewrite",
            "include the header from the source file, and name its folder with -I"};
      if (introducer.Loc.isMacroID() &&
          !clang::Lexer::isAtStartOfMacroExpansion(introducer.Loc, sources, preprocessor.getLangOpts()))
        throw Refusal{{},
                      "this pragma is in the middle of a macro, where the host file cannot put a call",
                      "start the macro with it, or write it before the macro"};
      if (isAboutData && introducer.Kind != clang::PIK_HashPragma)
        throw Refusal{{},
                      "a data scope or an update cannot be written with _Pragma",
                      "write #pragma systole, or use the functions of <systole/runtime.h>"};
      if (isAboutData && found_.openBraces == 0)
        throw Refusal{{}, "this pragma is outside any function", "put it before a statement, such as the time loop"};
      Directive directive = {kind_, introducer.Loc, token.getLocation()};
      if (introducer.Kind != clang::PIK_HashPragma) {
        const clang::SourceLocation last = sources.getImmediateExpansionRange(token.getLocation()).getEnd();
        directive.begin = sources.getExpansionLoc(introducer.Loc);
        directive.end = clang::Lexer::getLocForEndOfToken(sources.getExpansionRange(last).getEnd(), 0, sources,
                                                          preprocessor.getLangOpts());
        directive.startsMacro =
            last.isMacroID() && !clang::Lexer::isAtEndOfMacroExpansion(last, sources, preprocessor.getLangOpts());
        for (Word &word : words) // The string has no place of its own in any file.
          word.site = siteOf(directive.begin.getLocWithOffset(1), sources);
      }
      if (isAboutData)
        preprocessor.EnterTokenStream(standIns_.emplace_back(parseDataPragma(tokens, preprocessor, directive)),
                                      /*DisableMacroExpansion=*/false, /*IsReinject=*/false);
      else
        directive.requests = parseClauses(words);
      found_.directives.push_back(std::move(directive));
    } catch (const Refusal &refusal) {
      report(refusal, introducer.Loc, preprocessor.getDiagnostics());
    }
  }

private:
  Directive::Kind kind_;
  Preprocessed &found_;
  std::deque<std::vector<clang::Token>> standIns_;
};

class Watcher : public clang::PPCallbacks {
public:
  Watcher(clang::Preprocessor &preprocessor, Preprocessed &found) : preprocessor_(preprocessor), found_(found) {}

  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind introducer) override {
    const clang::SourceManager &sources = preprocessor_.getSourceManager();
    if (sources.isInSystemHeader(location))
      return;
    // For _Pragma, the preprocessor is already reading the string's contents.
    const auto *reader = static_cast<const clang::Lexer *>(preprocessor_.getCurrentLexer());
    if (!reader || introducer == clang::PIK___pragma)
      return;
    const clang::FileID file = sources.getFileID(sources.getSpellingLoc(reader->getFileLoc()));
    const auto offset = static_cast<int>(reader->getBufferLocation() - reader->getBuffer().begin());
    const RawLine line = restOfDirective(sources.getLocForStartOfFile(file).getLocWithOffset(offset), sources,
                                         preprocessor_.getLangOpts());
    Directive directive = {Directive::Foreign, sources.getExpansionLoc(location), {}};
    std::string clause;
    std::set<std::string> kept;
    int depth = 0;
    for (const clang::Token &token : line.tokens) {
      const std::string word = preprocessor_.getSpelling(token);
      depth += token.is(clang::tok::l_paren) - token.is(clang::tok::r_paren);
      if (token.is(clang::tok::l_paren))
        continue;
      clause = depth == 0 ? word : clause;
      if (token.is(clang::tok::raw_identifier) && clause != "private")
        addName(preprocessor_.getIdentifierInfo(word), depth > 0, directive.names);
      if (token.is(clang::tok::raw_identifier) && depth == 1 && (clause == "private" || clause == "firstprivate"))
        directive.privates.insert(word);
      if (depth == 1 && (clause == "lastprivate" || clause == "linear"))
        kept.insert(word);
      directive.words.push_back(word);
    }
    std::erase_if(directive.privates, [&](const std::string &name) { return kept.contains(name); });
    directive.isActive = preprocessor_.isMacroDefined("_OPENMP") &&
                         llvm::is_contained(llvm::ArrayRef(directive.words).take_front(), "omp");
    directive.end = introducer == clang::PIK_HashPragma ? line.end : endOfOperator(location);
    if (directive.words.empty())
      return;
    found_.dialect.seePragma(directive.words, location);
    if (directive.words[0] == "once" && introducer == clang::PIK_HashPragma)
      found_.onces.emplace_back(directive.begin, directive.end);
    const std::string &first = directive.words[0],
                      &last = directive.words[std::min<size_t>(1, directive.words.size() - 1)];
    if (llvm::is_contained({"omp", "acc", "unroll", "nounroll", "ivdep"}, first) ||
        llvm::is_contained({"unroll", "ivdep", "loop"}, last))
      found_.directives.push_back(std::move(directive));
  }

  void InclusionDirective(clang::SourceLocation hash, const clang::Token &, llvm::StringRef name, bool angled,
                          clang::CharSourceRange range, clang::OptionalFileEntryRef file, llvm::StringRef,
                          llvm::StringRef, const clang::Module *, bool, clang::SrcMgr::CharacteristicKind) override {
    const clang::SourceManager &sources = preprocessor_.getSourceManager();
    if (!file || !isRewritable(hash, sources))
      return;
    llvm::SmallString<256> beside = llvm::sys::path::parent_path(sources.getFilename(hash)), real;
    llvm::sys::path::append(beside, name);
    sources.getFileManager().makeAbsolutePath(beside);
    if (angled || llvm::sys::path::is_absolute(name) || llvm::sys::fs::real_path(beside, real))
      real.clear();
    found_.includes.push_back(
        {hash, clang::Lexer::getAsCharRange(sources.getExpansionRange(range), sources, preprocessor_.getLangOpts()),
         &file->getFileEntry(), real.str().str()});
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID from, clang::SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile && !found_.includes.empty() &&
        preprocessor_.getSourceManager().getFileID(found_.includes.back().hash) == from)
      found_.includes.back().entered = file;
  }

private:
  /// A macro may stand for a whole clause, so all of its words count.
  void addName(const clang::IdentifierInfo *name, bool isArgument, std::set<std::string> &names) const {
    const clang::MacroInfo *macro = preprocessor_.getMacroInfo(name);
    if ((isArgument || macro) && names.insert(name->getName().str()).second && macro)
      for (const clang::Token &token : macro->tokens())
        if (token.is(clang::tok::identifier))
          addName(token.getIdentifierInfo(), true, names);
  }

  /// The closing parenthesis of `_Pragma("...")`, or the macro that holds it.
  clang::SourceLocation endOfOperator(clang::SourceLocation location) const {
    const clang::SourceManager &sources = preprocessor_.getSourceManager();
    const auto *reader = static_cast<const clang::Lexer *>(preprocessor_.getCurrentLexer());
    return location.isMacroID() ? sources.getExpansionLoc(location)
                                : sources.getExpansionRange(reader->getFileLoc()).getEnd();
  }

  clang::Preprocessor &preprocessor_;
  Preprocessed &found_;
};

/// Adds a clause to the pragma that starts at `hash`. Another fp mode replaces the one that is there.
clang::FixItHint fixWith(const std::string &clause, clang::SourceLocation hash, const clang::SourceManager &sources) {
  const clang::LangOptions language;
  const RawLine line = restOfDirective(hash, sources, language);
  clang::SourceLocation end = hash, same;
  for (const clang::Token &token : line.tokens) {
    end = token.getEndLoc();
    if (token.is(clang::tok::raw_identifier) && token.getRawIdentifier() == "fp" && clause.starts_with("fp("))
      same = token.getLocation();
    if (same.isValid() && token.is(clang::tok::r_paren))
      return clang::FixItHint::CreateReplacement(clang::CharSourceRange::getCharRange(same, end), clause);
  }
  return clang::FixItHint::CreateInsertion(end, " " + clause);
}

} // namespace

const Directive *directiveOn(const clang::Stmt *statement, const std::vector<Directive> &directives,
                             llvm::function_ref<bool(const Directive &)> test) {
  const auto found = llvm::find_if(directives, [&](const Directive &directive) {
    return directive.next == statement->getBeginLoc() && test(directive);
  });
  return found != directives.end() ? &*found : nullptr;
}

void watchPreprocessor(clang::Preprocessor &preprocessor, Preprocessed &found) {
  preprocessor.setPredefines(preprocessor.getPredefines() + fmt::format("int {}(int, ...);\n", kStandInName));
  preprocessor.setTokenWatcher([&found](const clang::Token &token) {
    found.openBraces += token.is(clang::tok::l_brace) - token.is(clang::tok::r_brace);
    found.dialect.see(token, found.openBraces);
    for (auto last = found.directives.rbegin(); last != found.directives.rend() && last->next.isInvalid(); ++last)
      last->next = token.getLocation();
  });
  watchConditionals(preprocessor, found.conditionals);
  // The preprocessor owns its handlers.
  preprocessor.AddPragmaHandler(new RegionPragma("systole", Directive::Systole, found));
  preprocessor.AddPragmaHandler(new RegionPragma("scop", Directive::Scop, found));
  preprocessor.AddPragmaHandler(new RegionPragma("endscop", Directive::EndScop, found));
  preprocessor.addPPCallbacks(std::make_unique<Watcher>(preprocessor, found));
}

Requests clausesForCallees(llvm::ArrayRef<std::string> words) {
  std::vector<Word> all;
  for (const std::string &word : words)
    all.push_back({word, {}});
  Requests requests;
  for (std::span<const Word> rest = all; !rest.empty();) {
    const Word &name = rest[0];
    rest = rest.subspan(1);
    try {
      if (llvm::is_contained({"fp", "mapping", "reduction", "tensor"}, name.text))
        takeClause(name, rest, requests);
    } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): the pragma's own file reports it.
    }
  }
  return requests;
}

Site siteOf(clang::SourceLocation location, const clang::SourceManager &sources) {
  return location.isValid() ? Site{location.getRawEncoding(), sources.getPresumedLineNumber(location)} : Site{};
}

void report(const Refusal &refusal, clang::SourceLocation fallback, clang::DiagnosticsEngine &diagnostics) {
  const auto say = [&](clang::DiagnosticsEngine::Level level, Site site, const std::string &text) {
    diagnostics.Report(site ? clang::SourceLocation::getFromRawEncoding(site.token) : fallback,
                       diagnostics.getCustomDiagID(level, "%0"))
        << text;
  };
  say(clang::DiagnosticsEngine::Error, refusal.site, refusal.reason);
  for (const Note &note : refusal.notes)
    say(clang::DiagnosticsEngine::Note, note.site, note.text);
  if (refusal.clause.empty() || *diagnostics.getSourceManager().getCharacterData(fallback) != '#')
    return say(clang::DiagnosticsEngine::Note, refusal.site, refusal.remedy);
  diagnostics.Report(fallback, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Note, "%0"))
      << refusal.remedy << fixWith(refusal.clause, fallback, diagnostics.getSourceManager());
}

} // namespace systole
