#include "DataPragmas.h"

#include "systole/IR/Text.h"

#include <llvm/ADT/StringExtras.h>

namespace systole {
namespace {

using clang::Stmt;
using clang::Token;
using llvm::dyn_cast;
using llvm::isa;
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
    if (isData)
      add("if"), add(tok::l_paren);
    add(kStandInName), add(tok::l_paren), add("__LINE__");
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

/// A section with what Clang made of it.
struct Parsed {
  const Section *section;
  const clang::Expr *array;
  std::vector<const clang::Expr *> bounds;
};

std::vector<Parsed> sectionsOf(const Mark &pragma, const Marked &instance) {
  const Stmt *standIn = instance.statements.front();
  const auto *scope = dyn_cast<clang::IfStmt>(standIn);
  const auto *call =
      llvm::cast<clang::CallExpr>((scope ? scope->getCond() : llvm::cast<clang::Expr>(standIn))->IgnoreImplicit());
  std::vector<Parsed> sections;
  const clang::Expr *const *argument = call->getArgs() + 1;
  for (const Section &section : pragma.directive->sections) {
    const auto *address = dyn_cast<clang::UnaryOperator>((*argument)->IgnoreImplicit());
    const clang::Expr *const *bounds = argument + 1;
    const clang::Expr *array = address ? address->getSubExpr() : *argument;
    argument = bounds + 2 * section.ranges.size();
    sections.push_back({&section, array->IgnoreParens(), {bounds, argument}});
  }
  return sections;
}

const clang::CXXMethodDecl *methodOf(const clang::CXXRecordDecl *record, llvm::StringRef name) {
  if (!record || !record->hasDefinition())
    return nullptr;
  for (const clang::CXXMethodDecl *method : record->methods())
    if (method->getNameAsString() == name)
      return method;
  for (const clang::CXXBaseSpecifier &base : record->bases())
    if (const clang::CXXMethodDecl *method = methodOf(base.getType()->getAsCXXRecordDecl(), name))
      return method;
  return nullptr;
}

/// What a subscript of this type gives, if that is an object in memory.
clang::QualType elementOf(clang::QualType type, const clang::ASTContext &context) {
  if (const clang::ArrayType *array = context.getAsArrayType(type))
    return array->getElementType();
  const clang::CXXMethodDecl *subscript = methodOf(type->getAsCXXRecordDecl(), "operator[]");
  if (subscript && subscript->getReturnType()->isLValueReferenceType())
    return subscript->getReturnType().getNonReferenceType();
  return type->isPointerType() ? type->getPointeeType() : clang::QualType();
}

/// The arguments of SYSTOLE_DATA and SYSTOLE_UPDATE: the name, the first and the last element, and the count.
std::string describe(const Parsed &parsed, const clang::ASTContext &context) {
  const auto refuse = [&](const clang::Expr *where, const std::string &reason, const std::string &remedy) {
    throw Refusal{siteOf(where->getBeginLoc(), context.getSourceManager()), reason, remedy};
  };
  const std::string &name = parsed.section->array;
  const std::string array = "(" + name + ")";
  std::vector<Section::Range> ranges = parsed.section->ranges;
  clang::QualType type = parsed.array->getType();
  if (ranges.empty() && methodOf(type->getAsCXXRecordDecl(), "size"))
    ranges.push_back({"0", array + ".size()"});
  else if (ranges.empty() && (!type->isArrayType() || type->isIncompleteType()))
    refuse(parsed.array, fmt::format("the length of '{}' is not known", name), fmt::format("write {}[0:length]", name));
  for (const clang::Expr *bound : parsed.bounds)
    if (!bound->getType()->isIntegralOrUnscopedEnumerationType())
      refuse(bound->IgnoreParenImpCasts(), "the start and the length of a section are whole numbers", "convert this");

  std::string first = array, last = array;
  std::vector<std::string> lengths;
  for (const auto &[start, length] : ranges) {
    type = elementOf(type, context);
    if (type.isNull() || type->isIncompleteType())
      refuse(parsed.array, fmt::format("'{}' has no elements to make this section of", name),
             "name a pointer, an array or a container of numbers or plain structs");
    lengths.push_back("SYSTOLE_LONG((" + length + "))");
    first += fmt::format("[{}]", start);
    last += fmt::format("[({}) + ({}) - 1]", start, length);
  }
  if (type = context.getBaseElementType(type); type->isPointerType() || !type.isTriviallyCopyableType(context))
    refuse(parsed.array, fmt::format("the elements of '{}' only lead to the data", name),
           "name each array that they point to");
  return fmt::format("{}, ({}), ({}), {}", quoted(name), first, last,
                     ranges.empty() ? "1" : llvm::join(lengths, " * "));
}

void checkPlace(const Mark &pragma, const Marked &instance, const clang::SourceManager &sources) {
  const Site site = siteOf(pragma.directive->begin, sources);
  const auto *scope = dyn_cast<clang::IfStmt>(instance.statements.front());
  if (!scope) {
    const auto isLabel = [](const Stmt *s) { return isa<clang::LabelStmt, clang::SwitchCase>(s); };
    if (!isa<clang::CompoundStmt>(*llvm::find_if_not(llvm::reverse(instance.ancestors), isLabel)))
      throw Refusal{site, "this update takes the place of the statement after it", "put braces around the two"};
    return;
  }
  if (isa<clang::DeclStmt, clang::NullStmt>(scope->getElse()))
    throw Refusal{site, "this data scope holds no statement", "put it before a loop, a block or a call"};
  if (const Stmt *jump = jumpInto(scope, instance))
    throw Refusal{siteOf(jump->getBeginLoc(), sources),
                  "this jumps into a data scope",
                  "move the label before the pragma",
                  {{site, "the scope starts here"}}};
}

/// The variables and members that lead to an array, from the last to the first.
using Path = std::vector<const clang::Decl *>;

/// Whose elements a pointer, an array or a container stands for.
Path pathOf(const clang::Expr *e) {
  e = e->IgnoreParenCasts();
  if (const auto *name = dyn_cast<clang::DeclRefExpr>(e))
    return {name->getDecl()->getCanonicalDecl()};
  if (const auto *member = dyn_cast<clang::MemberExpr>(e)) {
    Path path = pathOf(member->getBase());
    path.insert(path.begin(), member->getMemberDecl());
    return path;
  }
  if (const auto *sum = dyn_cast<clang::BinaryOperator>(e); sum && sum->isAdditiveOp())
    return pathOf(sum->getLHS()->getType()->isPointerType() ? sum->getLHS() : sum->getRHS());
  if (const auto *row = dyn_cast<clang::ArraySubscriptExpr>(e); row && row->getType()->isArrayType())
    return pathOf(row->getBase());
  if (const auto *call = dyn_cast<clang::CXXMemberCallExpr>(e);
      call && call->getMethodDecl() && call->getMethodDecl()->getNameAsString() == "data")
    return pathOf(call->getImplicitObjectArgument());
  return {};
}

/// Whose element, or member of an element, this is.
Path ownerOf(const clang::Expr *e) {
  e = e->IgnoreParenImpCasts();
  if (const auto *element = dyn_cast<clang::ArraySubscriptExpr>(e))
    return pathOf(element->getBase());
  if (const auto *unary = dyn_cast<clang::UnaryOperator>(e); unary && unary->getOpcode() == clang::UO_Deref)
    return pathOf(unary->getSubExpr());
  if (const auto *member = dyn_cast<clang::MemberExpr>(e))
    return member->isArrow() ? pathOf(member->getBase()) : ownerOf(member->getBase());
  const auto *call = dyn_cast<clang::CXXOperatorCallExpr>(e);
  return call && call->getOperator() == clang::OO_Subscript ? pathOf(call->getArg(0)) : Path();
}

/// Reads a data scope from top to bottom. A read is in order after an update of the host, and a write before an update
/// of the device, unless a region comes between.
class AccessChecker {
public:
  AccessChecker(const Parsed &section, const Marked &instance, const std::vector<Mark> &marks)
      : array_(pathOf(section.array)) {
    for (const Mark &mark : marks)
      for (const Marked &marked : mark.instances)
        for (const Stmt *statement : marked.statements)
          if (marked.function == instance.function)
            marked_[statement] = {&mark, &marked};
    if (!array_.empty())
      visit(llvm::cast<clang::IfStmt>(instance.statements.front())->getElse());
    lostWrite = lostWrite ? lostWrite : unsent_;
  }

