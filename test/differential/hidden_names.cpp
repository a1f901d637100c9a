// A helper uses a variable whose name means something else where the region stands, or an older value of it.
#include "testing.h"

#include <type_traits>
#include <utility>

static float cells[100];
static void show(const char *what) { printf("%s %g\n", what, cells[3]); }

struct Base {
  float offset = 100;
};
struct Filter {
  static inline float gain = 2, offset = 3;
  static float amplify(float x) { return x * gain + offset; }
  struct Stage : Base {
    float gain = 9;
    void run() {
#pragma systole
      for (int i = 0; i < 100; ++i)
        cells[i] = amplify(static_cast<float>(i)) + gain;
      show("members");
    }
  };
};

static void hiddenLocals(float k, float j, float m) {
  const auto apply = [&](float x) { return x * k + j - m; };
  try {
    throw 5;
  } catch (int m) {
    const auto [k, half] = std::pair(8.0F, 0.5F);
    enum { j = 7 };
#pragma systole
    for (int i = 0; i < 100; ++i)
      cells[i] = apply(static_cast<float>(i)) + k * half + static_cast<float>(j + m);
    show("locals");
  }
}

static void hiddenByACapture(float k) {
  static float scale;
  scale = k;
  struct Helper {
    static float apply(float x) { return x * scale; }
  };
  const auto times = [&](float x) { return x * k; };
  [&, k = 50.0F] {
#pragma systole
    for (int i = 0; i < 100; ++i)
      cells[i] = times(Helper::apply(static_cast<float>(i))) + k;
  }();
  show("capture");
}

static void captureOfAnEarlierCall(float peak) {
  static const auto first = [peak](float x) { return x / peak; };
  const auto both = [=, copy = first](float x) { return copy(x) + x * peak; };
#pragma systole
  for (int i = 0; i < 100; ++i)
    cells[i] = first(peak) + both(static_cast<float>(i));
  show("static lambda");
}

struct Pair {
  int first, second = first + 1;
};
struct Settings {
  static inline float gain = 2;
};
static Settings settings;
static const Settings &count(int &lookups) { return ++lookups, settings; }

struct Owner {
  int first = 1000;
  void run() {
    int lookups = 0;
#pragma systole
    for (int i = 0; i < 100; ++i)
      cells[i] = static_cast<float>(Pair{i}.second + first) * count(lookups).gain;
    printf("%d lookups\n", lookups), show("defaults");
  }
};

constexpr float early() { return std::is_constant_evaluated() ? 3 : 6; }

static void constantEvaluation() {
  const float outside = early();
#pragma systole
  for (int i = 0; i < 100; ++i) {
    constexpr float inside = early();
    cells[i] = 100 * inside + 10 * outside + early() + static_cast<float>(i);
  }
  show("constants");
}

struct Counted {
  float value, copies = 0;
  explicit Counted(float value) : value(value) {}
  Counted(const Counted &other) : value(other.value), copies(other.copies + 1) {}
  Counted &operator<<(float digit) { return value = value * 10 + digit, *this; }
};
static Counted digits(float first) {
  Counted result(first);
  result << first++ << first++;
  return result;
}

static void elisionAndOrder() {
#pragma systole
  for (int i = 0; i < 100; ++i) {
    const Counted number = digits(static_cast<float>(i));
    cells[i] = number.value + 1000 * number.copies;
  }
  show("elision");
}

int main() {
  elisionAndOrder();
  constantEvaluation();
  Filter::Stage().run();
  hiddenLocals(3, 4, 6), hiddenByACapture(3);
  captureOfAnEarlierCall(2), captureOfAnEarlierCall(6);
  Owner().run();
}
