/* A box of cells that the ranks of an MPI communicator share; see docs/grids.md. It is all in this header, so it serves
 * any MPI, and a build that Systole never saw. Every function but systole_grid_cells is collective. */
#pragma once

#include <systole/faces.h>

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <type_traits>
#endif

/* NOLINTBEGIN(modernize-*): C reads this too. */

/* Open MPI and MPICH both have this, unless they are old. */
#ifdef __cplusplus
extern "C"
#endif
    int MPIX_Query_cuda_support(void) __attribute__((__weak__)); /* NOLINT(readability-*) */

/* After a vote is lost, ever more exchanges go without one. */
typedef struct systole_grid_votes {
  int to_skip, pause, won;
} systole_grid_votes;

/** Axes come as in a C array: the last is contiguous. A rank's arrays have count + 2 * ghosts cells along each. */
typedef struct systole_grid {
  MPI_Comm comm;
  int dimensions, ghosts, rank;
  int size[3];             /* of the whole box */
  int first[3], count[3];  /* this rank's part of it */
  int before[3], after[3]; /* the neighbours' ranks; MPI_PROC_NULL at a wall */
  int ranks[3];
  int is_cuda_aware; /* Messages are then in device memory. */
  systole_grid_votes *votes;
} systole_grid;

typedef enum systole_grid_operation { SYSTOLE_SUM, SYSTOLE_MIN, SYSTOLE_MAX } systole_grid_operation;

/* With `float (*u)[w]`, what looks like a cell is a row. */
#define SYSTOLE_NOT_A_CELL "this points to an array; pass the address of the first cell, as in &u[0][0]"
#ifdef __cplusplus
template <class Cell> struct systole_grid_cell {
  static_assert(!std::is_array<Cell>::value, SYSTOLE_NOT_A_CELL);
  static constexpr size_t bytes = sizeof(Cell);
};
#define SYSTOLE_CELL_BYTES(array) (systole_grid_cell<__typeof__(*(array))>::bytes)
#else
#define SYSTOLE_CELL_BYTES(array)                                                                                      \
  (__extension__ sizeof(struct {                                                                                       \
    _Static_assert(__builtin_types_compatible_p(__typeof__(*(array)), __typeof__((void)0, *(array))),                  \
                   SYSTOLE_NOT_A_CELL);                                                                                \
    char bytes[sizeof *(array)];                                                                                       \
  }))
#endif

/** Fills the ghost cells of an array, corners included. Those beyond a wall stay the program's to set. */
#define systole_grid_exchange(grid, array) systole_grid_exchange_bytes(grid, array, SYSTOLE_CELL_BYTES(array))

/** Copies each rank's own cells into `whole` on rank 0, which has no ghost cells and is in host memory. */
#define systole_grid_gather(grid, array, whole) systole_grid_gather_bytes(grid, array, whole, SYSTOLE_CELL_BYTES(array))

static inline void systole_grid_require(MPI_Comm comm, int holds, const char *otherwise) {
  if (holds)
    return;
  fprintf(stderr, "systole: %s\n", otherwise);
  MPI_Abort(comm, 1);
  abort();
}

static inline void *systole_grid_allocate(const systole_grid *grid, size_t bytes) {
  void *memory = malloc(bytes + 1);
  systole_grid_require(grid->comm, memory != NULL, "there is no memory left for a message");
  return memory;
}

static inline int systole_grid_start(const systole_grid *grid, int axis, int place) {
  return (int)((long long)grid->size[axis] * place / grid->ranks[axis]);
}

/** `periodic` may be null, for walls all round. `ranks` may be null, or have zeros, where MPI is to choose how many lie
 * along an axis. */
