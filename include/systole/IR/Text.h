// Users' text, made safe to stand in generated code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace systole {

/// A C string literal, quotes included.
std::string quoted(std::string_view text);
/// Text that cannot end or continue a // comment.
std::string commentText(std::string_view text);
/// ASCII letters, digits and single underscores, starting with a letter.
std::string identifierFrom(std::string_view name);

/// FNV-1a, which unlike std::hash is the same everywhere.
std::uint64_t hashOf(std::string_view text);

} // namespace systole
