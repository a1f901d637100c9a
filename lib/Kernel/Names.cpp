#include "systole/Kernel/Names.h"

#include "Intrinsics.h"
#include "systole/IR/Text.h"

#include <algorithm>

namespace systole {
namespace {

constexpr size_t kLongestName = 48;

/// Keywords, the C library's macros in lower case, and what CUDA and the runtime declare.
constexpr std::string_view kSpoken =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl concept const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace"
    " new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true"
    " try typedef typeid typename typeof union unsigned using virtual void volatile while xor xor_eq"
    " alloca assert errno linux math_errhandling offsetof stderr stdin stdout unix isnan isinf signbit strdupa"
    " blockDim blockIdx dim3 gridDim threadIdx warpSize fabs fabsf fma fmaf"
    " abs advanceRows at discard distance divide elementsOf laneIndex max min modulo offset product surveyGrid verbatim"
    " kAllLanes kCells kPairs kMiddleRows kStaged kSurveyBlock"
    " hull kAllCells kSteps sharedMemory opaque receiveRows Border BorderRows BorderShape Overlapping OverlappedTile"
    " PassShape RowQueue Ring TileShape TileWriter View AllRim Partition Passes Rim RimShape Workspace"
    " Leg Plan Place Timing Own OwnCells Stationary StationaryField StationaryGrid StationaryShape StationaryTile"
    " stationaryPlan kStationaryThreads batchOf awaitLastKernel GridCells"
    " maxPatchThreads maxDepthFor planPasses StepTally StepTotalling ResultLog replayOf this_launcher"
    " combine isWithin kBandThreads kFinishingThreads kLanes kMaxScanThreads Band BandShape Banding Bands Beside"
    " LineReader LineWriter Parts Round Rounds kPartThreads kScatterThreads Scattering"
    " RowTable BinPlace Binning Bins Update kBinningThreads"
    " ScanShape ScanTile Scanning Spread Tally Totalling"
    " Along BandedSums Operand OrderedShapes Packing Pieces Product ProductTile Staged Sums TensorShapes"
    " VectorPlaces chooseTiles isInVectors launchOf requireTensorCores"
    " Bits Extent isLoadable Element Rounding Array Call Cell Cells Index Probe RowReader RowWriter Span Surveyor "
    "Table Threads Tile Tiling "
    "Window ";

bool mayBeTaken(const std::string &name) {
  const auto isUpper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const bool likeMacro = name.size() > 2 && isUpper(name[0]) && (isUpper(name[1]) || name[1] == '_');
  return likeMacro || name.ends_with("_t") || name.starts_with("cuda") || findIntrinsic(name) ||
         kSpoken.find(" " + name + " ") != std::string_view::npos;
}

} // namespace

std::string Names::take(std::string_view wish) {
  const std::string stem = identifierFrom(wish.substr(0, kLongestName));
  for (int &number = ++run_[stem];; ++number) {
    std::string name = number == 1 ? stem : stem + (stem.back() <= '9' ? "_" : "") + std::to_string(number);
    if (mayBeTaken(name))
      name += '_';
    if (taken_.try_emplace(name, stem, number).second)
      return name;
  }
}

void Names::release(const std::string &name) {
  if (const auto entry = taken_.extract(name)) {
    const auto &[stem, number] = entry.mapped();
    run_[stem] = std::min(run_[stem], number - 1);
  }
}

} // namespace systole
