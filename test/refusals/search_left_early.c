// RUN: %{refused}
int find(const int *a, int n, int wanted) {
  int at = -1;
#pragma systole
  // CHECK: search_left_early.c:[[@LINE+1]]:{{[0-9]+}}: error: this loop over the data is left early
  for (int i = 0; i < n; i++)
    if (a[i] == wanted) {
      at = i;
      break;
    }
  return at;
}
