// An inclusive prefix sum of all w * h values.

void prefix_sum(const int *in, int *out, int w, int h) {
  int total = 0;
#pragma systole
  for (int i = 0; i < w * h; ++i)
    out[i] = total += in[i];
}
