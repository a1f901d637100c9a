#include "HostMacros.h"

#include <clang/Lex/MacroArgs.h>
#include <llvm/ADT/StringExtras.h>

namespace systole {
namespace {

using clang::IdentifierInfo;
using clang::MacroInfo;
using clang::SourceLocation;

constexpr llvm::StringRef kPrefix = "__systole_host_";
constexpr llvm::StringRef kAnswer = "__systole_answer";
/// Operators that the preprocessor answers from the compiler's own tables.
constexpr llvm::StringRef kQueries[] = {
    "__has_attribute", "__has_builtin", "__has_c_attribute", "__has_cpp_attribute",     "__has_extension",
    "__has_feature",   "__has_warning", "__is_identifier",   "__has_constexpr_builtin", "__has_declspec_attribute"};

std::optional<std::uint64_t> numberIn(llvm::StringRef definition) {
  std::uint64_t number = 0;
  return definition.trim().rtrim("LU").getAsInteger(0, number) ? std::nullopt : std::optional(number);
}

/// Whether Clang's own headers build limits and types from this macro, which then expands in the user's code.
bool servesClangsHeaders(llvm::StringRef name) {
  return name.ends_with("_WIDTH__") || name.ends_with("_LOCK_FREE") || name.ends_with("_NORM_MAX__") ||
         name.starts_with("__INT") || name.starts_with("__UINT") || name == "__BITINT_MAXWIDTH__";
}

class MacroSwitch : public clang::PPCallbacks {
public:
  MacroSwitch(clang::Preprocessor &preprocessor, HostCompiler compiler)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), compiler_(std::move(compiler)) {
    std::string probes;
    for (const llvm::StringRef query : kQueries)
      probes += fmt::format("#ifdef {0}\n#define {1}{0}(...) {2}\n#endif\n", query.str(), kPrefix.str(), kAnswer.str());
    MacroTable host = compiler_.macrosAfter(probes);
    if (preprocessor.getLangOpts().CUDA)
      host["__NVCC__"] = " 1";
    const auto [builtIn, fromFlags] = llvm::StringRef(preprocessor.getPredefines()).split("\"<command line>\"");
    const MacroTable clangs = macrosIn(builtIn);

    std::string definitions;
    const auto add = [&](const std::string &name, const std::string *definition) {
      if (fromFlags.contains("#define " + name + " ") || fromFlags.contains("#undef " + name + "\n"))
        return;
      switched_[preprocessor.getIdentifierInfo(name)] = {};
      if (definition)
        definitions += fmt::format("#define {}{}{}\n", kPrefix.str(), name, *definition);
    };
    for (const llvm::StringRef query : kQueries) {
      const auto found = host.extract((kPrefix + query).str());
      add(query.str(), found ? &found.mapped() : nullptr);
    }
    // Where both spell a limit or a type, they mean the same.
    for (const auto &[name, definition] : host)
      if (const auto own = clangs.find(name);
          own == clangs.end() ? !preprocessor.isMacroDefined(name)
                              : name == "__VERSION__" || (numberIn(definition) && numberIn(own->second) &&
                                                          numberIn(definition) != numberIn(own->second)))
        add(name, &definition);
    for (const std::string &name : llvm::make_first_range(clangs))
      if (!host.contains(name) && !servesClangsHeaders(name))
        add(name, nullptr);
    preprocessor.setPredefines(definitions + preprocessor.getPredefines());
  }

  void FileChanged(SourceLocation location, FileChangeReason, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID) override {
    const clang::FileID file = sources_.getFileID(location);
    if (!sources_.getFileEntryRefForID(file) || (file == sources_.getMainFileID() && !std::exchange(hasBegun_, true)))
      return; // The main file is entered once before the predefined macros are read.
    const bool isUsers = !clang::SrcMgr::isSystem(kind);
    if (std::exchange(isInUsersCode_, isUsers) == isUsers)
      return;
    for (auto &[name, macro] : switched_) {
      if (!std::exchange(macro.isLoaded, true))
        macro.other = preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo((kPrefix + name->getName()).str()));
      define(name, std::exchange(macro.other, preprocessor_.getMacroInfo(name)), location);
    }
  }

  // What the user or a header defines holds for both from then on. Clang's headers still need its own operators.
  void MacroDefined(const clang::Token &name, const clang::MacroDirective *) override { release(name); }
  void MacroUndefined(const clang::Token &name, const clang::MacroDefinition &,
                      const clang::MacroDirective *) override {
    release(name);
  }

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                    const clang::MacroArgs *arguments) override {
    if (isInUsersCode_ && arguments && isQuery(name))
      answer(name, *arguments);
  }

private:
  struct Macro {
    bool isLoaded = false;
    MacroInfo *other = nullptr; // the definition that is not in force
  };

  static bool isQuery(const clang::Token &name) {
    return llvm::is_contained(kQueries, name.getIdentifierInfo()->getName());
  }

  void define(IdentifierInfo *name, MacroInfo *definition, SourceLocation location) {
    if (definition)
      preprocessor_.appendDefMacroDirective(name, definition, location);
    else if (name->hasMacroDefinition())
      preprocessor_.appendMacroDirective(name, new (preprocessor_.getPreprocessorAllocator())
                                                   clang::UndefMacroDirective(location));
  }

  void release(const clang::Token &name) {
    if (sources_.getFileEntryRefForID(sources_.getFileID(name.getLocation())) && !isQuery(name))
      switched_.erase(name.getIdentifierInfo());
  }

  /// `__has_builtin(x)` is about to expand to the answer.
  void answer(const clang::Token &name, const clang::MacroArgs &arguments) {
    if (preprocessor_.getMacroInfo(name.getIdentifierInfo()) !=
        preprocessor_.getMacroInfo(
            preprocessor_.getIdentifierInfo((kPrefix + name.getIdentifierInfo()->getName()).str())))
      return;
    std::string question = preprocessor_.getSpelling(name) + "(";
    for (const clang::Token *word = arguments.getUnexpArgument(0); word->isNot(clang::tok::eof); ++word)
      question += preprocessor_.getSpelling(*word);
    const auto [entry, isNew] = answers_.try_emplace(question + ")", "0");
    try {
      entry->second = isNew ? compiler_.expansionOf(entry->first) : entry->second;
    } catch (const std::runtime_error &error) {
      clang::DiagnosticsEngine &diagnostics = preprocessor_.getDiagnostics();
      diagnostics.Report(name.getLocation(), diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
          << error.what();
    }
    MacroInfo *macro = preprocessor_.AllocateMacroInfo(name.getLocation());
    clang::Token &number = macro->allocateTokens(1, preprocessor_.getPreprocessorAllocator())[0];
    number.startToken();
    number.setKind(clang::tok::numeric_constant);
    preprocessor_.CreateString(entry->second, number);
    macro->setDefinitionEndLoc(number.getLocation());
    preprocessor_.appendDefMacroDirective(preprocessor_.getIdentifierInfo(kAnswer), macro, {});
  }

  clang::Preprocessor &preprocessor_;
  const clang::SourceManager &sources_;
  HostCompiler compiler_;
  std::map<IdentifierInfo *, Macro> switched_; // those in which the two compilers differ
  std::map<std::string, std::string> answers_;
  bool hasBegun_ = false, isInUsersCode_ = false;
};

} // namespace

void useHostMacros(clang::Preprocessor &preprocessor, const HostCompiler &compiler) {
  preprocessor.addPPCallbacks(std::make_unique<MacroSwitch>(preprocessor, compiler));
}

} // namespace systole
