#include "handback.h"

#include "implicit_scope.h"
#include "residence.h"
#include "stream.h"
#include "transfer.h"
#include "verification.h"

#include <cstring>

namespace systole::detail {
namespace {

/// Gaps up to this many bytes cost less to copy than to close.
constexpr Index kCheapBytes = 4096;

bool crossesToHost(const Handback &handback) { return handback.temporary && handback.memory != Memory::Device; }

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
  for (const Handback &handback : call.handbacks)
    if (crossesToHost(handback)) {
      ArrayState &array = *handback.temporary;
      if (!array.sharedBuffer)
        array.sharedBuffer = std::make_shared<const DeviceBuffer>(std::move(array.buffer));
      results.push_back({handback.name, addressesOf(handback.variable, handback.bytes()), array.sharedBuffer,
                         addressOf(byteAt(array.device, handback.offset)), handback.before});
    }
  return results;
}

bool mayDefer(const CallState &call) {
  const auto mayWait = [&](const Handback &handback) {
    const std::vector<Address> &deferrable = call.scope->deferrable;
    return !crossesToHost(handback) || std::count(deferrable.begin(), deferrable.end(), handback.variable) != 0;
  };
  return call.scope && std::all_of(call.handbacks.begin(), call.handbacks.end(), mayWait) &&
         !Verification::isRequested() && !isCapturing(call.site);
}

auto isFor(Interval bytes) {
  return [bytes](const Result &result) { return !intersection(result.variable, bytes).empty(); };
}

} // namespace

void fetchResults(const CallState &call) {
  if (call.scope)
    for (const Handback &handback : call.handbacks)
      discardDeferred(*call.scope, addressesOf(handback.variable, handback.bytes()));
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

void deliverHandbacks(const CallState &call) {
  for (const Handback &handback : call.handbacks) {
    char *variable = byteAt(handback.variable, 0);
    if (!handback.temporary && !hasChanged(handback.before, handback.value, handback.element.bytes))
      continue;
    if (handback.memory != Memory::Device) {
      if (!handback.temporary)
        std::memcpy(variable, handback.value, handback.element.bytes);
      hostWrote(call, addressesOf(handback.variable, handback.bytes()));
      continue;
    }
    if (!handback.temporary)
      refuseCapture(call.site, handback.name);
    const void *value = handback.temporary ? byteAt(handback.temporary->device, handback.offset) : handback.value;
    if (std::uint64_t now = 0; handback.temporary && handback.before) {
      fetch(call.site, handback.name, &now, value, handback.element.bytes);
      if (now == handback.before)
        continue;
    }
    store(call.site, handback.name, variable, value, handback.element.bytes);
    if (!handback.temporary) {
      trace(call.site, "copy-in %s, %" PRId64 " bytes", handback.name, handback.element.bytes);
      waitForStream(call.site);
    }
  }
}

} // namespace systole::detail
