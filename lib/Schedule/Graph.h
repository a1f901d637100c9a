// A StageGraph as the retiming problem sees it: who uses which rows of what.
#pragma once

#include "systole/IR/StageGraph.h"

namespace systole {

struct Graph {
  struct Vertex {
    Expr value;          // empty for a stage and for the sink; a Fold stands for its results
    int weight = 0;      // of one row of it, if held
    bool moving = false; // a fold that takes one trip for each row
    std::optional<size_t> stage = {};
  };
  /// To compute a row, `consumer` uses these rows of `producer`, counted from that one in marching order.
  struct Edge {
    size_t producer, consumer;
    Reach rows;
    bool crossesLanes = false;
    int latency = 0; // rows of other warps arrive a step late
  };

  std::vector<Vertex> vertices; // each after those it uses; the last is the sink, which stores
  std::vector<Edge> edges;      // by consumer
};

/// Values that gain nothing from a lag of their own are merged into their consumer.
Graph graphOf(const StageGraph &stages, int direction, bool movesSums);

/// How many 32-bit registers a value takes.
inline int registersOf(Type type) { return bytesOf(type) > 4 ? 2 : 1; }

} // namespace systole
