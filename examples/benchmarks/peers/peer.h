// A peer is a program that does the work of some benchmarks with a library, and prints its speeds.
#pragma once

#include "../programs/program.h"

inline void printSpeed(const char *benchmark, const char *library, double cellsPerSecond) {
  std::printf(R"({"benchmark": "%s", "peer": "%s", "cells": %g})"
              "\n",
              benchmark, library, cellsPerSecond);
}
