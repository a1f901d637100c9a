// One point of the space that the tuner searches.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace systole {

/// By name: mapping, layout, cuts, cells, steps and the knobs. What is absent is left to the cost model.
/// A layout is an Arrangement. Bit i of the cuts parts nest i + 1 from the next, counting from 1.
using Setting = std::map<std::string, int, std::less<>>;

/// The values of "mapping". Under Fused, nests share kernels where they can, and the numbers are only those kernels'.
enum TunedMapping : std::uint8_t { kSystolicMapping, kParallelMapping, kFusedMapping };

constexpr int kLastCut = 30;

/// Whether the values of this name are amounts, rather than alternatives.
inline bool isAmount(std::string_view name) { return name != "mapping" && name != "layout" && name != "cuts"; }

/// As in "mapping=fused cuts=1,3 cells=4", or "default".
std::string toString(const Setting &setting);
/// Throws std::runtime_error.
Setting parseSetting(std::string_view text);

} // namespace systole
