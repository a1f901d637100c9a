// A variadic logger moves no array, unless it is given one. Steps merge in blocks within the loop's body.
// max-copies: 14
// max-launches: 60
#include "testing.h"

#include <cstdarg>

static int verbosity = 1;

static void logAt(int level, const char *format, ...) {
  if (level > verbosity)
    return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stdout, format, arguments);
  va_end(arguments);
}

struct Log {
  int lines = 0;
  void write(const char *format, ...) {
    char line[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("%d: %s\n", ++lines, line);
  }
};

void relax(float *u, float *v, int w, int h, const char *name) {
  Log log;
#pragma systole steps(4) // fused
  for (int t = 0; t < 60; ++t) {
    log.write("%s %d", "step", t);
    {
      for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x)
          v[y * w + x] = 0.5f * (u[y * w + x - 1] + u[(y + 1) * w + x]);
      {
        float *old = u;
        u = v, v = old;
        logAt(t % 3, "%s at %.1f\n", name, 0.5 * t);
      }
    }
  }
}

void spell(char *word, int n) {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < n; ++i)
      word[i] = char('a' + (word[i] + i) % 26);
    logAt(0, "%.20s\n", word);
  }
}

int main() {
  constexpr int kW = 140, kH = 90, kCells = kW * kH;
  float *u = random_floats(kCells), *v = random_floats(kCells);
  relax(u, v, kW, kH, "plate");
  REPORT(u, kCells), REPORT(v, kCells);
  char *word = static_cast<char *>(calloc(2000, 1));
  spell(word, 1999);
  REPORT(word, 2000);
}
