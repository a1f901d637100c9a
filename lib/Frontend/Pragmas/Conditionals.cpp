#include "Conditionals.h"

#include "RawLexer.h"

#include <set>
#include <utility>

namespace systole {
namespace {

using clang::SourceLocation;

class ConditionalWatcher : public clang::PPCallbacks {
public:
  ConditionalWatcher(const clang::Preprocessor &preprocessor, std::vector<Conditional> &found)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), found_(found) {}

  void If(SourceLocation at, clang::SourceRange, ConditionValueKind value) override {
    note(at, at, "", value == CVK_True);
  }
  void Elif(SourceLocation at, clang::SourceRange, ConditionValueKind value, SourceLocation first) override {
    if (value != CVK_NotEvaluated)
      note(first, at, "", value == CVK_True);
  }
  void Ifdef(SourceLocation at, const clang::Token &, const clang::MacroDefinition &macro) override {
    note(at, at, "defined ", static_cast<bool>(macro));
  }
  void Ifndef(SourceLocation at, const clang::Token &name, const clang::MacroDefinition &macro) override {
    Ifdef(at, name, macro);
  }
  void Elifdef(SourceLocation at, const clang::Token &, const clang::MacroDefinition &macro) override {
    note({}, at, "defined ", static_cast<bool>(macro));
  }
  void Elifndef(SourceLocation at, const clang::Token &name, const clang::MacroDefinition &macro) override {
    Elifdef(at, name, macro);
  }
  void Endif(SourceLocation at, SourceLocation) override {
    if (open_.empty() || sources_.getFileID(open_.back().begin) != sources_.getFileID(at) ||
        sources_.isInSystemHeader(at))
      return;
    found_.push_back(open_.pop_back_val());
    found_.back().end = at;
  }

private:
  /// `at` is the directive's name, and `first` that of its #if.
  void note(SourceLocation first, SourceLocation at, std::string condition, bool holds) {
    const auto [file, offset] = sources_.getDecomposedLoc(at);
    if (sources_.isInSystemHeader(at) || !sources_.getFileEntryRefForID(file))
      return;
    const llvm::StringRef text = sources_.getBufferData(file);
    if (first == at)
      open_.push_back({at.getLocWithOffset(static_cast<int>(text.find_last_of("#%", offset) - offset)), {}});
    const size_t start = condition.size();
    const RawLine line = restOfDirective(at, sources_, preprocessor_.getLangOpts());
    for (clang::Token token : llvm::drop_begin(line.tokens)) {
      condition += (token.hasLeadingSpace() && condition.size() > start ? " " : "") + preprocessor_.getSpelling(token);
      if (token.is(clang::tok::raw_identifier))
        preprocessor_.LookUpIdentifierInfo(token);
      open_.back().tested.push_back(token);
      if (start > 0) // Anything after the name is ignored.
        break;
    }
    open_.back().outcomes.push_back(fmt::format("{}({})", holds ? "" : "!", condition));
  }

  const clang::Preprocessor &preprocessor_;
  const clang::SourceManager &sources_;
  std::vector<Conditional> &found_;
  llvm::SmallVector<Conditional> open_;
};

/// The words of a piece of text, in all branches, apart from pragmas and the tests themselves.
std::vector<clang::Token> codeIn(clang::SourceRange code, clang::Preprocessor &preprocessor) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(code);
  std::vector<clang::Token> tokens;
  bool isCode = true, followsHash = false;
  for (clang::Token token : rawTokensIn(range.getAsRange(), sources, preprocessor.getLangOpts())) {
    isCode |= token.isAtStartOfLine();
    if (std::exchange(followsHash, false)) {
      isCode = token.is(clang::tok::raw_identifier) &&
               llvm::is_contained({"define", "undef", "include"}, token.getRawIdentifier());
    } else if (token.is(clang::tok::hash) && (token.isAtStartOfLine() || token.getLocation() == range.getBegin())) {
      followsHash = true;
    } else if (isCode) {
      if (token.is(clang::tok::raw_identifier))
        preprocessor.LookUpIdentifierInfo(token);
      tokens.push_back(token);
    }
  }
  return tokens;
}

