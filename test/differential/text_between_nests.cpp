// Host statements that reach a nest's arrays as text, in a head or a type, or under a name just exchanged.
#include "testing.h"

#include <iostream>
#include <string_view>
#include <vector>

static uint32_t block[16], state[16];

static void report(const char *label, int step) { printf("%s %d\n", label, step); }

static void written(char *text) {
#pragma systole
  for (int t = 0; t < 4; ++t) {
    if (t % 2 == 0)
      snprintf(reinterpret_cast<char *>(block), sizeof block, "block %d", t);
    else
      snprintf(text, 20, "text %d", t);
    for (int i = 0; i < 16; ++i)
      state[i] = state[i] * 31 + block[i];
  }
  print_digest("state", state, sizeof state);
}

static void read(const char *text) {
  const std::string_view view(text, 9);
#pragma systole
  for (int t = 0; t < 5; ++t) {
    for (int i = 1; i < 15; ++i)
      block[i] = 0x61616161 + 0x01010101 * t;
    if (t == 0)
      puts(text);
    if (t == 1)
      printf("%.9s\n", text);
    if (t == 2)
      std::cout << text << '\n';
    if (t == 3)
      std::cout << view << '\n';
    if (t == 4)
      report(text, t);
  }
}

static void heads() {
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 0; i < 16; ++i)
      state[i] = t + 1 + i / 8;
    for (uint32_t k = state[3]; k < 4; ++k) {
      for (int i = 0; i < 16; ++i)
        block[i] = t == 1 ? 0 : block[i] + k + i;
      printf("%u\n", k);
    }
    if (block[5])
      puts("set");
    const int (*rows)[state[7] + 1] = nullptr;
    printf("%zu\n", sizeof *rows);
  }
}

int main() {
  heads();
  char *text = reinterpret_cast<char *>(block);
  written(text), read(text);

  std::vector<float> u(100, 1), v(100, 1), saved(100);
#pragma systole
  for (int t = 0; t < 3; ++t) {
    for (int i = 1; i < 99; ++i)
      v[i] = u[i - 1] + u[i + 1];
    u.swap(v), saved = u, printf("%g\n", saved[50]);
  }
}
