#include "systole/IR/Recurrence.h"

#include "systole/IR/Build.h"
#include "systole/IR/Rewrite.h"

#include <algorithm>

namespace systole {

bool Accumulation::rounds() const {
  return std::ranges::any_of(parts, [](const Part &part) {
    return isFloat(part.left.type()) &&
           (!collect(part.combined, Op::Add).empty() || !collect(part.combined, Op::Mul).empty());
  });
}
namespace {

void include(std::vector<Expr> &all, const std::vector<Carry> &carries, bool withNext) {
  for (const Carry &carry : carries) {
    all.push_back(carry.initial);
    if (withNext)
      all.push_back(carry.next);
    if (carry.home)
      all.insert(all.end(), {carry.home->array, carry.home->bytes, carry.home->guard});
  }
}

} // namespace

int bytesOf(const Accumulation &accumulation) {
  int bytes = 0, alignment = 4;
  for (const Accumulation::Part &part : accumulation.parts) {
    const int size = std::max(bytesOf(part.left.type()), 4);
    bytes = (bytes + size - 1) / size * size + size;
    alignment = std::max(alignment, size);
  }
  return (bytes + alignment - 1) / alignment * alignment;
}

int sharedBytesOf(const Wavefront &wavefront) {
  int bytes = 0;
  for (const Wavefront::Input &input : wavefront.inputs)
    bytes += (wavefront.ahead + 1) * (32 + *input.lines.rbegin() - *input.lines.begin()) * bytesOf(input.type);
  for (const Wavefront::Output &output : wavefront.outputs)
    bytes += 2 * (32 + output.depth()) * bytesOf(output.type);
  return bytes * (wavefront.chunk + 1);
}

std::vector<Expr> expressionsOf(const Accumulation &accumulation) {
  std::vector<Expr> all = accumulation.after;
  include(all, accumulation.carries, false);
  return all;
}

std::vector<Expr> expressionsOf(const Scan &scan) {
  std::vector<Expr> all = expressionsOf(scan.body);
  for (const std::vector<Expr> *more : {&scan.terms, &scan.accumulation.after})
    all.insert(all.end(), more->begin(), more->end());
  include(all, scan.accumulation.carries, true);
  return all;
}

std::vector<Expr> expressionsOf(const Wavefront &wavefront) {
  std::vector<Expr> all = expressionsOf(wavefront.body);
  for (const Wavefront::Output &output : wavefront.outputs)
    all.push_back(output.value);
  include(all, wavefront.carries, true);
  return all;
}

Expr bitsDiffer(Expr a, Expr b) {
  const auto bits = [](Expr e) {
    return isFloat(e.type()) ? intern(Op::Call, integerType(bytesOf(e.type()), false), {e}, 0, "bit_cast") : e;
  };
  return binary(Op::Ne, bits(a), bits(b));
}

Store Carry::storeHome(Expr first, Expr last) const {
  Store store = home.value();
  store.value = last;
  if (mayBeUntouched)
    store.guard = both(store.guard, bitsDiffer(first, last));
  return store;
}

} // namespace systole
