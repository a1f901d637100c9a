#include "Planes.h"

#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kRowAlignment = 128; // bytes: a cache line

std::vector<Access> inRecords(const Records &records, std::vector<Access> accesses) {
  for (Access &access : accesses)
    access = records.inRecords(access);
  return accesses;
}

Expr extentOf(const Range &range) { return collectTerms(range.last - range.first + index(1)); }

/// The bytes [first, second) around an array's boxes of these kinds, if their strides are positive.
std::pair<Expr, Expr> spanOf(const ArrayPlan &array, std::initializer_list<Touch> touches) {
  std::map<Expr, std::pair<Expr, Expr>> spans; // by their condition
  for (const auto &[touch, box] : array.boxes) {
    if (std::ranges::count(touches, touch) == 0)
      continue;
    Expr begin = index(0), end = index(unitOf(array));
    for (const Range &range : box.ranges)
      begin = begin + range.first * range.stride, end = end + range.last * range.stride;
    begin = collectTerms(begin), end = collectTerms(end);
    auto &[min, max] = spans.emplace(box.when, std::pair(begin, end)).first->second;
    min = binary(Op::Min, min, begin), max = binary(Op::Max, max, end);
  }
  Expr begin, end;
  for (const auto &[when, span] : spans) {
    const Expr min = select(when, span.first, index(INT64_MAX)), max = select(when, span.second, index(-INT64_MAX));
    begin = begin ? binary(Op::Min, begin, min) : min, end = end ? binary(Op::Max, end, max) : max;
  }
  return {begin ? begin : index(INT64_MAX), end ? end : index(-INT64_MAX)};
}

std::pair<Expr, Expr> certainSpanOf(const ArrayPlan &array) {
  const auto [begin, end] = spanOf(array, {Touch::Reads, Touch::Speculates, Touch::Writes, Touch::MayWrite});
  return {begin, array.end ? binary(Op::Min, end, array.end) : end};
}

/// Whether spanOf() is right, and the certain span holds all that the data may lead the loop to read.
Expr isSpanKnown(const Records &records, const ArrayPlan &array) {
  std::set<Expr> strides;
  for (const auto &[touch, box] : array.boxes)
    for (const Range &range : box.ranges)
      strides.insert(range.stride);
  for (const Polynomial &positive : records.strides)
    strides.erase((positive * records.size).toExpr());
  Expr known = boolean(true);
  for (const Expr stride : strides)
    known = both(known, lessEqual(index(0), stride));
  if (!array.has(Touch::MayRead))
    return known;
  const auto [begin, end] = certainSpanOf(array);
  const auto [min, max] = spanOf(array, {Touch::MayRead});
  return both(known, both(lessEqual(begin, min), lessEqual(max, end)));
}

isl::set united(const std::optional<isl::set> &known, const isl::set &more) {
  return !known ? more : more.is_subset(*known) ? *known : known->unite(more).coalesce();
}

/// What a region does with one member of an array's records.
struct Usage {
  std::optional<isl::set> mayWrite, mustWrite;
  bool readsOldValues = false;
};

Usage usageOf(Model &model, const Layout &layout, const std::vector<Access> &accesses) {
  Usage usage;
  // Only a store in an earlier nest is sure to precede a read.
  std::optional<isl::set> ofEarlierNests;
  Expr outermost;
  for (const Access &access : accesses) {
    if (const Expr loop = access.loops.empty() ? Expr() : access.loops[0].counter;
        std::exchange(outermost, loop) != loop)
      ofEarlierNests = usage.mustWrite;
    model.extendBudget();
    const Touched touched = layout.touchedBy(access);
    const isl::set may = model.eliminate(touched.may);
    if (access.writes) {
      usage.mayWrite = united(usage.mayWrite, may);
      usage.mustWrite = united(usage.mustWrite, touched.exact ? may : model.eliminate(touched.must));
    } else {
      usage.readsOldValues |= access.earlier || !ofEarlierNests || !may.is_subset(*ofEarlierNests);
    }
  }
  return usage;
}

/// As the runtime is told of them.
std::vector<isl::set> boxesOf(const isl::set &written) {
  if (isWrittenAsOneBox(written))
    return {written};
  std::vector<isl::set> pieces;
  written.foreach_basic_set([&](const isl::basic_set &piece) { pieces.emplace_back(piece); });
  return pieces;
}

} // namespace

