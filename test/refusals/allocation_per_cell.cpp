// RUN: %{refused}
void smooth(const float *in, float *out, int n) {
#pragma systole
  for (int x = 1; x < n; ++x) {
    // CHECK: allocation_per_cell.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}{{alloc|new}}
    const float *pair = new float[2]{in[x - 1], in[x]};
    out[x] = pair[0] + pair[1];
    delete[] pair;
  }
}