  const clang::Expr *staleRead = nullptr, *lostWrite = nullptr;

private:
  void visit(const Stmt *code) {
    if (!code || isa<clang::UnaryExprOrTypeTraitExpr, clang::LambdaExpr>(code))
      return;
    if (const auto found = marked_.find(code); found != marked_.end() && found->second.first->directive->isRegion()) {
      isFetched_ = false;
      lostWrite = lostWrite ? lostWrite : unsent_;
      return;
    } else if (found != marked_.end()) {
      for (const Parsed &updated : sectionsOf(*found->second.first, *found->second.second)) {
        isFetched_ |= updated.section->use == "host" && pathOf(updated.array) == array_;
        unsent_ = updated.section->use == "device" && pathOf(updated.array) == array_ ? nullptr : unsent_;
      }
    }
    for (const Stmt *child : code->children())
      visit(child);
    if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(code);
        cast && cast->getCastKind() == clang::CK_LValueToRValue)
      note(cast->getSubExpr(), ownerOf(cast->getSubExpr()), true, false);
    else if (const auto *binary = dyn_cast<clang::BinaryOperator>(code); binary && binary->isAssignmentOp())
      note(binary->getLHS(), ownerOf(binary->getLHS()), binary->isCompoundAssignmentOp(), true);
    else if (const auto *unary = dyn_cast<clang::UnaryOperator>(code); unary && unary->isIncrementDecrementOp())
      note(unary->getSubExpr(), ownerOf(unary->getSubExpr()), true, true);
    else if (const auto *loop = dyn_cast<clang::CXXForRangeStmt>(code))
      note(loop->getRangeInit(), pathOf(loop->getRangeInit()), true, false);
    else if (const auto *call = dyn_cast<clang::CallExpr>(code); call && call->getBuiltinCallee() != 0)
      for (const clang::Expr *argument : call->arguments())
        if (const clang::QualType type = argument->getType(); type->isVoidPointerType()) // as in memcpy and fwrite
          note(argument, pathOf(argument), type->getPointeeType().isConstQualified(),
               !type->getPointeeType().isConstQualified());
  }

