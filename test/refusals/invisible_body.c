// RUN: %{refused}
float response(float value);

void apply(const float *in, float *out, int n) {
#pragma systole
  for (int i = 0; i < n; i++)
    // CHECK: invisible_body.c:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}response
    out[i] = response(in[i]);
}
