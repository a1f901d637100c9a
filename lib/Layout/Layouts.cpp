#include "systole/Layout/Layouts.h"

#include "Planes.h"
#include "systole/Analysis/Analysis.h"
#include "systole/Analysis/RotatingBuffers.h"
#include "systole/IR/Build.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <utility>

namespace systole {
namespace {

constexpr std::int64_t kVectorBytes = 16;

/// Whether some kernel's lanes go down its columns.
bool isReadAcrossRows(const Records &records, const Plan &source) {
  bool found = false;
  forEachLaunch(source.commands, [&](const Launch &launch) {
    if (launch.threadAxes.size() < 2 || launch.is<Scan, Wavefront>())
      return;
    const auto movesWithLanes = [&](const Polynomial &subscript) {
      return subscript.hasAtom([&](Expr atom) { return dependsOn(atom, launch.threadAxes[0]); });
    };
    for (const Access &access : records.accesses)
      found |= movesWithLanes(subscriptsOf(records.placeOf(access.bytes).record, records.strides).front());
  });
  return found;
}

LayoutSubject subjectOf(const Records &records, const Plan &source) {
  LayoutSubject subject = {records.arrays, {}, {}};
  subject.isPassedOn =
      std::ranges::any_of(records.accesses, &Access::writes) && !std::ranges::all_of(records.accesses, &Access::writes);
  std::string obstacle = records.obstacle;
  for (const Expr array : records.arrays)
    if (obstacle.empty() && source.arrays.at(array).has(Touch::MayReadAnywhere))
      obstacle = "which part of it is read cannot be known in advance";
  const auto prevent = [&](bool applies, std::initializer_list<Arrangement> arrangements, const std::string &reason) {
    for (const Arrangement arrangement : applies ? arrangements : std::initializer_list<Arrangement>{})
      subject.obstacles.emplace(arrangement, reason);
    return applies;
  };
  using enum Arrangement;
  if (prevent(!obstacle.empty(), {Soa, Blocks, Padded, Transposed}, obstacle))
    return subject;
  prevent(!records.hasStructs(), {Soa, Blocks}, "the region does not use it as an array of structs");
  prevent(records.strides.size() == 1, {Blocks, Padded, Transposed}, "it has only one dimension");
  prevent(records.hasStructs(), {Padded}, "it holds structs; layout(soa) pads their planes");

  // Costs are counted for each cell, so a conversion compares only with a launch that covers the whole array.
  size_t axes = 0;
  forEachLaunch(source.commands, [&](const Launch &launch) { axes = std::max(axes, launch.threadAxes.size()); });
  if (axes < records.strides.size())
    return subject;
  const auto pitch = records.strides.size() > 1 ? records.strides[records.strides.size() - 2].asConstant() : 0;
  if (records.strides.size() > 1 && isReadAcrossRows(records, source))
    subject.promising = Transposed;
  else if (records.hasStructs())
    subject.promising = Soa;
  else if (pitch && *pitch * records.size % kVectorBytes != 0)
    subject.promising = Padded;
  return subject;
}

void splitRings(std::vector<Statement> &statements, const Planes &planes) {
  for (Statement &statement : statements) {
    auto *loop = std::get_if<Loop>(&statement);
    if (!loop)
      continue;
    splitRings(loop->statements, planes);
    std::map<Expr, std::vector<Access>> used = byArray(accessesOf(loop->statements, {}));
    for (const Ring &ring : std::exchange(loop->rings, {})) {
      if (!planes.replaces(ring.arrays[0])) {
        loop->rings.push_back(ring);
        continue;
      }
      for (const auto &[member, first] : planes.planesOf(ring.arrays[0])) {
        Ring ofMember = ring;
        for (std::vector<Expr> *names : {&ofMember.roles, &ofMember.arrays})
          for (Expr &name : *names)
            name = planes.planesOf(name).at(member);
        if (std::ranges::any_of(ofMember.roles, [&](Expr role) { return used.contains(role); }))
          loop->rings.push_back(ofMember);
      }
    }
  }
}

void redirect(Region &region, const Planes &planes) {
  // A plane has every record that may be read, so no load from it needs to ask the data first.
  Rewriter redirectLoads([&](Expr e) {
    if (!e.is(Op::Load) || !planes.replaces(e[0]))
      return e;
    const auto [plane, bytes] = planes.translate(e[0], e[1]);
    return rebuild(e, {plane, bytes, whereItMayHold(e[2])});
  });
  rewriteAll(region, std::ref(redirectLoads));
  moveStores(region.statements, [&](Expr &array, Expr &bytes) {
    if (planes.replaces(array))
      std::tie(array, bytes) = planes.translate(array, bytes);
  });
  splitRings(region.statements, planes);
  for (const Expr array : std::set(region.scratch))
    if (planes.replaces(array))
      for (const auto &[member, plane] : planes.planesOf(array))
        region.scratch.insert(plane);
}

std::string describe(const Records &records, Arrangement arrangement) {
  std::string text = arrangement == Arrangement::Transposed ? "dimensions in reverse order, " : "";
  if (records.hasStructs())
    text += fmt::format("{} plane{} for the members that are used, ", records.members.size(),
                        records.members.size() == 1 ? "" : "s");
  if (records.strides.size() > 1)
    text += arrangement == Arrangement::Blocks ? "whose aligned rows take turns, " : "with aligned rows, ";
  return text + "on the device only";
}

Variant planOnPlanes(const Region &region, const Plan &source, const std::vector<Arrangement> &choices,
                     const std::function<void(Plan &)> &schedule) {
  Model model(source.precision);
  const std::vector<Records> all = recordsOf(region, source);
  std::list<std::pair<const Records &, Planes>> chosen;
  std::vector<Conversion> conversions;
  Region onPlanes = region;
  Expr when = boolean(true);
  for (size_t i = 0; i < all.size(); ++i)
    if (choices.at(i) != Arrangement::Source) {
      const Planes &planes = chosen.emplace_back(all[i], Planes(model, all[i], choices[i], source)).second;
      redirect(onPlanes, planes);
      when = both(when, planes.when());
      conversions.push_back({all[i].arrays, choices[i], describe(all[i], choices[i])});
    }

  Plan plan = analyse(onPlanes, source.fp, source.precision);
  plan.conversions = conversions;
  for (const auto &[records, planes] : chosen)
    planes.describe(plan);
  if (std::ranges::any_of(plan.surveys, [&](const Survey &survey) {
        return std::ranges::any_of(accessesOf(survey.launch.nest.body, {}),
                                   [&](const Access &read) { return plan.arrays.at(read.array).isPlane; });
      })) { // No plane is filled by then.
    plan.surveys.clear();
    forEachLaunch(plan.commands, [](Launch &launch) { launch.isSurveyed = false; });
  }
  schedule(plan);

  RotatingBuffers roles;
  roles.addAll(region.statements);
  std::map<Expr, std::vector<Access>> accesses = byArray(roles.toArrays(allAccessesOf(region)));
  std::vector<Launch> before, after;
  for (const auto &[records, planes] : chosen)
    for (const Expr array : records.arrays)
      planes.addConversions(array, accesses[array], plan, before, after);
  plan.commands.insert(plan.commands.begin(), before.begin(), before.end());
  plan.commands.insert(plan.commands.end(), after.begin(), after.end());

  // The subscripts of the planes were derived under the source's assumptions.
  for (const Check &check : source.checks)
    if (std::ranges::count(plan.checks, check.holds, &Check::holds) == 0)
      plan.checks.push_back(check);
  plan.rangeChecks.insert(source.rangeChecks.begin(), source.rangeChecks.end());
  plan.inPlace = source.inPlace;
  plan.surveys = plan.surveys.empty() ? source.surveys : plan.surveys;
  plan.markers = source.markers;
  plan.hasUnmarkedStores = source.hasUnmarkedStores;
  return {when, {}, plan};
}

} // namespace

std::vector<LayoutSubject> layoutSubjectsOf(Region region, const Plan &source) {
  unrollMemberLoops(region);
  std::vector<LayoutSubject> subjects;
  for (const Records &records : recordsOf(region, source))
    subjects.push_back(subjectOf(records, source));
  return subjects;
}

Variant rearrange(Region region, const Plan &source, const std::vector<Arrangement> &choices,
                  const std::function<void(Plan &)> &schedule) {
  unrollMemberLoops(region);
  try {
    return planOnPlanes(region, source, choices, schedule);
  } catch (const isl::exception_quota &) {
    throw Refusal{{}, "the subscripts are too intricate", {}};
  }
}

} // namespace systole
