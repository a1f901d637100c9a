// Pure values, as an immutable graph.
//
// Equal expressions are one node, so comparing two is comparing pointers and common subexpressions
// need no pass. Every operation has exactly the meaning that C gives it at its type. Nothing here
// has an effect: a load carries the condition under which the source makes it, so any expression
// may be evaluated anywhere its variables are bound.
#pragma once

#include "systole/IR/Diagnostic.h"
#include "systole/IR/Type.h"

#include <compare>
#include <optional>
#include <string>
#include <vector>

namespace systole {

enum class Op : std::uint8_t {
  Constant, // `value` holds the integer, or the bits of a double
  // Evaluated by the host before the region.
  Param,     // the host expression `text`
  Field,     // (object, offset): a value in memory that the region does not write
  Member,    // (object): the address `value` bytes into it
  Distance,  // (a, b): (a - b) / `value`, for pointers into different arrays
  Table,     // (elements...): the address of a constant array
  Temporary, // the address of an array that exists only on the device, for the length of the region
  // Variables, told apart by `value`.
  Counter, // (lower, upper): takes each value in [lower, upper); the bounds are I64
  Carried, // passes from one iteration of a fold to the next
  // Only while the front end runs.
  Local,   // the address of a variable that the region owns
  Offset,  // (array, bytes)
  Unknown, // a value that cannot be expressed, for the reason in `text`; an error only if it is used
  // Memory and loops.
  Load,   // (array, bytes, guard); see LoadTime for `value`
  Tap,    // (lane, march, middle): the element of stream `value` at these offsets from the cell
  Inside, // (array, bytes): see Wavefront
  Fold,   // see the class Fold
  Result, // (fold): the last value of its variable number `value`
  // Arithmetic. And, Or and Xor serve Bool too.
  Convert,
  Neg,
  Not,
  Abs,
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Shl,
  Shr,
  And,
  Or,
  Xor,
  Min, // integers only: floats keep the source's comparison
  Max,
  Lt,
  Le,
  Eq,
  Ne,
  Select,
  Fma,
  Call, // the math function `text`
};

/// Which contents of its array a Load sees.
enum LoadTime : std::int8_t {
  kAtCell = 0,   // those when its cell starts
  kEarlier = -1, // those before some store that precedes the cell
};

struct Node;

class Expr {
public:
  Expr() = default;
  explicit Expr(const Node *node) : node_(node) {}
  const Node *operator->() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }
  Expr operator[](size_t operand) const;
  bool is(Op op) const;
  Type type() const;
  bool operator==(const Expr &) const = default;
  /// By age, never by address, so that the same input gives the same output.
  std::strong_ordering operator<=>(const Expr &other) const;

private:
  const Node *node_ = nullptr;
};

struct Node {
  Op op;
  Type type;
  std::int64_t value;
  std::string text;
  std::vector<Expr> operands;

  int age = 0;
  std::vector<Expr> variables = {}; // the Counter and Carried nodes that are free in it, sorted
  bool loads = false, taps = false; // whether it holds a Load, a Tap

  // For people. They play no part in equality: the first one given stays.
  mutable std::string name = {};
  mutable Site site = {};
};

inline Expr Expr::operator[](size_t operand) const { return node_->operands[operand]; }
inline bool Expr::is(Op op) const { return node_->op == op; }
inline Type Expr::type() const { return node_->type; }
inline std::strong_ordering Expr::operator<=>(const Expr &other) const {
  return (node_ ? node_->age : -1) <=> (other.node_ ? other.node_->age : -1);
}

/// The node with exactly these parts. Build.h has the constructors that simplify.
Expr intern(Op op, Type type, std::vector<Expr> operands = {}, std::int64_t value = 0, std::string text = {});
/// A node equal to no other.
Expr fresh(Op op, Type type, std::string name, std::vector<Expr> operands = {}, std::string text = {});
/// The age that the next node will have.
int nextAge();

Expr named(Expr e, const std::string &name);
Expr located(Expr e, Site site);

/// The value of an integer or Bool constant.
std::optional<std::int64_t> asInteger(Expr e);
double floatValueOf(Expr constant);
inline bool isTrue(Expr e) { return asInteger(e) == 1; }
inline bool isFalse(Expr e) { return asInteger(e) == 0; }

bool dependsOn(Expr e, Expr variable);
/// The host can evaluate it before the region starts.
inline bool isInvariant(Expr e) { return e->variables.empty() && !e->loads && !e->taps; }
inline bool isHostScalar(Expr e) { return e.is(Op::Param) || e.is(Op::Field) || e.is(Op::Distance); }
inline bool isComparison(Expr e) { return e->op >= Op::Lt && e->op <= Op::Ne; }

/// A loop without stores, such as a sum over taps. While the counter has values left and `proceed`
/// holds, each variable takes its `next` value.
struct Fold {
  struct Variable {
    Expr self, initial, next;
  };
  Expr counter;
  bool descending = false;
  Expr proceed;
  std::vector<Variable> variables;

  static Fold of(Expr node);
  Expr node() const;
};

std::string toString(Expr e);

} // namespace systole
