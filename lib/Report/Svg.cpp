#include "Svg.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include <array>
#include <cmath>

namespace systole {
namespace {

std::string painted(std::string_view part, Ink ink) {
  return fmt::format(R"({}="{}")", part, ink.colour) +
         (ink.opacity < 1 ? fmt::format(R"( {}-opacity="{}")", part, ink.opacity) : "");
}

std::string spelled(Point point) { return fmt::format("{:.1f} {:.1f}", point.x, point.y); }

} // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text))
    if (c == '<' || c == '>' || c == '&' || c == '"')
      safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : "&quot;";
    else
      safe += static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' ? ' ' : c;
  return safe;
}

void Svg::box(Point corner, double width, double height, Ink fill, Ink edge) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="1.5" {} {}/>)"
                       "\n",
                       corner.x, corner.y, width, height, painted("fill", fill), painted("stroke", edge));
}

void Svg::dot(Point centre, double radius, Ink fill) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}/>)"
                       "\n",
                       centre.x, centre.y, radius, painted("fill", fill));
}

void Svg::line(Point from, Point to, Ink ink, double width) {
  body_ += fmt::format(R"(<path d="M{}L{}" {} stroke-width="{}"/>)"
                       "\n",
                       spelled(from), spelled(to), painted("stroke", ink), width);
}

// The head is part of the path: a marker would need an id, and a page holds many pictures.
void Svg::arrow(Point from, Point to, Ink ink, double rise) {
  constexpr double kBarb = 4.5, kSpread = 0.45;
  const Point control = {(from.x + to.x) / 2, (from.y + to.y) / 2 - 2 * rise};
  const double back = std::atan2(control.y - to.y, control.x - to.x);
  const auto barb = [&](double angle) {
    return spelled({to.x + kBarb * std::cos(angle), to.y + kBarb * std::sin(angle)});
  };
  body_ += fmt::format(R"(<path d="M{}Q{} {}M{}L{}L{}" fill="none" {} stroke-width="1.2"/>)"
                       "\n",
                       spelled(from), spelled(control), spelled(to), barb(back - kSpread), spelled(to),
                       barb(back + kSpread), painted("stroke", ink));
}

void Svg::text(Point at, std::string_view words, Anchor anchor, Ink ink) {
  static constexpr std::array kAnchors = {"", R"( text-anchor="middle")", R"( text-anchor="end")"};
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}"{} {}>{}</text>)"
                       "\n",
                       at.x, at.y + 4, kAnchors.at(anchor), painted("fill", ink), escaped(words));
}

void Svg::heading(Point at, std::string_view words) {
  body_ += R"(<g font-weight="600">)";
  text(at, words);
  body_ += "</g>\n";
}

std::string Svg::finish(std::string_view kind, std::string_view title, double width, double height) const {
  return fmt::format(
      R"(<svg class="{0}" xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {1:.0f} {2:.0f}" )"
      R"(width="{1:.0f}" height="{2:.0f}" role="img" font-family="system-ui, sans-serif" font-size="12">)"
      "\n<title>{3}</title>\n{4}</svg>\n",
      kind, width, height, escaped(title), body_);
}

} // namespace systole
