"""What consecutive seeds share, so that they can be built as one file: a language, options and compilers."""

from dataclasses import dataclass
from functools import cache

from .dice import Dice

SEEDS_PER_FILE = 100

KNOBS = {
    "rows": [1, 2, 3, 5, 8, 17],
    "middle": [1, 2, 3],
    "warps": [1, 2, 3, 8],
    "blocks": [1, 4],
    "ahead": [0, 1, 5],
    "early": [0, 1],
    "queue": [0, 1, 2, 5],
    "skip": [0, 1],
    "unroll": [1, 2, 3],
}


@dataclass(frozen=True)
class Setting:
    is_cxx: bool
    is_small: bool  # Its stencils are simple and cheap, and what varies is the program around them.
    is_strict: bool
    options: list[str]  # for the translator
    host_is_gcc: bool
    optimisation: str  # of the host file
    wraps: bool
    has_openmp: bool

    @property
    def suffix(self) -> str:
        return ".cpp" if self.is_cxx else ".c"

    @property
    def flags(self) -> list[str]:
        """Those that change what a program means."""
        wrapping = ["-fwrapv", "-DSIGNED_ARITHMETIC_WRAPS"] * self.wraps
        return ["-std=c++20" if self.is_cxx else "-std=gnu11", *wrapping, *["-fopenmp"] * self.has_openmp]


def options_of(dice: Dice, is_small: bool) -> list[str]:
    options = []
    if mapping := dice.weighted({"": 5, "systolic": 2 if is_small else 4, "parallel": 1 if is_small else 0.5}):
        options.append(f"--mapping={mapping}")
    if mapping != "parallel":
        options += [f"--cells={dice.pick(1, 1, 2, 2, 3, 4, 5, 8)}"] * dice.chance(0.4)
        options += [f"--steps={dice.pick(1, 2, 2, 3, 3, 4)}"] * dice.chance(0.7)
        options += [f"--tune={knob}={dice.choice(values)}" for knob, values in KNOBS.items() if dice.chance(0.2)]
    return options


@cache
def setting_of_file(number: int) -> Setting:
    dice, is_small = Dice(f"file {number}"), number % 10 != 0
    host_is_gcc = dice.chance(0.5)
    return Setting(
        is_cxx=dice.chance(0.35),
        is_small=is_small,
        is_strict=dice.chance(0.6),
        options=options_of(dice, is_small),
        host_is_gcc=host_is_gcc,
        optimisation=dice.weighted({"-O0": 14, "-O1": 2, "-O2": 3, "-O3": 1}),
        wraps=dice.chance(0.2),
        has_openmp=host_is_gcc and dice.chance(0.3),
    )


def setting_of(seed: int) -> Setting:
    return setting_of_file(seed // SEEDS_PER_FILE)