Planes::Planes(Model &model, const Records &records, Arrangement arrangement, const Plan &source)
    : model_(model), records_(records), arrangement_(arrangement), source_(source),
      layout_(model, inRecords(records, records.accesses), 1), when_(boolean(true)) {
  std::optional<isl::set> used;
  for (const Access &access : inRecords(records, records.accesses)) {
    model.extendBudget();
    used = united(used, model.eliminate(layout_.touchedBy(access).may));
  }
  const std::string &name = records.arrays[0]->name;
  const std::optional<Box> box = used ? layout_.boxAround(*used) : std::nullopt;
  if (!box)
    throw Refusal{{}, fmt::format("which part of '{}' is used cannot be known in advance", name), {}};
  box_ = *box;
  for (size_t i = 1; i < box_.ranges.size(); ++i) {
    const Polynomial row = toPolynomial(extentOf(box_.ranges[i]), 64) * records.strides[i];
    when_ = both(when_, lessEqual(index(0), (records.strides[i - 1] - row).toExpr()));
  }
  if (isFalse(when_))
    throw Refusal{{}, fmt::format("reads of '{}' run from one row into the next", name), {}};
  for (const Expr array : records.arrays)
    when_ = both(when_, isSpanKnown(records, source.arrays.at(array)));
  when_ = isTrue(when_) ? when_ : both(box_.when, when_);

  // A block must be older than its planes, so that the launcher declares it first.
  for (const Expr array : arrangement == Arrangement::Blocks ? records.arrays : std::vector<Expr>{})
    blocks_[array] = fresh(Op::Param, Type::Pointer, array->name + "_blocks");
  for (const std::vector<Expr> *names : {&records.arrays, &records.roles})
    for (const Expr array : *names)
      for (int number = 0; const auto &[member, type] : records.members)
        planes_[array][member] = fresh(Op::Param, Type::Pointer,
                                       array->name + (records.hasStructs() ? fmt::format("_{}", number++) : "_plane"));
  chooseStrides();
}

void Planes::chooseStrides() {
  order_.resize(box_.ranges.size());
  std::iota(order_.begin(), order_.end(), 0);
  if (arrangement_ != Arrangement::Transposed)
    std::ranges::reverse(order_);
  const auto define = [&](const std::string &suffix, Expr value) {
    return pitches_.emplace_back(fresh(Op::Param, Type::I64, records_.arrays[0]->name + suffix), value).first;
  };
  int smallest = INT32_MAX, recordBytes = 0;
  for (const auto &[member, type] : records_.members) {
    strides_[bytesOf(type)].assign(order_.size(), index(1));
    smallest = std::min(smallest, bytesOf(type)), recordBytes += bytesOf(type);
  }
  if (order_.size() == 1)
    return;

  const Range &row = box_.ranges[order_[0]];
  const std::int64_t aligned = kRowAlignment / smallest;
  const Expr first = binary(Op::And, row.first, index(-aligned));
  const Expr width = binary(Op::And, collectTerms(row.last - first + index(aligned)), index(-aligned));
  const bool isBlocked = arrangement_ == Arrangement::Blocks;
  const Expr pitch = define(isBlocked ? "_width" : "_pitch", width);
  std::vector<Expr> counts;
  for (size_t i = 1; i + 1 < order_.size(); ++i)
    counts.push_back(define("_rows", extentOf(box_.ranges[order_[i]])));
  for (auto &[bytes, strides] : strides_) {
    strides[order_[1]] =
        isBlocked ? define("_pitch", binary(Op::Div, pitch * index(recordBytes), index(bytes))) : pitch;
    for (size_t i = 2; i < order_.size(); ++i)
      strides[order_[i]] = strides[order_[i - 1]] * counts[i - 2];
  }
  for (std::int64_t before = 0; const auto &[member, type] : records_.members)
    offsets_[member] = pitch * index(std::exchange(before, before + bytesOf(type))) - first * index(bytesOf(type));
}

Expr Planes::addressOf(const std::vector<Expr> &subscripts, Type type) const {
  Expr element = index(0);
  for (size_t i = order_.size(); i-- > 0;)
    element = element + subscripts[order_[i]] * strides_.at(bytesOf(type))[order_[i]];
  return element * index(bytesOf(type));
}

std::pair<Expr, Expr> Planes::translate(Expr array, Expr bytes) const {
  const auto [member, record] = records_.placeOf(bytes);
  std::vector<Expr> subscripts;
  for (const Polynomial &subscript : subscriptsOf(record, records_.strides))
    subscripts.push_back(subscript.toExpr());
  return {planes_.at(array).at(member), addressOf(subscripts, records_.members.at(member))};
}

void Planes::describe(Plan &plan) const {
  std::ranges::copy(pitches_, std::back_inserter(plan.pitches));
  for (const Expr array : records_.arrays) {
    const Expr block = arrangement_ == Arrangement::Blocks ? blocks_.at(array) : Expr();
    if (block)
      plan.arrays[block].type = Type::U8, plan.arrays[block].isPlane = true;
    for (const auto &[member, plane] : planes_.at(array)) {
      const Type type = records_.members.at(member);
      if (!plan.arrays.contains(plane))
        continue;
      Box whole = box_;
      for (size_t i = 0; i < whole.ranges.size(); ++i)
        whole.ranges[i].stride = strides_.at(bytesOf(type))[i] * index(bytesOf(type));
      ArrayPlan &described = plan.arrays.at(plane);
      described.checksLoads = false;
      described.isPlane = true, described.table.reset(), described.boxes = {{Touch::Writes, whole}};
      if (block)
        described.place = {block, offsets_.at(member)};
    }
  }
  std::erase_if(plan.inPlace, [&](const InPlace &pair) {
    return plan.arrays.at(pair.input).isPlane || plan.arrays.at(pair.output).isPlane;
  });
}

