// An array has the name of the object that holds it, not that of a helper's reference to the object.
// RUN: systole --explain %s | FileCheck %s
struct Grid {
  float *data;
  float *spare;
  int cells;
};

static float &at(Grid &grid, int i) { return grid.data[i]; }

static float &spareAt(Grid &grid, int i) { return grid.spare[i]; }

// CHECK: checks at each call, that nothing else overlaps to_data{{$}}
// CHECK: copies from host memory at each call: from_data, from_spare; and back: to_data{{$}}
void shift(Grid &to, Grid &from) {
#pragma systole
  for (int i = 1; i < to.cells; ++i)
    at(to, i) = at(from, i - 1) + spareAt(from, i);
}
