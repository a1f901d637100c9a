// What the passes make of small functions, and what they must leave alone.
#include "Pipeline.h"
#include "systole/Kernel/Emit.h"

#include <fmt/format.h>

namespace {

using namespace systole;

int failures = 0;

void expect(Block body, std::string_view expected) {
  Program program;
  program.functions.push_back({{},
                               "void",
                               "f",
                               {{"int", "y"}, {"int", "h"}, {"unsigned", "u"}, {"float", "x"}, {"int *", "a"}},
                               std::move(body)});
  Dumper noDumps;
  improveProgram(program, noDumps);
  std::string text = emit(program.functions[0]);
  text = text.substr(text.find('\n') + 1);
  text.resize(text.size() - std::string_view("}\n").size());
  std::erase(text, '\n');
  if (text != expected) {
    fmt::print("expected: {}\n     got: {}\n", expected, text);
    ++failures;
  }
}

Instruction use(const Code &value) { return Perform{Code("discard")(value)}; }

void expect(const Code &value, std::string_view expected, const Code &assumed = "true") {
  expect({Assume{assumed}, use(value)}, fmt::format("discard({});", expected));
}

For loop(const Code &first, const Code &end, Block body) {
  return {Declare{"int", "i", first}, infix("i", "<", end), prefix("++", "i"), kUnrollAsUsual, std::move(body)};
}

struct Cases {
  const Code y = "y", h = "h", u = "u", x = "x", a = "a", i = "i";
  const Code min = "min", max = "max", toInt = "int", toLong = "int64_t", toUnsigned = "unsigned";

  void testBounds() const {
    const Code inside = conjunction(infix("0", "<=", y), infix(y, "<", h));
    const auto clamp = [&](const Code &row) { return min(plus(h, -1), max(row, "0")); };
    expect(clamp(y), "y", inside);
    expect(clamp(plus(y, -1)), "max(y - 1, 0)", inside);
    expect(clamp(plus(y, 1)), "min(h - 1, y + 1)", inside);
    expect(clamp(plus(y, -1)), "min(h - 1, max(y - 1, 0))");
    expect(conjunction(infix("3", "<=", h), infix("1", "<=", h)), "h >= 3");
    expect(conditional(infix(y, "<", "0"), infix(y, "==", "5"), infix(y, ">=", "0")), "y < 0 ? false : true");
    expect({loop("0", "4", {onlyIf(infix(i, "<", "4"), use(i)), onlyIf(infix(i, "<", "3"), use(y))})},
           "for (int i = 0; i < 4; ++i) {discard(i);if (i < 3)discard(y);}");
    expect(infix(plus(infix(toLong(h), "*", "4"), -8), "==", "0"), "h == 2");

    // What may wrap around, change or be no number says nothing.
    expect(infix(plus(y, 1), ">", "5"), "y + 1 > 5");
    expect(infix(y, "<", plus(y, 1)), "y < y + 1");
    expect(infix(infix(u, "-", "1U"), "<", u), "u - 1U < u");
    expect(infix(y, "<", u), "y < u", infix(y, "<", "0"));
    expect(infix(x, "==", x), "x == x");
    expect(infix(infix(x, "*", "1"), "+", "0"), "x * 1 + 0");
    const Code isPositive = infix(a["0"], ">", "0");
    expect({If{isPositive, {Assign{a[y], "0"}, use(isPositive)}, {}}}, "if (a[0] > 0) {a[y] = 0;discard(a[0] > 0);}");
    expect({If{infix(y, ">", "0"), {Assign{y, h}, use(infix(y, ">", "0"))}, {}}}, "if (y > 0) {y = h;discard(y > 0);}");
  }

  void testCasts() const {
    expect(toInt(Code("uint64_t")(y)), "y");
    expect(toLong(toUnsigned(y)), "int64_t(y)", infix(y, ">=", "0"));
    expect(toLong(toUnsigned(y)), "int64_t(unsigned(y))");
    expect(toInt(plus(toLong(h), -2)), "h - 2", infix(h, ">", "0"));
    expect(toInt(plus(toLong(h), -2)), "int(int64_t(h) - 2)");
    expect(infix(toLong(y), "*", toLong(h)), "int64_t(y) * h");
    expect(infix(toLong(y), "<", toLong(u)), "int64_t(y) < u");
    expect(a[toLong(y)], "a[y]");
  }

  void testConstants() const {
    expect(prefix("-", "9223372036854775807L"), "-INT64_MAX");
    expect(prefix("-", "2147483649L"), "int64_t(INT32_MIN) - 1");
    expect("17179869184L", "1L << 34");
    expect(prefix("-", "1152921504606846977L"), "-(1L << 60) - 1");
    expect("1073741823", "(1 << 30) - 1");
    expect("1000000007", "1000000007");
    expect(infix(u, "+", "4294967295U"), "u - 1U");
    expect(infix(u, "&", "4278255615U"), "u & 0xff00ffffU");
  }

  void testCleaning() const {
    expect({loop(number(-1), "0", {Assign{a[plus(i, 1)], i}})}, "a[0] = -1;");
    expect({loop("2", "2", {use(i)}), loop("0", h, {})}, "");
    const Block declares = {Declare{"const int", "b", a[i]}, use("b")};
    expect({loop("0", "1", declares), loop("1", "2", declares)},
           " {const int b = a[0];discard(b);}const int b = a[1];discard(b);");
    expect({loop("0", h, {loop("0", "1", {onlyIf(infix(y, ">", "0"), Leave{"break"})})})},
           "for (int i = 0; i < h; ++i) {for (int i = 0; i < 1; ++i) {if (y > 0)break;}}");
    expect({Declare{"int", "count", "0"}, loop("0", h, {Assign{"count", plus("count", 1)}})}, "");
  }

  void testNames() const {
    const auto temporary = [](const char *type, const Code &value) { return Declare{type, "t", value, {}, {}, true}; };
    expect({temporary("const int", y), use("t")}, "discard(y);");
    expect({temporary("const int", infix(y, "*", h)), use(a["t"])}, "const int a_index = y * h;discard(a[a_index]);");
    expect({temporary("const int", infix(y, "*", h)), use(a[plus("t", 1)])},
           "const int a_offset = y * h;discard(a[a_offset + 1]);");
    expect({temporary("const int", infix(y, "/", h)), use("t")}, "const int y_over_h = y / h;discard(y_over_h);");
    expect({temporary("const bool", infix(x, "!=", x)), use("t")}, "const bool x_is_nan = x != x;discard(x_is_nan);");
  }
};

/// Each link doubles the paths that lead to the first.
void testChains() {
  Function function = {{}, "template <int N>\nvoid", "f", {{"float", "m0"}, {"float *", "a"}}, {}};
  for (int i = 1; i <= 20; ++i) {
    const Code before = fmt::format("m{}", i - 1);
    function.body.push_back(Declare{"const float", fmt::format("m{}", i), infix(before, "*", before)});
  }
  function.body.push_back(use("m20"));
  Program program;
  program.functions.push_back(std::move(function));
  Dumper noDumps;
  improveProgram(program, noDumps);
  if (const std::string text = emit(program.functions[0]);
      text.find("const float m14 = m13 * m13;\nfloat m15;\nm15 = m14 * m14;\nconst float m16") == std::string::npos) {
    fmt::print("the chain is not cut at m15: {}\n", text);
    ++failures;
  }
}

} // namespace

int main() {
  const Cases cases;
  cases.testBounds();
  cases.testCasts();
  cases.testConstants();
  cases.testCleaning();
  cases.testNames();
  testChains();
  return failures;
}
