#include "Listings.h"

#include "Svg.h"

#include <fmt/format.h>

#include <vector>

namespace systole {
namespace {

/// As a compiler counts them.
std::vector<std::string_view> linesOf(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

/// The style sheet shows the number, so that copying the code leaves it out.
std::string listed(std::string_view line, std::string_view number, std::string_view mark) {
  const size_t comment = std::min(line.find("//"), line.size());
  return fmt::format("<span{}{}>{}{}\n</span>", number.empty() ? "" : fmt::format(R"( data-n="{}")", number),
                     mark.empty() ? "" : fmt::format(R"( class="{}")", mark), escaped(line.substr(0, comment)),
                     comment < line.size() ? "<i>" + escaped(line.substr(comment)) + "</i>" : "");
}

std::string framed(const std::string &lines) { return R"(<pre tabindex="0"><code>)" + lines + "</code></pre>\n"; }

} // namespace

std::string listingOf(std::string_view text) {
  std::string html;
  for (unsigned number = 0; const std::string_view line : linesOf(text))
    html += listed(line, std::to_string(++number), "");
  return framed(html);
}

std::string excerptOf(std::string_view text, const std::set<unsigned> &marked) {
  constexpr unsigned kAround = 3;
  std::string html;
  for (unsigned number = 0, last = 0; const std::string_view line : linesOf(text)) {
    const auto next = marked.lower_bound(++number > kAround ? number - kAround : 0);
    if (next == marked.end() || *next > number + kAround)
      continue;
    if (last != 0 && last + 1 < number)
      html += listed("", "⋮", "");
    const auto after = marked.lower_bound(number);
    const bool isBetween = after != marked.end() && *next < number && *after <= number + kAround;
    html += listed(line, std::to_string(last = number), isBetween || marked.contains(number) ? "nest" : "");
  }
  return framed(html);
}

std::string kernelListingOf(std::string_view code) {
  std::string html;
  for (const std::string_view line : linesOf(code))
    html += listed(line, "", line.find("__shfl") != std::string_view::npos ? "shuffle" : "");
  return framed(html);
}

} // namespace systole
