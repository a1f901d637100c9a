#include "subarray.h"

#include "../call/lifetime.h"
#include "../call/memory_kind.h"
#include "../residency/data_scope.h"
#include "../residency/implicit_scope.h"

namespace systole::detail {
namespace {

constexpr const char *kGridArray = "a grid's array";

} // namespace

Index GridBox::cells() const {
  Index product = 1;
  for (const Interval range : along)
    product *= std::max<Index>(range.size(), 0);
  return product;
}

GridBox intersection(GridBox a, const GridBox &b) {
  for (int i = 0; i < 3; ++i)
    a.along[i] = intersection(a.along[i], b.along[i]);
  return a;
}

Footprint Subarray::footprintOf(const GridBox &part) const {
  Range ranges[3];
  Index stride = cellBytes;
  for (int i = 2; i >= 0; stride *= box.along[i--].size())
    ranges[i] = {part.along[i].begin - box.along[i].begin, part.along[i].end - 1 - box.along[i].begin, stride};
  return detail::footprintOf(ranges, 3, cellBytes).value_or(Footprint());
}

void copyCells(Site site, const Subarray &to, const Subarray &from, const GridBox &part) {
  const GridBox both = intersection(intersection(to.box, from.box), part);
  if (both.cells() == 0)
    return;
  const Index rowBytes = both.along[2].size() * to.cellBytes;
  const auto cornerOf = [&](const Subarray &held) {
    return make_cudaPitchedPtr(byteAt(held.memory, held.footprintOf(both).offset),
                               held.box.along[2].size() * held.cellBytes, rowBytes, held.box.along[1].size());
  };
  cudaMemcpy3DParms copy{};
  copy.dstPtr = cornerOf(to);
  copy.srcPtr = cornerOf(from);
  copy.extent = make_cudaExtent(rowBytes, both.along[1].size(), both.along[0].size());
  copy.kind = cudaMemcpyDefault;
  // A single row may be longer than a pitch can be.
  checkCuda(site,
            both.cells() == both.along[2].size()
                ? cudaMemcpyAsync(copy.dstPtr.ptr, copy.srcPtr.ptr, rowBytes, copy.kind, systole_get_stream())
                : cudaMemcpy3DAsync(&copy, systole_get_stream()),
            "copy a part of", kGridArray);
}

bool useOnDevice(Site site, systole_scope *scope, const Subarray &array, const GridBox &known, const GridBox &part,
                 bool writes, const std::function<void(const Subarray &)> &use) {
  const Interval whole = array.addressesOf(known);
  if (isCudaUp() && memoryOf(site, kGridArray, byteAt(0, whole.begin)) != Memory::Host) {
    use(array);
    return true;
  }
  DataScopes &scopes = dataScopes();
  const std::shared_lock lock(scopes.mutex);
  Resident *resident = scopes.holderOf(site, kGridArray, whole);
  if (resident && scope)
    scope->borrowed.add(footprintOf(resident->extent()));
  else if (scope)
    resident = holdWhole(*scope, whole);
  if (!resident)
    return false;
  resident->sendToDevice(site, array.addressesOf(part));
  resident->beginUse(site);
  use({resident->counterpartOf(array.memory), array.box, array.cellBytes});
  resident->endUse(site, array.memory, writes ? Footprints{array.footprintOf(part)} : Footprints{}, {});
  return true;
}

} // namespace systole::detail
