#include "live_out.h"

#include "../residency/implicit_scope.h"
#include "../residency/residence.h"
#include "../verify/verification.h"
#include "stream.h"
#include "transfer.h"

#include <cstring>

namespace systole::detail {
namespace {

/// Gaps up to this many bytes cost less to copy than to close.
constexpr Index kCheapBytes = 4096;

bool crossesToHost(const LiveOut &liveOut) { return liveOut.temporary && liveOut.memory != Memory::Device; }

/// The loop may never have assigned a variable whose value is what it was, and then the variable need not even exist.
bool hasChanged(const std::optional<std::uint64_t> &before, const void *value, Index bytes) {
  return !before || bytes > Index{sizeof *before} || std::memcmp(&*before, value, bytes) != 0;
}

void store(Site site, const char *name, void *target, const void *value, Index bytes) {
  checkCuda(site, cudaMemcpyAsync(target, value, bytes, cudaMemcpyDefault, systole_get_stream()), "store", name);
}

Interval bytesOf(const Result &result) { return addressesOf(result.value, {0, result.variable.size()}); }

/// In one copy: straight from their array if they lie close together in it, or else packed first.
void deliver(Site site, const std::vector<Result> &results) {
  const Result &first = results.front();
  Interval all;
  Index packedBytes = 0;
  bool scattered = false;
  for (const Result &result : results) {
    scattered |= result.array != first.array;
    all = hull(all, bytesOf(result));
    packedBytes += result.variable.size();
  }
  scattered |= all.size() > packedBytes + kCheapBytes;
  const auto forEachResult = [&](const auto &action) {
    Index packedAt = 0;
    for (const Result &result : results)
      action(result, scattered ? std::exchange(packedAt, packedAt + result.variable.size())
                               : bytesOf(result).begin - all.begin);
  };

  DeviceBuffer packed;
  if (scattered) {
    packed = DeviceBuffer(site, "results", packedBytes);
    forEachResult([&](const Result &result, Index at) {
      store(site, result.name, byteAt(packed.address(), at), byteAt(result.value, 0), result.variable.size());
    });
  }
  std::vector<char> values(scattered ? packedBytes : all.size());
  trace(site, "copy-out %s%s, %zu bytes", first.name, results.size() > 1 ? " and others" : "", values.size());
  fetch(site, first.name, values.data(), scattered ? packed.get() : byteAt(0, all.begin),
        static_cast<Index>(values.size()));
  forEachResult([&](const Result &result, Index at) {
    if (hasChanged(result.before, &values[at], result.variable.size()))
      std::memcpy(byteAt(0, result.variable.begin), &values[at], result.variable.size());
  });
}

std::vector<Result> resultsOf(const CallState &call) {
  std::vector<Result> results;
  for (const LiveOut &liveOut : call.liveOuts)
    if (crossesToHost(liveOut)) {
      ArrayState &array = *liveOut.temporary;
      if (!array.sharedBuffer)
        array.sharedBuffer = std::make_shared<const DeviceBuffer>(std::move(array.buffer));
      results.push_back({liveOut.name, addressesOf(liveOut.variable, liveOut.bytes()), array.sharedBuffer,
                         addressOf(byteAt(array.device, liveOut.offset)), liveOut.before});
    }
  return results;
}

auto isFor(Interval bytes) {
  return [bytes](const Result &result) { return !intersection(result.variable, bytes).empty(); };
}

} // namespace

bool mayDefer(const CallState &call) {
  const auto mayWait = [&](const LiveOut &liveOut) {
    const std::vector<Address> &deferrable = call.scope->deferrable;
    return !crossesToHost(liveOut) || std::count(deferrable.begin(), deferrable.end(), liveOut.variable) != 0;
  };
  return call.scope && std::all_of(call.liveOuts.begin(), call.liveOuts.end(), mayWait) &&
         !Verification::isRequested() && !isCapturing(call.site);
}

void fetchResults(const CallState &call) {
  if (call.scope)
    for (const LiveOut &liveOut : call.liveOuts)
      discardDeferred(*call.scope, addressesOf(liveOut.variable, liveOut.bytes()));
  const std::vector<Result> results = resultsOf(call);
  if (results.empty())
    return;
  if (mayDefer(call))
    call.scope->deferred.insert(call.scope->deferred.end(), results.begin(), results.end());
  else
    deliver(call.site, results);
}

void deliverDeferred(systole_scope &scope, Interval bytes) {
  if (std::none_of(scope.deferred.begin(), scope.deferred.end(), isFor(bytes)))
    return;
  deliver(scope.site, scope.deferred);
  scope.deferred.clear();
}

void discardDeferred(systole_scope &scope, Interval bytes) {
  scope.deferred.erase(std::remove_if(scope.deferred.begin(), scope.deferred.end(), isFor(bytes)),
                       scope.deferred.end());
}

void deliverLiveOuts(const CallState &call) {
  for (const LiveOut &liveOut : call.liveOuts) {
    char *variable = byteAt(liveOut.variable, 0);
    if (!liveOut.temporary && !hasChanged(liveOut.before, liveOut.value, liveOut.element.bytes))
      continue;
    if (liveOut.memory != Memory::Device) {
      if (!liveOut.temporary)
        std::memcpy(variable, liveOut.value, liveOut.element.bytes);
      hostWrote(call, addressesOf(liveOut.variable, liveOut.bytes()));
      continue;
    }
    if (!liveOut.temporary)
      refuseCapture(call.site, liveOut.name);
    const void *value = liveOut.temporary ? byteAt(liveOut.temporary->device, liveOut.offset) : liveOut.value;
    if (std::uint64_t now = 0; liveOut.temporary && liveOut.before) {
      fetch(call.site, liveOut.name, &now, value, liveOut.element.bytes);
      if (now == liveOut.before)
        continue;
    }
    store(call.site, liveOut.name, variable, value, liveOut.element.bytes);
    if (!liveOut.temporary) {
      trace(call.site, "copy-in %s, %" PRId64 " bytes", liveOut.name, liveOut.element.bytes);
      waitForStream(call.site);
    }
  }
}

} // namespace systole::detail
