// Pictures whose colours suit a white background and a dark one alike.
#pragma once

#include <string>
#include <string_view>

namespace systole {

/// Any bytes as valid text of HTML or SVG, in an element or in a quoted attribute.
std::string escaped(std::string_view text);

struct Point {
  double x, y;
};

struct Ink {
  std::string_view colour;
  double opacity = 1;
};
constexpr Ink kGrey = {"#768390"}, kBlue = {"#3b82f6"}, kOrange = {"#e0701a"}, kGreen = {"#1f9d55"};
constexpr Ink paler(Ink ink, double opacity) { return {ink.colour, opacity}; }

class Svg {
public:
  enum Anchor : std::uint8_t { Start, Middle, End };

  void box(Point corner, double width, double height, Ink fill, Ink edge);
  void dot(Point centre, double radius, Ink fill);
  void line(Point from, Point to, Ink ink, double width = 1);
  /// A line, or an arc whose middle is `rise` higher.
  void arrow(Point from, Point to, Ink ink, double rise = 0);
  /// `at` is halfway up the letters.
  void text(Point at, std::string_view words, Anchor anchor = Start, Ink ink = kGrey);
  void heading(Point at, std::string_view words);

  /// `kind` is its class, and `title` says it in words.
  std::string finish(std::string_view kind, std::string_view title, double width, double height) const;

private:
  std::string body_;
};

} // namespace systole
