// Lanes run across and steps run down. Each drawing follows one result: blue is what it reads, orange a shuffle, and
// green the result itself.
#include "Drawings.h"
#include "Svg.h"
#include "Words.h"

#include <fmt/format.h>

#include <algorithm>

namespace systole {
namespace {

constexpr int kLanesOfWarp = 32;
constexpr size_t kMaxStreams = 8;
constexpr double kDrawingWidth = 800, kCellsLeft = 150, kCellsWidth = 530, kCellHeight = 14;
constexpr Ink kCellFill = paler(kGrey, 0.16), kCellEdge = paler(kGrey, 0.7), kCopyFill = paler(kOrange, 0.18),
              kNoFill = {"none"};

std::string shifted(std::string_view name, int by) {
  return by == 0 ? std::string(name) : fmt::format("{} {} {}", name, by < 0 ? "−" : "+", std::abs(by));
}

struct LegendKey {
  Ink fill, edge;
  std::string meaning;
};

void drawLegend(Svg &svg, double y, const std::vector<LegendKey> &keys) {
  constexpr double kLetterWidth = 6.6;
  for (double x = 8; const auto &[fill, edge, meaning] : keys) {
    svg.box({x, y - 6}, 12, 12, fill, edge);
    svg.text({x + 18, y}, meaning);
    x += 38 + kLetterWidth * static_cast<double>(meaning.size());
  }
}

/// Where the elements of one row stand: a lane between the copies that it takes, and its neighbours on either side.
class RowLayout {
public:
  explicit RowLayout(const MarchShape::Stream &stream)
      : own_(stream.own), left_(stream.left), right_(stream.right), before_(std::max((left_ + own_ - 1) / own_, 1)),
        after_(std::max((right_ + own_ - 1) / own_, 1)), gap_(before_ + after_ > 4 ? 4 : 14) {
    const int elements = (before_ + 1 + after_) * own_ + left_ + right_;
    const double gaps = gap_ * (before_ + after_);
    pitch_ = std::min(22.0, (kCellsWidth - gaps) / elements);
    origin_ =
        kCellsLeft + (kCellsWidth - gaps - elements * pitch_) / 2 + before_ * (own_ * pitch_ + gap_) + left_ * pitch_;
  }

  int first() const { return -before_ * own_; }
  int end() const { return (after_ + 1) * own_; }
  int laneOf(int element) const { return (element - first()) / own_ - before_; }
  double pitch() const { return pitch_; }

  /// The middle of an element in the middle lane's window. Its own are numbered from zero.
  double inWindow(int element) const { return origin_ + (element + 0.5) * pitch_; }
  /// The same, in the lane that owns it.
  double atHome(int element) const {
    const int lane = laneOf(element);
    return inWindow(element) + lane * gap_ + pitch_ * (lane < 0 ? -left_ : lane > 0 ? right_ : 0);
  }

private:
  int own_, left_, right_, before_, after_;
  double gap_, pitch_ = 0, origin_ = 0;
};

class MarchDrawing {
public:
  explicit MarchDrawing(const MarchShape &shape) : shape_(shape) {}

