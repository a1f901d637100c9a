#include "../harness/npp_context.h"
#include "peer.h"

namespace {

constexpr int kSide = 4096;
constexpr NppiSize kWhole{kSide, kSide};
constexpr NppiPoint kCorner{0, 0};

template <class Call> void time(const char *benchmark, NppiSize region, Call call) {
  const double seconds = secondsOf([&] { checkNpp(call()); });
  printSpeed(benchmark, "npp", static_cast<double>(region.width) * region.height / seconds);
}

} // namespace

int main() {
  const NppStreamContext context = nppContext();
  const uint8_t *in = pixels(size_t{4} * kSide * kSide), *mask = field<uint8_t>(25, 1, 1);
  uint8_t *between = pixels(size_t{4} * kSide * kSide), *out = pixels(size_t{4} * kSide * kSide);

  time("bilateral", kWhole, [&] {
    return nppiFilterBilateralGaussBorder_8u_C1R_Ctx(in, kSide, kWhole, kCorner, out, kSide, kWhole, 3, 1, 900, 4,
                                                     NPP_BORDER_REPLICATE, context);
  });

  int bytes = 0;
  checkNpp(nppiFilterCannyBorderGetBufferSize(kWhole, &bytes));
  uint8_t *work = pixels(bytes);
  time("canny", kWhole, [&] {
    checkNpp(nppiFilterGaussBorder_8u_C1R_Ctx(in, kSide, kWhole, kCorner, between, kSide, kWhole, NPP_MASK_SIZE_5_X_5,
                                              NPP_BORDER_REPLICATE, context));
    return nppiFilterCannyBorder_8u_C1R_Ctx(between, kSide, kWhole, kCorner, out, kSide, kWhole, NPP_FILTER_SOBEL,
                                            NPP_MASK_SIZE_3_X_3, 40, 100, nppiNormL1, NPP_BORDER_REPLICATE, work,
                                            context);
  });

  time("dilate-25", kWhole, [&] {
    checkNpp(nppiFilterMaxBorder_8u_C1R_Ctx(in, kSide, kWhole, kCorner, between, kSide, kWhole, {25, 1}, {12, 0},
                                            NPP_BORDER_REPLICATE, context));
    return nppiFilterMaxBorder_8u_C1R_Ctx(between, kSide, kWhole, kCorner, out, kSide, kWhole, {1, 25}, {0, 12},
                                          NPP_BORDER_REPLICATE, context);
  });

  time("erode", kWhole, [&] {
    return nppiErodeBorder_8u_C1R_Ctx(in, kSide, kWhole, kCorner, out, kSide, kWhole, mask, {5, 5}, {2, 2},
                                      NPP_BORDER_REPLICATE, context);
  });

  const float *weights = field<float>(13, 0, 0.1);
  for (const int taps : {7, 13})
    time(taps == 7 ? "gaussian-7" : "gaussian-13", kWhole, [&] {
      return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(in, 3 * kSide, kWhole, kCorner, out, 3 * kSide, kWhole, taps,
                                                      weights, NPP_BORDER_REPLICATE, context);
    });

  const int side = 2 * kSide;
  const NppiSize inner{side - 2 * kNppInset, side - 2 * kNppInset};
  Npp32u medianBytes = 0;
  checkNpp(nppiFilterMedianGetBufferSize_8u_C1R_Ctx(inner, {3, 3}, &medianBytes, context));
  uint8_t *medianWork = pixels(medianBytes + 1); // never null, even where NPP needs none
  time("median", inner, [&] {
    return nppiFilterMedian_8u_C1R_Ctx(in + kNppInset * (side + 1), side, out, side, inner, {3, 3}, {1, 1}, medianWork,
                                       context);
  });
}
