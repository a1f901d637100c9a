#include "systole/IR/Text.h"

#include <fmt/format.h>

namespace systole {
namespace {

bool isControl(char c) { return static_cast<unsigned char>(c) < ' '; }
bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

} // namespace

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) // The last would start a trigraph.
      literal += '\\';
    literal += isControl(c) ? fmt::format("\\{:03o}", c) : std::string(1, c);
  }
  return literal + '"';
}

std::string commentText(std::string_view text) {
  std::string safe(text);
  for (char &c : safe)
    if (isControl(c) || c == '\\')
      c = '_';
  return safe;
}

std::string identifierFrom(std::string_view name) {
  std::string identifier;
  for (const char c : name)
    if (isLetter(c) || (c >= '0' && c <= '9' && !identifier.empty()))
      identifier += c;
    else if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
  if (identifier.ends_with('_'))
    identifier.pop_back();
  return identifier.empty() ? "value" : identifier;
}

std::uint64_t hashOf(std::string_view text) {
  std::uint64_t hash = 14695981039346656037U;
  for (const char c : text)
    hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211U;
  return hash;
}

} // namespace systole
