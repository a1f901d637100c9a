// Asks the compiler that will build the host file what its preprocessor takes for granted.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace systole {

/// By name, with what follows the name in the definition: " 12", or "(c) c ## U".
using MacroTable = std::map<std::string, std::string>;

/// Applies the #define and #undef lines of a text in turn.
MacroTable macrosIn(std::string_view text);

/// Its functions throw std::runtime_error if the compiler cannot be run, or rejects the flags.
class HostCompiler {
public:
  HostCompiler(std::string program, std::vector<std::string> flags, bool isCxx)
      : program_(std::move(program)), flags_(std::move(flags)), isCxx_(isCxx) {}

  const std::string &program() const { return program_; }
  /// The macros after this text, predefined ones included.
  MacroTable macrosAfter(const std::string &text) const { return macrosIn(preprocess(text, "-dM")); }
  std::string expansionOf(const std::string &text) const { return preprocess(text, "-P"); }

private:
  std::string preprocess(const std::string &text, const std::string &mode) const;

  std::string program_;
  std::vector<std::string> flags_;
  bool isCxx_;
};

} // namespace systole
