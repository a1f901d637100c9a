// Deep halos, which let a rank take many steps between two exchanges.
//
// The steps run on the program's arrays with stale ghost cells, which spoils one more layer of cells in each step. They
// also run on a strip beside each neighbour: a small array of that neighbour's layers and twice as many of the rank's
// own. The strips' middles stay right, and repair the arrays.
//
//     array            g|xxxx................xxxx|g      x spoilt, g ghost cells
//     strips        xxx..|.....xxx        xxx.....|..xxx
#pragma once

#include "../call/device_buffer.h"
#include "subarray.h"

#include <optional>

struct systole_ranks;

namespace systole::detail {

/// Layers of cells before and after a rank's own.
using Margin = std::array<Layers, 3>;

/// A rank's part of a grid, with its own cells counted from zero.
class Share {
public:
  explicit Share(const systole_ranks &ranks);

  int dimensions() const { return dimensions_; }
  Index ghosts() const { return ghosts_; }
  Index count(int axis) const { return counts_[axis]; }
  bool hasNeighbour(int axis, int side) const { return side == 0 || hasNeighbour_[axis][side > 0]; }
  /// Whether MPI takes its messages from device memory.
  bool isDirect() const { return isDirect_; }
  Margin allGhosts() const;
  GridBox with(const Margin &margin) const;
  /// The same, at the walls alone.
  GridBox upToWalls(Margin margin) const;

private:
  int dimensions_;
  Index ghosts_;
  bool isDirect_;
  std::array<Index, 3> counts_ = {1, 1, 1};
  std::array<std::array<bool, 2>, 3> hasNeighbour_ = {};
};

class Strips {
public:
  struct Field {
    Subarray array;
    Margin used;                   // all that the steps and the exchanges touch
    std::optional<Margin> written; // by the steps
    bool trustsGhosts;             // It is never exchanged, though its ghost cells are read.
  };
  struct Strip {
    GridBox box;
    std::vector<DeviceBuffer> buffers; // for each field
  };
  /// A bit for each field.
  using Fields = std::uint32_t;

  Strips(Site site, systole_scope &scope, const Share &share, std::vector<Field> fields, int steps);
  Strips(const Strips &) = delete;
  Strips &operator=(const Strips &) = delete;
  ~Strips();

  /// Whether there is room for all, and every array is on the GPU.
  bool areUsable() const { return areUsable_; }
  int steps() const { return steps_; }
  int dimensions() const { return share_.dimensions(); }
  const std::vector<Strip> &all() const { return strips_; }
  const std::vector<Field> &fields() const { return fields_; }
  size_t numberOf(Address array) const;

  /// Copies the rank's own cells from the arrays.
  void fill(Fields which);
  /// Sets out what the neighbours need. Kernels that are launched next run while it travels.
  void pack(Fields which);
  /// Collective: delivers that, and fills in the neighbours' layers.
  void trade(const systole_ranks &ranks);
  /// Whether the ghost cells that are trusted hold what has just arrived.
  bool confirmGhosts();
  /// Copies back what the steps have written, if they `ran`, and the ghost cells of the `exchanged`.
  void repair(bool ran, Fields exchanged);

private:
  struct Piece {
    size_t field;
    std::array<int, 3> direction;
    GridBox sent, received; // They have one size, and one place in the two halves of the messages' room.
    Index offset;
  };

  Index layOut(Fields which);
  void stage(Address to, Address from) const;
  void use(size_t field, const GridBox &part, bool writes, const std::function<void(const Subarray &)> &action);
  Subarray subarrayOf(const Strip &strip, size_t field) const;

  Site site_;
  systole_scope &scope_;
  Share share_;
  std::vector<Field> fields_;
  int steps_;
  Index depth_; // of a halo
  bool areUsable_ = true;
  std::vector<Strip> strips_;
  std::vector<GridBox> edges_; // for each strip, the cells that it repairs
  std::vector<Piece> pieces_;
  Index messageBytes_ = 0;
  DeviceBuffer packed_;
  Address messages_ = 0;          // as MPI sees them: the same, or pinned memory
  cudaStream_t stream_ = nullptr; // for the copies between those two
  cudaEvent_t event_ = nullptr;
};

} // namespace systole::detail
