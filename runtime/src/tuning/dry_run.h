// A call that is timed, perhaps checked, and then undone, so that the program never sees it.
#pragma once

#include "../call/observer.h"
#include "../plans/stopwatch.h"

namespace systole::detail {

/// What the default's kernels write, for other candidates to be held against.
class Reference {
public:
  bool isTaken() const { return isTaken_; }
  void takeInputs(const CallState &call);
  void takeOutputs(const CallState &call);
  /// Describes the first difference, if there is one.
  std::optional<std::string> compare(const CallState &call);

private:
  struct Output {
    std::string name;
    Address pointer; // of the program's array or variable
    Element element;
    Footprint footprint;
    bool isVariable;
    std::vector<char> bytes = {};   // of the footprint's hull, with zeros in the gaps
    std::vector<char> fetched = {}; // the same of the latest candidate
    double tolerance = 0;
  };

  /// False if the call does not touch those bytes.
  static bool fetch(const CallState &call, const Output &output, std::vector<char> &bytes);

  std::vector<Output> outputs_;
  double largestInput_ = 0;
  bool isTaken_ = false;
};

class DryRun : public Observer {
public:
  /// The results are compared with `reference`, if there is one. The first results become it.
  explicit DryRun(Reference *reference) : reference_(reference) {}

  void beforeKernels(CallState &call) override;
  bool afterKernels(CallState &call) override;

  double seconds = 0;
  std::optional<std::string> difference;

private:
  void undo(const CallState &call);

  struct Backup {
    const ArrayState *array;
    DeviceBuffer buffer;
    Address counterpart; // of the array's pointer
  };

  Reference *reference_;
  std::vector<Backup> backups_;
  std::optional<Stopwatch> stopwatch_;
};

} // namespace systole::detail
