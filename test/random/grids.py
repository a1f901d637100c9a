"""Prints a C program of random time loops over <systole/grid.h>, which exchange ghost cells in every step.

    grids.py FIRST_SEED LAST_SEED

It reports every byte of every rank's arrays, ghost cells too. Some loops do what must keep their steps from merging, or
interrupt them on one rank alone.
"""

import sys
from random import Random

PROLOGUE = r"""#include <systole/grid.h>

#include <math.h>

static unsigned long long seen;

static void see(const void *bytes, size_t count) {
  for (size_t i = 0; i < count; ++i)
    seen = (seen ^ ((const unsigned char *)bytes)[i]) * 1099511628211U;
}

static float *field(const systole_grid *grid, unsigned seed) {
  float *cells = (float *)malloc(systole_grid_cells(grid) * sizeof *cells);
  seed = seed * 64 + (unsigned)grid->rank;
  for (size_t i = 0; i < systole_grid_cells(grid); ++i)
    cells[i] = (float)((seed = seed * 1664525U + 1013904223U) >> 24) / 256;
  return cells;
}

static void report(int seed, systole_grid *grid, float **fields, int count) {
  unsigned long long all = 0;
  for (int i = 0; i < count; ++i) {
    see(fields[i], systole_grid_cells(grid) * sizeof(float));
    free(fields[i]);
  }
  MPI_Reduce(&seen, &all, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, 0, grid->comm);
  if (grid->rank == 0)
    printf("seed %d: %016llx\n", seed, all);
  seen = 0;
  systole_grid_free(grid);
}
"""


def braces(items):
    return "{" + ", ".join(map(str, items)) + "}"


