#include "Flags.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Path.h>

namespace systole::cc {
namespace {

using llvm::StringRef;

// A pattern is a flag's whole spelling or, ending in a star, its start.
using Patterns = llvm::ArrayRef<StringRef>;

constexpr StringRef kPreprocessor[] = {"-I*",        "-D*",        "-U*",      "-include*",
                                       "-imacros*",  "-isystem*",  "-iquote*", "-idirafter*",
                                       "-isysroot*", "-nostdinc*", "-Wp,*",    "-Xpreprocessor"};
constexpr StringRef kLinkerOnly[] = {"-L*",      "-Wl,*",    "-Xlinker", "-u",      "-z",        "-T",        "-s",
                                     "-shared*", "-static*", "-pie",     "-no-pie", "-rdynamic", "-fuse-ld=*"};
constexpr StringRef kLayout[] = {"-fPIC", "-fpic", "-fPIE", "-fpie", "-fvisibility=*"};
constexpr StringRef kOptimisingAndDebugging[] = {"-O*", "-g*", "-fsanitize*", "-fno-sanitize*",
                                                 "-fno-omit-frame-pointer"};

bool matches(const Argument &flag, Patterns patterns) {
  const StringRef spelling = flag.spelling();
  return llvm::any_of(patterns, [&](StringRef pattern) {
    return pattern.consume_back("*") ? spelling.starts_with(pattern) : spelling == pattern;
  });
}

bool appliesTo(const Argument &flag, Language language) {
  if (matches(flag, {"-std=*", "--std=*"}))
    return StringRef(flag.spelling()).contains("++") == isCxx(language);
  return !matches(flag, kLinkerOnly);
}

Words selectFlags(const CommandLine &line, llvm::function_ref<bool(const Argument &)> wanted) {
  Words words;
  for (const Argument &argument : line.arguments)
    if (argument.kind == Argument::Flag && wanted(argument))
      words += argument.words;
  return words;
}

std::string escape(StringRef word, StringRef special) {
  std::string escaped;
  for (const char c : word) {
    if (special.contains(c))
      escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// nvcc splits values at commas.
std::string escapeForNvcc(StringRef word) { return escape(word, "\\,\""); }

/// nvcc pastes the host compiler's flags into a shell command.
std::string escapeForShell(StringRef word) { return escape(word, " \t\\\"'`$&|;<>()*?[]#~"); }

} // namespace

Words throughNvcc(const Words &hostWords) {
  Words words;
  for (const std::string &word : hostWords)
    words += {"-Xcompiler", escapeForNvcc(escapeForShell(word))};
  return words;
}

Words hostFlags(const CommandLine &line, Language language) {
  return selectFlags(line, [&](const Argument &flag) { return appliesTo(flag, language); });
}

Words prefixMaps(const CommandLine &line) {
  return selectFlags(line, [](const Argument &flag) {
    return matches(flag, {"-ffile-prefix-map=*", "-fdebug-prefix-map=*", "-fmacro-prefix-map=*"});
  });
}

Words allFlags(const CommandLine &line) {
  return selectFlags(line, [](const Argument &) { return true; });
}

Words nvccHostFlags(const CommandLine &line) {
  // nvcc preprocesses device code with the host compiler too, so only the standard is its own concern.
  Words standard = selectFlags(line, [](const Argument &flag) { return matches(flag, {"-std=c++*", "-std=gnu++*"}); });
  for (std::string &word : standard)
    word = "-std=c" + word.substr(word.find("++"));
  return standard + throughNvcc(selectFlags(line, [](const Argument &flag) {
           return appliesTo(flag, Language::Cuda) && !matches(flag, {"-std=*"});
         }));
}

Words kernelFlags(const CommandLine &line) {
  const Words layout = selectFlags(line, [](const Argument &flag) { return matches(flag, kLayout); });
  if (!line.emulate)
    return Words{"-std=c++17", "-O3"} + throughNvcc(layout) +
           (llvm::is_contained(line.translatorOptions, "--line-info") ? Words{"-lineinfo"} : Words{});
  Words inherited = selectFlags(line, [](const Argument &flag) { return matches(flag, kOptimisingAndDebugging); });
  std::ranges::replace(inherited, std::string("-Ofast"), std::string("-O3"));
  return Words{"-x", "c++", "-std=c++17"} + inherited + Words{SYSTOLE_EMULATED_FLAGS} + layout;
}

Words dependencyFlags(const CommandLine &line, const std::string &object) {
  const auto given = [&](Patterns patterns) {
    return llvm::any_of(line.dependencyFlags, [&](const Argument &flag) { return matches(flag, patterns); });
  };
  if (!given({"-MD", "-MMD"}))
    return {};
  Words words{given({"-MD"}) ? "-M" : "-MM"};
  for (const Argument &flag : line.dependencyFlags)
    if (!matches(flag, {"-MD", "-MMD"}))
      words += flag.words;
  if (!given({"-MT*", "-MQ*"}))
    words += {"-MQ", object};
  if (!given({"-MF*"})) {
    llvm::SmallString<128> file(object);
    llvm::sys::path::replace_extension(file, ".d");
    words += {"-MF", std::string(file)};
  }
  return words;
}

bool mattersToLinker(const Argument &flag) {
  return !matches(flag, kPreprocessor) && !matches(flag, {"-std=*", "--std=*"});
}

} // namespace systole::cc
