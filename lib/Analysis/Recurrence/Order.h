// Finds out which loops of a nest must run in order, and how a GPU can still run them.
//
//   reduction   elements that every cell updates associatively leave the nest, which may free its loops
//   scan        the only dependences are carries, and those are associative
//   wavefront   each dependence has a constant distance, along one loop or two
#pragma once

#include "Accumulations.h"
#include "Wavefronts.h"
#include "systole/Polyhedral/Dependences.h"

namespace systole {

class Order {
public:
  /// `regroupable` are the variables whose sums may be regrouped whatever the plan's fp mode.
  Order(Model &model, const Plan &plan, const std::set<std::string> &regroupable, const Nest &nest,
        std::vector<NestLoop> outer);

  /// Without the conditions that all of its cells share.
  const Nest &nest() const { return launch_.nest; }
  Expr when() const { return launch_.when; }
  /// Whether no loop is serial, once a reduction has left.
  bool isSweep() const;
  /// Looks for a scan or a wavefront.
  bool findRecurrence();
  /// Why one of the serial loops cannot run in parallel.
  Refusal refusal() const;
  /// Those of a wavefront that has been found.
  const std::optional<Lines> &lines() const { return lines_; }
  bool reduces() const { return launch_.reduction.has_value(); }

  /// Whether the findings hold only for some values of the host's scalars.
  bool hasChecks() const;
  /// Adds the checks that the findings rest on to the plan.
  void rely(Plan &plan) const;
  std::vector<Access> accesses() const;
  /// Those that only end a reduction.
  std::vector<Access> accessesOfTotals() const;
  Launch launch(const Knowledges &knowledge) const;

private:
  struct Finding {
    Dependences dependences;
    Verdict verdict;
  };

  std::vector<NestLoop> allLoops() const;
  std::vector<NestLoop> loopsThatAre(bool serial) const;
  Dependences dependences() const;
  void markSerialLoops();
  void findReduction();
  bool reduce(const Separated &parts);
  std::optional<std::vector<Link>> findLinks(const Separated &parts, const std::vector<NestLoop> &serial,
                                             bool ownLines);
  bool forward(Separated &parts, const std::vector<Link> &links, const NestLoop &loop) const;
  bool findScan(const std::vector<NestLoop> &serial, const std::vector<Expr> &free);
  bool findLines(const std::vector<NestLoop> &serial, std::vector<Expr> free);
  void noteSpeculation(const std::vector<Carry> &carries);
  void noteHomes(const std::vector<Carry> &carries);
  bool mayRegroup(const Carry &carry) const;

  Model &model_;
  const Plan &plan_;
  const std::set<std::string> &regroupable_;
  std::vector<NestLoop> outer_;
  Launch launch_;
  std::vector<Finding> findings_;
  std::optional<std::pair<Access, Access>> conflict_; // that makes the first serial loop so
  std::optional<Refusal> refusal_;
  std::vector<Store> totals_; // a reduction's homes, with the guards that the cells give them
  std::set<Expr> speculated_; // arrays that cells read before they know whether the source would
  std::set<Expr> homes_;      // arrays from which a carry is loaded although the data may keep the source from it
  std::optional<Lines> lines_;
};

/// Whether `read` takes a line of its own for each cell of `across`, rather than a window or a shared operand.
bool readsOwnLine(Expr read, Expr along, const std::vector<Expr> &across);

} // namespace systole