  std::string draw() {
    drawWarp();
    for (size_t i = 0; i < std::min(shape_.streams.size(), kMaxStreams); ++i)
      drawStream(shape_.streams[i]);
    if (shape_.streams.size() > kMaxStreams)
      svg_.text({8, (y_ += 24) - 12}, fmt::format("… and {} more, not drawn", shape_.streams.size() - kMaxStreams));
    drawStore();
    drawLegend(svg_, y_ += 20,
               {{kCellFill, kCellEdge, "a lane's own registers"},
                {kCopyFill, kOrange, "filled by a shuffle"},
                {kBlue, kBlue, "read for one cell"},
                {kGreen, kGreen, "its result, on the way in registers"}});
    return svg_.finish("schedule", "Lanes against marching steps, with the shuffles as arrows", kDrawingWidth, y_ + 14);
  }

private:
  void drawWarp() {
    const int idle = shape_.haloLanesBefore + shape_.haloLanesAfter;
    svg_.heading({8, 14}, fmt::format("A warp: {} lanes along {}, {} each{}", kLanesOfWarp, shape_.laneAxis,
                                      amountOf(shape_.cells, "cell"),
                                      idle > 0 ? fmt::format("; the {} empty ones hold only halo", idle) : ""));
    constexpr double kPitch = kCellsWidth / kLanesOfWarp;
    const int middle = (shape_.haloLanesBefore + kLanesOfWarp - shape_.haloLanesAfter) / 2;
    for (int lane = 0; lane < kLanesOfWarp; ++lane) {
      const bool stores = lane >= shape_.haloLanesBefore && lane < kLanesOfWarp - shape_.haloLanesAfter;
      svg_.box({kCellsLeft + lane * kPitch + 1, 30}, kPitch - 2, kCellHeight,
               stores ? paler(kGrey, lane == middle ? 0.9 : 0.3) : kNoFill, kCellEdge);
    }
    svg_.text({kCellsLeft - 8, 37}, "lane 0", Svg::End);
    svg_.text({kCellsLeft + kCellsWidth + 8, 37}, "lane 31");
    svg_.text({kCellsLeft + (middle + 0.5) * kPitch, 54}, "n", Svg::Middle);
    y_ = 66;
    if (shape_.steps > 1)
      svg_.text(
          {8, (y_ += 20) - 12},
          fmt::format("In each step, a row goes through {} time steps. The last of them is drawn.", shape_.steps));
    if (!shape_.middleAxis.empty())
      svg_.text({8, (y_ += 20) - 12},
                fmt::format("Reads at every offset along {} are drawn together.", shape_.middleAxis));
  }

  /// The cell at the end of the lane that needs the most of a neighbour.
  int followedIn(const MarchShape::Stream &stream) const {
    return stream.left >= stream.right ? 0 : stream.own - stream.own / shape_.cells;
  }

  void drawStream(const MarchShape::Stream &stream) {
    constexpr int kRowsAtEachEnd = 4;
    const RowLayout layout(stream);
    svg_.heading({8, y_ + 8}, fmt::format("{}: {}{}", stream.array,
                                          stream.isComputed  ? "computed"
                                          : shape_.steps > 1 ? "loaded, or from the time step before"
                                                             : "loaded",
                                          stream.held > 0 ? "; held for " + amountOf(stream.held, "step") : ""));
    y_ += 28;
    for (int element = layout.first(); element < layout.end(); element += stream.own)
      if (const int lane = layout.laneOf(element); lane == 0 || stream.own * layout.pitch() > 60)
        svg_.text({(layout.atHome(element) + layout.atHome(element + stream.own - 1)) / 2, y_}, shifted("lane n", lane),
                  Svg::Middle);
    y_ += 6;

    const auto [top, bottom] = std::ranges::minmax(stream.taps, {}, &Neighbour::march);
    const bool isTall = bottom.march - top.march > 2 * kRowsAtEachEnd + 2;
    const auto isDrawn = [&](int row) {
      return !isTall || row == 0 || row < top.march + kRowsAtEachEnd || row > bottom.march - kRowsAtEachEnd;
    };
    trail_.clear();
    for (int row = top.march; row <= bottom.march; ++row)
      if (isDrawn(row))
        drawRow(stream, layout, row);
      else if (isDrawn(row - 1))
        svg_.text({40, (y_ += 16) - 4}, "⋮");
    y_ += 12;
  }

  void drawRow(const MarchShape::Stream &stream, const RowLayout &layout, int row) {
    const bool crosses = stream.left + stream.right > 0 && std::ranges::any_of(stream.taps, [&](Neighbour tap) {
                           return tap.march == row && tap.lane != 0;
                         });
    y_ += crosses ? 20 : 10;
    drawStep(row - stream.lead, row);
    const int followed = followedIn(stream);
    for (int element = layout.first(); element < layout.end(); ++element) {
      const bool isRead = stream.taps.contains({element - followed, row}), isOwn = layout.laneOf(element) == 0;
      drawCell(layout, layout.atHome(element), isRead && isOwn ? kBlue : kCellFill,
               isRead && isOwn ? kBlue : kCellEdge);
      if (!crosses || isOwn || element < -stream.left || element >= stream.own + stream.right)
        continue;
      drawCell(layout, layout.inWindow(element), isRead ? kBlue : kCopyFill, kOrange);
      svg_.arrow({layout.atHome(element), y_ - 1}, {layout.inWindow(element), y_ - 1}, kOrange, 13);
    }
    if (crosses)
      svg_.text({kCellsLeft + kCellsWidth + 8, y_ + kCellHeight / 2},
                amountOf(stream.left + stream.right, "shuffle") +
                    (stream.shuffledAge > 0 ? ", at " + shifted("t", row - stream.lead + stream.shuffledAge) : ""),
                Svg::Start, kOrange);
    trail_.push_back({layout.inWindow(followed), y_});
    y_ += kCellHeight;
  }

