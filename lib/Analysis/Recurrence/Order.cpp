#include "Order.h"

#include "Stencil/Axes.h"
#include "systole/IR/Build.h"

#include <algorithm>

namespace systole {
namespace {

constexpr std::int64_t kMaxTaps = 32;
constexpr std::int64_t kShortestScan = 256; // along a line among others
constexpr int kWidestScan = 128;            // bytes
constexpr size_t kMaxLinked = 12;           // arrays and stores

/// A tap loop over what the nest writes is written out, so that each read has one distance.
void unrollRecursiveTaps(Body &body) {
  Rewriter unroll = unroller([stores = body.stores](const Fold &fold) {
    return tripsOf(fold.counter).value_or(INT64_MAX) <= kMaxTaps &&
           std::ranges::any_of(collect(fold.node(), Op::Load), [&](Expr read) {
             return dependsOn(read, fold.counter) && std::ranges::count(stores, read[0], &Store::array) > 0;
           });
  });
  rewriteAll(body, std::ref(unroll));
}

/// Whether each line can load its carries before its first cell, and store them after its last.
bool staysPut(const Separated &parts, const std::vector<NestLoop> &along) {
  return std::ranges::none_of(parts.carries, [&](const Carry &carry) {
    return std::ranges::any_of(along, [&](const NestLoop &loop) {
      return dependsOn(carry.initial, loop.counter) || (carry.home && dependsOn(carry.home->guard, loop.counter));
    });
  });
}

/// Otherwise a thread for each line does as well, or the nest is a filter or a product with its sums outermost.
bool hasLongLines(const Body &body, const std::vector<NestLoop> &serial, const std::vector<Expr> &free) {
  const Expr along = serial.back().counter;
  if (tripsOf(along).value_or(INT64_MAX) <= kMaxTaps / 2)
    return false;
  return std::ranges::any_of(body.stores, [&](const Store &store) { return dependsOn(store.bytes, along); }) ||
         std::ranges::any_of(collect(expressionsOf(body), Op::Load),
                             [&](Expr read) { return readsOwnLine(read, along, free); });
}

} // namespace

bool readsOwnLine(Expr read, Expr along, const std::vector<Expr> &across) {
  Polynomial address = expandAddress(read[1]);
  const Polynomial step = address.extractFactorOf(along);
  return !step.isZero() && std::ranges::all_of(across, [&](Expr counter) {
    const Polynomial stride = address.extractFactorOf(counter);
    return !stride.isZero() && stride != step && stride != step * -1;
  });
}

Order::Order(Model &model, const Plan &plan, const std::set<std::string> &regroupable, const Nest &nest,
             std::vector<NestLoop> outer)
    : model_(model), plan_(plan), regroupable_(regroupable), outer_(std::move(outer)), launch_(launchOf(nest)) {
  markSerialLoops();
  if (!nest.loops.empty() && !isSweep())
    findReduction();
}

std::vector<NestLoop> Order::allLoops() const {
  std::vector<NestLoop> all = outer_;
  all.insert(all.end(), nest().loops.begin(), nest().loops.end());
  return all;
}

std::vector<NestLoop> Order::loopsThatAre(bool serial) const {
  std::vector<NestLoop> loops;
  std::ranges::copy_if(nest().loops, std::back_inserter(loops), [&](const NestLoop &l) { return l.serial == serial; });
  return loops;
}

bool Order::isSweep() const { return loopsThatAre(true).empty(); }

bool Order::mayRegroup(const Carry &carry) const {
  return plan_.fp == FpMode::Reassociate || (carry.home && regroupable_.contains(carry.home->array->name));
}

std::vector<Access> Order::accesses() const {
  Body body = nest().body;
  if (const auto *scan = launch_.as<Scan>())
    std::ranges::copy(scan->terms, std::back_inserter(body.terms));
  std::vector<Access> all = accessesOf(body, allLoops());
  for (Access &access : all) {
    access.guard = both(launch_.when, access.guard);
    access.isSpeculative = speculated_.contains(access.array);
  }
  return all;
}

/// A term is loaded before the carries are known, and so without the part of its guard that asks them.
void Order::noteSpeculation(const std::vector<Carry> &carries) {
  for (const Carry &carry : carries)
    for (const Expr read : collect(carry.next, Op::Load))
      if (std::ranges::any_of(carries, [&](const Carry &asked) { return dependsOn(read[2], asked.self); }))
        speculated_.insert(read[0]);
}

void Order::noteHomes(const std::vector<Carry> &carries) {
  for (const Carry &carry : carries)
    if (carry.home && carry.mayBeUntouched)
      homes_.insert(carry.home->array);
}

std::vector<Access> Order::accessesOfTotals() const {
  std::vector<Access> all;
  for (const Store &home : totals_)
    for (const bool writes : {false, true}) {
      all.push_back({home.array, home.bytes, both(launch_.when, home.guard), home.value.type(), writes, home.site,
                     home.array.is(Op::Temporary) ? outer_ : allLoops()});
    }
  return all;
}

Dependences Order::dependences() const { return {model_, plan_, accesses(), outer_.size()}; }

void Order::markSerialLoops() {
  const Dependences all = dependences();
  conflict_.reset();
  for (size_t depth = outer_.size(); NestLoop &loop : launch_.nest.loops) {
    const Verdict verdict = all.isFree(depth++);
    loop.serial = verdict.blocked.has_value();
    if (!loop.serial)
      findings_.push_back({all, verdict});
    else if (!conflict_)
      conflict_ = verdict.blocked;
  }
}

void Order::findReduction() {
  const auto all = separateCarries(nest().body, nest().loops);
  if (!all || (!all->isUsedByBody() && reduce(*all)))
    return;
  // Some may still be totals of what the others carry, as the longest run is of the present one.
  Separated feeding = *all;
  std::erase_if(feeding.carries, [&](const Carry &carry) {
    return !Separated{{carry}, all->body}.isUsedByBody() && std::ranges::none_of(all->carries, [&](const Carry &other) {
      return other.self != carry.self && dependsOn(other.next, carry.self);
    });
  });
  if (const auto rest =
          feeding.carries.empty() ? std::nullopt : separateCarries(nest().body, nest().loops, feeding.carries))
    reduce(*rest);
}

bool Order::reduce(const Separated &parts) {
  if (parts.carries.empty())
    return false;
  const auto result =
      accumulate(parts.carries, {positionIn(nest().loops), false, std::bind_front(&Order::mayRegroup, this)});
  if (const auto *why = std::get_if<Refusal>(&result)) {
    refusal_ = *why;
    return false;
  }
  const Dependences all = dependences();
  const Verdict apart =
      all.judgeDistances([&](const Access &write, const Access &other, const Dependences::Distance &) {
        return (!parts.owns(write) && !parts.owns(other)) || isSamePlace(write.bytes, other.bytes);
      });
  if (apart.blocked)
    return false;

  Accumulated totals = std::get<Accumulated>(result);
  for (size_t i = 0; i < parts.carries.size(); ++i) {
    Store home = totals_.emplace_back(parts.carries[i].home.value_or(Store{}));
    if (parts.carries[i].mayBeUntouched)
      totals_.back().guard = both(home.guard, fresh(Op::Carried, Type::Bool, "is_stored"));
    if (!home.array.is(Op::Temporary))
      home.guard = totals.addAny(home.array->name + "_is_reached", home.guard);
    Carry &carry = totals.accumulation.carries[i];
    carry.home = home, carry.initial = load(carry.self.type(), home.array, home.bytes, home.guard);
  }
  launch_.nest.body = {parts.body.stores, totals.terms};
  launch_.reduction = totals.accumulation;
  noteSpeculation(parts.carries);
  noteHomes(parts.carries);
  findings_.clear();
  findings_.push_back({all, apart});
  markSerialLoops();
  return true;
}

/// Fails unless every dependence is a carry's, or has one distance. `parts` stand still during all of `serial`, or,
/// with `ownLines`, during the last one.
std::optional<std::vector<Link>> Order::findLinks(const Separated &parts, const std::vector<NestLoop> &serial,
                                                  bool ownLines) {
  const std::vector<NestLoop> loops = allLoops();
  std::vector<Link> links;
  const auto isHarmless = [&](const Access &write, const Access &other, const Dependences::Distance &distance) {
    std::vector<std::optional<int>> trips;
    for (const NestLoop &loop : serial) {
      const auto &apart =
          *(distance.begin() + (std::ranges::find(loops, loop.counter, &NestLoop::counter) - loops.begin()));
      trips.push_back(apart && std::abs(*apart) <= Wavefront::kFarthestCell
                          ? std::optional(static_cast<int>(*apart) * (loop.descending ? -1 : 1))
                          : std::nullopt);
    }
    const bool isSame = isSamePlace(write.bytes, other.bytes);
    if (parts.owns(write) || parts.owns(other))
      return isSame && (!ownLines || trips[0] == 0);
    if (std::ranges::count(trips, 0) == std::ssize(trips))
      return isSame;
    if (other.writes || trips.size() > 2 || !trips.front() || !trips.back() ||
        std::ranges::any_of(links, [&](const Link &known) {
          return known.read.array == other.array && known.read.bytes == other.bytes &&
                 !isSamePlace(known.store.bytes, write.bytes);
        }))
      return false;
    links.push_back({write, other, {trips.size() > 1 ? trips.front().value_or(0) : 0, trips.back().value_or(0)}});
    return true;
  };
  const Dependences all = dependences();
  const Verdict verdict = all.judgeDistances(isHarmless);
  if (verdict.blocked)
    return std::nullopt;
  findings_.push_back({all, verdict});
  return links;
}

/// Makes a carry of each element that is read by the cell after the one that wrote it.
bool Order::forward(Separated &parts, const std::vector<Link> &links, const NestLoop &loop) const {
  const Expr counter = loop.counter;
  const Expr first = convert(counter.type(), loop.descending ? counter[1] - index(1) : counter[0]);
  const Expr before = counter + integer(counter.type(), loop.descending ? 1 : -1);
  Substitution registers;
  for (const Expr read : collect(expressionsOf(nest().body), Op::Load)) {
    const auto link = std::ranges::find_if(links, [&](const Link &known) { return known.isOf(read); });
    if (link == links.end())
      continue;
    const auto store = std::ranges::find_if(parts.body.stores, [&](const Store &s) { return link->isFrom(s); });
    const bool readsWritten = std::ranges::any_of(collect(read[2], Op::Load), [&](Expr other) {
      return std::ranges::count(nest().body.stores, other[0], &Store::array) > 0;
    });
    if (link->distance != Distance{0, 1} || !isTrue(whereItMayHold(store->guard)) ||
        read.type() != store->value.type() || readsWritten ||
        !isSamePlace(read[1], substitute(store->bytes, {{counter, before}})))
      return false;
    registers[read] = fresh(Op::Carried, read.type(), read[0]->name);
    parts.carries.push_back(
        {located(registers[read], store->site),
         substitute(read, {{counter, first}}),
         select(store->guard, store->value, load(read.type(), store->array, store->bytes, boolean(true))),
         {}});
  }
  Rewriter inRegisters = substituter(registers);
  rewriteAll(parts.body, std::ref(inRegisters));
  for (Carry &carry : parts.carries)
    carry.next = inRegisters(carry.next);
  return true;
}

bool Order::findScan(const std::vector<NestLoop> &serial, const std::vector<Expr> &free) {
  auto parts = separateCarries(nest().body, serial);
  if (!parts || !staysPut(*parts, serial))
    return false;
  const auto links = findLinks(*parts, serial, false);
  if (!links || (!links->empty() && (serial.size() > 1 || !forward(*parts, *links, serial[0]))))
    return false;
  const auto result = accumulate(parts->carries, {positionIn(serial), true, std::bind_front(&Order::mayRegroup, this)});
  if (const auto *why = std::get_if<Refusal>(&result)) {
    refusal_ = *why;
    return false;
  }
  const auto &[accumulation, terms] = std::get<Accumulated>(result);
  if (accumulation.parts.empty()) // The loop is serial, but hands no value on.
    return false;
  if (bytesOf(accumulation) > kWidestScan) {
    refusal_ = {nest().site(), "this scan carries more than " + std::to_string(kWidestScan) + " bytes",
                "split it into several loops"};
    return false;
  }
  launch_.algorithm = Scan{accumulation, terms, serial, free, parts->body};
  noteSpeculation(parts->carries);
  noteHomes(parts->carries);
  for (const Link &link : *links) // A cell that is skipped passes on its old value.
    if (isData(link.store.guard))
      speculated_.insert(link.store.array);
  return true;
}

bool Order::findLines(const std::vector<NestLoop> &serial, std::vector<Expr> free) {
  const auto parts = separateCarries(nest().body, {serial.back()});
  if (!parts || !staysPut(*parts, {serial.back()}))
    return false;
  const auto links = findLinks(*parts, serial, serial.size() > 1);
  if (!links)
    return false;
  Lines lines = {serial[0], serial.back(), std::move(free), *parts, *links};
  if (serial.size() == 1) {
    lines.lines = *std::ranges::find(nest().loops, lines.batches[0], &NestLoop::counter);
    lines.batches.erase(lines.batches.begin());
  } else if (parts->carries.empty() &&
             std::ranges::none_of(*links, [](const Link &l) { return l.distance.lines == 0; })) {
    return false; // Each line is a sweep.
  }
  std::set<Expr> linked;
  for (const Link &link : *links)
    linked.insert(link.store.bytes), linked.insert(link.store.array);
  if (linked.size() > kMaxLinked || !std::ranges::all_of(*links, [&](const Link &l) { return lines.isEven(l, plan_); }))
    return false;
  lines_ = std::move(lines);
  noteHomes(parts->carries);
  return true;
}

bool Order::findRecurrence() {
  const std::vector<NestLoop> serial = loopsThatAre(true);
  if (std::ranges::any_of(
          nest().loops, [&](const NestLoop &l) { return nest().varies(l.counter[0]) || nest().varies(l.counter[1]); }))
    return false;
  const Expr line = leadingAddressOf(nest().body, serial.back().counter);
  const std::vector<Expr> free = byStride(Nest{loopsThatAre(false), {}}.counters(), line);
  if (!free.empty() && !hasLongLines(nest().body, serial, free))
    return false;

  const Body written = nest().body;
  unrollRecursiveTaps(launch_.nest.body);
  const bool suitsLanes = free.empty() || (byStride(nest().counters(), line)[0] == serial.back().counter &&
                                           tripsOf(serial.back().counter).value_or(INT64_MAX) >= kShortestScan);
  const auto attempt = [&](const std::function<bool()> &find) {
    const size_t known = findings_.size();
    const bool found = find();
    while (!found && findings_.size() > known)
      findings_.pop_back();
    return found;
  };
  if ((suitsLanes && attempt([&] { return findScan(serial, free); })) ||
      (serial.size() + std::min<size_t>(free.size(), 1) > 1 && serial.size() <= 2 &&
       attempt([&] { return findLines(serial, free); })))
    return true;
  launch_.nest.body = written;
  return false;
}

Refusal Order::refusal() const {
  const auto &conflict = conflict_.value();
  const bool isScalar = conflict.first.array.is(Op::Temporary);
  if (refusal_ && (isScalar || !refusal_->clause.empty()))
    return *refusal_;
  return refusalFor(conflict);
}

bool Order::hasChecks() const {
  return std::ranges::any_of(findings_, [](const Finding &finding) { return !finding.verdict.checks.empty(); });
}

void Order::rely(Plan &plan) const {
  for (const auto &[dependences, verdict] : findings_)
    dependences.rely(verdict, plan);
  for (auto &[pointer, array] : plan.arrays)
    array.checksLoads |= speculated_.contains(pointer) || homes_.contains(pointer);
}

Launch Order::launch(const Knowledges &knowledge) const {
  Launch launch = launch_;
  if (lines_)
    launch.algorithm = buildWavefront(model_, *lines_, plan_, knowledge);
  prepareLaunch(model_, launch, outer_, knowledge);
  return launch;
}

} // namespace systole
