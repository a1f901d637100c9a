// A grid runs on one host thread, but grids launched by different threads may share memory.
#pragma once

#include <type_traits>

namespace systole::emulator {

template <class T, class Update> T updateAtomically(T *address, Update update) {
  T old, next;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  do
    next = update(old);
  while (!__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return old;
}

} // namespace systole::emulator

// common_type_t keeps the value out of deduction, so that it converts as it does for CUDA's overloads.
template <class T> T atomicAdd(T *address, std::common_type_t<T> value) {
  return systole::emulator::updateAtomically(address, [value](T old) { return old + value; });
}

template <class T> T atomicMin(T *address, std::common_type_t<T> value) {
  return systole::emulator::updateAtomically(address, [value](T old) { return value < old ? value : old; });
}

template <class T> T atomicMax(T *address, std::common_type_t<T> value) {
  return systole::emulator::updateAtomically(address, [value](T old) { return old < value ? value : old; });
}

template <class T> T atomicAnd(T *address, std::common_type_t<T> value) {
  return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);
}

template <class T> T atomicOr(T *address, std::common_type_t<T> value) {
  return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
}

template <class T> T atomicXor(T *address, std::common_type_t<T> value) {
  return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);
}
