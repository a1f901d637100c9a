// A region as the front end leaves it: counted loops around stores. Calls, temporaries, branches
// and pointers have become expressions.
#pragma once

#include "systole/IR/Expr.h"

#include <array>
#include <functional>
#include <map>
#include <set>
#include <variant>

namespace systole {

enum class FpMode : std::uint8_t { Strict, Contract, Reassociate };
enum class Mapping : std::uint8_t { Systolic, Parallel, Scan, Wavefront, Contraction, Tensor };
enum class TensorMode : std::uint8_t { AsDeclared, Tf32 };
/// How the device holds an array: as the source does, one plane for each member of its structs, the same with the
/// planes' rows taking turns, with aligned rows, or with its dimensions in reverse order.
enum class Arrangement : std::uint8_t { Source, Soa, Blocks, Padded, Transposed };
constexpr std::array<std::string_view, 5> kArrangements = {"source", "soa", "blocks", "padded", "transposed"};
inline std::string_view nameOf(Arrangement arrangement) { return kArrangements.at(static_cast<size_t>(arrangement)); }
std::string_view nameOf(FpMode mode);
std::string_view nameOf(Mapping mapping);

/// A choice of the user's. One made by a clause has a site, and must be honoured or refused.
template <class T> struct Request {
  T value;
  Site clause = {};
};

constexpr int kMaxCells = 32, kMaxSteps = 32;

struct LayoutRequest {
  Request<Arrangement> arrangement;
  std::vector<Request<std::string>> arrays = {}; // if none, all that it can apply to
};

struct Requests {
  std::optional<FpMode> fp;
  std::optional<Request<Mapping>> mapping;
  std::optional<Request<int>> cells, steps;
  std::vector<Request<std::string>> scratch;
  std::optional<Request<TensorMode>> tensor;
  std::vector<LayoutRequest> layouts;
  std::set<std::string> reductions; // variables whose sums OpenMP or OpenACC lets be regrouped
};

struct Store {
  Expr array, bytes, value, guard;
  Site site;
};

/// The work of one cell: all of its loads, then its stores in order.
struct Body {
  std::vector<Store> stores;
  std::vector<Expr> terms = {}; // the parts of what it adds to an Accumulation, once the analysis has found one
};

struct Statement;

/// Buffers that a loop exchanges. In its iteration k, roles[i] stands for arrays[(i + k) % size].
struct Ring {
  std::vector<Expr> roles, arrays;
};

struct Loop {
  Expr counter;
  bool descending = false;
  Site site;
  std::vector<Statement> statements;
  std::vector<Ring> rings = {};
};

struct Statement : std::variant<Body, Loop> {
  using variant::variant;
};

/// A variable outside the region that it assigns and that may be read afterwards.
struct LiveOut {
  Expr address, value;
  Site site;
};

/// A failed assertion or a throw. The region runs on the GPU only if it cannot be reached.
struct Trap {
  Expr reached;
  Site site;
  std::string reason = {}; // if it is rather a case that the kernels do not cover
};

/// Unless it holds at the call, the original loop runs instead, for this reason.
struct Check {
  Expr holds;
  std::string reason;
  bool isOfGuess = false; // The kernels have constants in place of the variables that it tests.
};

/// Pointers to rows, which the region takes for one array: `entries[y][x]` is `array[y * pitch + x]`. The launcher
/// finds the array and its pitches, which are Params of its own.
struct RowTable {
  struct Level {
    std::int64_t entryBytes, offset; // of a pointer in its entry
  };
  Expr array, entries;
  std::vector<Level> levels = {};
  std::vector<Expr> pitches = {};     // for each level, in units
  std::int64_t unit = 1, element = 1; // in bytes: a record, and its narrowest member
  bool isWritten = false;
  Expr end = {}; // of the entries, if they are vectors that must be equally long
};

/// What a small array of integers was declared with.
struct LikelyTable {
  std::string name;
  Expr values; // a Table, whose elements may be any invariants
};

struct Region {
  std::string file, function;
  Site site;
  Requests requests;
  std::vector<Statement> statements;
  std::vector<LiveOut> liveOuts;
  std::vector<Trap> traps;
  std::vector<Check> checks;
  std::vector<RowTable> rowTables;
  std::set<Expr> scratch; // arrays that nothing reads afterwards
  /// (read, written): the first array is read after the second has been written.
  std::set<std::pair<Expr, Expr>> readsAfterWrites;
  /// (field, condition): the source reads this Field, at least where the invariant condition holds.
  std::set<std::pair<Expr, Expr>> certainFields;
  std::map<Expr, Expr> objectBytes; // of the arrays that the data subscripts, where a declaration or a container tells
  std::map<Expr, LikelyTable> likelyTables;
  bool forgoesSurveys = false; // a call that needs one between its nests takes the next plan
  bool isPart = false;         // of a statement whose other parts run on the host
};

std::vector<Expr> expressionsOf(const Body &body);
std::vector<Expr> expressionsOf(const Region &region);
/// Calls `visit` on each body, in order, with the loops around it, outermost first.
void forEachBody(const std::vector<Statement> &statements,
                 const std::function<void(const Body &, const std::vector<const Loop *> &)> &visit);
void moveStores(std::vector<Statement> &statements, const std::function<void(Expr &array, Expr &bytes)> &move);
void rewriteAll(Body &body, const std::function<Expr(Expr)> &rewrite);
void rewriteAll(std::vector<Statement> &statements, const std::function<Expr(Expr)> &rewrite);
void rewriteAll(Region &region, const std::function<Expr(Expr)> &rewrite);

std::string toString(const Region &region);
/// Throws std::logic_error unless every variable is bound and nothing of the front end's is left.
void verify(const Region &region);

} // namespace systole
