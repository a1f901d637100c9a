// The harness's own kernels, for float, double and, but for the FMA ceiling, uint8_t.
#pragma once

#include "device.h"

/// Fills with values in [0, 1], or with any bytes. The same seed gives the same values.
template <class T> void fillRandom(Buffer<T> &buffer, unsigned seed);

/// The number of elements whose bits differ, or that are NaN.
template <class T> unsigned long long countDifferent(const Buffer<T> &a, const Buffer<T> &b);

void launchEmptyKernel();

/// The arithmetic ceiling.
template <class T> double fmasPerSecond();
