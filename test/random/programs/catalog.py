"""From a seed to a program, and from programs to a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import affine, contractions, idioms, recurrences, reductions, stencils, time_loops
from .dice import Dice
from .program import Program
from .source import Printer, Source

# Consecutive seeds share a language and the translator's options, so that they can be compiled as one file.
SEEDS_PER_FILE = 20

FAMILIES: dict[Callable[[Program], None], float] = {
    stencils.single_nest: 20,
    stencils.pointwise: 2,
    stencils.upsampling: 1.5,
    idioms.moving_pointers: 2,
    idioms.complex_field: 1,
    stencils.pipeline: 14,
    time_loops.stepped: 18,
    time_loops.converging: 2,
    reductions.reduction: 8,
    reductions.solver: 3,
    reductions.scan: 6,
    reductions.summed_table: 2,
    reductions.line_totals: 2,
    recurrences.line_recurrence: 5,
    recurrences.wavefront: 7,
    contractions.matrix_product: 2.5,
    contractions.layer: 3,
    affine.tangle: 3,
}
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
    options: list[str]

    @property
    def suffix(self) -> str:
        return ".cpp" if self.is_cxx else ".c"


def setting_of(seed: int) -> Setting:
    dice = Dice(f"file {seed // SEEDS_PER_FILE}")
    is_cxx, options = dice.chance(0.35), []
    if mapping := dice.weighted({"": 5, "systolic": 4, "parallel": 0.5}):
        options.append(f"--mapping={mapping}")
    if mapping != "parallel":
        options += [f"--cells={dice.pick(1, 1, 2, 2, 3, 4, 5, 8)}"] * dice.chance(0.4)
        options += [f"--steps={dice.pick(1, 2, 2, 3, 3, 4)}"] * dice.chance(0.7)
        options += [f"--tune={knob}={dice.choice(values)}" for knob, values in KNOBS.items() if dice.chance(0.2)]
    return Setting(is_cxx, options)


def generate(seed: int) -> Source:
    program = Program(seed, setting_of(seed).is_cxx)
    family = program.dice.weighted(FAMILIES)
    family(program)
    return Printer(program).source(family.__name__)


def file_of(sources: Sequence[Source]) -> str:
    """A test of the kind that support/differential.py describes. Given a seed as its argument, it runs only that."""
    lines = [f"// option: {option}" for option in setting_of(sources[0].seed).options]
    lines += [f"// max-fallbacks: {sum(source.fallbacks for source in sources)}"]
    lines += ['#include "random_arrays.h"', '#include "random_helpers.h"', ""]
    lines += [source.text for source in sources]
    lines += ["int main(int argc, char **argv) {"]
    for source in sources:
        lines += [f"  if (argc < 2 || atol(argv[1]) == {source.seed})", f"    try_{source.seed}();"]
    return "\n".join([*lines, "}", ""])
