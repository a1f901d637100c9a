// RUN: %{refused}
void chase(int *a, int *b, const int *at, int n, int sources, int steps) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i)
      b[i] = a[i - 1] + a[i + 1];
    for (int s = 0; s < sources; ++s)
      // CHECK: sources_that_steer.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}depends on 'a', which it changes as it goes
      a[a[at[s]] & 7] += 1;
  }
}
