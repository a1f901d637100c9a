// One refused region leaves the outputs of an earlier translation as they were, and makes no new folder.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: systole %s -o out && cp -r out before
// RUN: not systole %s -o out --cells=1 -- -DSCATTER 2>&1 | FileCheck %s
// RUN: diff -r out before
// RUN: not systole %s -o new -- -DSCATTER
// RUN: not ls new

void accepted(const float *in, float *out, int n) {
#pragma systole
  for (int x = 1; x < n; ++x)
    out[x] = in[x - 1] + in[x];
}

#ifdef SCATTER
void refused(const int *to, float *out, int n) {
#pragma systole
  for (int x = 0; x < n; ++x)
    // CHECK: refusal_writes_nothing.c:[[@LINE+1]]:{{[0-9]+}}: error:
    out[to[x]] += 1;
}
#endif
