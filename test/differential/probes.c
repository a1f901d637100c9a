// Sources and receivers do not keep the steps of a wave from merging.
// option: --mapping=systolic
#include "testing.h"

static void wave(float *old, const float *now, int w, int h) {
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      old[i] = 2 * now[i] - old[i] + 0.2F * (now[i - 1] + now[i + 1] + now[i - w] + now[i + w] - 4 * now[i]);
    }
}

static void flat_source_and_a_line(float *old, float *now, int w, int h, int steps, const float *pulse, int source,
                                   float *traces, int receivers) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    wave(old, now, w, h);
    old[source] += pulse[t];
    for (int r = 0; r < receivers; ++r)
      traces[t * receivers + r] = old[(h / 2) * w + 4 + r];
    float *held = old;
    old = now, now = held;
  }
}

// Two probes share a record, one of them takes a difference, and a column is sampled now and then, receiver by
// receiver.
static void probes_and_a_column(float *old, float *now, int w, int h, int steps, const float *pulse, int probe,
                                float *traces, int receivers) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    now[(h / 3) * w + w / 2] = pulse[t];
    wave(old, now, w, h);
    traces[2 * t] = old[probe];
    traces[2 * t + 1] = now[3 * w + 6] - old[3 * w + 5];
    float *held = old;
    old = now, now = held;
  }
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    wave(old, now, w, h);
    for (int r = 0; r < receivers && r < h; ++r)
      if (t % 3 == 0)
        traces[2 * steps + r * ((steps + 2) / 3) + t / 3] = old[r * w + w / 2];
    wave(now, old, w, h);
  }
}

static void spaced_out(float *old, float *now, int w, int h, int steps, const float *pulse, int source, float *traces,
                       int receivers) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    wave(old, now, w, h);
    old[source] += pulse[t];
    for (int r = 0; r < receivers / 10; ++r)
      traces[r * steps + t] = old[(h - 9) * w + 10 * r + 3];
    wave(now, old, w, h);
  }
}

static void moving_sources(float *old, float *now, int w, int h, int steps, const float *pulse, int source,
                           float *traces, int receivers) {
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    wave(old, now, w, h);
    old[(h / 2) * w + source % 7 + 2 * t] += pulse[t];
    wave(now, old, w, h);
  }
#pragma systole // fused
  for (int t = 0; t < steps; ++t) {
    wave(old, now, w, h);
    old[(h - 2 - 3 * t) * w + receivers / 2 + t] = pulse[t] * traces[0];
    float *held = old;
    old = now, now = held;
  }
}

// Each step overwrites what the one before recorded from the next cell, so these steps must stay apart.
static void sliding_record(float *old, float *now, int w, int h, int steps, const float *pulse, int source,
                           float *traces, int receivers) {
#pragma systole
  for (int t = 0; t < steps; ++t) {
    wave(old, now, w, h);
    old[source] += pulse[t];
    wave(now, old, w, h);
    for (int r = 0; r < receivers; ++r)
      traces[t + r] = now[2 * w + r];
  }
}

int main(void) {
  void (*const shots[])(float *, float *, int, int, int, const float *, int, float *, int) = {
      flat_source_and_a_line, probes_and_a_column, spaced_out, moving_sources, sliding_record};
  const int w = 140, h = 70, steps = 13, receivers = 100, places[] = {30 * w + 77, 0, 5 * w - 1, w * h - 2};
  for (size_t shot = 0; shot < COUNT(shots); ++shot)
    for (size_t place = 0; place < COUNT(places); ++place) {
      float *a = random_floats(w * h), *b = random_floats(w * h), *pulse = random_floats(steps);
      float *traces = random_floats(steps * receivers);
      shots[shot](a, b, w, h, steps, pulse, places[place], traces, receivers);
      REPORT(a, w * h), REPORT(b, w * h), REPORT(traces, steps * receivers), free(pulse);
    }
}
