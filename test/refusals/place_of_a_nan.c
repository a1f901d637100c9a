// RUN: %{refused}
int lowest(const double *a, int n) {
  double least = 1e9;
  int at = -1;
#pragma systole
  for (int i = 0; i < n; i++) {
    if (a[i] >= least)
      continue;
    // CHECK: place_of_a_nan.c:[[@LINE+1]]:{{[0-9]+}}: error: as this test is written, a NaN takes the place of the best
    least = a[i], at = i;
  }
  return at;
}
