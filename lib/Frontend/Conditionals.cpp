#include "Conditionals.h"

#include <llvm/ADT/StringExtras.h>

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
    if (!sources_.isWrittenInMainFile(at))
      return;
    found_.push_back(open_.pop_back_val());
    found_.back().end = at;
  }

private:
  /// `at` is the directive's name, and `first` that of its #if.
  void note(SourceLocation first, SourceLocation at, std::string condition, bool holds) {
    if (!sources_.isWrittenInMainFile(at))
      return;
    const llvm::StringRef text = sources_.getBufferData(sources_.getMainFileID());
    const unsigned offset = sources_.getFileOffset(at);
    if (first == at)
      open_.push_back({at.getLocWithOffset(static_cast<int>(text.find_last_of("#%", offset) - offset)), {}, {}});
    clang::Lexer lexer(sources_.getLocForStartOfFile(sources_.getMainFileID()), preprocessor_.getLangOpts(),
                       text.begin(), text.begin() + offset, text.end());
    lexer.setParsingPreprocessorDirective(true);
    clang::Token token;
    lexer.LexFromRawLexer(token);
    const size_t start = condition.size();
    for (lexer.LexFromRawLexer(token); !token.isOneOf(clang::tok::eod, clang::tok::eof); lexer.LexFromRawLexer(token)) {
      condition += (token.hasLeadingSpace() && condition.size() > start ? " " : "") + preprocessor_.getSpelling(token);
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
  const auto [file, offset] = sources.getDecomposedLoc(range.getBegin());
  const llvm::StringRef text = sources.getBufferData(file);
  clang::Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), text.begin(),
                     text.begin() + offset, text.end());
  std::vector<clang::Token> tokens;
  clang::Token token;
  bool isCode = true;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof) && token.getLocation() <= range.getEnd();
       lexer.LexFromRawLexer(token)) {
    isCode |= token.isAtStartOfLine();
    if (token.is(clang::tok::hash) && (token.isAtStartOfLine() || token.getLocation() == range.getBegin())) {
      lexer.LexFromRawLexer(token);
      isCode = token.is(clang::tok::raw_identifier) &&
               llvm::is_contained({"define", "undef", "include"}, token.getRawIdentifier());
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

} // namespace

void watchConditionals(clang::Preprocessor &preprocessor, std::vector<Conditional> &found) {
  preprocessor.addPPCallbacks(std::make_unique<ConditionalWatcher>(preprocessor, found));
}

std::vector<MacroAssumption> conditionalsBehind(llvm::ArrayRef<clang::SourceRange> code,
                                                const std::vector<Conditional> &conditionals,
                                                clang::Preprocessor &preprocessor) {
  const clang::SourceManager &sources = preprocessor.getSourceManager();
  std::set<const clang::IdentifierInfo *> names;
  for (const clang::SourceRange range : conditionals.empty() ? llvm::ArrayRef<clang::SourceRange>() : code)
    if (range.isValid() && !sources.isInSystemHeader(range.getBegin()))
      addNames(codeIn(range, preprocessor), preprocessor, names);
  std::vector<MacroAssumption> assumptions;
  for (const Conditional &conditional : conditionals) {
    const bool isInside = llvm::any_of(code, [&](clang::SourceRange range) {
      const clang::CharSourceRange text = sources.getExpansionRange(range);
      return range.isValid() && sources.isPointWithin(conditional.begin, text.getBegin(), text.getEnd());
    });
    if (llvm::any_of(codeIn({conditional.begin, conditional.end}, preprocessor), [&](const clang::Token &token) {
          return isInside || (token.is(clang::tok::identifier) && names.contains(token.getIdentifierInfo()));
        }))
      assumptions.push_back({llvm::join(conditional.outcomes, " && "), conditional.begin});
  }
  return assumptions;
}

} // namespace systole
