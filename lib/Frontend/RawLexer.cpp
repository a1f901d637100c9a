#include "RawLexer.h"

namespace systole {
namespace {

clang::Lexer lexerAt(clang::SourceLocation start, const clang::SourceManager &sources,
                     const clang::LangOptions &language) {
  const auto [file, offset] = sources.getDecomposedLoc(start);
  const llvm::StringRef text = sources.getBufferData(file);
  return {sources.getLocForStartOfFile(file), language, text.begin(), text.begin() + offset, text.end()};
}

clang::Token nextOf(clang::Lexer &lexer) {
  clang::Token token;
  lexer.LexFromRawLexer(token);
  return token;
}

} // namespace

RawLine restOfDirective(clang::SourceLocation start, const clang::SourceManager &sources,
                        const clang::LangOptions &language) {
  clang::Lexer lexer = lexerAt(start, sources, language);
  lexer.setParsingPreprocessorDirective(true);
  std::vector<clang::Token> tokens;
  clang::Token token = nextOf(lexer);
  for (; !token.isOneOf(clang::tok::eod, clang::tok::eof); token = nextOf(lexer))
    tokens.push_back(token);
  return {tokens, token.getLocation()};
}

std::vector<clang::Token> rawTokensIn(clang::SourceRange range, const clang::SourceManager &sources,
                                      const clang::LangOptions &language) {
  clang::Lexer lexer = lexerAt(range.getBegin(), sources, language);
  std::vector<clang::Token> tokens;
  for (clang::Token token = nextOf(lexer); token.isNot(clang::tok::eof) && token.getLocation() <= range.getEnd();
       token = nextOf(lexer))
    tokens.push_back(token);
  return tokens;
}

} // namespace systole
