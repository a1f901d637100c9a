// Source and generated code, as HTML.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace systole {

/// Every line with its number.
std::string listingOf(std::string_view text);
/// The `marked` lines with a few around them.
std::string excerptOf(std::string_view text, const std::set<unsigned> &marked);
/// Without numbers, and with the shuffles marked.
std::string kernelListingOf(std::string_view code);

} // namespace systole
