"""From a seed to a program, and from programs to a file."""

from collections.abc import Callable, Sequence

from . import (
    affine,
    contractions,
    guards,
    idioms,
    multigrid,
    planes,
    recurrences,
    reductions,
    simulations,
    stencils,
    surveys,
    thin_loops,
    time_loops,
)
from .program import Program
from .settings import setting_of
from .source import Printer, Source

Family = Callable[[Program], None]

FAMILIES: dict[Family, float] = {
    stencils.single_nest: 20,
    stencils.pointwise: 2,
    stencils.upsampling: 1.5,
    idioms.moving_pointers: 2,
    idioms.complex_field: 1,
    stencils.pipeline: 14,
    time_loops.stepped: 18,
    time_loops.converging: 2,
    thin_loops.walled: 4,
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
    guards.guarded: 2,
}
SMALL_FAMILIES: dict[Family, float] = {
    stencils.single_nest: 22,
    stencils.pointwise: 8,
    idioms.retyped_rows: 0.3,
    idioms.copied_unions: 1,
    stencils.pipeline: 7,
    time_loops.stepped: 20,
    time_loops.converging: 1,
    reductions.reduction: 18,
    reductions.scan: 2,
    reductions.line_totals: 1,
    guards.guarded: 20,
}
PLANE_FAMILIES: dict[Family, float] = {
    planes.time_levels: 3,
    planes.variables: 3,
    planes.held_strides: 1.5,
    planes.row_buffer: 3,
    planes.inner_sweeps: 1,
}
APPLICATION_FAMILIES: dict[Family, float] = {multigrid.transfers: 5, surveys.survey: 5, surveys.volumes: 1}
# These multiply floats that are not powers of two, or let them decay until they underflow.
INEXACT = {
    simulations.simulation,
    surveys.survey,
    multigrid.transfers,
    idioms.complex_field,
    recurrences.line_recurrence,
    recurrences.wavefront,
    contractions.matrix_product,
    contractions.layer,
    affine.tangle,
}
# What a program may have around its loops, with the chance that a small one does.
THEMES = {"heads": 0.35, "owners": 0.45, "names": 0.3, "host": 0.5, "neighbour": 0.25}


def generate(seed: int) -> Source:
    setting = setting_of(seed)
    program = Program(seed, setting)
    dice = program.dice
    families = PLANE_FAMILIES if seed % 10 == 8 else SMALL_FAMILIES if setting.is_small else FAMILIES
    families = APPLICATION_FAMILIES if seed % 20 == 7 else families
    family = simulations.simulation if seed % 10 == 9 else dice.weighted(families)
    # A tensor clause, for one, is an error on a product with an odd head.
    if family.__module__ != contractions.__name__:
        program.themes = {
            name for name, chance in THEMES.items() if dice.chance(chance / (1 if setting.is_small else 4))
        }
    if family not in (stencils.pipeline, time_loops.stepped):
        program.themes.discard("host")
    program.has_neighbour = "neighbour" in program.themes
    program.has_exact_products = not setting.is_strict and family not in INEXACT
    family(program)
    if not setting.is_strict and family in INEXACT:
        program.clauses.append("fp(strict)")
    return Printer(program).source(family.__name__)


def file_of(sources: Sequence[Source]) -> str:
    """A test of the kind that support/differential.py describes. Given seeds as its arguments, it runs only those."""
    setting = setting_of(sources[0].seed)
    compiler = "gcc" if setting.host_is_gcc else "Clang"
    lines = [
        f"// The runner has {compiler} build the host file, with {' '.join([setting.optimisation, *setting.flags])}."
    ]
    lines += [f"// option: {option}" for option in setting.options] + ["// fp: default"] * (not setting.is_strict)
    lines += [f"// max-fallbacks: {sum(source.fallbacks for source in sources)}"]
    lines += ['#include "random_arrays.h"', '#include "random_helpers.h"']
    lines += ["#include <complex>"] * any("std::complex" in source.text for source in sources)
    lines += ["", *(source.text for source in sources)]
    lines += ["int main(int argc, char **argv) {", "  for (int i = argc > 1; i < argc; ++i) {"]
    for source in sources:
        lines += [f"    if (i == 0 || atol(argv[i]) == {source.seed})", f"      try_{source.seed}();"]
    return "\n".join([*lines, "  }", "}", ""])
