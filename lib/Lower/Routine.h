// A kernel or a device function under construction, and what its caller must pass.
#pragma once

#include "Evaluator.h"

namespace systole {

/// What the kernels of a region need from the launcher that calls them.
struct Host {
  const Plan &plan;
  Program &program;
  Names &names; // at namespace scope
  Writer &writer;
  Evaluator &evaluate;
  Code call;
  std::map<Expr, Code> arrays;            // the runtime's Array for each pointer
  std::vector<Expr> tables;               // constant ones, which every function can name
  const Launch *afterReduction = nullptr; // has no loops, and follows the reduction that is being lowered
};

class Routine {
public:
  Routine(Host &host, std::string_view suffix);

  Writer &writer() { return writer_; }
  const std::string &name() const { return function_.name; }
  Code addParameter(std::string type, std::string_view wish, Code argument);

  /// Takes from the launcher the arrays and scalars that `roots` use, apart from `ownCounters`.
  void importFromHost(const std::vector<Expr> &roots, const std::vector<Expr> &ownCounters);
  /// Takes them from a kernel that has imported them.
  void importFrom(const Writer &caller, const std::vector<Expr> &roots, const std::vector<Expr> &ownCounters);
  /// Gives the counters the coordinates of a runtime Cell.
  void bindCell(const std::vector<Expr> &axes, const Code &cell);
  /// Gives them those of the cell that has this number in a runtime Numbering.
  void bindNumbered(const std::vector<Expr> &axes, std::string_view wish, const Code &numbering, Code number);

  /// Gives the loops' counters their values in the iteration that has this number, in the source's order. `entries` is
  /// the runtime's box of them, from the innermost on.
  void bindEntry(const std::vector<NestLoop> &loops, const Code &entries, const Code &number);

  /// Comes before the one that says where the tables are.
  void addTemplateParameter(std::string declaration) { templateParameters_.push_back(std::move(declaration)); }

  void addAttribute(std::string_view attribute) { attributes_ += " " + std::string(attribute); }

  /// Before its imports: its threads read what others of them store, so no written array is __restrict__.
  void shareStores() { sharesStores_ = true; }

  /// Before its imports: cells of its halo compute on garbage, which may lead a load anywhere.
  void holdLoads(const Fusion &fusion) { fusion_ = &fusion; }
  /// The same for the march, whose blocks also copy the fusion's small look-up tables.
  void holdAndShareLoads(const Fusion &fusion) { fusion_ = &fusion, sharesLookups_ = true; }

  /// Adds it to the program, after which it can be launched. `bounds` are its __launch_bounds__.
  void finishKernel(Site site, std::string_view bounds, std::vector<std::string> comment);
  /// The launcher's code for the kernel, given the argument of its own template parameter.
  Code kernel(const std::string &argument = {}) const;
  /// The trace calls it `word`.
  Perform launch(std::string_view word, Code kernel, Code grid, Code block) const;
  Perform launch(Mapping mapping, Code kernel, Code grid, Code block) const {
    return launch(nameOf(mapping), std::move(kernel), std::move(grid), std::move(block));
  }
  /// Adds it to the program as a device function, after which it can be called.
  void finishFunction(std::vector<std::string> comment);
  Perform call(const std::string &templateArguments = {}) const;

private:
  /// FILE:LINE of a finished kernel.
  std::string place() const;
  std::string typeOf(Expr import) const;
  void addImport(Expr import, std::string_view wish, Code argument);
  void shareLookup(Expr pointer, const Code &extent, Reach reach);
  void dropUnusedImports();
  void importTable(Expr pointer, const ArrayPlan &array, Reach reach);
  void finish(std::string head, std::vector<std::string> comment);

  Host &host_;
  Function function_;
  Writer writer_;
  std::vector<Code> arguments_;
  std::set<std::string> imports_; // the parameters that stand for expressions
  std::vector<std::string> templateParameters_;
  std::string attributes_;
  Code tablesOnHost_ = "true";
  int tables_ = 0;
  bool sharesStores_ = false, sharesLookups_ = false;
  const Fusion *fusion_ = nullptr;
};

/// All that a thread evaluates for its cell.
std::vector<Expr> expressionsOf(const Launch &launch);
/// What bindEntry() needs imported.
std::vector<Expr> boundsOfDescending(const std::vector<NestLoop> &loops);
/// The launcher's code for a box of cells, from the ends of each side.
Code cellsOf(Evaluator &evaluate, const Sides &sides);
Code cellsOf(Evaluator &evaluate, const std::vector<Expr> &axes);
/// The same for a runtime Box.
Code rangesOf(Evaluator &evaluate, const std::vector<Range> &ranges);
/// Runs `body` in the loops that a thread runs for its cell, if the cell is one of the nest's.
void inCell(Evaluator &evaluate, const Launch &launch, const Writer::Action &body);

void lowerCommands(Host &host, const std::vector<Command> &commands);

// Each adds a kernel to the program, and its launch to the launcher.
void lowerParallel(Host &host, const Launch &launch);
void lowerSystolic(Host &host, const Launch &launch, const StageGraph &graph, const Schedule &schedule);
void lowerPacked(Host &host, const Launch &launch, const StageGraph &graph, const Schedule &schedule);
void lowerContraction(Host &host, const Launch &launch, const Contraction &contraction);
void lowerScatter(Host &host, const Launch &launch, const Scatter &scatter);
void lowerHistogram(Host &host, const Launch &launch, const std::vector<Scatter::Change> &changes);
void lowerParts(Host &host, const std::vector<const Launch *> &launches);
void lowerScan(Host &host, const Launch &launch, const Scan &scan);
/// `sweeps` is how many the launch makes, if more than one.
void lowerWavefront(Host &host, const Launch &launch, const Wavefront &wavefront,
                    const std::optional<Code> &sweeps = {});
/// The launcher's test that nothing else can see the cells that a fused kernel stores back unchanged.
Code mayRewrite(const Host &host, const Fusion &fusion);
/// The launcher's test that the device has room for the fringes of what a pipeline updates in place.
Code reserveAsides(const Host &host, const Fusion &fusion);
void lowerPipeline(Host &host, const Fusion &fusion);
/// For a plan with a HostLoop: binds its steps. `fields` are those that the kernels depend on.
void countSteps(Host &host, const std::vector<Expr> &fields);
std::vector<Expr> expressionsOf(const std::vector<RowTablePlan> &tables);
/// Binds their arrays and pitches.
void arrangeRowTables(Writer &writer, Evaluator &evaluate, const Code &call, const std::vector<RowTablePlan> &tables);
void lowerInspector(Host &host, Survey survey);
void lowerMarker(Host &host, const Launch &marker);
/// Gives `marks` the runtime's Array for those of `array`.
void declareMarks(Host &host, Expr marks, Expr array);

} // namespace systole
