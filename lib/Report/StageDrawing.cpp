// The nests of a step from top to bottom, a frame around those of each kernel, and an arrow from each writer of an
// array to its readers.
#include "Drawings.h"
#include "Svg.h"
#include "Words.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

namespace systole {
namespace {

constexpr size_t kMaxDrawnNests = 64, kMaxDrawnNames = 4, kLettersInALine = 84;
constexpr double kFrameWidth = 560, kNestHeight = 24, kTextPitch = 16, kTrackPitch = 12, kInset = 8;

std::string someOf(const std::vector<std::string> &names) {
  return names.size() <= kMaxDrawnNames ? listOf(names)
                                        : fmt::format("{} and {} more", listOf({names[0], names[1]}), names.size() - 2);
}

std::string labelOf(const NestFacts &nest) {
  const std::string label =
      fmt::format("line {}: {}{}", nest.line, nest.writes.empty() ? "a total" : someOf(nest.writes),
                  nest.reads.empty() ? "" : " from " + someOf(nest.reads));
  return label.size() <= kLettersInALine ? label : label.substr(0, kLettersInALine - 3) + "...";
}

/// The arrows from one nest share a track at the left, as near as those that pass it allow.
std::vector<int> tracksOf(const std::vector<NestFacts> &nests) {
  std::vector<size_t> lastReaders(nests.size()), busyUntil;
  for (size_t reader = 0; reader < nests.size(); ++reader)
    for (const size_t source : nests[reader].sources)
      lastReaders[source] = reader;
  std::vector<int> tracks(nests.size());
  for (size_t nest = 0; nest < nests.size(); ++nest)
    if (lastReaders[nest] > nest) {
      const auto free = std::ranges::find_if(busyUntil, [&](size_t end) { return end <= nest; });
      tracks[nest] = static_cast<int>(free - busyUntil.begin()) + 1;
      (free == busyUntil.end() ? busyUntil.emplace_back() : *free) = lastReaders[nest];
    }
  return tracks;
}

class StagePainter {
public:
  StagePainter(const Totals &totals, const std::vector<KernelFacts> &kernels)
      : totals_(totals), nests_(totals.nests), kernels_(kernels), tracks_(tracksOf(nests_)),
        left_(kInset + kTrackPitch * std::ranges::max(tracks_)) {}

  std::string paint() {
    svg_.heading({left_, y_}, "The nests of " + scopeOf(totals_));
    y_ += kTextPitch;
    paragraph("Green arrows stay within a kernel, and orange ones go through memory.", kGrey);
    for (size_t first = 0; first < nests_.size();)
      first = frame(first);
    if (const std::string &why = kernels_[nests_.back().kernel].whyNotMerged; !why.empty() && totals_.isStep)
      cut("cut from the next step: " + why);
    arrows(false);
    arrows(true);
    return svg_.finish("stages", "The nests, and where they are cut into kernels", left_ + kFrameWidth + kInset, y_);
  }

private:
  void paragraph(const std::string &text, Ink ink) {
    std::string line;
    const auto flush = [&] {
      svg_.text({left_, y_}, std::exchange(line, ""), Svg::Start, ink);
      y_ += kTextPitch;
    };
    for (const llvm::StringRef word : llvm::split(text, ' ')) {
      if (line.size() + word.size() > kLettersInALine)
        flush();
      line += (line.empty() ? "" : " ") + word.str();
    }
    flush();
  }

  void cut(const std::string &reason) {
    svg_.line({left_, y_}, {left_ + kFrameWidth, y_}, kOrange, 2);
    y_ += kTextPitch - 2;
    paragraph(reason, kOrange);
  }

  /// Returns the first nest of the next kernel.
  size_t frame(size_t first) {
    const KernelFacts &kernel = kernels_[nests_[first].kernel];
    if (first > 0)
      cut(kernel.whyNotFused.empty() ? "cut" : "cut: " + kernel.whyNotFused);
    size_t end = first;
    while (end < nests_.size() && nests_[end].kernel == nests_[first].kernel)
      ++end;
    const double height = kNestHeight + static_cast<double>(end - first) * (kNestHeight + kInset);
    svg_.box({left_, y_}, kFrameWidth, height, paler(kBlue, 0.06), kBlue);
    const auto steps = std::ranges::find(kernel.schedule, "steps", &std::pair<std::string, int>::first);
    const bool merges = steps != kernel.schedule.end() && steps->second > 1;
    svg_.text({left_ + kInset, y_ + kNestHeight / 2},
              kernel.name + (merges ? fmt::format(", {} steps in each pass", steps->second) : ""), Svg::Start, kBlue);
    y_ += kNestHeight;
    for (size_t nest = first; nest < end; ++nest) {
      svg_.box({left_ + kInset, y_}, kFrameWidth - 2 * kInset, kNestHeight, paler(kGrey, 0.1), paler(kGrey, 0.6));
      svg_.text({left_ + 2 * kInset, y_ + kNestHeight / 2}, labelOf(nests_[nest]));
      tops_.push_back(y_);
      y_ += kNestHeight + kInset;
    }
    y_ += kInset + 2;
    return end;
  }

  void arrows(bool withinKernels) {
    const Ink ink = withinKernels ? kGreen : kOrange;
    for (size_t reader = 0; reader < nests_.size(); ++reader)
      for (const size_t source : nests_[reader].sources)
        if (withinKernels == (nests_[source].kernel == nests_[reader].kernel)) {
          const double track = left_ - kTrackPitch * tracks_[source], edge = left_ + kInset;
          const double from = tops_[source] + 0.75 * kNestHeight, to = tops_[reader] + 0.25 * kNestHeight;
          svg_.line({edge, from}, {track, from}, ink, 1.2);
          svg_.line({track, from}, {track, to}, ink, 1.2);
          svg_.arrow({track, to}, {edge, to}, ink);
        }
  }

  const Totals &totals_;
  const std::vector<NestFacts> &nests_;
  const std::vector<KernelFacts> &kernels_;
  const std::vector<int> tracks_;
  const double left_;
  Svg svg_;
  double y_ = 10;
  std::vector<double> tops_;
};

} // namespace

std::string drawStages(const Totals &totals, const std::vector<KernelFacts> &kernels) {
  const bool isTrivial = totals.nests.size() < (totals.isStep ? 1 : 2);
  return isTrivial || totals.nests.size() > kMaxDrawnNests ? "" : StagePainter(totals, kernels).paint();
}

} // namespace systole
