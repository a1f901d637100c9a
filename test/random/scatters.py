#!/usr/bin/env python3
"""Prints a differential test of loops whose cells update their neighbours, one for each seed from FIRST to LAST.

Most of the updates do not commute, so a gather that collects them in another order gives other bits.
"""

import random
import sys

MARGIN = 8  # Cells around the grid, so that no store leaves its plane.


class Loop:
    def __init__(self, seed):
        self.seed, self.dice = seed, random.Random(seed)
        self.type = self.dice.choice(["float", "double", "unsigned", "uint8_t"])
        self.counter = self.dice.choice(["int", "int", "long", "size_t"])
        self.axes = self.dice.choice([["x"], ["y", "x"], ["y", "x"], ["x", "y"]])

    def head(self, name, first, end, stride=1):
        if stride > 1:
            return f"for ({self.counter} {name} = {first}; {name} < {end}; {name} += {stride})"
        if self.counter != "size_t" and self.dice.random() < 0.3:
            return f"for ({self.counter} {name} = {end} - 1; {name} >= {first}; --{name})"
        return f"for ({self.counter} {name} = {first}; {name} < {end}; ++{name})"

    def cell_heads(self, strides=(1,)):
        ends = {"x": f"{MARGIN} + w", "y": f"{MARGIN} + h"}
        return [self.head(axis, MARGIN, ends[axis], self.dice.choice(strides)) for axis in self.axes]

    def index(self, dx, dy):
        return f"(y + {dy}) * pitch + x + {dx}" if "y" in self.axes else f"x + {dx}"

    def update(self, target, term):
        forms = ["{0} += {1};", "{0} -= {1};", "{0} = {0} / 2 + {1};", "{0} = std::max<T>({0}, {1});"]
        return self.dice.choice(forms).format(target, term)

    def faces(self):
        reach = self.dice.choice([1, 1, 2])
        places = [(dx, dy) for dx in range(-reach, reach + 1) for dy in ((-1, 0, 1) if "y" in self.axes else (0,))]
        lines = [f"const T flux = in[{self.index(0, 0)}] + 2 * in[{self.index(*self.dice.choice(places))}];"]
        planes, strides = self.dice.choice([[""], [""], ["", "plane + "]]), (1,)
        if self.dice.random() < 0.2:  # Every second face of one axis.
            planes, strides = [""], (1, 2)
            places = self.dice.choice([[at for at in places if at[1] == 0], [at for at in places if at[0] == 0] * 2])
        for plane in planes:
            for dx, dy in self.dice.sample(places, 2) + self.dice.choices(places, k=self.dice.randint(0, 3)):
                guard = self.dice.choice(["", "", "", "if (flux > 1) ", "if (x > 10) ", "if (x < 6 + w) "])
                lines.append(guard + self.update(f"out[{plane}{self.index(dx, dy)}]", "flux"))
        return [*self.cell_heads(strides), "{", *lines, "}"]

    def windows(self):
        size = self.dice.choice(["3", "4", "taps"])
        first = 0 if self.counter == "size_t" else self.dice.choice([0, -2])
        taps = [self.head(tap, first, size) for tap in (["j", "i"] if "y" in self.axes else ["i"])]
        term = f"in[{self.index(0, 0)}] * in[{'(j + 2) * 9 + ' * ('y' in self.axes)}i + 2]"
        dx, dy = (tap if self.counter == "size_t" else self.dice.choice([tap, f"-{tap}"]) for tap in "ij")
        guard = self.dice.choice(["", "", f"if (x + {dx} >= {MARGIN} && x + {dx} < {MARGIN} + w) "])
        return [*self.cell_heads(), *taps, guard + self.update(f"out[{self.index(dx, dy)}]", term)]

    def text(self):
        numbers = "int w, int h, int pitch, int plane, int taps"
        head = f"void loop{self.seed}(const {self.type} *in, {self.type} *out, {numbers}) {{"
        body = self.faces() if self.dice.random() < 0.6 else self.windows()
        return "\n".join([head, f"using T = {self.type};", "#pragma systole", *body, "}"])


PREAMBLE = f"""#include "testing.h"
#include <algorithm>
#include <vector>

template <class T, class... Numbers> void check(const char *name, void (*loop)(const T *, T *, Numbers...)) {{
  for (const int w : {{0, 1, 3, 150}}) {{
    const int h = w < 100 ? 4 - w : 21, pitch = w + 2 * {MARGIN}, plane = pitch * (h + 2 * {MARGIN});
    std::vector<T> in(plane), out(2 * plane);
    for (std::vector<T> *array : {{&in, &out}})
      for (T &cell : *array)
        cell = T(next_random() % 1000) / T(7);
    loop(in.data(), out.data(), w, h, pitch, plane, 1 + next_random() % 6);
    print_digest(name, out.data(), out.size() * sizeof(T));
  }}
}}
"""

if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    calls = [f'  check("{seed}", loop{seed});' for seed in seeds]
    print(PREAMBLE, *(Loop(seed).text() for seed in seeds), "int main() {", *calls, "}", sep="\n")
