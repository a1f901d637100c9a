#!/usr/bin/env python3
"""Prints a differential test of time loops with walls, plates and points, one for each seed from FIRST to LAST.

The other random programs call a loop a few times. These call it on many grids, since how a pass is shared between the
march and the rim is decided at the call.
"""

import random
import sys

CALLS = 10


class Loop:
    def __init__(self, seed):
        self.seed, self.dice = seed, random.Random(seed)
        self.axes = self.dice.choice(["zyx", "zyx", "yx"])
        self.radius = self.dice.choice([1, 1, 2])

    def index(self, moved="", by=0):
        z, y, x = (f"({axis} + {by})" if axis == moved else axis for axis in "zyx")
        return f"({z} * ny + {y}) * nx + {x}" if "z" in self.axes else f"{y} * nx + {x}"

    def sweep(self, source, target, radius):
        heads = [f"for (int {axis} = {radius}; {axis} < n{axis} - {radius}; ++{axis})" for axis in self.axes]
        taps = [f"{source}[{self.index(axis, by)}]" for axis in self.axes for by in (-radius, radius)]
        return [*heads, f"{target}[{self.index()}] = ({' + '.join(taps)}) / {len(taps)};"]

    def box(self, target):
        """Along each axis it spans the grid or lies at one place. A wall may copy the cells beside it."""
        heads, value = [], self.dice.choice(["t", f"{target}[{self.index()}] + 1"])
        thin = self.dice.choice(self.axes)
        for axis in self.axes:
            if axis != thin and self.dice.random() < 0.6:
                margin = self.dice.randint(0, 2)
                heads.append(f"for (int {axis} = {margin}; {axis} < n{axis} - {margin}; ++{axis})")
                continue
            place = self.dice.choice(["0", "1", f"n{axis} - 1", f"n{axis} - 2", f"n{axis} / 2", f"at{axis}"])
            heads.append(f"if (const int {axis} = {place}; true)")
            if place == "0" and self.dice.random() < 0.4:
                value = f"{target}[{self.index(axis, 1)}]"
        return [*heads, f"{target}[{self.index()}] = {value};"]

    def text(self):
        body = self.sweep("u", "v", self.radius)
        for _ in range(self.dice.randint(1, 2)):
            body += self.box("v")
        body += self.dice.choice([["std::swap(u, v);"], ["std::swap(u, v);"], self.sweep("v", "u", 1)])
        numbers = "int nz, int ny, int nx, int atz, int aty, int atx"
        head = [f"void loop{self.seed}(float *u, float *v, {numbers}) {{", "#pragma systole"]
        return "\n".join([*head, "for (int t = 0; t < 5; ++t) {", *body, "}", "}"])


PREAMBLE = f"""// option: --steps=2
#include "testing.h"
#include <utility>

static int below(int end) {{ return int(next_random() >> 4) % end; }}

template <class Loop> void check(const char *name, Loop loop, bool isVolume) {{
  for (int call = 0; call < {CALLS}; ++call) {{
    const int nz = isVolume ? 3 + below(14) : 1, ny = 3 + below(45), nx = 3 + below(call % 3 ? 20 : 160);
    const int n = nz * ny * nx, atz = below(nz), aty = below(ny), atx = below(nx);
    float *u = random_floats(n), *v = random_floats(n);
    loop(u, v, nz, ny, nx, atz, aty, atx);
    REPORT_AS(name, u, n), REPORT_AS(name, v, n);
  }}
}}
"""

if __name__ == "__main__":
    loops = [Loop(seed) for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1)]
    calls = [f'  check("{loop.seed}", loop{loop.seed}, {int("z" in loop.axes)});' for loop in loops]
    print(PREAMBLE, *(loop.text() for loop in loops), "int main() {", *calls, "}", sep="\n")
