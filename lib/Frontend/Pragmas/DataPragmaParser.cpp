// From the tokens of a data or an update pragma to its sections, and to the tokens of the call that stands in for it.
#include "DataPragmas.h"

namespace systole {
namespace {

using clang::Token;
namespace tok = clang::tok;
using Tokens = std::span<const Token>;

/// The position of the first `wanted` outside any brackets or conditional, or else the size.
size_t findOutermost(Tokens tokens, tok::TokenKind wanted) {
  int depth = 0, conditionals = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (depth == 0 && tokens[i].is(wanted) && (wanted != tok::colon || conditionals-- == 0))
      return i;
    conditionals += depth == 0 && tokens[i].is(tok::question);
    depth += tokens[i].isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
    depth -= tokens[i].isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
  }
  return tokens.size();
}

/// `data(u[i:n], v)` stands in as `if (__systole_pragma(__LINE__, &(u), (i), (n), &(v))) ; else`, and an update as the
/// call.
class PragmaParser {
public:
  PragmaParser(clang::Preprocessor &preprocessor, Directive &directive)
      : preprocessor_(preprocessor), directive_(directive) {}

  std::vector<Token> parse(Tokens tokens) {
    const bool isData = textOf(tokens.first(1)) == "data";
    directive_.kind = isData ? Directive::Data : Directive::Update;
    if (isData) {
      add("if");
      add(tok::l_paren);
    }
    add(kStandInName);
    add(tok::l_paren);
    add("__LINE__");
    if (!isData && tokens.size() == 1)
      refuse(tokens[0], "this update has no direction");
    for (tokens = tokens.subspan(isData ? 0 : 1); !tokens.empty();)
      tokens = parseClause(tokens);
    add(tok::r_paren);
    standIn_.back().setLocation(directive_.end); // so that a statement which ends with the stand-in holds the pragma
    if (isData)
      add(tok::r_paren);
    add(tok::semi);
    if (isData)
      add("else");
    return standIn_;
  }

private:
  Tokens parseClause(Tokens tokens) {
    const std::string name = textOf(tokens.first(1));
    const bool isData = directive_.kind == Directive::Data;
    if (isData ? name != "data" : name != "host" && name != "device")
      refuse(tokens[0], fmt::format("'{}' is not a clause of #pragma systole {}", name, isData ? "data" : "update"));
    const Tokens rest = tokens.subspan(std::min<size_t>(2, tokens.size()));
    const size_t end = findOutermost(rest, tok::r_paren);
    if (end == rest.size() || end == 0 || tokens[1].isNot(tok::l_paren))
      refuse(tokens[0], fmt::format("the clause '{}' takes sections in parentheses", name));
    std::string use = isData ? "inout" : name;
    for (size_t begin = 0, length = 0; begin <= end; begin += length + 1) {
      length = findOutermost(rest.first(end).subspan(begin), tok::comma);
      Tokens item = rest.subspan(begin, length);
      if (isData && item.size() > 1 && item[1].is(tok::colon)) {
        use = textOf(item.first(1));
        if (!llvm::is_contained({"in", "out", "inout", "scratch"}, use))
          refuse(item[0], fmt::format("'{}' is not one of in, out, inout and scratch", use));
        item = item.subspan(2);
      }
      if (item.empty())
        refuse(rest[begin + length], "a section is missing here");
      parseSection(item, use);
    }
    return rest.subspan(end + (end + 1 < rest.size() && rest[end + 1].is(tok::comma) ? 2 : 1));
  }

  void parseSection(Tokens tokens, const std::string &use) {
    Section &section = directive_.sections.emplace_back(use);
    size_t arrayEnd = tokens.size();
    std::vector<Tokens> bounds;
    for (size_t at = 0; at < tokens.size();) {
      const size_t open = at + findOutermost(tokens.subspan(at), tok::l_square);
      if (!bounds.empty() && open != at)
        refuse(tokens[at], "a section ends with its last [start:length]");
      if (open == tokens.size())
        break;
      const Tokens inside = tokens.subspan(open + 1, findOutermost(tokens.subspan(open + 1), tok::r_square));
      const size_t colon = findOutermost(inside, tok::colon);
      at = open + inside.size() + 2;
      if (colon == inside.size() && bounds.empty())
        continue; // a subscript of the array's name
      if (colon + 1 >= inside.size() || open == 0)
        refuse(tokens[open], open == 0 ? "this section names no array" : "this section has no length");
      arrayEnd = std::min(arrayEnd, open);
      bounds.insert(bounds.end(), {inside.first(colon), inside.subspan(colon + 1)});
      section.ranges.push_back({colon == 0 ? "0" : textOf(inside.first(colon)), textOf(bounds.back())});
    }
    section.array = textOf(tokens.first(arrayEnd));
    addArgument(tokens.first(arrayEnd), true);
    for (const Tokens bound : bounds)
      addArgument(bound, false);
  }

  void addArgument(Tokens tokens, bool byAddress) {
    add(tok::comma);
    if (byAddress)
      add(tok::amp);
    add(tok::l_paren);
    if (tokens.empty())
      add("__LINE__"); // any number
    standIn_.insert(standIn_.end(), tokens.begin(), tokens.end());
    add(tok::r_paren);
  }

  void add(tok::TokenKind kind) {
    Token &token = standIn_.emplace_back();
    token.startToken();
    token.setKind(kind);
    token.setLocation(directive_.begin);
  }

  void add(const char *word) {
    clang::IdentifierInfo *identifier = preprocessor_.getIdentifierInfo(word);
    add(identifier->getTokenID());
    standIn_.back().setIdentifierInfo(identifier);
  }

  std::string textOf(Tokens tokens) const {
    std::string text;
    for (const Token &token : tokens)
      text += (token.hasLeadingSpace() && !text.empty() ? " " : "") + preprocessor_.getSpelling(token);
    return text;
  }

  [[noreturn]] void refuse(const Token &token, const std::string &reason) const {
    throw Refusal{siteOf(token.getLocation(), preprocessor_.getSourceManager()), reason,
                  directive_.kind == Directive::Data
                      ? "write it like data(a[0:n], in: b[0:m]), and a region's clauses on a pragma of their own"
                      : "write it like update host(a[start:length]) or update device(a[start:length])"};
  }

  clang::Preprocessor &preprocessor_;
  Directive &directive_;
  std::vector<Token> standIn_;
};

} // namespace

std::vector<Token> parseDataPragma(Tokens tokens, clang::Preprocessor &preprocessor, Directive &directive) {
  return PragmaParser(preprocessor, directive).parse(tokens);
}

} // namespace systole
