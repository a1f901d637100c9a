// A region as a small host program: what it touches, what must be checked, and what to launch.
// Analysis fills in all but the schedules.
#pragma once

#include "systole/IR/Alternative.h"
#include "systole/IR/Contraction.h"
#include "systole/IR/HostLoop.h"
#include "systole/IR/Recurrence.h"
#include "systole/IR/Schedule.h"
#include "systole/Target/Target.h"

#include <map>

namespace systole {

/// Subscripts first..last, `stride` bytes apart.
struct Range {
  Expr first, last, stride;
  auto operator<=>(const Range &) const = default;
};

struct Box {
  Expr when; // otherwise it is empty
  std::vector<Range> ranges;
  auto operator<=>(const Box &) const = default;
};

/// As the methods of the runtime's Array.
enum class Touch : std::uint8_t {
  Reads,
  ReadsWithin,
  Speculates,
  MayRead,
  MayReadAnywhere,
  Writes,
  MayWrite,
  RequireDistinct,
  Scatters
};

/// Where a plane lies in the memory that it shares with the other members of its array.
struct BlockPlace {
  Expr block, offset;
};

struct ArrayPlan {
  Type type; // of its elements; U8 if they are of several
  bool mixed = false, written = false;
  bool isRotating = false;    // of a Ring, and so without memory or boxes of its own
  bool isScratch = false;     // nothing reads it after the region
  Expr isUnstored = {};       // when it stays in registers altogether, if ever
  std::optional<Reach> table; // these elements travel as a kernel argument
  Expr tableOrigin;           // the element that they are counted from: `r` for `k[r + i]`
  std::vector<std::pair<Touch, Box>> boxes;
  bool isPlane = false; // the device's own copy of a user's array, or of one member of its structs, in another layout
  std::optional<BlockPlace> place = {};
  Expr end = {};         // in bytes: guards on the flat index keep every access before it, wherever the boxes reach
  Expr objectBytes = {}; // as in the Region
  bool refusesSurvey = false;
  bool checksLoads = false;      // kernels may load what the source does not, and so first test that it exists
  Expr marked = {};              // the array whose marks these are; see Analysis/Marks.h
  bool refusesDataScope = false; // since its stores cannot be marked

  bool has(Touch touch) const;
  /// Unless it is empty or there already. Reads that are shifted along one dimension become one box.
  void add(Touch touch, const Box &box);
};

/// The sums of subscript * stride in `box` must lie in min..max.
struct RangeCheck {
  Box box;
  Expr min, max;
  std::string reason;
  auto operator<=>(const RangeCheck &) const = default;
};

/// The elements that an access touches as its loops run, from `origin` in bytes. Without an origin, any.
struct Walk {
  Expr array;
  bool writes;
  Expr origin = {};
  std::vector<Range> ranges = {};
  bool operator==(const Walk &) const = default;
};

/// No two cells may touch one element of an array, if either writes it. Each walk has a range for each loop.
struct CellCheck {
  std::string name;
  int bytes;       // of an element
  int serialLoops; // They come last, and run within a cell.
  Expr when;
  std::vector<Walk> walks = {};
};

/// One thread for each cell. Every nest that is no recurrence starts so.
struct Parallel {
  std::string why = {};
  std::optional<StageGraph> graph = {}; // if a systolic kernel is possible too
};

/// Warps march through tiles.
struct Systolic {
  StageGraph graph;
  Schedule schedule;
};

/// Stores to places that the data decides. They are made in order, as for a list of sources, or else commute.
struct Scatter {
  /// Under the guard, the element becomes `element op term`. For Op::Constant, it becomes the term.
  struct Change {
    Op op;
    Expr term, guard;
  };
  std::vector<Expr> places = {};    // for each store, a load of its element wherever it may be made
  Expr isSharedOut = {};            // when warps can share out the elements, since none depends on another
  std::vector<Change> changes = {}; // for each store, if any thread may make them at any time
};

using Algorithm = std::variant<Parallel, Systolic, Scan, Wavefront, Contraction, Scatter>;

/// A thin nest that shares its kernel with those before or after it.
struct Part {
  bool isFirst;
  std::vector<Walk> touches = {}; // only of arrays in which it could meet another part
};

struct Launch {
  Nest nest;
  Expr when;     // otherwise nothing is launched
  Expr inBounds; // which threads have a cell, if the source's loops were not a box
  Algorithm algorithm = {};
  std::optional<Accumulation> reduction = {}; // of the terms of all cells, under any algorithm
  std::vector<Expr> inspected = {};           // arrays in which the data decides what is read
  std::vector<Expr> threadAxes = {};          // the counters of the loops that are not serial, smallest stride first
  double cost = 0;                            // of a cell, as the scheduler reckons it
  std::string whyNotFused = {};               // with the launch before
  bool isBeside = false;                      // it may run at the same time as the launch before
  bool converts = false;   // it is no nest of the source's, but copies an array to or from its planes
  bool isSurveyed = false; // ahead, by one of the plan's surveys; or its arrays refuse one
  bool testsTaps = false;  // its store's guard has become a fold, which no longer shows the cells that are written
  std::optional<Part> part = {};
  std::vector<Launch> starters = {}; // set the carries of its lines, if it has one thread for each
  Alternatives alternatives = {};

