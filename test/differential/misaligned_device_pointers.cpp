// Device pointers at every offset from a 16-byte boundary, in allocations that end with the last cell.
// mapping: systolic
// max-copies: 0
#include <algorithm>

#include "device_memory.h"
#include "testing.h"

template <class T> void blur(const T *in, T *out, int w, int h, int pitch) {
#pragma systole
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      out[y * pitch + x] = T((in[std::max(y - 1, 0) * pitch + x] + in[y * pitch + std::max(x - 1, 0)] +
                              in[y * pitch + std::min(x + 2, w - 1)]) /
                             3);
}

template <class T> void reportOffsets(T *(*random)(size_t)) {
  const int w = 270, h = 9, perVector = 16 / sizeof(T);
  for (int pitch : {272, 273})
    for (int inOffset = 0; inOffset < perVector; ++inOffset)
      for (int outOffset : {0, inOffset, perVector - 1}) {
        const int inSize = inOffset + (h - 1) * pitch + w, outSize = outOffset + (h - 1) * pitch + w;
        T *in = random(inSize), *out = random(outSize);
        T *deviceIn = upload(in, inSize), *deviceOut = upload(out, outSize);
        blur<T>(deviceIn + inOffset, deviceOut + outOffset, w, h, pitch);
        download(in, deviceIn, inSize), download(out, deviceOut, outSize);
        REPORT(in, inSize), REPORT(out, outSize);
      }
}

int main() {
  reportOffsets(random_bytes);
  reportOffsets(random_floats);
  reportOffsets(random_doubles);
}
