"""Seeded stencil loops that no constant of the compiler was set on, as programs for program.h."""

import itertools
import random
from dataclasses import dataclass

PROGRAMS, LOOPS_IN_EACH = 10, 10
COUNTERS = "xyz"
# The sides of a small grid and of a large one are drawn from these, by the number of axes.
SIDES = {1: ((20_000, 400_000), (12_000_000, 20_000_000)), 2: ((200, 1100), (3500, 4500)), 3: ((40, 110), (230, 280))}
REALS = ("float", "float", "float", "double", "double")

Offset = tuple[int, ...]


@dataclass(frozen=True)
class RandomLoop:
    name: str
    code: str  # a function, and another that measures it
    cases: dict[str, str]  # the work, by the name that it prints


def window(dice: random.Random, axes: int) -> list[Offset]:
    radius = dice.choice({1: (1, 2, 4, 8), 2: (1, 1, 1, 2, 2, 3, 4), 3: (1, 1, 1, 2, 3)}[axes])
    box = list(itertools.product(range(-radius, radius + 1), repeat=axes))
    star = [offset for offset in box if sum(map(bool, offset)) <= 1]
    if len(box) <= 50 and dice.random() < 0.4:
        return box
    return star if dice.random() < 0.7 else sorted(dice.sample(box, min(len(box), dice.randint(3, 9))))


def subscript(offset: Offset, border: str) -> str:
    text = ""
    for counter, by in reversed(list(zip(COUNTERS, offset, strict=False))):
        at = f"{counter} {'+-'[by < 0]} {abs(by)}" if by else counter
        if by and border == "clamped":
            at = f"std::max({at}, 0)" if by < 0 else f"std::min({at}, n{counter} - 1)"
        elif by and border == "periodic":
            at = f"({at} + n{counter}) % n{counter}"
        text = f"({text}) * n{counter} + ({at})" if text else at
    return text


def value(dice: random.Random, element: str, taps: list[str], other: str) -> str:
    """It stays within the range of its inputs, however often it is applied."""
    if dice.random() < 0.1:
        return f"std::max({{{', '.join(taps[:9])}}})"
    if element not in REALS:
        return f"({' + '.join(taps)} + {other}) / {len(taps) + 1}"
    mean = " + ".join(f"T({dice.uniform(0.5, 0.9) / len(taps):.4f}) * {tap}" for tap in taps)
    return mean + dice.choice(
        [
            *[" + T(0.05)"] * 3,
            *[f" + T(0.1) * {other}"] * 2,
            f" + T(0.1) * {other} / (1 + {taps[0]} * {taps[-1]})",
            f" + T(0.1) * std::sqrt({other} * {taps[0]} + T(0.01))",
            f" + T(0.1) * std::exp(-{other} * {taps[-1]})",
            f" + ({taps[0]} > {other} ? T(0.1) : T(0.02))",
        ]
    )


def nest(dice: random.Random, axes: int, element: str, border: str, pairs: list[tuple[str, str]]) -> str:
    """Each pair is an array that it writes, and the one that it reads around each cell."""
    offsets, centre = window(dice, axes), subscript((0,) * axes, border)
    margin = max(abs(by) for offset in offsets for by in offset) if border == "fixed" else 0
    heads = [f"for (int {c} = {margin}; {c} < n{c} - {margin}; ++{c})" for c in reversed(COUNTERS[:axes])]
    stores = []
    for target, source in pairs:
        taps = [f"{source}[{subscript(offset, border)}]" for offset in offsets]
        other = dice.choice(["k", pairs[-1][1]])
        stores.append(f"  {target}[{centre}] = {value(dice, element, taps, f'{other}[{centre}]')};")
    return "\n".join([*heads[:-1], heads[-1] + " {", *stores, "}"])


def random_loop(seed: int) -> RandomLoop:
    dice = random.Random(f"loop {seed}")
    axes, element = dice.choice((1, 2, 2, 2, 2, 3, 3)), dice.choice((*REALS, "int", "uint8_t"))
    border = dice.choice(("fixed", "fixed", "clamped", "periodic"))
    fields, has_stage, steps = dice.choice((1, 1, 1, 2)), dice.random() < 0.25, dice.choice((1, 1, 10, 100, 100))
    olds, news = [f"u{i}" for i in range(fields)], [f"v{i}" for i in range(fields)]
    body = [nest(dice, axes, element, border, [("stage", "u0")])] * has_stage
    sources = ["stage", *olds[1:]] if has_stage else olds
    body.append(nest(dice, axes, element, border, list(zip(news, sources, strict=True))))
    if steps > 1:
        swaps = [f"std::swap({old}, {new});" for old, new in zip(olds, news, strict=True)]
        body = ["for (int t = 0; t < steps; ++t)", "{", *body, *swaps]
    else:
        body.insert(0, "{")

    arrays, sides = [*olds, *news, "k", *["stage"] * has_stage], [f"n{c}" for c in COUNTERS[:axes]]
    name, high = f"loop{seed}", 1 if element in REALS else 200
    parameters = ", ".join([*(f"T *{array}" for array in arrays), *(f"int {side}" for side in sides), "int steps"])
    code = [f"template <class T> void {name}({parameters}) {{", "#pragma systole", *body, "}", "}"]
    code += [f"void measure_{name}(const char *name, {', '.join(f'int {side}' for side in sides)}, int steps) {{"]
    code += [f"  const size_t cells = size_t(1) * {' * '.join(sides)};"]
    code += [f"  {element} *{array} = field<{element}>(cells, 0, {high});" for array in arrays]
    code += [f"  measure(name, 1.0 * cells * steps, [&] {{ {name}({', '.join([*arrays, *sides])}, steps); }});", "}"]
    calls, cases = [], {}
    for size, span in zip(("small", "large"), SIDES[axes], strict=True):
        shape = [dice.randint(*span) for _ in sides]
        sizes = ", ".join(f"sized({side}, {20 + side % 7})" for side in shape)
        calls.append(f'  measure_{name}("random-{seed}-{size}", {sizes}, sized({steps}, {min(steps, 7)}));')
        cases[f"random-{seed}-{size}"] = f"{element}, {' x '.join(map(str, shape))}, {border}, {steps} steps"
    return RandomLoop(name, "\n".join([*code, f"void run_{name}() {{", *calls, "}\n"]), cases)


def loops_of(program: int) -> list[RandomLoop]:
    return [random_loop(program * LOOPS_IN_EACH + i) for i in range(LOOPS_IN_EACH)]


def source_of(program: int) -> str:
    loops = loops_of(program)
    calls = [f"  run_{loop.name}();" for loop in loops]
    return "\n".join(['#include "program.h"\n', *(loop.code for loop in loops), "int main() {", *calls, "}\n"])