  void drawStore() {
    if (shape_.streams.empty() || shape_.stored.empty())
      return;
    const MarchShape::Stream &stream = shape_.streams[std::min(shape_.streams.size(), kMaxStreams) - 1];
    const RowLayout layout(stream);
    svg_.heading({8, y_ + 8}, shape_.stored + ": stored");
    y_ += 22;
    drawStep(0, 0);
    const int followed = followedIn(stream);
    for (int element = layout.first(); element < layout.end(); ++element)
      drawCell(layout, layout.atHome(element), element == followed ? kGreen : kCellFill,
               element == followed ? kGreen : kCellEdge);
    trail_.push_back({layout.inWindow(followed), y_});
    for (size_t i = 1; i < trail_.size() && shape_.streams.size() == 1; ++i)
      svg_.arrow({trail_[i].x, trail_[i - 1].y + kCellHeight + 1}, {trail_[i].x, trail_[i].y - 1}, kGreen);
    y_ += kCellHeight + 6;
  }

  void drawStep(int step, int row) {
    if (shape_.marchAxis.empty())
      return;
    svg_.text({8, y_ + kCellHeight / 2}, shifted("step t", step));
    svg_.text({92, y_ + kCellHeight / 2}, shifted(shape_.marchAxis, row * shape_.direction));
  }

  void drawCell(const RowLayout &layout, double x, Ink fill, Ink edge) {
    const double width = layout.pitch() * 0.84;
    svg_.box({x - width / 2, y_}, width, kCellHeight, fill, edge);
  }

