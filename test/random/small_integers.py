#!/usr/bin/env python3
"""Prints a differential test of random arithmetic on 8 and 16 bits, with a loop for each seed from FIRST to LAST.

The other random programs mix in wider types, and so seldom hold two cells in a register.
"""

import random
import sys
from dataclasses import dataclass

LARGEST = {"uint8_t": 255, "int8_t": 128, "uint16_t": 65535, "int16_t": 32768}
SAFE = 1 << 29  # No sum of two overflows.


@dataclass
class Value:
    text: str
    largest: int  # magnitude


class Loop:
    def __init__(self, seed):
        self.seed, self.dice = seed, random.Random(seed)
        self.shape = self.dice.choice(["sweep", "sweep", "channels", "volume", "pipeline", "steps"])
        self.input, self.output = (self.dice.choices(list(LARGEST), [6, 2, 1, 1])[0] for _ in range(2))
        if self.shape == "steps":
            self.output = self.input
        self.reach = self.dice.choice([1, 1, 2, 5])
        self.lines, self.values, self.source = [], [], "in"

    def tap(self, dy=None, dx=None):
        dice = self.dice
        dy, dx = dy or dice.randint(-1, 1), dx or dice.randint(-self.reach, self.reach)
        cell = f"(y + {dy}) * w + x + {dx}"
        if self.shape == "channels":
            cell = f"({cell}) * 3 + {dice.choice(['c', 'c', 'c', 1])}"
        if self.shape == "volume":
            cell = f"(z + {dice.randint(0, 1)}) * h * w + {cell}"
        return Value(f"{self.source}[{cell}]", LARGEST[self.input])

    def operand(self):
        return self.dice.choice(self.values[-3:]) if self.values and self.dice.random() < 0.65 else self.tap()

    def uniform(self):
        constant = self.dice.choice([0, 1, 3, 100, 128, 255, 256, 1000, -1, -7, -128, 32767, 65535])
        variables = [Value("level", 100000), Value("gain", 255), Value("(y & 7)", 7)]
        return self.dice.choices([Value(f"({constant})", abs(constant)), *variables], [20, 3, 3, 0.3])[0]

    def either(self):
        return self.operand() if self.dice.random() < 0.7 else self.uniform()

    def condition(self):
        dice = self.dice
        cast = dice.choice([""] * 6 + ["(unsigned)", "(long)"])
        tests = [
            f"{cast}{self.operand().text} {dice.choice(['<', '<=', '>', '>=', '==', '!='])} {cast}{self.either().text}"
            for _ in range(2)
        ]
        joined = [f"({tests[0]}) {sign} ({tests[1]})" for sign in ("&&", "||", "!=")]
        return dice.choice([tests[0], tests[0], tests[0], f"!({joined[0]})", *joined, "level > 50"])

    def window(self):
        """Alike in each row, so that it may be regrouped and shared."""
        dice, name, reach = self.dice, f"v{len(self.lines)}", self.reach
        tap, type_ = self.tap("j", "i").text, dice.choice(["int", "int", "int", "uint8_t", "int16_t"])
        step = dice.choice(
            [
                f"{name} += {tap};",
                f"{name} += kWeights[j + 1] * kWeights[(i + 6) % 3] * {tap};",
                f"{name} = std::max<int>({name}, {tap});",
                f"{name} = std::min<int>({name}, {tap});",
                f"if ({tap} > gain) ++{name};",
                f"if (i < level) {name} ^= {tap};",
            ]
        )
        self.lines.append(f"{type_} {name} = {dice.choice([0, 0, 100])};")
        self.lines.append(f"for (int j = -1; j <= 1; ++j) for (int i = -{reach}; i <= {reach}; ++i) {step}")
        return Value(name, 200 * LARGEST[self.input])

    def operation(self):
        dice, a, b = self.dice, self.operand(), self.either()
        bits, factor, type_ = dice.randint(1, 9), dice.choice([2, 3, 9, 16, -1, -5]), dice.choice(list(LARGEST))
        larger = max(a.largest, b.largest)
        choices = [
            (5, f"{a.text} {dice.choice('+-')} {b.text}", 2 * larger),
            (2, f"{a.text} * {factor}", a.largest * abs(factor)),
            (0.5, f"{a.text} * {b.text}", a.largest * b.largest),
            (2, f"{a.text} >> {bits}", a.largest),
            (0.5, f"(int)((unsigned){a.text} << {bits})", a.largest << bits),
            (1, f"{a.text} {dice.choice('//%')} {factor}", a.largest),
            (3, f"std::{dice.choice(['min', 'max'])}<int>({a.text}, {b.text})", larger),
            (1, f"std::abs({a.text})", a.largest),
            (1, f"std::clamp<int>({a.text}, 0, 255)", 255),
            (1, f"{a.text} {dice.choice('&|^')} {b.text}", 2 * larger),
            (0.3, f"~{a.text}", a.largest + 1),
            (2, f"({type_}){a.text}", LARGEST[type_]),
            (2, f"({self.condition()}) ? {a.text} : {b.text}", larger),
            (1, self.condition(), 1),
            (0.2, f"(int)({a.text} * 0.25f)", a.largest),
        ]
        choices = [choice for choice in choices if choice[2] < SAFE]
        _, text, largest = dice.choices(choices, [choice[0] for choice in choices])[0]
        self.lines.append(f"const int v{len(self.lines)} = {text};")
        return Value(f"v{len(self.lines) - 1}", largest)

    def nest(self, source, target, margin):
        self.lines, self.values, self.source = [], [], source
        for _ in range(self.dice.randint(2, 7)):
            self.values.append(self.window() if self.dice.random() < 0.15 else self.operation())
        heads = ["for (int z = 0; z < 2; ++z)"] * (self.shape == "volume")
        heads += [f"for (int y = {margin}; y < h - {margin}; ++y)"]
        heads += [f"for (int x = {margin * self.reach}; x < w - {margin * self.reach}; ++x)"]
        heads += ["for (int c = 0; c < 3; ++c)"] * (self.shape == "channels")
        cell = {"channels": "(y * w + x) * 3 + c", "volume": "(z * h + y) * w + x"}.get(self.shape, "y * w + x")
        result = " + ".join(value.text for value in self.values[-2:])
        return [" ".join(heads) + " {", *self.lines, f"{target}[{cell}] = {result};", "}"]

    def text(self):
        cells = () if self.shape == "channels" else (2, 4, 6, 8)
        clauses = self.dice.choice(["", "", "", *(f"cells({count})" for count in cells)])
        if self.shape == "pipeline":
            clauses += " scratch(between)"
            body = ["{", *self.nest("in", "between", 1), *self.nest("between", "out", 2), "}"]
        elif self.shape == "steps":
            body = ["for (int t = 0; t < steps; ++t) {", *self.nest("in", "out", 1), "std::swap(in, out);", "}"]
        else:
            body = self.nest("in", "out", 1)
        arrays = f"{self.input} *in, {self.input} *between, {self.output} *out"
        head = f"void loop{self.seed}({arrays}, int w, int h, int steps, int level, uint8_t gain) {{"
        return "\n".join([head, f"#pragma systole {clauses}", *body, "}"])


PREAMBLE = """// option: --mapping=systolic
#include "testing.h"
#include <algorithm>
#include <cstdlib>
#include <vector>
const int kWeights[3] = {1, 2, -1};

template <class In, class Out, class... Numbers>
void check(const char *name, void (*loop)(In *, In *, Out *, Numbers...)) {
  for (const int w : {83, 544}) {
    const int h = w < 100 ? 9 : 14;
    std::vector<In> in(3 * w * h), between(in.size());
    std::vector<Out> out(in.size());
    for (In &cell : in) // Often at the ends of its range, or equal to a neighbour.
      cell = In(next_random() % 3 ? next_random()
                                  : next_random() % 3 - 1 + (next_random() % 2 << (8 * sizeof(In) - 1)));
    loop(in.data(), between.data(), out.data(), w, h, 7, w < 100 ? 100 : next_random() % 2 ? 99999 : -3, next_random());
    print_digest(name, in.data(), in.size() * sizeof(In));
    print_digest(name, out.data(), out.size() * sizeof(Out));
  }
}
"""

if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    calls = [f'  check("{seed}", loop{seed});' for seed in seeds]
    print(PREAMBLE, *(Loop(seed).text() for seed in seeds), "int main() {", *calls, "}", sep="\n")
