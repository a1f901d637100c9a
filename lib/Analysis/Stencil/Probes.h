// Statements that record cells of the fields in arrays of another shape. The tile or patch that owns a cell stores it.
//
//   for r: traces[t * receivers + r] = u[5 * w + 4 + r]              receivers, around which the rim takes a hole
//   for y, x: coarse[y * m + x] = u[2 * y * n + 2 * x] + ...         a restriction, which the march stores under a mask
//   for y, x: rgb[3 * (y * w + x)] = ...; rgb[3 * (y * w + x) + 1] = ...   channels, which the march stores by rows
//
// See test/differential/probes.c, multigrid.cpp and fused_channels.cpp.
#pragma once

#include "Preconditions.h"

namespace systole {

constexpr int kMaxChannels = 4;

/// Its counters, with the one along the rows last, if all its stores go to a few neighbouring elements for each cell.
std::optional<std::vector<Polynomial>> pixelOf(const Nest &nest);

/// Whether it reads every other cell of an array, or fewer, for each that it stores.
bool subsamples(const Nest &nest, const std::set<Expr> &arrays);

/// Whether the body stores to the element that it reads.
bool isOwnElement(const Access &read, const Body &body);

/// The arrays that nothing else here reads, and that only nests write which subsample the fields, interleave them, or
/// are thin in a time `loop`.
std::set<Expr> findRecords(const std::vector<Launch> &launches, const std::set<size_t> &lists, const Repeat *loop);

/// The access to a field that gives a body its cell: the first store, or else the read with the plainest address.
std::optional<Access> centreOf(const Body &body, const std::function<bool(Expr)> &isField);

/// Throws an Obstacle unless each element of the records is always stored from the same cell.
void requireOwners(Preconditions &preconditions, const Plan &plan, const std::vector<Nest> &nests,
                   const std::set<Expr> &records, Expr step);

} // namespace systole
