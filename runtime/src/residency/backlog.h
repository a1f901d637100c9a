// The calls of a region that a loop on the host has made, and that have not run yet.
//
// A call that passes its checks, and whose inputs are those that the last one expected, only joins the backlog. When
// something needs an array or a result, the first call is made again for all the steps at once, which merges them.
//
// A loop that tests a residual needs a result in every step. A pass then runs ahead, into second copies of the arrays,
// and keeps the results of all its steps. If the host asks for one step more, that pass stands. If not, the steps that
// it did ask for run from the same input.
#pragma once

#include "../call/state.h"
#include "../grids/halos.h"

#include <systole/steps.h>

#include <map>

namespace systole::detail {

struct Step {
  std::uint64_t launcher;
  int (*invoke)(const void *closure); // calls it again
  std::vector<std::uint64_t> closure;
  std::vector<std::uint64_t> now, next; // its inputs, and those of the call that would follow on from it
  int ahead, warmUp;                    // as for Call::steps
  int plan;                             // how many the call has passed over
  std::vector<LoadedValue> loaded = {};
  std::vector<std::uint64_t> values = {}; // its entry in each series
  GridStep grid = {};
};

class Backlog {
public:
  explicit Backlog(systole_scope &scope) : halos(scope, *this), scope_(scope) {}

  /// For a call that has passed its checks. False if it must run now, and then none is left waiting.
  bool accept(CallState &call);
  /// Ends a call that was accepted.
  void add(CallState &call);

  bool needs(Interval bytes) const;
  bool holdsText() const { return holdsText_; }
  /// Runs the steps that wait. The next call starts afresh.
  void catchUp();
  /// The steps need these bytes too.
  void touch(Interval bytes);
  /// The last step's result is about to be overwritten, or to end.
  void forget(Interval bytes);

  Halos halos;
  // For those:
  const Step *last() const { return last_ ? &*last_ : nullptr; }
  size_t waiting() const { return steps_.size(); }
  std::vector<Step> takeSteps() { return std::exchange(steps_, {}); }
  void run(const Step *first, size_t count);
  void runSteps();

  // For the call that is being made again:
  int count() const { return count_; }
  int plan() const { return replayed_->plan; }
  bool looksAhead() const { return looksAhead_; }
  void recall(const void *object, Index offset, void *value, Index bytes) const;
  std::vector<std::uint64_t> seriesOf(size_t number) const;
  bool isOwed(Address variable) const;
  /// Before it locates its arrays, and after.
  void useImages(CallState &call);
  void lendMirrors(CallState &call) const;
  void keepAhead(CallState &call, const ResultLog &log);

private:
  /// A small array as the steps have read it. The host may change such a one without telling.
  struct Image {
    Address pointer;
    Interval span;
    std::vector<char> bytes;

    void cover(Interval more);
  };
  struct Mirror {
    DeviceBuffer buffer;
    Address home, copy;
    std::vector<Footprint> written;
    bool isCurrent, willBeCurrent; // before the pass that ran ahead, and after it
  };

  bool notes(CallState &call);
  bool notesImage(const CallState &call, const ArrayState &array, size_t number);
  bool replay(const Step &step, int count, bool looksAhead);
  bool handBackAhead();

  systole_scope &scope_;
  std::optional<Step> last_; // of this run of calls that follow on from each other
  int streak_ = 0;
  std::vector<Step> steps_;
  std::vector<Interval> touched_;
  std::map<size_t, std::optional<Image>> images_; // by the number of each array; none for one that is used in place
  bool holdsText_ = false;
  bool isSurveyed_ = false;    // The data decides what the steps touch, as with a list of sources.
  std::vector<Interval> owed_; // the variables that await the last step's results
  bool mayDefer_ = false;

  bool mayLookAhead_ = true;
  size_t stepsAhead_ = 0;
  std::vector<std::uint64_t> results_; // of each of those
  std::map<Address, Mirror> mirrors_;  // by the array's pointer

  const Step *replayed_ = nullptr; // the first of its steps
  int count_ = 1;
  bool looksAhead_ = false;
};

/// Runs the steps that this thread has put off, if they touch these bytes or owe them a result.
void catchUp(Interval bytes = kEverywhere);

} // namespace systole::detail
