// RUN: systole --explain %s | FileCheck %s --implicit-check-not='host     line'
int printf(const char *format, ...);
void save(const float *u);

void decay(float *u, int n) {
#pragma systole
  // CHECK: explain_host_statements.c:[[@LINE+4]]: {{systolic|parallel}}
  // CHECK: host     line [[@LINE+2]]: the loop
  // CHECK: host     line [[@LINE+1]]: moves at most the elements that it names
  for (int t = 0; u[0] > 1; ++t) {
    for (int i = 0; i < n; ++i)
      u[i] /= 2;
    printf("%d\n", t);
    // CHECK: host     line [[@LINE+2]]: may write any array
    if (t % 100 == 0)
      save(u);
  }
}