  const MarchShape &shape_;
  Svg svg_;
  double y_ = 0;
  std::vector<Point> trail_; // the followed cell's column, in each row of the last stream
};

std::string drawShape(std::monostate) { return {}; }

std::string drawShape(const MarchShape &shape) { return shape.streams.empty() ? "" : MarchDrawing(shape).draw(); }

std::string drawShape(const ScanShape &shape) {
  constexpr double kPitch = kCellsWidth / kLanesOfWarp, kStepHeight = 48;
  constexpr int kFollowed = 27;
  const auto xOf = [](int lane) { return kCellsLeft + (lane + 0.5) * kPitch; };
  Svg svg;
  svg.heading({8, 14}, fmt::format("A warp scans {} along {}: {} lanes, {} each", shape.carried, shape.axis,
                                   kLanesOfWarp, amountOf(shape.cells, "cell")));
  svg.text({xOf(0), 38}, "lane 0", Svg::Middle);
  svg.text({xOf(kLanesOfWarp - 1), 38}, "lane 31", Svg::Middle);
  double y = 50;
  // After the round with this distance, a lane has the total of twice as many lanes.
  for (int step = 0, distance = 0; distance < kLanesOfWarp; ++step, distance = std::max(2 * distance, 1)) {
    svg.text({8, y + kCellHeight / 2}, step == 0 ? "own cells, in order" : fmt::format("round {}", step));
    if (step > 0)
      svg.text({kCellsLeft + kCellsWidth + 8, y + kCellHeight / 2}, fmt::format("shuffle by {}", distance), Svg::Start,
               kOrange);
    const bool isLast = 2 * distance == kLanesOfWarp;
    for (int lane = 0; lane < kLanesOfWarp; ++lane) {
      const bool counts = lane <= kFollowed && (kFollowed - lane) % std::max(2 * distance, 1) == 0;
      const Ink ink = isLast ? kGreen : kBlue;
      svg.box({xOf(lane) - kPitch / 2 + 1, y}, kPitch - 2, kCellHeight, counts ? ink : kCellFill,
              counts ? ink : kCellEdge);
      const double above = y - kStepHeight + kCellHeight + 1;
      if (step > 0 && lane >= distance)
        svg.arrow({xOf(lane - distance), above}, {xOf(lane), y - 1}, paler(kOrange, counts ? 1 : 0.3));
      if (step > 0 && counts)
        svg.line({xOf(lane), above}, {xOf(lane), y - 1}, kBlue);
    }
    y += kStepHeight;
  }
  svg.text({8, y - 12}, "Each lane then runs its cells on from the total of the lanes, warps and tiles before it.");
  drawLegend(svg, y + 12,
             {{kCellFill, kCellEdge, "a lane's total"},
              {kCopyFill, kOrange, "a shuffle"},
              {kBlue, kBlue, "part of one result"},
              {kGreen, kGreen, "that result"}});
  return svg.finish("schedule", "Lanes against the rounds of a scan, with the shuffles as arrows", kDrawingWidth,
                    y + 26);
}

std::string drawShape(const WavefrontShape &shape) {
  constexpr int kLanesDrawn = 8;
  constexpr double kPitch = kCellsWidth / kLanesDrawn, kStepHeight = 36, kBoxWidth = 34, kBoxHeight = 18, kTop = 66;
  Neighbour followed = {2, 2 * shape.skew + 2};
  for (const Neighbour use : shape.uses) {
    followed.lane = std::max(followed.lane, -use.lane);
    followed.march = std::max(followed.march, -use.march);
  }
  followed.march = std::max(followed.march, followed.lane * shape.skew + 2);
  const int steps = followed.march + 3;
  const auto topOf = [&](int lane, int step) {
    return Point{kCellsLeft + (lane + 0.5) * kPitch, kTop + step * kStepHeight};
  };
  const auto hasCell = [&](int lane, int step) { return lane >= 0 && step >= shape.skew * lane; };

  Svg svg;
  svg.heading({8, 14}, fmt::format("Each lane runs one {} along {}{}; a box is a cell, with its place along {}",
                                   shape.lineAxis, shape.cellAxis,
                                   shape.skew > 0 ? ", " + amountOf(shape.skew, "step") + " behind its neighbour" : "",
                                   shape.cellAxis));
  svg.text({kCellsLeft + kCellsWidth + 8, 48}, "… lane 31");
  for (int lane = 0; lane < kLanesDrawn; ++lane)
    svg.text({topOf(lane, 0).x, 48}, fmt::format("lane {}", lane), Svg::Middle);
  for (int step = 0; step < steps; ++step) {
    svg.text({8, topOf(0, step).y + kBoxHeight / 2}, fmt::format("step {}", step));
    for (int lane = 0; lane < kLanesDrawn; ++lane) {
      const Point top = topOf(lane, step);
      if (!hasCell(lane, step)) {
        svg.dot({top.x, top.y + kBoxHeight / 2}, 1.5, kCellEdge);
        continue;
      }
      const bool isFollowed = Neighbour{lane, step} == followed,
                 isRead = shape.uses.contains({lane - followed.lane, step - followed.march});
      const Ink ink = isFollowed ? kGreen : kBlue;
      svg.box({top.x - kBoxWidth / 2, top.y}, kBoxWidth, kBoxHeight, isFollowed || isRead ? ink : kCellFill,
              isFollowed || isRead ? ink : kCellEdge);
      svg.text({top.x, top.y + kBoxHeight / 2}, std::to_string(step - shape.skew * lane), Svg::Middle,
               isFollowed || isRead ? Ink{"#fff"} : kGrey);
      for (const Neighbour use : shape.uses)
        if (hasCell(lane + use.lane, step + use.march) && (isFollowed || use.march == -1 || use.lane != 0)) {
          const Point from = topOf(lane + use.lane, step + use.march);
          const double side = use.lane != 0 ? -kBoxWidth / 2 + 4 : use.march < -1 ? kBoxWidth / 2 + 3 : 0;
          svg.arrow({from.x + std::abs(side), from.y + kBoxHeight + 1}, {top.x + side, top.y - 1},
                    paler(use.lane != 0 ? kOrange : kBlue, isFollowed ? 1 : 0.6));
        }
    }
  }
  const double y = topOf(0, steps).y + 4;
  drawLegend(svg, y,
             {{kCopyFill, kOrange, "passed by a shuffle"},
              {kBlue, kBlue, "read for one cell, from a register"},
              {kGreen, kGreen, "that cell"}});
  return svg.finish("schedule", "Lanes against the steps of a recurrence, with the shuffles as arrows", kDrawingWidth,
                    y + 14);
}

} // namespace

std::string drawSchedule(const KernelFacts &kernel) {
  return std::visit([](const auto &shape) { return drawShape(shape); }, kernel.shape);
}

} // namespace systole
