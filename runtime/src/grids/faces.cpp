// The faces that an exchange sends go between an array's copy on the device and a message. The host's copy is left
// alone.
#include <systole/host.h>

#include <systole/faces.h>

#include "../call/lifetime.h"
#include "../call/memory_kind.h"
#include "../call/process.h"
#include "../call/stream.h"
#include "../residency/implicit_scope.h"
#include "subarray.h"

using namespace systole;
using namespace systole::detail;

namespace {

struct Room {
  void *memory = nullptr;
  size_t bytes = 0;
  unsigned long long context = 0;
};

} // namespace

void systole_before_exchange(systole_scope *scope) { systole_before_call(scope); }

int systole_move_face(void *array, const systole_face *face, void *packed, int unpacks) {
  const KeptErrno kept;
  systole_scope *scope = thisThread().offeredScope;
  const Site site = scope ? scope->site : Site{"grid.h", 0};
  Subarray whole = {addressOf(array), {}, 1}, message = {addressOf(packed), {}, 1};
  for (int i = 0; i < 3; ++i) {
    whole.box.along[i] = {0, static_cast<Index>(face->extent[i])};
    message.box.along[i] = {static_cast<Index>(face->first[i]), static_cast<Index>(face->first[i] + face->count[i])};
  }
  catchUp();
  if (scope)
    returnLent(*scope);
  const bool isDirect = isCudaUp() && currentContextId() != 0 && memoryOf(site, "a message", packed) == Memory::Device;
  const auto copy = [&](const Subarray &array) {
    refuseCapture(site, "a grid's array");
    trace(site, "%s a face, %" PRId64 " bytes%s", unpacks ? "unpack" : "pack", message.bytes(),
          isDirect ? ", on the device" : "");
    copyCells(site, unpacks ? array : message, unpacks ? message : array, message.box);
    waitForStream(site);
  };
  if (useOnDevice(site, scope, whole, whole.box, message.box, unpacks != 0, copy))
    return 1;
  systole_before_access(scope, array, whole.bytes(), unpacks);
  if (isDirect)
    copy(whole);
  return isDirect;
}

int systole_put_off_exchange(const systole_ranks *ranks, void *const *arrays, int count, size_t element_bytes) {
  const KeptErrno kept;
  systole_scope *scope = thisThread().offeredScope;
  if (!scope) {
    const std::array<std::uint64_t, SYSTOLE_BALLOT_WORDS> against = {};
    return ranks->agree(ranks->grid, against.data());
  }
  std::vector<Address> addresses(count);
  std::transform(arrays, arrays + count, addresses.begin(), addressOf);
  return scope->backlog.halos.putOff(*ranks, addresses, static_cast<Index>(element_bytes));
}

void *systole_room_for_faces(size_t bytes, int on_device) {
  static thread_local Room pinnedRoom, deviceRoom;
  Room &room = on_device ? deviceRoom : pinnedRoom;
  const KeptErrno kept;
  if (!isCudaUp() || currentContextId() == 0) // Then no array is on a GPU.
    return nullptr;
  if (room.context != currentContextId()) // A reset has freed it.
    room = {};
  if (room.bytes < bytes) {
    void *const old = std::exchange(room, {}).memory;
    on_device ? cudaFree(old) : cudaFreeHost(old);
    checkCuda({"grid.h", 0}, on_device ? cudaMalloc(&room.memory, bytes) : cudaMallocHost(&room.memory, bytes),
              "allocate", "the messages of an exchange");
    room = {room.memory, bytes, currentContextId()};
  }
  return room.memory;
}

void systole_choose_gpu(int rank) {
  int gpus = 0;
  checkCuda({"grid.h", 0}, cudaGetDeviceCount(&gpus), "count", "the GPUs");
  checkCuda({"grid.h", 0}, cudaSetDevice(rank % std::max(gpus, 1)), "choose", "a GPU");
}
