#include "strips.h"

#include "../call/stream.h"
#include "../residency/residence.h"

#include <systole/host.h>

#include <systole/faces.h>

#include <climits>

namespace systole::detail {
namespace {

constexpr const char *kHalos = "a grid's halos";
constexpr int kDirections = 27;
constexpr GridBox kAnywhere = {{{{-INT_MAX, INT_MAX}, {-INT_MAX, INT_MAX}, {-INT_MAX, INT_MAX}}}};

bool has(Strips::Fields set, size_t field) { return (set >> field & 1) != 0; }

} // namespace

Share::Share(const systole_ranks &ranks)
    : dimensions_(ranks.dimensions), ghosts_(ranks.ghosts), isDirect_(ranks.takes_device_memory != 0) {
  for (int axis = 0; axis < dimensions_; ++axis) {
    counts_[axis + 3 - dimensions_] = ranks.count[axis];
    hasNeighbour_[axis + 3 - dimensions_] = {ranks.has_before[axis] != 0, ranks.has_after[axis] != 0};
  }
}

Margin Share::allGhosts() const {
  Margin margin = {};
  std::fill(margin.end() - dimensions_, margin.end(), Layers{ghosts_, ghosts_});
  return margin;
}

GridBox Share::with(const Margin &margin) const {
  GridBox box;
  for (int i = 0; i < 3; ++i)
    box.along[i] = {-margin[i].before, counts_[i] + margin[i].after};
  return box;
}

GridBox Share::upToWalls(Margin margin) const {
  for (int i = 0; i < 3; ++i)
    margin[i] = {hasNeighbour(i, -1) ? 0 : margin[i].before, hasNeighbour(i, 1) ? 0 : margin[i].after};
  return with(margin);
}

// After its steps, a strip still has the right ghost cells, in case the host looks at them.
Strips::Strips(Site site, systole_scope &scope, const Share &share, std::vector<Field> fields, int steps)
    : site_(site), scope_(scope), share_(share), fields_(std::move(fields)), steps_(steps),
      depth_((steps + 1) * share.ghosts()) {
  Margin deep = share.allGhosts();
  for (int i = 0; i < 3; ++i)
    deep[i] = {share.hasNeighbour(i, -1) ? depth_ : deep[i].before, share.hasNeighbour(i, 1) ? depth_ : deep[i].after};
  for (int i = 0; i < 3; ++i)
    for (const int side : {-1, 1}) {
      if (!share.hasNeighbour(i, side))
        continue;
      const Index count = share.count(i);
      Strip &strip = strips_.emplace_back(Strip{share.with(deep), {}});
      strip.box.along[i] = side < 0 ? Interval{-depth_, 2 * depth_} : Interval{count - 2 * depth_, count + depth_};
      edges_.emplace_back(kAnywhere).along[i] =
          side < 0 ? Interval{-depth_, depth_} : Interval{count - depth_, INT_MAX};
      for (const Field &field : fields_)
        areUsable_ &= static_cast<bool>(
            strip.buffers.emplace_back(DeviceBuffer::ifFree(site, kHalos, strip.box.cells() * field.array.cellBytes)));
    }
  for (const Field &field : fields_) {
    const GridBox used = share.with(field.used);
    areUsable_ = areUsable_ && partInDataScopes(field.array.addressesOf(used)) != InDataScopes::Part &&
                 useOnDevice(site, &scope, field.array, used, used, false, [](const Subarray &) {});
  }
  const Index most = layOut(~Fields{0});
  packed_ = areUsable_ && most <= INT_MAX ? DeviceBuffer::ifFree(site, kHalos, 2 * most) : DeviceBuffer();
  areUsable_ = static_cast<bool>(packed_);
  checkCuda(site, cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create", "a stream");
  checkCuda(site, cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "create", "an event");
}

Strips::~Strips() {
  cudaEventDestroy(event_);
  cudaStreamDestroy(stream_);
}

size_t Strips::numberOf(Address array) const {
  return std::find_if(fields_.begin(), fields_.end(), [&](const Field &field) { return field.array.memory == array; }) -
         fields_.begin();
}

Subarray Strips::subarrayOf(const Strip &strip, size_t field) const {
  return {strip.buffers[field].address(), strip.box, fields_[field].array.cellBytes};
}

void Strips::use(size_t field, const GridBox &part, bool writes, const std::function<void(const Subarray &)> &action) {
  if (!useOnDevice(site_, &scope_, fields_[field].array, share_.with(fields_[field].used), part, writes, action))
    raiseError(site_, "a grid's array has left the GPU between two steps");
}

void Strips::fill(Fields which) {
  for (size_t field = 0; field < fields_.size(); ++field)
    if (const GridBox own = share_.upToWalls(fields_[field].used); has(which, field))
      use(field, own, false, [&](const Subarray &array) {
        for (const Strip &strip : strips_)
          copyCells(site_, subarrayOf(strip, field), array, own);
      });
}

/// Corners go straight to the ranks that lie diagonally, so that one round of messages is enough.
Index Strips::layOut(Fields which) {
  pieces_.clear();
  Index bytes = 0;
  for (int code = 0; code < kDirections; ++code) {
    const std::array<int, 3> direction = {code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1};
    bool exists = code != kDirections / 2;
    for (int i = 0; i < 3; ++i)
      exists &= share_.hasNeighbour(i, direction[i]);
    for (size_t field = 0; exists && field < fields_.size(); ++field) {
      if (!has(which, field))
        continue;
      const GridBox own = share_.upToWalls(fields_[field].used);
      Piece &piece = pieces_.emplace_back(Piece{field, direction, own, own, bytes});
      for (int i = 0; i < 3; ++i)
        if (const Index count = share_.count(i); direction[i] != 0) {
          piece.sent.along[i] = direction[i] < 0 ? Interval{0, depth_} : Interval{count - depth_, count};
          piece.received.along[i] = direction[i] < 0 ? Interval{-depth_, 0} : Interval{count, count + depth_};
        }
      bytes += piece.sent.cells() * fields_[field].array.cellBytes;
    }
  }
  return bytes;
}

void Strips::pack(Fields which) {
  messageBytes_ = layOut(which);
  messages_ =
      share_.isDirect() ? packed_.address() : addressOf(systole_room_for_faces(2 * messageBytes_, /*on_device=*/0));
  for (const Piece &piece : pieces_) {
    const auto edge = std::find_if(edges_.begin(), edges_.end(), [&](const GridBox &cells) {
      return intersection(cells, piece.sent).cells() == piece.sent.cells();
    });
    const Subarray strip = subarrayOf(strips_[edge - edges_.begin()], piece.field);
    copyCells(site_, {packed_.address() + piece.offset, piece.sent, strip.cellBytes}, strip, piece.sent);
  }
  checkCuda(site_, cudaEventRecord(event_, systole_get_stream()), "record", "an event");
  checkCuda(site_, cudaStreamWaitEvent(stream_, event_), "wait for", "an event");
  stage(messages_, packed_.address());
}

void Strips::stage(Address to, Address from) const {
  if (!share_.isDirect())
    checkCuda(site_, cudaMemcpyAsync(byteAt(to, 0), byteAt(from, 0), messageBytes_, cudaMemcpyDefault, stream_), "copy",
              kHalos);
}

void Strips::trade(const systole_ranks &ranks) {
  std::vector<systole_message> messages;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const Piece &piece = pieces_[i];
    if (i == 0 || piece.direction != pieces_[i - 1].direction) {
      systole_message &message = messages.emplace_back(
          systole_message{{}, byteAt(messages_, piece.offset), byteAt(messages_, messageBytes_ + piece.offset), 0});
      std::copy(piece.direction.end() - share_.dimensions(), piece.direction.end(), message.direction);
    }
    messages.back().bytes += static_cast<int>(piece.sent.cells() * fields_[piece.field].array.cellBytes);
  }
  trace(site_, "exchange halos for %d steps, %zu messages, %" PRId64 " bytes%s", steps_, messages.size(), messageBytes_,
        share_.isDirect() ? ", on the device" : "");
  checkCuda(site_, cudaStreamSynchronize(stream_), "copy", kHalos);
  ranks.trade(ranks.grid, messages.data(), static_cast<int>(messages.size()));
  const Address arrived = packed_.address() + messageBytes_;
  stage(arrived, messages_ + messageBytes_);
  checkCuda(site_, cudaStreamSynchronize(stream_), "copy", kHalos);
  for (const Piece &piece : pieces_)
    for (const Strip &strip : strips_)
      copyCells(site_, subarrayOf(strip, piece.field),
                {arrived + piece.offset, piece.received, fields_[piece.field].array.cellBytes}, piece.received);
}

bool Strips::confirmGhosts() {
  return std::all_of(pieces_.begin(), pieces_.end(), [&](const Piece &piece) {
    const Field &field = fields_[piece.field];
    const GridBox ghosts = intersection(piece.received, share_.with(field.used));
    if (!field.trustsGhosts || ghosts.cells() == 0)
      return true;
    const Index cellBytes = field.array.cellBytes;
    std::vector<char> mine(ghosts.cells() * cellBytes), theirs(mine.size());
    use(piece.field, ghosts, false,
        [&](const Subarray &array) { copyCells(site_, {addressOf(mine.data()), ghosts, cellBytes}, array, ghosts); });
    copyCells(site_, {addressOf(theirs.data()), ghosts, cellBytes},
              {packed_.address() + messageBytes_ + piece.offset, piece.received, cellBytes}, ghosts);
    waitForStream(site_);
    return mine == theirs;
  });
}

void Strips::repair(bool ran, Fields exchanged) {
  for (size_t field = 0; field < fields_.size(); ++field) {
    const std::optional<Margin> margin = has(exchanged, field) ? share_.allGhosts()
                                         : ran                 ? fields_[field].written
                                                               : std::nullopt;
    for (size_t i = 0; margin && i < strips_.size(); ++i) {
      const GridBox part = intersection(share_.with(*margin), edges_[i]);
      use(field, part, true,
          [&](const Subarray &array) { copyCells(site_, array, subarrayOf(strips_[i], field), part); });
    }
  }
}

} // namespace systole::detail