  /// Null under another algorithm.
  template <class Kind> Kind *as() { return std::get_if<Kind>(&algorithm); }
  template <class Kind> const Kind *as() const { return std::get_if<Kind>(&algorithm); }
  template <class... Kinds> bool is() const { return (std::holds_alternative<Kinds>(algorithm) || ...); }
  /// That of a systolic kernel, be it chosen or only possible. Null if there is none.
  const StageGraph *graph() const;
  Mapping mapping() const;
};

/// The plain alternative to a march or a recurrence.
Launch withThreadForEachCell(Launch launch);

/// Makes the loads that are its nest's terms, for all steps of the time loops around the nest at `site`.
struct Survey {
  Launch launch;
  Site site;
  bool isOfScatter = false; // Some of those loads stand for stores.
};

struct Command;

/// Grids that one time loop takes through the same steps. Each is a layer of a kernel's blocks.
struct Batch {
  Expr counter;
  std::map<Expr, Expr> strides; // from one grid of a field to the next, in elements
};

/// A march and its rim, in place of several launches or of several steps of them.
struct Fusion {
  StageGraph graph;
  Rim rim;
  Expr applies;                // otherwise the nests run one by one
  std::vector<Site> sites;     // of the nests
  std::vector<Expr> unstored;  // arrays that are written, but are no output
  std::vector<Expr> rewritten; // arrays in which it stores their old values to cells that the source never touches
  int trailingSteps = 0;       // that run nest by nest, since they alone write what the passes leave out
  std::vector<Launch> scalars; // each step's reductions and the algebra around them, which a kernel does after a pass
  Accumulation totals;         // the parts of those reductions, for which the graph and the rim have terms

  std::optional<Batch> batch = {};
  int members = 1; // of a struct, each of which is a cell of the graph

