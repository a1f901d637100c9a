#include "Callers.h"

#include "Pragmas/Pragmas.h"

#include <llvm/Support/MemoryBuffer.h>

namespace systole {
namespace {

using Words = std::vector<std::string>;

struct Outline {
  std::map<std::string, std::set<std::string>> functions; // the words in their bodies
  struct Region {
    Requests requests;
    std::set<std::string> words; // up to the end of its function
  };
  std::vector<Region> regions;
};

/// A body is a brace that follows `name(...)` in the same declaration.
class Outliner {
public:
  explicit Outliner(llvm::StringRef text)
      : text_(text), lexer_({}, language(), text.begin(), text.begin(), text.end()) {}

  Outline run() {
    for (advance(); token_.isNot(clang::tok::eof);)
      if (token_.is(clang::tok::hash) && token_.isAtStartOfLine()) {
        readDirective();
      } else {
        braces_ > 0 ? readBody() : readDeclaration();
        advance();
      }
    return outline_;
  }

private:
  static const clang::LangOptions &language() {
    static clang::LangOptions options;
    options.CPlusPlus = options.CPlusPlus11 = options.CPlusPlus14 = options.LineComment = options.RawStringLiterals =
        true;
    return options;
  }

  void advance() { lexer_.LexFromRawLexer(token_); }
  std::string word() const {
    return text_.substr(lexer_.getBufferLocation() - text_.begin() - token_.getLength(), token_.getLength()).str();
  }

  void readDirective() {
    Words words;
    for (advance(); token_.isNot(clang::tok::eof) && !token_.isAtStartOfLine(); advance())
      words.push_back(word());
    if (words.size() >= 2 && words[0] == "pragma" && (words[1] == "systole" || words[1] == "scop") &&
        (words.size() == 2 || (words[2] != "data" && words[2] != "update")))
      outline_.regions.push_back({clausesForCallees(llvm::ArrayRef(words).drop_front(2)), {}});
  }

  void readDeclaration() {
    if (token_.is(clang::tok::l_paren) && parentheses_++ == 0 && !previous_.starts_with("__"))
      names_.push_back(previous_);
    parentheses_ -= token_.is(clang::tok::r_paren) ? 1 : 0;
    if (token_.isOneOf(clang::tok::semi, clang::tok::r_brace))
      names_.clear();
    if (token_.is(clang::tok::l_brace) && !names_.empty()) {
      braces_ = 1;
      for (const std::string &name : names_)
        outline_.functions[name];
      firstRegion_ = outline_.regions.size();
    }
    previous_ = word();
  }

  void readBody() {
    braces_ += token_.is(clang::tok::l_brace) ? 1 : token_.is(clang::tok::r_brace) ? -1 : 0;
    if (token_.is(clang::tok::raw_identifier)) {
      for (const std::string &name : names_)
        outline_.functions[name].insert(word());
      for (Outline::Region &region : llvm::drop_begin(outline_.regions, firstRegion_))
        region.words.insert(word());
    }
    if (braces_ == 0)
      names_.clear();
  }

  llvm::StringRef text_;
  clang::Lexer lexer_;
  clang::Token token_ = {};
  Outline outline_;
  Words names_; // that may be the function's
  std::string previous_;
  int braces_ = 0, parentheses_ = 0;
  size_t firstRegion_ = 0;
};

Outline outlineOf(const SourceFile &file) {
  const auto text = llvm::MemoryBuffer::getFile(file.path);
  return text ? Outliner((*text)->getBuffer()).run() : Outline();
}

} // namespace

Callers callersOf(const SourceFile &source) {
  std::vector<Outline> outlines = {outlineOf(source)};
  std::ranges::transform(source.others, std::back_inserter(outlines), outlineOf);
  Callers callers;
  std::set<std::string> reached;
  const std::function<void(const Outline &, const std::set<std::string> &, const Requests &)> follow =
      [&](const Outline &file, const std::set<std::string> &words, const Requests &requests) {
        for (const std::string &word : words) {
          if (&file != outlines.data() && outlines[0].functions.contains(word))
            callers.try_emplace(word, requests);
          if (reached.insert(word).second)
            for (const Outline &other : outlines)
              if (const auto function = other.functions.find(word); function != other.functions.end())
                follow(other, function->second, requests);
        }
      };
  for (const Outline &file : outlines)
    for (const Outline::Region &region : file.regions)
      follow(file, region.words, region.requests);
  return callers;
}

std::set<std::string> functionsIn(const SourceFile &file) {
  const Outline outline = outlineOf(file);
  const auto names = llvm::make_first_range(outline.functions);
  return {names.begin(), names.end()};
}

bool isCalledFromRegions(const SourceFile &source) { return !callersOf(source).empty(); }

} // namespace systole
