// Times and checks one benchmark, and prints a line of JSON for each result.
#pragma once

#include "benchmark.h"

#include <cstdio>
#include <stdexcept>

struct Options {
  bool peers = true, once = false;
  std::string variant; // empty for all
};

/// The variants that the options ask for. Throws std::runtime_error if there is none.
template <class L> std::vector<Variant<L>> chosenVariants(const Builds<L> &builds, const Options &options) {
  std::vector<Variant<L>> chosen = builds.variants;
  if (!options.variant.empty())
    std::erase_if(chosen, [&](const Variant<L> &variant) { return variant.name != options.variant; });
  if (chosen.empty())
    throw std::runtime_error("no variant is called " + options.variant);
  return chosen;
}

/// `wrong` counts the elements that are not the original loop's, and `different` those that are not the baseline's.
inline void printResult(const Benchmark &benchmark, const std::string &variant, double seconds, size_t wrong,
                        unsigned long long different) {
  std::printf(R"({"benchmark": "%s", "variant": "%s", "seconds": %g, "wrong": %zu, "different": %llu})"
              "\n",
              benchmark.name.c_str(), variant.c_str(), seconds, wrong, different);
}

inline void printPeer(const Benchmark &benchmark, const std::string &name, double cellsPerSecond) {
  std::printf(R"({"benchmark": "%s", "peer": "%s", "cells": %g})"
              "\n",
              benchmark.name.c_str(), name.c_str(), cellsPerSecond);
}

template <class T>
void measure(const Benchmark &benchmark, const Builds<Recurrence<T>> &builds, const Options &options);
void measure(const Benchmark &benchmark, const Builds<Krylov> &builds, const Options &options);
template <class T> void measure(const Benchmark &benchmark, const Builds<Pipeline<T>> &builds, const Options &options);
void measure(const Benchmark &benchmark, const Builds<Layer> &builds, const Options &options);
