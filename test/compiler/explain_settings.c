// Which settings of a general routine get kernels of their own, and which are left out since they gain nothing.
// RUN: systole --explain %s | FileCheck %s --implicit-check-not="{{^  when }}"

// CHECK: steps {{[0-9]+}} in each pass
// CHECK: {{^}}  when upwind is 0
// CHECK: steps {{[0-9]+}} in each pass
// CHECK: {{^}}  when upwind is not 0
// CHECK-COUNT-2: {{^}}  when no earlier plan applies
void schemes(float *a, float *b, int n, int steps, int upwind) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    if (upwind)
      for (int i = 1; i < n - 1; ++i)
        b[i] = a[i] + a[i - 1];
    else
      for (int i = 1; i < n - 1; ++i)
        b[i] = a[i + 1] + a[i - 1];
    float *held = a;
    a = b, b = held;
  }
}

// Each arm is one sweep either way.
void arms(const float *a, float *b, int n, int upwind) {
#pragma systole
  if (upwind)
    for (int i = 1; i < n - 1; ++i)
      b[i] = a[i] + a[i - 1];
  else
    for (int i = 1; i < n - 1; ++i)
      b[i] = a[i + 1] + a[i - 1];
}

// A plane is h rows, but h is no stride.
// CHECK: {{^}}  when gap is 1{{$}}
// CHECK: {{^}}  when gap is 2{{$}}
// CHECK: {{^}}  when no earlier plan applies
void dilated(const float *in, float *out, int planes, int w, int h, int rows, int columns, int gap) {
#pragma systole
  for (int c = 0; c < planes; ++c)
    for (int y = 0; y < rows; ++y)
      for (int x = 0; x < columns; ++x) {
        float sum = 0;
        for (int j = 0; j < 5; ++j)
          for (int i = 0; i < 5; ++i)
            sum += in[(c * h + y + j * gap) * w + x + i * gap];
        out[(c * rows + y) * columns + x] = sum;
      }
}

int shifts[] = {-2, 0, 1, 3};

// CHECK: {{^}}  when shifts is as it was declared
// CHECK: and it takes the next plan if 'shifts' has changed since it was declared
// CHECK: {{^}}  when no earlier plan applies
void listed(const float *in, float *out, int n) {
#pragma systole
  for (int i = 2; i < n - 3; ++i) {
    float sum = 0;
    for (int k = 0; k < 4; ++k)
      sum += in[i + shifts[k]];
    out[i] = sum;
  }
}
