// Blurs a small image often, and then one of the side that it is given.
#include <stdio.h>
#include <stdlib.h>

static void blur(const float *in, float *out, int side) {
#pragma systole
  for (int y = 1; y < side - 1; ++y)
    for (int x = 0; x < side; ++x)
      out[y * side + x] = in[(y - 1) * side + x] + in[y * side + x] + in[(y + 1) * side + x];
}

int main(int argc, char **argv) {
  static float in[64 * 64], out[64 * 64];
  if (argc != 2)
    return puts("usage: blur SIDE"), 3;
  for (int i = 0; i < 64 * 64; ++i)
    in[i] = (float)(i % 17);
  for (int call = 0; call < 3; ++call)
    blur(in, out, 8);
  blur(in, out, atoi(argv[1]));
  blur(in, out, 8);
  printf("%g\n", out[100]);
  return 0;
}
