// A padded 7 x 7 depthwise layer in NCHW order: each channel has weights of its own.
void depthwise(const float *in, const float *weights, float *out, int batch, int channels, int h, int w) {
#pragma systole
  for (int n = 0; n < batch; ++n)
    for (int c = 0; c < channels; ++c)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) {
          float sum = 0;
          for (int r = 0; r < 7; ++r)
            for (int s = 0; s < 7; ++s) {
              const int v = y + r - 3, u = x + s - 3;
              if (v >= 0 && v < h && u >= 0 && u < w)
                sum += in[((n * channels + c) * h + v) * w + u] * weights[(c * 7 + r) * 7 + s];
            }
          out[((n * channels + c) * h + y) * w + x] = sum;
        }
}
