/* What grid.h asks of the runtime. A file that was not built through Systole may be linked with it or not. */
#pragma once

#ifdef SYSTOLE_ENABLED
#define SYSTOLE_IF_LINKED
#define SYSTOLE_IS_LINKED 1
#else
#define SYSTOLE_IF_LINKED __attribute__((__weak__))
#define SYSTOLE_IS_LINKED (&systole_move_face != 0)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** A box in an array: planes, rows, and the bytes of a row. */
typedef struct systole_face {
  __SIZE_TYPE__ extent[3], first[3], count[3];
} systole_face;

/** Copies it to or from packed memory, if that or the array is on the GPU. Otherwise it gives zero. */
int systole_move_face(void * /*array*/, const systole_face * /*face*/, void * /*packed*/,
                      int /*unpacks*/) SYSTOLE_IF_LINKED;

/** Pinned or device memory that is the thread's until it asks again. Null if there is none. */
void *systole_room_for_faces(__SIZE_TYPE__ /*bytes*/, int /*on_device*/) SYSTOLE_IF_LINKED;

/** What goes to the rank in this direction, and the room for what comes from it. */
typedef struct systole_message {
  int direction[3];
  const void *sent;
  void *received;
  int bytes;
} systole_message;

#define SYSTOLE_BALLOT_WORDS 32

/** A grid as the runtime sees it, since that knows nothing of MPI. Both functions are collective. */
typedef struct systole_ranks {
  const void *grid, *identity;
  int dimensions, ghosts, count[3], has_before[3], has_after[3];
  int thinnest;            /* of any rank, along an axis that has neighbours */
  int takes_device_memory; /* in its messages */
                           /** Whether all ranks have the same ballot, and its first word is not zero. */
  int (*agree)(const void * /*grid*/, const __UINT64_TYPE__ * /*ballot*/);
  void (*trade)(const void * /*grid*/, const systole_message * /*messages*/, int /*count*/);
} systole_ranks;

/** Casts the rank's vote on an exchange. Unless it gives zero, the runtime will see to these ghost cells. */
int systole_put_off_exchange(const systole_ranks * /*ranks*/, void *const * /*arrays*/, int /*count*/,
                             __SIZE_TYPE__ /*element_bytes*/) SYSTOLE_IF_LINKED;

void systole_choose_gpu(int /*rank_on_machine*/) SYSTOLE_IF_LINKED;

#ifdef __cplusplus
}
#endif
