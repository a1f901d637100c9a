#include "kernels.h"
#include "npp_context.h"
#include "peers.h"

#include <algorithm>

namespace {

double cellsPerSecond(NppiSize region, const std::function<NppStatus()> &call) {
  return static_cast<double>(region.width) * region.height / medianSeconds([&] { checkNpp(call()); });
}

double filter(const Images &images, int window) {
  const NppStreamContext context = nppContext();
  const NppiSize whole{images.side, images.side};
  const int step = images.side * 4;
  Buffer<float> weights(static_cast<size_t>(window) * window);
  fillRandom(weights, 3);
  return cellsPerSecond(whole, [&] {
    return nppiFilterBorder_32f_C1R_Ctx(static_cast<const Npp32f *>(images.in), step, whole, {0, 0},
                                        static_cast<Npp32f *>(images.out), step, whole, weights.data(),
                                        {window, window}, {window / 2, window / 2}, NPP_BORDER_REPLICATE, context);
  });
}

/// The faster of NPP's two forms, with and without a border rule.
double gauss5(const Images &images, int /*window*/) {
  const NppStreamContext context = nppContext();
  const NppiSize whole{images.side, images.side}, inner{images.side - 2 * kNppInset, images.side - 2 * kNppInset};
  const int step = images.side * 3, offset = kNppInset * (step + 3);
  const auto *in = static_cast<const Npp8u *>(images.in);
  auto *out = static_cast<Npp8u *>(images.out);
  const double bordered = cellsPerSecond(whole, [&] {
    return nppiFilterGaussBorder_8u_C3R_Ctx(in, step, whole, {0, 0}, out, step, whole, NPP_MASK_SIZE_5_X_5,
                                            NPP_BORDER_REPLICATE, context);
  });
  const double interior = cellsPerSecond(inner, [&] {
    return nppiFilterGauss_8u_C3R_Ctx(in + offset, step, out, step, inner, NPP_MASK_SIZE_5_X_5, context);
  });
  return std::max(bordered, interior);
}

double median(const Images &images, int window) {
  const NppStreamContext context = nppContext();
  const NppiSize inner{images.side - 2 * kNppInset, images.side - 2 * kNppInset}, mask{window, window};
  const int step = images.side, offset = kNppInset * (step + 1);
  Npp32u scratchBytes = 0;
  checkNpp(nppiFilterMedianGetBufferSize_8u_C1R_Ctx(inner, mask, &scratchBytes, context));
  const Buffer<Npp8u> scratch(size_t{scratchBytes} + 1); // never null, even where NPP needs none
  return cellsPerSecond(inner, [&] {
    return nppiFilterMedian_8u_C1R_Ctx(static_cast<const Npp8u *>(images.in) + offset, step,
                                       static_cast<Npp8u *>(images.out), step, inner, mask, {window / 2, window / 2},
                                       scratch.data(), context);
  });
}

} // namespace

Peers nppPeers() { return {{"npp-filter", filter}, {"npp-gauss", gauss5}, {"npp-median", median}}; }