  Schedule schedule;
  std::vector<int> depths;            // of the passes that are compiled, from schedule.steps down
  bool depthIsSet = false;            // by the user, and so holds for small grids too
  bool alwaysMarches = false;         // as the user has asked, even where a grid is small enough to be all rim
  bool patchesAreShared = true;       // Otherwise they are too large for shared memory, and lie in a workspace.
  double cost = 0;                    // of a cell in one step, as the scheduler reckons it
  std::map<Expr, Reach> lookups = {}; // the elements of small arrays that the march copies to shared memory
  Alternatives alternatives = {};
};

/// A loop that stays on the host, because its iterations depend on each other. A fusion takes most of them.
struct Repeat {
  NestLoop loop;
  std::vector<Command> commands;
  std::vector<Ring> rings = {};
  std::optional<Fusion> fusion = {};
  std::string whyNotMerged = {};
};

/// Its launches are made only if the fusion does not apply.
struct Pipeline {
  Fusion fusion;
  std::vector<Command> commands;
};

struct Command : std::variant<Launch, Repeat, Pipeline> {
  using variant::variant;
};

/// A live-out that a kernel computes into the temporary array `slot`, or else that the host computes.
struct LiveOutPlan {
  LiveOut liveOut;
  Expr slot;
};

/// Each cell reads only its own element of `input`, so it may be `output`, `when` their strides agree.
struct InPlace {
  Expr output, input, when;
};

/// The arrays that the device holds in another layout than the host.
struct Conversion {
  std::vector<Expr> arrays;
  Arrangement arrangement;
  std::string description; // of the planes, and of why they were chosen
};

/// The sums of subscript * stride in these boxes hold the subscripts at each level of a table, and last the bytes of a
/// row.
struct RowTablePlan {
  RowTable table;
  std::vector<std::vector<Box>> reach = {};
};

/// How much of the guards and subscripts isl is given. It takes the rest as it takes data: a guard is then a mask.
enum class Precision : std::uint8_t { Full, Coarse, Linear };

struct Plan {
  const Target *target = nullptr; // that it is scheduled for
  std::string file, function;
  Site site;
  FpMode fp = FpMode::Contract;
  Precision precision = Precision::Full;
  std::set<std::pair<Expr, Expr>> certainFields; // as in the Region
  std::map<Expr, ArrayPlan> arrays;
  std::vector<Check> checks;
  std::set<RangeCheck> rangeChecks;
  std::vector<CellCheck> cellChecks;
  std::vector<InPlace> inPlace;
  std::vector<Command> commands;
  std::vector<Survey> surveys;    // come first
  std::vector<Launch> markers;    // come before the commands in a data scope, and store to their arrays' marks
  bool hasUnmarkedStores = false; // no marker can foresee them, so this plan does not serve in a data scope
  std::vector<LiveOutPlan> liveOuts;
  std::optional<HostLoop> hostLoop; // Its first command is then the Repeat of those steps.
  std::vector<Conversion> conversions;
  std::vector<RowTablePlan> rowTables;        // the same in each variant
  std::vector<std::pair<Expr, Expr>> pitches; // of the planes: Params that the launcher computes, and their values
};

/// A plan for the calls in which `when` holds, and no earlier variant's condition does.
struct Variant {
  Expr when;
  std::string qualifier; // the same in words; empty if it is the only one
  Plan plan;
  bool isForDataScopes = false; // it comes last, and the others then serve only while none is open
  bool isTentative = false;     // where one of its checks fails, the next variant runs, and not the original loop
};

/// The launches that share a kernel, from the command at `first` on. None unless it is the first of some.
std::vector<const Launch *> partsFrom(const std::vector<Command> &commands, size_t first);

void forEachLaunch(std::vector<Command> &commands, const std::function<void(Launch &)> &visit);
void forEachLaunch(const std::vector<Command> &commands, const std::function<void(const Launch &)> &visit);

/// Whether `next` is algebra on scalars that the kernel which finishes `command`'s reduction can do as well.
bool finishesWith(const Command &command, const Command &next);

void forEachFusion(const std::vector<Command> &commands, const std::function<void(const Fusion &)> &visit);

/// The scheduler's cost of a cell, summed over the launches that are made once, and over those in a time loop.
struct PlanCost {
  double once = 0, perIteration = 0;
};
PlanCost costOf(const Plan &plan);

/// The array itself, or the roles of its ring from that one on.
std::vector<Expr> rotationOf(Expr array, const Repeat *loop);

/// What a lane does for one row, or a thread for its cell.
struct Work {
  std::int64_t loads = 0, shuffles = 0, fmas = 0, otherOperations = 0, stores = 0;
  std::int64_t directLoads = 0; // made cell by cell
};
/// Counts the operations in expressions, folds included; one of unknown length counts as a few trips.
Work workOf(const std::vector<Expr> &roots, const Plan &plan);
Work workPerRow(const StageGraph &graph, const Schedule &schedule, const Plan &plan);

/// The lines that describe a launch, in --explain and above its kernel.
std::vector<std::string> describe(const Launch &launch, const Plan &plan);
std::vector<std::string> describe(const Fusion &fusion, const Plan &plan);
std::string toString(const Plan &plan);

} // namespace systole
