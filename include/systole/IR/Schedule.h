// How warps march through a StageGraph: when each value is computed, how long it is held, and the size of a tile.
#pragma once

#include "systole/IR/StageGraph.h"

namespace systole {

/// A value within a stage that is computed `lead` rows ahead of the row that is stored, and held until its last use.
struct Partial {
  Expr value;
  size_t follows; // this many stages
  int lead = 0;
  int held = 0;          // earlier rows of it that are kept in registers
  bool isMoving = false; // a Fold that takes one trip for each row; `lead` is that of the last trip
};

/// How a march takes in a stage: a row at a time, `lead` rows ahead of the row that it stores.
struct Intake {
  int lead = 0, held = 0;
  std::optional<Reach> shuffled; // how many rows old a row is when other lanes' elements of it are used
  int warmUp = 0;                // rows that it takes in before the first is finished
};

struct Schedule {
  int direction = 1;             // of the march
  std::vector<Intake> stages;    // as in the graph
  std::vector<Partial> partials; // each after those that it uses
  int warmUp = 0;                // rows before the first is finished, for each time step

  int steps = 1;      // of a time loop, in each pass
  int cells = 1;      // per lane, along the lane axis
  int middleRows = 1; // per lane, along the middle axis
  int tileRows = 1;
  int warps = 4;      // per block; if they lie side by side, at most
  int lookAhead = 0;  // rows that are asked of the L2 cache before they are loaded
  int loadsEarly = 0; // 1: each row is loaded one row before its use
  int queue = 0;      // in a fused kernel, rows that are on their way to shared memory
  int skipsIdle = 0;  // 1: a moving sum is not computed for rows outside the tile
  int unroll = 1;     // rows in the body of the marching loop
  int blocks = 1;     // that must fit on a multiprocessor, which limits the registers
  int registers = 0;  // estimated
};

/// The trips of a moving sum; 1 for any other value.
int tripsOf(const Partial &partial);

/// What is left of a tile once its halo is taken off, and the shared memory that it needs.
struct TileSize {
  int vector; // cells in an aligned access, in multiples of which strips are cut
  int columns, middleRows;
  int stepBytes = 0;  // of seams and borders, for each time step
  int queueBytes = 0; // They come first.
};
TileSize tileSizeOf(const StageGraph &graph, const Schedule &schedule);
/// The shared memory through which a stage's rows reach the neighbouring warps.
int seamBytesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule);
/// How far beside the interior a kept border is restored: as far as any tap reaches, in a divisor of a lane's cells.
int borderWidthOf(const StageGraph &graph, const Schedule &schedule, Axis axis);
/// The shared memory in which it waits, for each time step.
int borderBytesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule);
/// How many rows before their use rows are copied into shared memory, be they inputs or borders.
inline int copiedAhead(const Schedule &schedule) { return schedule.queue > 0 ? schedule.queue : 2; }
/// The shared memory in which a stage's rows wait; none if they are loaded straight into registers.
int queueBytesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule);

/// The rows of a stage's window along the middle axis, and those of them that a lane loads.
int windowRowsOf(const Stage &stage, const Schedule &schedule);
int loadedRowsOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule);
/// The elements of a stage that a lane takes from other lanes, for each row of the march.
int shufflesOf(const StageGraph &graph, const Stage &stage, const Schedule &schedule);

} // namespace systole