static inline systole_grid systole_grid_split(MPI_Comm comm, int dimensions, const int *size, int ghosts,
                                              const int *periodic, const int *ranks) {
  systole_grid grid;
  int all = 0, chosen = 1, open = 0, wraps[3] = {0, 0, 0}, place[3] = {0, 0, 0};
  memset(&grid, 0, sizeof grid);
  systole_grid_require(comm, dimensions >= 1 && dimensions <= 3, "a grid has 1, 2 or 3 dimensions");
  systole_grid_require(comm, ghosts >= 0 && ghosts <= 1024, "a grid has from 0 to 1024 layers of ghost cells");
  grid.dimensions = dimensions;
  grid.ghosts = ghosts;
  MPI_Comm_size(comm, &all);
  for (int axis = 0; axis < dimensions; ++axis) {
    grid.size[axis] = size[axis];
    grid.ranks[axis] = ranks ? ranks[axis] : 0;
    wraps[axis] = periodic && periodic[axis];
    systole_grid_require(comm, grid.ranks[axis] >= 0 && grid.ranks[axis] <= all / chosen,
                         "a grid is to have more ranks than there are");
    chosen *= grid.ranks[axis] ? grid.ranks[axis] : 1;
    open += !grid.ranks[axis];
  }
  systole_grid_require(comm, open ? all % chosen == 0 : all == chosen,
                       "the ranks along a grid's axes do not multiply to all that there are");
  MPI_Dims_create(all, dimensions, grid.ranks);
  MPI_Cart_create(comm, dimensions, grid.ranks, wraps, 0, &grid.comm);
  MPI_Comm_set_errhandler(grid.comm, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(grid.comm, &grid.rank);
  MPI_Cart_coords(grid.comm, grid.rank, dimensions, place);
  for (int axis = 0; axis < dimensions; ++axis) {
    systole_grid_require(comm, size[axis] >= grid.ranks[axis], "an axis of a grid has fewer cells than ranks");
    grid.first[axis] = systole_grid_start(&grid, axis, place[axis]);
    grid.count[axis] = systole_grid_start(&grid, axis, place[axis] + 1) - grid.first[axis];
    MPI_Cart_shift(grid.comm, axis, 1, &grid.before[axis], &grid.after[axis]);
  }
  const char *staging = getenv("SYSTOLE_STAGE_MESSAGES");
  grid.is_cuda_aware =
      (!staging || strcmp(staging, "1") != 0) && &MPIX_Query_cuda_support != NULL && MPIX_Query_cuda_support();
  grid.votes = (systole_grid_votes *)systole_grid_allocate(&grid, sizeof *grid.votes);
  memset(grid.votes, 0, sizeof *grid.votes);
  return grid;
}

static inline void systole_grid_free(systole_grid *grid) {
  MPI_Comm_free(&grid->comm);
  free(grid->votes);
}

/** The elements of one of this rank's arrays. */
static inline size_t systole_grid_cells(const systole_grid *grid) {
  size_t cells = 1;
  for (int axis = 0; axis < grid->dimensions; ++axis)
    cells *= (size_t)grid->count[axis] + 2 * (size_t)grid->ghosts;
  return cells;
}

/** The ranks of each machine share its GPUs out. It does nothing in a build without Systole. */
static inline void systole_grid_choose_gpu(MPI_Comm comm) {
  MPI_Comm machine = MPI_COMM_NULL;
  int rank = 0;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  if (SYSTOLE_IS_LINKED)
    systole_choose_gpu(rank);
}

/* The box at `first` in an array of this `extent`, as one of bytes in three dimensions. */
static inline systole_face systole_grid_face(const systole_grid *grid, const int *extent, int margin, const int *first,
                                             const int *count, size_t element_bytes) {
  systole_face face = {{1, 1, 1}, {0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < grid->dimensions; ++axis) {
    const size_t unit = axis + 1 == grid->dimensions ? element_bytes : 1;
    const int i = axis + 3 - grid->dimensions;
    face.extent[i] = ((size_t)extent[axis] + 2 * (size_t)margin) * unit;
    face.first[i] = (size_t)first[axis] * unit;
    face.count[i] = (size_t)count[axis] * unit;
  }
  return face;
}

static inline int systole_grid_bytes_in(const systole_grid *grid, const systole_face *face) {
  const size_t bytes = face->count[0] * face->count[1] * face->count[2];
  systole_grid_require(grid->comm, bytes <= INT_MAX, "a message of a grid would be 2 GiB or more; use more ranks");
  return (int)bytes;
}

static inline void systole_grid_move(void *array, const systole_face *face, char *packed, int unpacks) {
  if (SYSTOLE_IS_LINKED && systole_move_face(array, face, packed, unpacks))
    return;
  for (size_t z = face->first[0]; z < face->first[0] + face->count[0]; ++z)
    for (size_t y = face->first[1]; y < face->first[1] + face->count[1]; ++y, packed += face->count[2]) {
      char *row = (char *)array + (z * face->extent[1] + y) * face->extent[2] + face->first[2];
      memcpy(unpacks ? row : packed, unpacks ? packed : row, face->count[2]);
    }
}

/* Both ways along one axis. The layers span the others' ghost cells too, which is how corners travel. */
static inline void systole_grid_swap_layers(const systole_grid *grid, int axis, void *const *arrays, int array_count,
                                            size_t element_bytes) {
  const int ghosts = grid->ghosts, own = grid->count[axis], neighbours[2] = {grid->before[axis], grid->after[axis]};
  const int starts[4] = {ghosts, own, 0, ghosts + own}; /* sent to either side, then received from either */
  int first[3] = {0, 0, 0}, count[3] = {0, 0, 0};
  systole_face faces[4], all;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  for (int other = 0; other < grid->dimensions; ++other)
    count[other] = other == axis ? ghosts : grid->count[other] + 2 * ghosts;
  for (int i = 0; i < 4; ++i) {
    first[axis] = starts[i];
    faces[i] = systole_grid_face(grid, grid->count, ghosts, first, count, element_bytes);
  }
  all = faces[0];
  all.count[0] *= (size_t)array_count;
  const int bytes = systole_grid_bytes_in(grid, &all);
  const size_t message = (size_t)bytes, each = message / (size_t)array_count;
  char *const lent = SYSTOLE_IS_LINKED ? (char *)systole_room_for_faces(4 * message, grid->is_cuda_aware) : NULL;
  char *const room = lent ? lent : (char *)systole_grid_allocate(grid, 4 * message);
  for (int side = 0; side < 2; ++side) {
    MPI_Irecv(room + (2 + side) * message, bytes, MPI_BYTE, neighbours[side], 1 - side, grid->comm,
              &requests[2 + side]);
    for (int i = 0; i < array_count && neighbours[side] != MPI_PROC_NULL; ++i)
      systole_grid_move(arrays[i], &faces[side], room + side * message + i * each, 0);
    MPI_Isend(room + side * message, bytes, MPI_BYTE, neighbours[side], side, grid->comm, &requests[side]);
  }
  MPI_Waitall(4, requests, statuses);
  for (int side = 0; side < 2; ++side)
    for (int i = 0; i < array_count && neighbours[side] != MPI_PROC_NULL; ++i)
      systole_grid_move(arrays[i], &faces[2 + side], room + (2 + side) * message + i * each, 1);
  if (!lent)
    free(room);
}

static inline int systole_grid_agree(const void *which, const __UINT64_TYPE__ *ballot) {
  const int longest_pause = 63, wins_that_end_it = 8;
  const systole_grid *grid = (const systole_grid *)which;
  systole_grid_votes *votes = grid->votes;
  __UINT64_TYPE__ own[2 * SYSTOLE_BALLOT_WORDS], common[2 * SYSTOLE_BALLOT_WORDS];
  if (votes->to_skip > 0) {
    --votes->to_skip;
    return 0;
  }
  for (int i = 0; i < SYSTOLE_BALLOT_WORDS; ++i) {
    own[i] = ballot[i];
    own[SYSTOLE_BALLOT_WORDS + i] = ~ballot[i];
  }
  MPI_Allreduce(own, common, 2 * SYSTOLE_BALLOT_WORDS, MPI_UINT64_T, MPI_BAND, grid->comm);
  int agreed = common[0] != 0;
  for (int i = 0; i < SYSTOLE_BALLOT_WORDS; ++i)
    agreed &= common[i] == ~common[SYSTOLE_BALLOT_WORDS + i];
  if (!agreed) {
    votes->won = 0;
    votes->to_skip = votes->pause;
    votes->pause = votes->pause < longest_pause ? 2 * votes->pause + 1 : longest_pause;
  } else if (votes->won < wins_that_end_it) {
    ++votes->won;
  } else {
    votes->pause = 0;
  }
  return agreed;
}

static inline void systole_grid_trade(const void *which, const systole_message *messages, int count) {
  const int first_tag = 16; /* The others' are below its sum with any direction. */
  const systole_grid *grid = (const systole_grid *)which;
  MPI_Request requests[2 * 26], *request = requests;
  MPI_Status statuses[2 * 26];
  for (int i = 0; i < count; ++i) {
    int place[3] = {0, 0, 0}, neighbour = 0, way = 0;
    MPI_Cart_coords(grid->comm, grid->rank, grid->dimensions, place);
    for (int axis = 0; axis < grid->dimensions; ++axis) {
      place[axis] += messages[i].direction[axis];
      way = 3 * way + messages[i].direction[axis];
    }
    MPI_Cart_rank(grid->comm, place, &neighbour);
    MPI_Irecv(messages[i].received, messages[i].bytes, MPI_BYTE, neighbour, first_tag - way, grid->comm, request++);
    MPI_Isend(messages[i].sent, messages[i].bytes, MPI_BYTE, neighbour, first_tag + way, grid->comm, request++);
  }
  MPI_Waitall(2 * count, requests, statuses);
}

/* In a loop whose steps merge, the runtime exchanges deeper halos of its own, once for many steps. A rank that was
 * built without it votes against that. */
static inline int systole_grid_puts_off(const systole_grid *grid, void *const *arrays, int count,
                                        size_t element_bytes) {
  const __UINT64_TYPE__ against[SYSTOLE_BALLOT_WORDS] = {0};
  systole_ranks ranks = {grid,      grid->votes, grid->dimensions,    grid->ghosts,       {0, 0, 0},         {0, 0, 0},
                         {0, 0, 0}, INT_MAX,     grid->is_cuda_aware, systole_grid_agree, systole_grid_trade};
  int has_neighbours = 0;
  for (int axis = 0; axis < grid->dimensions; ++axis) {
    const int least = grid->size[axis] / grid->ranks[axis];
    ranks.count[axis] = grid->count[axis];
    ranks.has_before[axis] = grid->before[axis] != MPI_PROC_NULL;
    ranks.has_after[axis] = grid->after[axis] != MPI_PROC_NULL;
    if (ranks.has_before[axis] || ranks.has_after[axis]) {
      has_neighbours = 1;
      ranks.thinnest = least < ranks.thinnest ? least : ranks.thinnest;
    }
  }
  if (!has_neighbours || grid->ghosts == 0 || count <= 0)
    return 1;
  return SYSTOLE_IS_LINKED ? systole_put_off_exchange(&ranks, arrays, count, element_bytes)
                           : systole_grid_agree(grid, against);
}

/** The same as systole_grid_exchange for several arrays of one type, in as many messages as for one. */
static inline void systole_grid_exchange_all(const systole_grid *grid, void *const *arrays, int count,
                                             size_t element_bytes) {
  if (systole_grid_puts_off(grid, arrays, count, element_bytes))
    return;
  for (int axis = 0; axis < grid->dimensions; ++axis)
    /* Where a rank is thinner than the ghost layer, its neighbour's cells are handed on. */
    for (int filled = 0;
         filled < grid->ghosts && (grid->before[axis] != MPI_PROC_NULL || grid->after[axis] != MPI_PROC_NULL);
         filled += grid->size[axis] / grid->ranks[axis])
      systole_grid_swap_layers(grid, axis, arrays, count, element_bytes);
}

static inline void systole_grid_exchange_bytes(const systole_grid *grid, void *array, size_t element_bytes) {
  systole_grid_exchange_all(grid, &array, 1, element_bytes);
}

/** Every rank gets the same bits in every run: the values are combined in the order of their ranks. A NaN wins. */
static inline double systole_grid_reduce(const systole_grid *grid, double value, systole_grid_operation operation) {
  int ranks = 0;
  MPI_Comm_size(grid->comm, &ranks);
  double *values = (double *)systole_grid_allocate(grid, (size_t)ranks * sizeof value);
  MPI_Allgather(&value, 1, MPI_DOUBLE, values, 1, MPI_DOUBLE, grid->comm);
  value = values[0];
  for (int rank = 1; rank < ranks; ++rank)
    if (operation == SYSTOLE_SUM)
      value += values[rank];
    else if (__builtin_isnan(values[rank]) || (operation == SYSTOLE_MIN ? values[rank] < value : values[rank] > value))
      value = values[rank];
  free(values);
  return value;
}

static inline void systole_grid_gather_bytes(const systole_grid *grid, const void *array, void *whole,
                                             size_t element_bytes) {
  const int inside[3] = {grid->ghosts, grid->ghosts, grid->ghosts};
  const systole_face own = systole_grid_face(grid, grid->count, grid->ghosts, inside, grid->count, element_bytes);
  int ranks = 1;
  if (grid->rank == 0)
    MPI_Comm_size(grid->comm, &ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    int place[3] = {0, 0, 0}, first[3] = {0, 0, 0}, count[3] = {0, 0, 0};
    MPI_Cart_coords(grid->comm, grid->rank + rank, grid->dimensions, place);
    for (int axis = 0; axis < grid->dimensions; ++axis) {
      first[axis] = systole_grid_start(grid, axis, place[axis]);
      count[axis] = systole_grid_start(grid, axis, place[axis] + 1) - first[axis];
    }
    const systole_face part = systole_grid_face(grid, grid->size, 0, first, count, element_bytes);
    const int bytes = systole_grid_bytes_in(grid, &part);
    char *packed = (char *)systole_grid_allocate(grid, (size_t)bytes);
    if (rank == 0)
      systole_grid_move((void *)array, &own, packed, 0);
    else
      MPI_Recv(packed, bytes, MPI_BYTE, rank, 2, grid->comm, MPI_STATUS_IGNORE);
    if (grid->rank == 0)
      systole_grid_move(whole, &part, packed, 1);
    else
      MPI_Send(packed, bytes, MPI_BYTE, 0, 2, grid->comm);
    free(packed);
  }
}

/* NOLINTEND(modernize-*) */
