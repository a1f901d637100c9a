// Builds a StageGraph nest by nest. A read at constant offsets becomes a tap: of the stage that last wrote its field,
// or else of one that is loaded. Other reads stay loads.
#pragma once

#include "Interior.h"
#include "systole/Analysis/Launches.h"

namespace systole {

constexpr int kWidestWindow = 32; // cells or rows, along any axis

class GraphBuilder {
public:
  /// Nothing is streamed whose place moves with `step`, the counter of a time loop.
  GraphBuilder(const Plan &plan, Knowledges knowledge, std::vector<Expr> axes, Halo halo, Expr step = {});

  StageGraph graph;
  /// By how much the interior must shrink, so that a read that the data decides on is made early only where another
  /// cell is certain to make it.
  Cone margins = {};
  /// Whether some read would be a tap if the folds around it were written out.
  bool wantsUnrolling = false;

  /// Its addresses are Taps, as in an Update.
  void addField(const Stream &field) { fields_.emplace(field.array, field); }
  Body withTaps(Body body);

  /// The store's field has this value from now on, where its guard holds.
  void addStage(const Store &store);
  bool isWritten(Expr field) const { return written_.contains(field); }
  bool isLoaded(Expr field) const { return loaded_.contains(field); }
  size_t loadedStageOf(Expr field);
  size_t stageOf(Expr field);

  /// An array is streamed out if each of its streams has every element of each cell stored.
  void addOutputs(const std::vector<Store> &stores);

private:
  struct Place;
  /// Of a stage that streams an array which is no field.
  struct Source {
    size_t stage;
    std::array<int, 3> anchor; // what was moved from its offsets into its origin
    Cone reach, certain;       // of all its reads, and of the first
  };

  bool movesWithCell(Expr e) const;
  bool isExact(Expr array) const;
  std::optional<Place> placeOf(Expr array, Expr bytes);
  Polynomial takeMultiples(Polynomial &rest, const Polynomial &stride) const;
  Source *sourceFor(Expr read, Place &place);
  Expr streamTapFor(Expr read);
  Expr fieldTapFor(Expr read);

  const Plan *plan_;
  Knowledges knowledge_;
  Expr step_;
  std::set<Expr> tapCounters_;
  std::vector<Source> sources_;
  std::map<Expr, Stream> fields_;
  std::map<Expr, size_t> loaded_, written_;
};

/// A nest's interior, with its reads as taps of the builder's stages.
struct Tapped {
  GraphBuilder builder;
  Interior interior;
};

/// Tries some readings of the nest's borders and folds, and keeps the one that leaves the fewest loads. `positions` has
/// the counters in terms of the axes, unless they are the axes.
Tapped tapInterior(Model &model, const Nest &nest, const Plan &plan, const Substitution &positions,
                   const std::function<GraphBuilder(const Body &)> &builderFor);

} // namespace systole
