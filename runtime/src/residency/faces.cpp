// The faces that an exchange sends go between an array's copy on the device and a message. The host's copy is left
// alone.
#define SYSTOLE_ENABLED 1
#include <systole/faces.h>
#include <systole/host.h>

#include "../call/lifetime.h"
#include "../call/memory_kind.h"
#include "../call/process.h"
#include "data_scope.h"
#include "implicit_scope.h"

using namespace systole;
using namespace systole::detail;

namespace {

constexpr const char *kName = "a grid's array";

void copyFace(Site site, Address array, const systole_face &face, void *packed, bool unpacks) {
  refuseCapture(site, kName);
  const size_t first = (face.first[0] * face.extent[1] + face.first[1]) * face.extent[2] + face.first[2];
  cudaMemcpy3DParms copy{};
  copy.srcPtr =
      make_cudaPitchedPtr(byteAt(array, static_cast<Index>(first)), face.extent[2], face.count[2], face.extent[1]);
  copy.dstPtr = make_cudaPitchedPtr(packed, face.count[2], face.count[2], face.count[1]);
  if (unpacks)
    std::swap(copy.srcPtr, copy.dstPtr);
  copy.extent = make_cudaExtent(face.count[2], face.count[1], face.count[0]);
  copy.kind = cudaMemcpyDefault;
  trace(site, "%s a face, %zu bytes", unpacks ? "unpack" : "pack", face.count[0] * face.count[1] * face.count[2]);
  checkCuda(site, cudaMemcpy3DAsync(&copy, systole_get_stream()), "copy a face of", kName);
  waitForStream(site);
}

void copyFace(Site site, Resident &resident, Address array, const systole_face &face, void *packed, bool unpacks) {
  Range ranges[3];
  Index stride = 1;
  for (int i = 2; i >= 0; stride *= static_cast<Index>(face.extent[i--]))
    ranges[i] = {static_cast<Index>(face.first[i]), static_cast<Index>(face.first[i] + face.count[i] - 1), stride};
  const Footprint bytes = footprintOf(ranges, 3, 1).value_or(Footprint());
  resident.sendToDevice(site, addressesOf(array, bytes.hull()));
  resident.beginUse(site);
  copyFace(site, resident.counterpartOf(array), face, packed, unpacks);
  resident.endUse(site, array, unpacks ? Footprints{bytes} : Footprints{}, {});
}

struct PinnedRoom {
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
  const Interval whole =
      addressesOf(addressOf(array), {0, static_cast<Index>(face->extent[0] * face->extent[1] * face->extent[2])});
  catchUp();
  if (scope)
    returnLent(*scope);
  if (isCudaUp() && memoryOf(site, kName, array) != Memory::Host) {
    copyFace(site, addressOf(array), *face, packed, unpacks != 0);
    return 1;
  }
  DataScopes &scopes = dataScopes();
  std::shared_lock lock(scopes.mutex);
  Resident *resident = scopes.holderOf(site, kName, whole);
  if (resident && scope)
    scope->borrowed.add(footprintOf(resident->extent()));
  else if (scope)
    resident = holdWhole(*scope, whole);
  if (resident) {
    copyFace(site, *resident, addressOf(array), *face, packed, unpacks != 0);
    return 1;
  }
  lock.unlock();
  systole_before_access(scope, array, whole.size(), unpacks);
  return 0;
}

void *systole_room_for_faces(size_t bytes) {
  static thread_local PinnedRoom room;
  const KeptErrno kept;
  if (!isCudaUp() || currentContextId() == 0) // Then no array is on a GPU.
    return nullptr;
  if (room.context != currentContextId()) // A reset has freed it.
    room = {};
  if (room.bytes < bytes) {
    cudaFreeHost(std::exchange(room, {}).memory);
    checkCuda({"grid.h", 0}, cudaMallocHost(&room.memory, bytes), "allocate", "the messages of an exchange");
    room = {room.memory, bytes, currentContextId()};
  }
  return room.memory;
}

void systole_choose_gpu(int rank) {
  int gpus = 0;
  checkCuda({"grid.h", 0}, cudaGetDeviceCount(&gpus), "count", "the GPUs");
  checkCuda({"grid.h", 0}, cudaSetDevice(rank % std::max(gpus, 1)), "choose", "a GPU");
}
