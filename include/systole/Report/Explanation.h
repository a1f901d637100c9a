// The one value from which the text of --explain, its JSON and the page are made.
#pragma once

#include "systole/Schedule/Prediction.h"

#include <map>
#include <set>
#include <variant>

namespace systole {

/// A line below a kernel or a region. Without a key, it continues the one before.
struct Detail {
  std::string key, text;
};

enum class Source : std::uint8_t { Register, Shuffle, Shared, Global, Argument, Constant };

/// Where a cell finds what it reads of one array or variable.
struct Reads {
  enum Supply : std::uint8_t { Direct, Loaded, Queued, Computed }; // how values get to registers or shared memory

  std::string array;
  Supply supply = Direct;
  std::map<Source, double> counts = {}; // for each cell, on average over a lane's cells
};

/// A place relative to a cell: along the lanes, and along the march.
struct Neighbour {
  int lane, march;
  auto operator<=>(const Neighbour &) const = default;
};

/// What a drawing needs of a systolic schedule.
struct MarchShape {
  struct Stream {
    std::string array;
    bool isComputed = false;
    int own = 1, left = 0, right = 0; // elements of a row in a lane, and those that it takes from others
    int lead = 0;                     // its row r + lead arrives in the step that stores row r
    int held = 0, shuffledAge = 0;    // in steps
    std::set<Neighbour> taps = {};    // in elements, and in rows in marching order

    bool operator==(const Stream &) const = default;
  };

  std::string laneAxis, marchAxis; // The second is empty in 1D.
  int direction = 1, cells = 1, steps = 1;
  int haloLanesBefore = 0, haloLanesAfter = 0; // which store nothing
  std::vector<Stream> streams = {};
  std::string stored = {}, middleAxis = {};
};

struct ScanShape {
  std::string carried, axis;
  int cells;
};

struct WavefrontShape {
  std::string lineAxis, cellAxis;
  int skew;
  std::set<Neighbour> uses; // the results that a cell needs, in lanes and in steps
};

struct KernelFacts {
  enum Role : std::uint8_t {
    Main,
    Fallback,  // runs where a fused kernel does not apply, and for the time steps that remain
    Conversion // between layouts, and so no nest of the source's
  };

  Role role = Main;
  std::string mapping = {};
  std::vector<unsigned> lines = {};                          // of its nests
  std::set<unsigned> sourceLines = {};                       // of all their loops and statements
  std::map<std::string, std::vector<std::string>> axes = {}; // the counters that have each job
  std::vector<std::pair<std::string, int>> schedule = {};    // numbers, under the names of clauses and knobs
  std::vector<Reads> reads = {};
  std::optional<Prediction> prediction = {};
  std::string whyNotFused = {}, whyNotMerged = {};
  std::vector<Detail> details = {}; // all of the above in words, and more
  std::variant<std::monostate, MarchShape, ScanShape, WavefrontShape> shape = {};

  std::string name = {};
  std::vector<std::string> helpers = {};      // the kernels that survey before it, or finish after it
  std::vector<std::string> alternatives = {}; // the kernels of its other plans
  std::string code = {};                      // of all these, not yet broken into lines
};

/// What happens to an array that is in host memory, and not resident.
struct ArrayFacts {
  std::string name, type;
  bool isCopiedIn, isCopiedOut, isArgument;
};

struct LayoutFacts {
  std::vector<std::string> arrays;
  std::string arrangement, description;
};

struct NestFacts {
  unsigned line;
  size_t kernel; // among its variant's
  std::vector<std::string> reads, writes;
  std::set<size_t> sources = {}; // the earlier nests of the step that write what it reads
};

/// All that is launched for one step of a time loop, or else for a call.
struct Totals {
  std::string counter = {}; // of the time loop, unless that stays on the host
  bool isStep = false;
  unsigned line = 0;
  bool leavesOutLoops = false; // time loops within it, which have totals of their own
  bool assumesOneSize = false; // Its nests have different bounds, and are counted as if their cells were as many.
  double launches = 0;
  // For each cell of the grid. The least is that of one kernel which takes one step.
  std::optional<double> bytes = {}, leastBytes = {};
  std::vector<NestFacts> nests = {};
};

struct VariantFacts {
  std::string when, fp;
  std::vector<KernelFacts> kernels = {};
  std::vector<Totals> totals = {};
  std::vector<ArrayFacts> arrays = {};
  std::vector<LayoutFacts> layouts = {};
  std::vector<std::string> exclusive = {}; // what must overlap nothing else
  std::vector<std::string> fallbacks = {}; // the other reasons for which a call runs on the host
  std::vector<Detail> details = {};
};

struct HostNote {
  unsigned line;
  std::string text;
};

struct RegionFacts {
  std::string file, function;
  unsigned line;
  std::string symbol; // of its launcher
  std::vector<VariantFacts> variants = {};
  std::vector<HostNote> host = {};
};

struct Explanation {
  const Target *target = nullptr; // of the predictions; null if there is no region
  std::vector<RegionFacts> regions;
};

std::string asText(const Explanation &explanation);
std::string asJson(const Explanation &explanation);

} // namespace systole
