// Device code may use only what is listed here, so that the verifier cannot overlook a helper with a shuffle or a
// barrier inside. A template parameter, such as Sums, is listed as one class for all that it may stand for.
#include "Intrinsics.h"

#include <unordered_map>

namespace systole {
namespace {

constexpr Variation kUniform = Variation::None, kByWarp = Variation::ByWarp, kByLane = Variation::ByLane;
constexpr Group kWarp = Group::Warp, kBlock = Group::Block;

/// Changes nothing.
constexpr Intrinsic value(std::string_view name, std::string_view result = {}, Variation variation = kUniform) {
  return {name, result, variation};
}
constexpr Intrinsic action(std::string_view name, std::string_view result = {}, Variation variation = kUniform) {
  return {name, result, variation, false};
}
/// A class, and its constructor. Its members say how they vary.
constexpr Intrinsic object(std::string_view name) { return action(name, name); }
constexpr Intrinsic shuffle(std::string_view name) { return value(name, {}, kByLane).needing(kWarp); }
constexpr Intrinsic vote(std::string_view name, std::string_view result) {
  return {name, result, kByWarp, true, kWarp, 0, true};
}

// clang-format off
constexpr Intrinsic kIntrinsics[] = {
    // C and CUDA. A name that starts with :: is one of the math library's.
    value("INT32_MIN", "int"), value("INT32_MAX", "int"), value("INT64_MIN", "int64_t"), value("INT64_MAX", "int64_t"),
    value("threadIdx", "dim3", kByLane), value("blockIdx", "dim3"), value("blockDim", "dim3"), value("gridDim", "dim3"),
    value("dim3::x", "unsigned"), value("dim3::y", "unsigned"), value("dim3::z", "unsigned"),
    shuffle("__shfl_sync"), shuffle("__shfl_up_sync"), shuffle("__shfl_down_sync"), shuffle("__shfl_xor_sync"),
    vote("__any_sync", "int"), vote("__all_sync", "int"), vote("__ballot_sync", "unsigned"),
    action("__syncwarp").needing(kWarp),
    action("__syncthreads").needing(kBlock),
    value("__fmul_rn", "float"), value("__fdiv_rn", "float"), value("__fsqrt_rn", "float"), value("__dmul_rn", "double"),
    value("fmaf", "float"), value("fabsf", "float"), value("fma", "double"), value("fabs", "double"),
    value("__half2float", "float"), value("__float2half_rn", "__half"), value("__double2half", "__half"),
    value("__bfloat162float", "float"), value("__float2bfloat16_rn", "__nv_bfloat16"),
    value("__double2bfloat16", "__nv_bfloat16"),
    value("bitCast", "T"), value("reinterpret_cast", "T"),

    // The launcher's, where its numbers come from.
    action("Call::load", "T"), action("Call::steps", "int"), action("Call::series"), action("Call::gridArray"), action("Call::gridEnd", "Index"), action("Call::gridExtent", "Index"), value("distance", "Index"), value("offset"), value("product", "T"),

    // device/common
    value("min", "common"), value("max", "common"), value("abs", "common"), value("verbatim", "first"),
    value("saturate", "int"), value("divide", "T"), value("modulo", "T"), action("at", "T"),
    action("divideRow").writing(0), action("squareRootRow").writing(0),
    action("quickQuotient", "common").writing(0), action("quickRoot", "common").writing(0),
    action("quickReciprocal", "float").writing(0),
    value("kLanes", "int"), value("laneIndex", "int", kByLane), value("warpIndex", "int", kByWarp).needing(kWarp),
    value("sharedMemory", "uint8_t *"), action("elementsOf").needing(kBlock), action("receiveRows"),
    action("copyToShared", "first").needing(kBlock),
    action("awaitLastKernel"), action("letNextKernelStart"), action("outlastLastKernel"),
    object("Cell"), value("Cell::at", "Index *"),
    object("Cells"), value("Cells::count", "Index"), value("Cells::[]", "Cell"),
    action("Threads::find", "bool", kByLane).writing(0),
    action("Round::find", "int", kByLane).writing(0),
    value("ownsPlace", "bool", kByWarp), object("Turns").needing(kWarp),
    Intrinsic{"Turns::next", "bool", kByWarp, false, kWarp, 0, true}, value("Turns::isMine", "bool", kByLane),
    value("Spread::cells", "Cells"), value("Spread::first", "Index", kByLane), value("Spread::stride", "Index"),
    value("Binning::cells", "Cells"), value("Binning::first", "Index", kByLane), value("Binning::stride", "Index"),
    value("kBinnedAtOnce", "int"), value("kBinningThreads", "unsigned"), object("Changes"), action("Changes::set"),
    object("Bins").needing(kBlock), action("Bins::update"), action("Bins::flush").needing(kBlock),
    action("combineIf").writing(1), action("Tally::add").needing(kWarp),
    action("Tally::finish", "bool", kByLane).writing(0).needing(kBlock),
    object("Surveyor"), action("Surveyor::read", "T", kByLane).writing(3), action("discard"),
    value("isLoadable", "bool"), value("hasElement", "bool"),
    value("Tiling::isRimBlock", "bool"),
    action("Tiling::findRimCell", "bool", kByLane).writing(0),
    action("Tiling::findTile", "bool", kByWarp).writing(0).needing(kWarp),
    object("Tile"), value("Tile::at", "Index *"), value("Tile::has", "bool"),
    value("Tile::firstCell", "int"), value("Tile::endCell", "int"),
    value("Tile::rows", "int"), value("Tile::middleRows", "int"),

    // device/stencil
    action("advanceRows").writing(0), action("opaque", "first"),
    object("RowReader"), action("RowReader::next", "Slices", kByLane), value("RowReader::Rows", "Slices"),
    object("RowQueue"), action("RowQueue::next", "Slices", kByLane).needing(kWarp),
    value("Slices::[]", "Slice"), value("Slice::ownPair", "unsigned", kByLane),
    value("pair::both", "unsigned"), value("pair::low", "unsigned"), value("pair::high", "unsigned"),
    value("pair::join", "unsigned"), value("pair::between", "unsigned"), value("pair::choose", "unsigned"),
    value("pair::min", "unsigned"), value("pair::max", "unsigned"),
    value("pair::isLess", "unsigned"), value("pair::isAtMost", "unsigned"), value("pair::isEqual", "unsigned"),
    value("bytes::pack", "unsigned"), value("bytes::dot", "int"),
    value("Slice::own", {}, kByLane), value("Slice::offer", {}, kByLane), value("Slice::holder", "int", kByLane),
    object("RowWriter"), action("RowWriter::store").needing(kWarp), action("RowWriter::advance"),
    object("TileWriter"), action("TileWriter::store").needing(kWarp),
    value("Fringes::coreOf", "Core", kByWarp), object("Core"), action("Fringes::copy"),
    value("Overlapping::tile", "OverlappedTile").needing(kWarp),
    object("OverlappedTile"), value("OverlappedTile::at", "Index *"), value("OverlappedTile::rows", "int"),
    value("OverlappedTile::warp", "int", kByWarp), value("OverlappedTile::columns", "int", kByWarp),
    value("Packing::batches", "Numbering"), value("Packing::findTile", "PackedTile"),
    object("PackedTile"), value("PackedTile::rows", "int"), value("PackedTile::hasRow", "bool"),
    value("PackedTile::at", "Index *", kByLane), value("PackedTile::batch", "unsigned", kByLane),
    value("PackedTile::column", "Index", kByLane), value("PackedTile::row", "Index", kByLane),
    value("PackedTile::rowsLeft", "int", kByLane), value("PackedTile::has", "bool", kByLane),
    object("PackedWriter"), action("PackedWriter::store"),
    object("Border"), action("Border::next"), action("Border::restore", {}, kByLane).writing(0),
    action("exchangeSeam", {}, kByLane).writing(4),
    action("List::find", "bool", kByLane).writing(0).writing(1), action("List::note"),
    value("Rim::hasPatch", "bool"), value("Rim::patchFrom", "Patch"),
    action("Patch::eachSource").needing(kWarp), action("Patch::eachReceiver"),
    value("Rim::patch", "Patch"), value("Rim::steps", "int"), action("rotateBuffers"),
    object("Patch"), value("Patch::pitch", "int *"), action("Patch::allocate"),
    action("Patch::load"), action("Patch::each"), action("Patch::eachOwn"), action("Patch::store"),
    value("Stationary::steps", "int"), object("StationaryTile"), value("StationaryTile::pitch", "int *"),
    action("StationaryTile::load"), action("StationaryTile::store"), value("StationaryTile::maskOf", {}, kByLane),
    action("StationaryTile::each"), action("StationaryTile::allAtOnce"),  action("StationaryTile::eachOwn"),
    object("StationaryField"), action("StationaryField::[]", {}, kByLane), action("StationaryField::shared", {}, kByLane),
    action("StationaryField::set"), action("StationaryField::fetch"), action("StationaryField::flush"),
    action("OverlappedTile::ownCells", "unsigned", kByLane), value("OverlappedTile::inElements", "OverlappedTile"),
    action("StepTally::add").needing(kWarp), action("StepTally::finish", "bool", kByLane).needing(kBlock),
    action("StepTally::total"),  action("keepResult"),

    // device/recurrence
    object("ScanTile").needing(kBlock),
    value("ScanTile::line", "Cell"), value("ScanTile::isFull", "bool"), value("ScanTile::first", "Index", kByLane),
    value("ScanTile::has", "bool", kByLane), value("ScanTile::endsLine", "bool", kByLane),
    action("ScanTile::loaded", "first"), action("ScanTile::put"), action("ScanTile::before", {}, kByLane),
    action("ScanTile::scan").needing(kBlock),
    object("Band").writing(1).needing(kBlock),
    // Their barrier is one that each warp may reach from a place of its own.
    action("Band::advance", "bool").needing(kWarp), action("Band::move").needing(kWarp),
    value("Band::moves", "bool", kByWarp), value("Band::isInner", "bool"),
    value("Band::firstStep", "int"), value("Band::endStep", "int"),
    value("Band::line", "Index", kByLane), value("Band::hasLine", "bool", kByLane),
    value("Band::cell", "Index", kByLane), value("Band::has", "bool", kByLane),
    object("LineReader"), object("LineReader::Memory"), action("LineReader::at", {}, kByLane),
    object("LineWriter"), object("LineWriter::Memory"), action("LineWriter::put"),
    action("LineWriter::before", {}, kByLane), action("LineWriter::send").needing(kWarp),
    value("isWithin", "bool"),

    // product
    value("Product::findTile", "ProductTile"), value("Product::rows", "Numbering"),
    value("Product::columns", "Numbering"), value("Product::depth", "Numbering"), value("Product::batches", "Numbering"),
    value("Numbering::[]", "Cell"), value("Numbering::count", "int"),
    object("ProductTile"), value("ProductTile::batch", "unsigned"),
    object("Sums").needing(kBlock),
    value("Sums::steps", "int"), value("Sums::termsFrom", "int"),
    value("Sums::left", "EmptyTile"), value("Sums::right", "EmptyTile"),
    value("Sums::cells", "Staged"), value("Sums::at", {}, kByLane),
    value("Sums::imageRow", "int", kByWarp), value("Sums::imageColumn", "int", kByLane),
    action("Sums::setWeight"), action("Sums::setPixel"), action("Sums::startFrom"), action("Sums::commit"),
    action("Sums::read", {}, kByLane).writing(2).writing(3),
    action("Sums::startFromCells").needing(kBlock), action("Sums::await").needing(kBlock),
    action("Sums::multiply").needing(kBlock), action("Sums::stage").needing(kBlock),
    value("EmptyTile::elements", "Pieces"),
    object("VectorPlaces"), action("VectorPlaces::locating", "Pieces"), action("VectorPlaces::in", "Pieces"),
    action("Pieces::find", "Cell", kByLane), action("Pieces::line", "const void *", kByLane),
    value("Pieces::term", "int", kByLane), value("Pieces::anyTerm", "Index", kByLane),
    action("Pieces::copy"), action("Pieces::set"),
    value("Staged::kCount", "int"), value("Staged::kRounds", "int"), value("Staged::isWhole", "bool"),
    value("Staged::whole", "Staged"), value("Staged::rechecked", "Staged"),
    value("Staged::row", "int", kByWarp), value("Staged::column", "int", kByLane), value("Staged::has", "bool", kByLane),
    action("Staged::sum", {}, kByLane), action("Staged::anyInDoubt", "bool", kByLane),
};
// clang-format on

} // namespace

const Intrinsic *findIntrinsic(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Intrinsic *> byName;
    for (const Intrinsic &intrinsic : kIntrinsics)
      byName[intrinsic.name] = &intrinsic;
    return byName;
  }();
  static constexpr Intrinsic kMathFunction = value("::");
  const auto found = kByName.find(name);
  return found != kByName.end() ? found->second : name.starts_with("::") ? &kMathFunction : nullptr;
}

} // namespace systole
