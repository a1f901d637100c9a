// What is known of integers at one place in a function: from their types, their definitions, and the tests around.
//
// Arithmetic is taken apart only where it is shown not to overflow, since lanes past an edge compute on garbage.
#pragma once

#include "Typing.h"

#include <map>

namespace systole {

class Bounds {
public:
  /// Forgets, when it ends, all that was learnt in its time.
  class Scope {
  public:
    explicit Scope(Bounds &bounds);
    ~Scope();
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

  private:
    Bounds &bounds_;
    size_t facts_, tests_, defined_;
  };

  void define(const Declare &constant);
  void assume(const Code &test, bool holds = true);

  /// The value that a constant was declared with, if that is still its value.
  const Code *definitionOf(const Code &variable) const;
  std::optional<bool> decide(const Code &test) const;
  bool isAtMost(const Code &a, const Code &b) const;
  /// Whether the value of an integer is one of this type's too.
  bool fits(const Code &code, Type type) const;
  /// Whether a sum or a product by a constant cannot overflow.
  bool isExact(const Code &code) const;

private:
  struct Interval {
    Wide min = 0, max = 0;
  };
  struct Term {
    Code code; // which is fixed
    Interval range;
    Wide factor;
  };
  /// Its terms, plus some number in `rest`.
  struct Sum {
    Interval rest;
    std::vector<Term> terms = {};
  };
  struct Definition {
    std::optional<Code> value;
    std::optional<Interval> range;
  };

  static Sum add(Sum a, const Sum &b, Wide factor);
  Sum sumOf(const Code &code) const;
  std::vector<Sum> operandsOf(const Code &code) const;
  std::optional<Sum> takeApart(const Code &code, const std::vector<Sum> &operands) const;
  Interval rangeOf(const Code &code, const std::vector<Sum> &operands) const;
  Interval rangeOf(const Sum &sum) const;
  bool isNonNegative(const Sum &sum) const;
  bool fits(const Sum &sum, Type type) const;
  /// Whether `a + gap <= b`.
  bool isAtMost(const Code &a, const Code &b, Wide gap) const;
  bool comparesValues(const Code &test) const;

  std::vector<Sum> facts_;                   // none is negative
  std::vector<std::pair<Code, bool>> tests_; // with their outcomes
  std::map<std::string, Definition> definitions_;
  std::vector<std::string> defined_;
};

/// Whether it is a call of this function with two integers whose values it compares: min or max.
bool isExtreme(const Code &code, std::string_view function);

} // namespace systole
