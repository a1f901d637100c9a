// What --dump can print, in the order of lib/Driver/Pipeline.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace systole {

enum class Dump : std::uint8_t {
  Region,
  RotatingBuffers,
  OpenFolds,
  Appends,
  HoistSizes,
  SplitFlatLoops,
  Pitches,
  Gathers,
  Windows,
  UnrollFolds,
  ChosenReads,
  Transformed,
  Analysis,
  PlainForm,
  Contractions,
  Schedule,
  StartCarries,
  ShareLaunches,
  SideBySide,
  Alternatives,
  Dataflow,
  Plan,
  Lowered,
  Simplify,
  RemoveUnused,
  CleanUp,
  SpellConstants,
  DropCasts,
  NameValues,
  CutChains,
  Kernel,
};

struct DumpName {
  Dump dump;
  std::string_view name, description;
};

inline constexpr std::array kDumps = {
    DumpName{Dump::Region, "region", "loops and stores, from the front end"},
    DumpName{Dump::RotatingBuffers, "rotating-buffers", "with swapped buffers as rings"},
    DumpName{Dump::OpenFolds, "open-folds", "with long sums outside any nest as loops"},
    DumpName{Dump::Appends, "appends", "with the cells numbered that go into a list"},
    DumpName{Dump::HoistSizes, "hoist-sizes", "with sizes in memory read by the host"},
    DumpName{Dump::SplitFlatLoops, "split-flat-loops", "with a loop over w * h cells as two"},
    DumpName{Dump::Pitches, "pitches", "with pitches counted in elements"},
    DumpName{Dump::Gathers, "gathers", "with scattered convolutions and fluxes as gathers"},
    DumpName{Dump::Windows, "windows", "a copy for each common size of a window"},
    DumpName{Dump::UnrollFolds, "unroll-folds", "with irregular tap loops written out"},
    DumpName{Dump::ChosenReads, "chosen-reads", "with a read for each neighbour that the data may choose"},
    DumpName{Dump::Transformed, "transformed", "with FMAs placed"},
    DumpName{Dump::Analysis, "analysis", "footprints, checks and launches"},
    DumpName{Dump::PlainForm, "plain-form", "with strides guessed, planes as arrays and no row buffers, if it has any"},
    DumpName{Dump::Contractions, "contractions", "with products found, for each layout that is tried"},
    DumpName{Dump::Schedule, "schedule", "with mappings and fusion, likewise"},
    DumpName{Dump::StartCarries, "start-carries", "without launches that only start a sum, likewise"},
    DumpName{Dump::ShareLaunches, "share-launches", "with thin nests as parts of one kernel, likewise"},
    DumpName{Dump::SideBySide, "side-by-side", "with launches that may run at once, likewise"},
    DumpName{Dump::Alternatives, "alternatives", "with other ways to run each kernel, likewise"},
    DumpName{Dump::Dataflow, "dataflow", "the interior, as taps of streams"},
    DumpName{Dump::Plan, "plan", "each plan that the launcher chooses between"},
    DumpName{Dump::Lowered, "lowered", "a region's kernels and launcher, as first built"},
    DumpName{Dump::Simplify, "simplify", "with integers and tests simplified"},
    DumpName{Dump::RemoveUnused, "remove-unused", "without unused variables"},
    DumpName{Dump::CleanUp, "clean-up", "without empty blocks and needless temporaries"},
    DumpName{Dump::SpellConstants, "spell-constants", "with large integers made readable"},
    DumpName{Dump::DropCasts, "drop-casts", "without casts that C makes anyway"},
    DumpName{Dump::NameValues, "name-values", "with temporaries named for their use"},
    DumpName{Dump::CutChains, "cut-chains", "without the chains of initialisers that stall nvcc"},
    DumpName{Dump::Kernel, "kernel", "the CUDA file"},
};

} // namespace systole
