// RUN: %{refused}
int printf(const char *format, ...);
float noise(void);

// Only the printing may stay on the host: the second nest must not.
void stir(float *u, int n, int steps) {
#pragma systole
  for (int t = 0; t < steps; t++) {
    for (int x = 0; x < n; x++)
      u[x] /= 2;
    printf("%d\n", t);
    // CHECK: nest_beside_host_statements.c:[[@LINE+2]]:{{[0-9]+}}: error: {{.*}}noise
    for (int x = 0; x < n; x++)
      u[x] += noise();
  }
}