Launch Planes::conversion(const Original &original, const Box &box, const std::set<std::int64_t> &members, bool fills,
                          Plan &plan) const {
  const auto &[array, span, skipped, before] = original;
  static constexpr std::array kNames = {"x", "y", "z", "volume"};
  const Site site = source_.site;
  Launch launch;
  launch.when = box.when, launch.inBounds = boolean(true), launch.converts = true;
  std::vector<Expr> subscripts;
  for (const Range &range : box.ranges) {
    subscripts.push_back(fresh(Op::Counter, Type::I64, kNames.at(box.ranges.size() - 1 - subscripts.size()),
                               {range.first, collectTerms(range.last + index(1))}));
    launch.nest.loops.push_back({subscripts.back(), false, site});
  }
  // Lanes lie along the rows that are stored: the cache makes up for scattered loads better.
  for (size_t i = 0; i < order_.size(); ++i)
    launch.threadAxes.push_back(subscripts[fills ? order_[i] : order_.size() - 1 - i]);

  for (const std::int64_t member : members) {
    // A cell that has no value yet may hold any byte, which as a bool would pass for `true` and so for unchanged.
    const Type type = records_.members.at(member) == Type::Bool ? Type::U8 : records_.members.at(member);
    const Expr plane = planes_.at(array).at(member), inPlane = addressOf(subscripts, type);
    const Expr inArray = records_.addressOf(subscripts, member), always = boolean(true);
    // The corners of the box may lie outside what the loop touches, and so outside the allocation.
    const Expr isThere = both(lessEqual(span.first, inArray), less(inArray, span.second));
    const Expr value = fills ? load(type, array, inArray, isThere) : load(type, plane, inPlane, always);
    std::vector<Store> &stores = launch.nest.body.stores;
    stores.push_back({fills ? plane : array, fills ? inPlane : inArray, named(value, plane->name + "_value"),
                      fills ? always : isThere, site});
    if (skipped.contains(member) && fills)
      stores.push_back({before, inArray, value, isThere, site});
    else if (skipped.contains(member))
      stores.back().guard = both(isThere, bitsDiffer(value, load(type, before, inArray, isThere)));
    if (ArrayPlan &described = plan.arrays.at(plane); fills)
      described.written = true, described.isUnstored = {};
  }
  launch.algorithm = Parallel{
      fmt::format("it converts {} {} the layout {}", array->name, fills ? "to" : "back from", nameOf(arrangement_))};
  return launch;
}

void Planes::addConversions(Expr array, const std::vector<Access> &accesses, Plan &plan, std::vector<Launch> &before,
                            std::vector<Launch> &after) const {
  std::map<std::int64_t, std::vector<Access>> byMember;
  for (const Access &access : accesses)
    byMember[records_.placeOf(access.bytes).member].push_back(records_.inRecords(access));
  Original original = {array, certainSpanOf(source_.arrays.at(array))};
  std::set<std::int64_t> filled;
  std::map<Box, std::set<std::int64_t>> written;
  for (const auto &[member, ofMember] : byMember) {
    const auto plane = plan.arrays.find(planes_.at(array).at(member)); // Its only reads may have cancelled.
    if (plane == plan.arrays.end() || (plane->second.isUnstored && isTrue(plane->second.isUnstored)))
      continue;
    const Usage usage = usageOf(model_, layout_, ofMember);
    if (usage.mayWrite && usage.mustWrite && !source_.arrays.at(array).isScratch)
      for (const isl::set &piece : boxesOf(*usage.mayWrite)) {
        written[layout_.boxAround(piece).value_or(box_)].insert(member);
        if (!hullOf(piece).is_subset(*usage.mustWrite))
          original.skipped.insert(member);
      }
    if (usage.readsOldValues || original.skipped.contains(member))
      filled.insert(member);
  }
  const auto define = [&](const char *suffix, Expr value) {
    return plan.pitches.emplace_back(fresh(Op::Param, Type::I64, array->name + suffix), value).first;
  };
  ArrayPlan &described = plan.arrays[array] = source_.arrays.at(array);
  described.checksLoads |= described.has(Touch::MayWrite); // The span then holds cells that need not exist.
  auto &[begin, end] = original.span;
  if (!filled.empty() || !written.empty())
    begin = define("_begin", begin), end = define("_end", end);
  if (!original.skipped.empty()) {
    ArrayPlan &copy = plan.arrays[original.before = fresh(Op::Param, Type::Pointer, array->name + "_before")];
    copy.type = described.type, copy.mixed = described.mixed, copy.written = copy.isPlane = true;
    copy.add(Touch::Writes, {less(begin, end), {{begin, end - index(unitOf(copy)), index(1)}}});
  }
  if (!filled.empty())
    before.push_back(conversion(original, box_, filled, true, plan));
  for (const auto &[box, members] : written)
    after.push_back(conversion(original, box, members, false, plan));
  if (filled.empty() && described.isScratch)
    described.isUnstored = boolean(true);
}

} // namespace systole
