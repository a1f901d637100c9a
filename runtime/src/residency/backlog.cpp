#include "backlog.h"

#include "../call/changed.h"
#include "../call/observer.h"
#include "../call/original.h"
#include "../call/process.h"
#include "../call/stream.h"
#include "../call/strided_copy.h"
#include "../call/transfer.h"
#include "implicit_scope.h"
#include "residence.h"

namespace systole::detail {
namespace {

constexpr size_t kMaxSteps = 240; // The GPU idles while the first so many gather.
constexpr Index kMaxImageBytes = 1 << 20;

bool overlaps(Interval a, Interval b) { return !intersection(a, b).empty(); }

constexpr int kStepsToSurvey = 3; // Each buffer of a ring has then had each role.

bool anyOverlaps(const std::vector<Interval> &all, Interval bytes) {
  return std::any_of(all.begin(), all.end(), [&](Interval some) { return overlaps(some, bytes); });
}

void include(std::vector<Interval> &all, Interval bytes) {
  const auto near = std::find_if(all.begin(), all.end(),
                                 [&](Interval some) { return some.begin <= bytes.end && bytes.begin <= some.end; });
  if (near == all.end())
    all.push_back(bytes);
  else
    *near = hull(*near, bytes);
}

} // namespace

void Backlog::Image::cover(Interval more) {
  const Interval all = hull(span, more);
  bytes.insert(bytes.begin(), span.empty() ? 0 : span.begin - all.begin, 0);
  bytes.resize(all.size());
  span = all;
}

bool Backlog::notesImage(const CallState &call, const ArrayState &array, size_t number) {
  const Interval span = array.span();
  std::optional<Image> &image = images_.try_emplace(number, Image{array.pointer, {}, {}}).first->second;
  if (!image || image->pointer != array.pointer || hull(image->span, span).size() > kMaxImageBytes)
    return false;
  bringToHost(call, array.addresses());
  std::vector<char> now(span.size());
  if (array.certain.contains(span))
    std::memcpy(now.data(), byteAt(array.pointer, span.begin), now.size());
  else
    readWhatExists(call.site, array.name, now.data(), byteAt(array.pointer, span.begin), span.size());
  if (const Interval known = intersection(image->span, span);
      !known.empty() &&
      std::memcmp(&now[known.begin - span.begin], &image->bytes[known.begin - image->span.begin], known.size()) != 0)
    return false;
  image->cover(span);
  std::copy(now.begin(), now.end(), image->bytes.begin() + (span.begin - image->span.begin));
  return true;
}

/// False if the call cannot wait, or not along with those that do.
bool Backlog::notes(CallState &call) {
  for (const LiveOut &liveOut : call.liveOuts)
    if (liveOut.memory != Memory::Host || anyOverlaps(touched_, addressesOf(liveOut.variable, liveOut.bytes())))
      return false;
  size_t number = 0;
  for (const ArrayState &array : call.arrays) {
    ++number;
    if (array.isTemporary() || !array.touched() || array.isImage)
      continue;
    if (array.mayReadUndeclared() && array.memory != Memory::Host && !array.isScattered)
      return false; // No survey would tell what it reads.
    isSurveyed_ |= array.mayReadUndeclared();
    const bool isSmall = array.memory != Memory::Device && array.span().size() <= kMaxBytesOfAVariable;
    if (isSmall || (array.memory == Memory::Host && array.kind == Array::Weights)) {
      if (array.memory != Memory::Host || array.pinned != 0 || !array.written.empty() || array.mayReadUndeclared() ||
          anyOverlaps(touched_, array.addresses()) || !notesImage(call, array, number))
        return false;
      continue;
    }
    if (images_[number])
      return false;
    include(touched_, array.addresses());
    holdsText_ |= array.element.bytes == 1;
  }
  return true;
}

bool Backlog::accept(CallState &call) {
  const Step *step = Verification::isRequested() || Observer::current || isInOriginal() ? nullptr : call.step.get();
  if (!step || !last_ || last_->launcher != step->launcher || last_->plan != step->plan || last_->next != step->now ||
      !halos.admitStep() || !notes(call)) {
    catchUp();
    if (!step || !notes(call)) {
      catchUp();
      return false;
    }
  }
  thisThread().backlog = this;
  last_ = *step;
  // A pass that runs ahead must touch nothing that the loop has not touched already.
  if (step->ahead > 0 && (streak_++ < step->warmUp || !mayLookAhead_ || isSurveyed_))
    return false;
  // The first steps find out what a list touches, while the original loop can still run instead.
  if (isSurveyed_ && streak_++ < kStepsToSurvey)
    return false;
  borrowResidents(call);
  halos.noteStep(*step);
  return true;
}

void Backlog::add(CallState &call) {
  Step &step = steps_.emplace_back(std::move(*call.step));
  step.loaded.assign(call.loaded.begin(), call.loaded.end());
  std::vector<Interval> owed;
  for (const LiveOut &liveOut : call.liveOuts) {
    discardDeferred(scope_, addressesOf(liveOut.variable, liveOut.bytes()));
    if (liveOut.temporary)
      owed.push_back(addressesOf(liveOut.variable, liveOut.bytes()));
  }
  owed_ = std::move(owed);
  mayDefer_ = mayDefer(call);
  if (step.ahead > 0 ? !handBackAhead() : steps_.size() == kMaxSteps || (!owed_.empty() && !mayDefer_))
    runSteps();
}

bool Backlog::handBackAhead() {
  if (steps_.size() > stepsAhead_) {
    steps_.erase(steps_.begin(), steps_.end() - 1);
    for (auto &[pointer, mirror] : mirrors_)
      mirror.isCurrent = mirror.willBeCurrent;
    stepsAhead_ = 0;
    replay(steps_[0], steps_[0].ahead, true);
    mayLookAhead_ = stepsAhead_ > 0 && results_.size() == stepsAhead_ * owed_.size();
    if (!mayLookAhead_)
      return false;
  }
  const std::uint64_t *result = &results_[(steps_.size() - 1) * owed_.size()];
  for (const Interval variable : std::exchange(owed_, {}))
    std::memcpy(byteAt(0, variable.begin), result++, variable.size());
  return true;
}

bool Backlog::replay(const Step &step, int count, bool looksAhead) {
  std::vector<Address> deferrable;
  for (const Interval variable : mayDefer_ ? owed_ : std::vector<Interval>{})
    deferrable.push_back(variable.begin);
  const Changed theirs(scope_.deferrable, std::move(deferrable));
  const Changed hidden(thisThread().backlog, static_cast<Backlog *>(nullptr));
  const Changed named(thisThread().namedScope, &scope_);
  const Changed again(scope_.isReplaying, true);
  replayed_ = &step;
  count_ = count;
  looksAhead_ = looksAhead;
  return step.invoke(step.closure.data()) != 0;
}

void Backlog::run(const Step *first, size_t count) {
  // Steps that pass their checks one by one may fail them together.
  if (count > 0 && !replay(*first, static_cast<int>(count), false))
    for (const Step *step = first; step < first + count; ++step)
      if (!replay(*step, 1, false))
        raiseError(scope_.site, "a step that was put off can no longer run on the GPU");
}

void Backlog::runSteps() {
  const std::vector<Step> steps = takeSteps();
  stepsAhead_ = 0;
  for (const auto &[pointer, mirror] : std::exchange(mirrors_, {}))
    for (const Footprint &footprint : mirror.isCurrent ? mirror.written : std::vector<Footprint>{})
      checkCuda(scope_.site,
                copyFootprint(mirror.home, mirror.copy, footprint, cudaMemcpyDefault, systole_get_stream()), "restore",
                "an array");
  if (halos.areDeep())
    halos.finish(steps);
  else
    run(steps.data(), steps.size());
  owed_.clear();
  images_.clear();
}

void Backlog::catchUp() {
  if (thisThread().backlog == this)
    thisThread().backlog = nullptr;
  last_.reset();
  touched_.clear();
  streak_ = 0;
  holdsText_ = isSurveyed_ = false;
  mayLookAhead_ = true;
  runSteps();
}

bool Backlog::needs(Interval bytes) const { return anyOverlaps(touched_, bytes) || anyOverlaps(owed_, bytes); }

void Backlog::touch(Interval bytes) {
  if (last_)
    include(touched_, bytes);
}

void Backlog::forget(Interval bytes) {
  owed_.erase(std::remove_if(owed_.begin(), owed_.end(), [&](Interval some) { return overlaps(some, bytes); }),
              owed_.end());
}

void Backlog::recall(const void *object, Index offset, void *value, Index bytes) const {
  for (const LoadedValue &loaded : replayed_->loaded)
    if (loaded.object == addressOf(object) && loaded.bytes.offset == offset && loaded.bytes.runBytes == bytes)
      std::memcpy(value, &loaded.bits, bytes);
}

std::vector<std::uint64_t> Backlog::seriesOf(size_t number) const {
  std::vector<std::uint64_t> series(count_);
  std::transform(replayed_, replayed_ + count_, series.begin(), [&](const Step &step) { return step.values[number]; });
  return series;
}

bool Backlog::isOwed(Address variable) const {
  return !looksAhead_ && anyOverlaps(owed_, addressesOf(variable, {0, 1}));
}

void Backlog::useImages(CallState &call) {
  size_t number = 0;
  for (ArrayState &array : call.arrays) {
    const auto found = images_.find(++number);
    if (found == images_.end() || !found->second)
      continue;
    Image &image = *found->second;
    image.cover(hull(array.span(), hull(array.maybeRead)));
    array.pointer = addressOf(byteAt(addressOf(image.bytes.data()), -image.span.begin));
    array.isImage = true;
  }
}

void Backlog::lendMirrors(CallState &call) const {
  for (ArrayState &array : call.arrays)
    if (const auto found = mirrors_.find(array.pointer); found != mirrors_.end() && array.touched()) {
      const Mirror &mirror = found->second;
      array.home = mirror.home;
      array.device = mirror.isCurrent ? mirror.copy : mirror.home;
      array.spare = mirror.isCurrent ? mirror.home : mirror.copy;
    }
}

void Backlog::keepAhead(CallState &call, const ResultLog &log) {
  for (ArrayState &array : call.arrays) {
    if (array.mirror)
      mirrors_.emplace(array.pointer, Mirror{std::move(array.mirror),
                                             array.home,
                                             array.device == array.home ? array.spare : array.device,
                                             {array.written.begin(), array.written.end()},
                                             false,
                                             false});
    if (array.spare != 0)
      mirrors_.at(array.pointer).willBeCurrent = array.device != array.home;
  }
  results_.resize(static_cast<size_t>(log.steps) * log.results);
  const auto bytes = static_cast<Index>(results_.size() * sizeof results_[0]);
  trace(call.site, "copy-out the results of %d steps, %" PRId64 " bytes", log.steps, bytes);
  fetch(call.site, "results", results_.data(), log.device(), bytes);
  stepsAhead_ = log.steps;
}

void catchUp(Interval bytes) {
  if (Backlog *backlog = thisThread().backlog; backlog && (bytes.contains(kEverywhere) || backlog->needs(bytes)))
    backlog->catchUp();
}

} // namespace systole::detail
