#include "systole/Symbolic/Sequencing.h"

#include "systole/IR/Build.h"
#include "systole/IR/Polynomial.h"

namespace systole {

void Sequencing::enter(bool operandsAreUnordered) {
  const bool isOperand = !open_.empty() && open_.back().operandsAreUnordered;
  open_.push_back({reads_.size(), writes_.size(), nextAge(), operandsAreUnordered, isOperand,
                   isOperand || (!open_.empty() && open_.back().isWatched)});
}

void Sequencing::enterBody() {
  open_.push_back({reads_.size(), writes_.size(), nextAge(), false, false, !open_.empty() && open_.back().isWatched});
}

Expr Sequencing::leave() {
  const Open ended = open_.back();
  open_.pop_back();
  if (!ended.isWatched) {
    reads_.resize(ended.reads);
    writes_.resize(ended.writes);
    return {};
  }
  const Open &parent = open_.back();
  const auto isItsOwn = [&](const Access &write) {
    return write.place.base.is(Op::Local) && write.place.base->age >= (ended.isOperand ? parent : ended).firstAge;
  };
  writes_.erase(std::remove_if(writes_.begin() + static_cast<std::ptrdiff_t>(ended.writes), writes_.end(), isItsOwn),
                writes_.end());
  if (!ended.isOperand)
    return {};
  const std::span<const Access> reads = reads_, writes = writes_;
  const auto earlierWrites = writes.first(ended.writes).subspan(parent.writes),
             ownWrites = writes.subspan(ended.writes);
  for (const auto &[changes, uses] : {std::pair(ownWrites, reads.first(ended.reads).subspan(parent.reads)),
                                      {ownWrites, earlierWrites},
                                      {earlierWrites, reads.subspan(ended.reads)}})
    if (const Expr object = overlapOf(changes, uses))
      return object;
  return {};
}

void Sequencing::note(Expr pointer, Type type, bool writes) {
  if (open_.empty() || !open_.back().isWatched || pointer.is(Op::Select))
    return;
  const Address place = pointer.is(Op::Member) ? Address{pointer[0], index(pointer->value)} : split(pointer);
  (writes ? writes_ : reads_).push_back({place, bytesOf(type)});
}

Expr Sequencing::overlapOf(std::span<const Access> writes, std::span<const Access> others) {
  for (const Access &write : writes)
    for (const Access &other : others) {
      if (other.place.base != write.place.base)
        continue;
      const auto gap = toPolynomial(other.place.bytes - write.place.bytes, 64).asConstant();
      if (!gap || (*gap < write.bytes && -*gap < other.bytes))
        return write.place.base;
    }
  return {};
}

} // namespace systole
