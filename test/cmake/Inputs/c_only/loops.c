void twice(float *a, int n) {
#pragma systole mapping(parallel)
  for (int i = 0; i < n; ++i)
    a[i] *= 2;
}