void addNames(llvm::ArrayRef<clang::Token> tokens, const clang::Preprocessor &preprocessor,
              std::set<const clang::IdentifierInfo *> &names) {
  for (const clang::Token &token : tokens)
    if (token.is(clang::tok::identifier) && names.insert(token.getIdentifierInfo()).second)
      if (const clang::MacroInfo *macro = preprocessor.getMacroInfo(token.getIdentifierInfo()))
        addNames(macro->tokens(), preprocessor, names);
}

/// Whether no file ever defines a macro that it tests.
bool isDecidedByTheCompiler(const Conditional &conditional, const clang::Preprocessor &preprocessor) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  return llvm::all_of(conditional.tested, [&](const clang::Token &token) {
    if (token.isNot(clang::tok::identifier))
      return true;
    const clang::MacroDirective *change = preprocessor.getLocalMacroDirectiveHistory(token.getIdentifierInfo());
    for (; change; change = change->getPrevious())
      if (const auto *definition = llvm::dyn_cast<clang::DefMacroDirective>(change))
        if (sources.getFileEntryRefForID(sources.getFileID(definition->getInfo()->getDefinitionLoc())))
          return false;
    return !token.getIdentifierInfo()->getName().starts_with("__has_include"); // which looks beside the header
  });
}

/// Where the macros and the globals of these names are declared.
std::vector<SourceLocation> declarationsOf(const std::set<const clang::IdentifierInfo *> &names,
                                           const clang::Preprocessor &preprocessor, const clang::ASTContext &context) {
  std::vector<SourceLocation> places;
  for (const clang::IdentifierInfo *name : names) {
    if (const clang::MacroInfo *macro = preprocessor.getMacroInfo(name))
      places.push_back(macro->getDefinitionLoc());
    for (const clang::NamedDecl *global : context.getTranslationUnitDecl()->lookup(name))
      places.push_back(context.getSourceManager().getExpansionLoc(global->getLocation()));
  }
  return places;
}

} // namespace

void watchConditionals(clang::Preprocessor &preprocessor, std::vector<Conditional> &found) {
  preprocessor.addPPCallbacks(std::make_unique<ConditionalWatcher>(preprocessor, found));
}

std::vector<Conditional> conditionalsBehind(llvm::ArrayRef<clang::SourceRange> code,
                                            const std::vector<Conditional> &conditionals,
                                            clang::Preprocessor &preprocessor, const clang::ASTContext &context) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  std::set<const clang::IdentifierInfo *> names;
  std::vector<clang::SourceRange> ranges;
  for (const clang::SourceRange range : code)
    if (range.isValid() && !sources.isInSystemHeader(range.getBegin())) {
      addNames(codeIn(range, preprocessor), preprocessor, names);
      ranges.push_back(sources.getExpansionRange(range).getAsRange());
    }
  std::vector<SourceLocation> places = declarationsOf(names, preprocessor, context);
  llvm::for_each(ranges, [&](clang::SourceRange range) { places.push_back(range.getBegin()); });

  // Within one file, locations are in order.
  const auto holds = [](clang::SourceRange range, SourceLocation place) {
    return range.getBegin() <= place && place <= range.getEnd();
  };
  std::vector<Conditional> behind;
  llvm::copy_if(conditionals, std::back_inserter(behind), [&](const Conditional &conditional) {
    const clang::SourceRange text = {conditional.begin, conditional.end};
    const bool isInside =
        llvm::any_of(ranges, [&](clang::SourceRange range) { return holds(range, conditional.begin); });
    if (!sources.isWrittenInMainFile(conditional.begin))
      return (llvm::any_of(places, std::bind_front(holds, text)) ||
              (isInside && !codeIn(text, preprocessor).empty())) &&
             isDecidedByTheCompiler(conditional, preprocessor);
    return llvm::any_of(codeIn(text, preprocessor), [&](const clang::Token &token) {
      return isInside || (token.is(clang::tok::identifier) && names.contains(token.getIdentifierInfo()));
    });
  });
  return behind;
}

} // namespace systole