class Loop:
    def __init__(self, seed):
        self.seed, self.dice = seed, Random(seed)
        self.axes = self.dice.choice(["x", "yx", "yx", "yx", "zyx"])
        self.ghosts = self.dice.choice([1, 1, 2]) if len(self.axes) < 3 else 1
        self.counts_from_zero = self.chance(0.4)
        self.fields = ["u", "v"]
        self.prelude = []

    def chance(self, odds):
        return self.dice.random() < odds

    def at(self, array, offsets=None):
        """The array's element at these offsets from the cell."""
        if array not in self.fields:
            self.fields.append(array)
        index = ""
        for axis in self.axes:
            offset = (offsets or {}).get(axis, 0) + self.ghosts * self.counts_from_zero
            index = f"({index}) * w{axis} + " * bool(index) + f"{axis} + {offset}"
        return f"{array}[{index}]"

    def window(self, array, reach):
        taps = [{axis: self.dice.randint(-reach, reach) for axis in self.axes} for _ in range(self.dice.randint(2, 4))]
        return f"({' + '.join(self.at(array, tap) for tap in taps)}) / {len(taps)}"

    def nest(self, *statements, before=None):
        first = 0 if self.counts_from_zero else self.ghosts
        heads = "".join(
            f"for (int {axis} = {first - (axis == before)}; {axis} < n{axis} + {first}; ++{axis}) "
            for axis in self.axes
        )
        return f"{heads}{{ {' '.join(statements)} }}"

    def coefficient(self):
        kind = self.dice.choice(["scalar", "scalar", "of a rank", "cell", "window", "window", "series", "step"])
        if kind == "window" and self.chance(0.7):  # Otherwise its ghost cells are not the neighbour's.
            self.prelude.append("systole_grid_exchange(&grid, k);")
        if kind == "of a rank":
            self.prelude.append("rate += 0.01f * (float)(grid.rank == 1);")
        return {
            "cell": lambda: self.at("k"),
            "window": lambda: self.window("k", self.ghosts),
            "series": lambda: "cosf(0.1f * (float)t)",
            "step": lambda: "(float)(t % 3)",
        }.get(kind, lambda: "rate")()

    def step(self):
        """The arrays to exchange, and the statements."""
        at, reach, rate = self.at, self.ghosts, self.coefficient()
        swap = "{{ float *old = {0}; {0} = {1}; {1} = old; }}".format
        sweep = self.nest(f"{at('v')} = {rate} * {self.window('u', reach)};")
        kind = self.dice.choice(["swap", "swap", "copy", "leapfrog", "coupled", "flux", "stale", "placed"])
        if self.seed % 4 == 3 and kind == "swap":
            arms = (f"{at('v')} = {rate} * {self.window('u', reach)};" for _ in range(2))
            sweep = self.nest(f"if ({at('u')} > 0.3f)", " else ".join(arms))
        if kind == "copy":
            return ["u"], [sweep, self.nest(f"{at('u')} = {at('v')};")]
        if kind == "leapfrog":
            sweep = self.nest(f"{at('v')} = {rate} * {self.window('u', reach)} - 0.5f * {at('p')};")
            return ["u"], [sweep, swap("p", "u"), swap("u", "v")]
        if kind in ("coupled", "stale"):
            sweep = self.nest(
                f"{at('v')} = {rate} * {self.window('u', reach)} - 0.25f * {at('p')};",
                f"{at('q')} = {self.window('p', reach)} + 0.25f * {at('u')};",
            )
            return ["u", "p"] if kind == "coupled" else ["u"], [sweep, swap("u", "v"), swap("p", "q")]
        if kind == "flux":
            axis = self.dice.choice(self.axes)
            flux = self.nest(f"{at('f')} = 0.25f * ({at('u', {axis: 1})} - {at('u')});", before=axis)
            return ["u"], [flux, self.nest(f"{at('u')} += {rate} * ({at('f')} - {at('f', {axis: -1})});")]
        if kind == "placed":
            sweep = self.nest(f"{at('v')} = {self.window('u', reach)} + (float)x / 64;")
        return ["u", "v"] if self.chance(0.2) else ["u"], [sweep, swap("u", "v")]

    def event(self):
        """Something that the host does now and then, perhaps on one rank alone."""
        cell = self.dice.choice(["0", "1", "cells / 2", "cells - 1", "wx + 1" if len(self.axes) > 1 else "2"])
        element = f"{self.dice.choice(self.fields)}[{cell}]"
        action = self.dice.choice([f"probed += {element};", f"{element} += 1;", "rate *= 0.5f;"])
        where = self.dice.choice(["", " && grid.rank == 0", " && grid.rank == 1"])
        return f"if (t % 16 == {self.dice.randrange(16)}{where}) {{ {action} fflush(stdout); }}"

    def text(self):
        exchanged, body = self.step()
        exchanges = [f"systole_grid_exchange(&grid, {array});" for array in exchanged]
        for _ in range(self.dice.choice([0, 0, 1, 2])):
            part = self.dice.choice([exchanges, body])
            part.insert(self.dice.randint(0, len(part)) if part is exchanges else len(part), self.event())
        # Some axes are mostly long enough for deep halos on a few ranks, or if there are three, on one. The others
        # have walls, and one rank.
        long = self.dice.sample(self.axes, min(len(self.axes), self.dice.choice([1, 1, 2, 2, 2, 3])))
        unit = 25 * len(long) * self.ghosts
        least, most = {1: (2, 6), 2: (2, 3), 3: (1, 1)}[len(long)]
        sizes = [self.dice.randint(least * unit, most * unit + 5) if axis in long else 10 for axis in self.axes]
        periodic = [int(axis in long and self.chance(0.3 * len(long) + 0.1)) for axis in self.axes]
        ranks = [int(axis not in long) for axis in self.axes]
        lines = [
            f"const int size[] = {braces(sizes)}, periodic[] = {braces(periodic)}, ranks[] = {braces(ranks)};",
            f"systole_grid grid = systole_grid_split(MPI_COMM_WORLD, {len(self.axes)}, size, {self.ghosts}, "
            "periodic, ranks);",
            *(f"const int n{a} = grid.count[{i}], w{a} = n{a} + {2 * self.ghosts};" for i, a in enumerate(self.axes)),
            "const size_t cells = systole_grid_cells(&grid);",
            *(f"float *{name} = field(&grid, {i});" for i, name in enumerate(self.fields)),
            "float rate = 0.9f, probed = 0;",
            *self.prelude,
            "#pragma systole fp(strict)",
            f"for (int t = 0; t < {self.dice.randint(8, 40)}; ++t) {{",
            *(f"  {statement}" for statement in exchanges + body),
            "}",
            "see(&probed, sizeof probed);",
            f"float *fields[] = {braces(self.fields)};",
            f"report({self.seed}, &grid, fields, {len(self.fields)});",
        ]
        return "\n".join([f"static void loop{self.seed}(void) {{", *(f"  {line}" for line in lines), "}"])


def main():
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    print(PROLOGUE, *(Loop(seed).text() for seed in seeds), sep="\n")
    print("int main(int argc, char **argv) {\n  MPI_Init(&argc, &argv);")
    print(*(f"  loop{seed}();" for seed in seeds), "  MPI_Finalize();\n}", sep="\n")


if __name__ == "__main__":
    main()