  void note(const clang::Expr *where, const Path &owner, bool reads, bool writes) {
    if (owner != array_)
      return;
    if (reads && !isFetched_ && !unsent_ && !staleRead)
      staleRead = where;
    if (writes && !unsent_)
      unsent_ = where;
  }

  const Path array_;
  std::map<const Stmt *, std::pair<const Mark *, const Marked *>> marked_;
  bool isFetched_ = false;
  const clang::Expr *unsent_ = nullptr;
};

} // namespace

std::vector<Token> parseDataPragma(Tokens tokens, clang::Preprocessor &preprocessor, Directive &directive) {
  return PragmaParser(preprocessor, directive).parse(tokens);
}

std::string hostCodeOf(const Mark &pragma, const std::string &prefix, clang::ASTContext &context) {
  std::vector<std::string> statements;
  for (const Marked &instance : pragma.instances) {
    checkPlace(pragma, instance, context.getSourceManager());
    statements.clear();
    for (const Parsed &parsed : sectionsOf(pragma, instance))
      statements.push_back(pragma.directive->kind == Directive::Update
                               ? fmt::format("SYSTOLE_UPDATE({}, {});", parsed.section->use, describe(parsed, context))
                               : fmt::format("SYSTOLE_DATA({}{}, SYSTOLE_{}, {});", prefix, statements.size(),
                                             llvm::StringRef(parsed.section->use).upper(), describe(parsed, context)));
  }
  if (pragma.instances.empty())
    return "struct systole_instance; static_assert(systole_dependent<systole_instance>(0), "
           "\"Systole did not translate this instantiation\");";
  return llvm::join(statements, " ");
}

clang::SourceLocation startOfScope(const Mark &scope) {
  const bool holdsLoop = llvm::any_of(scope.instances, [](const Marked &instance) {
    return isa<clang::ForStmt, clang::CXXForRangeStmt>(llvm::cast<clang::IfStmt>(instance.statements[0])->getElse());
  });
  return holdsLoop ? scope.begin : scope.directive->begin;
}

void warnOfHostAccesses(const Mark &scope, const std::vector<Mark> &marks, clang::ASTContext &context) {
  if (scope.instances.empty())
    return;
  clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
  for (const Parsed &parsed : sectionsOf(scope, scope.instances.front())) {
    const AccessChecker found(parsed, scope.instances.front(), marks);
    const auto warn = [&](const clang::Expr *where, std::string_view harm, std::string_view remedy) {
      diagnostics.Report(where->getBeginLoc(), diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0"))
          << fmt::format("'{}' is resident on the GPU, so {}", parsed.section->array, harm);
      diagnostics.Report(parsed.array->getBeginLoc(), diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Note, "%0"))
          << fmt::format("it is made resident here; {}", remedy);
    };
    const clang::QualType element = elementOf(parsed.array->getType(), context);
    if (found.staleRead && parsed.section->use != "in" && !element.isConstQualified())
      warn(found.staleRead, "the host may read an old value here", "put #pragma systole update host before the read");
    if (found.lostWrite)
      warn(found.lostWrite, "regions will not see what the host writes here",
           "put #pragma systole update device after the write");
  }
}

} // namespace systole
