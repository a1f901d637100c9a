"""Sweeps that end in the array that they start from, between transfers from and to a grid of half the size."""

from .arrays import Array
from .loops import loops
from .program import SIZES, Program
from .ranges import Range
from .simulations import stencil, sweep_colours, walls
from .stencils import nest
from .values import DOUBLE, FLOAT
from .windows import Reach, Window


def coarse_array(program: Program, fine: Array) -> Array:
    return program.plain_array("coarse", fine.type, {axis: f"{SIZES[axis]} / 2 + 1" for axis in program.axes})


def interpolate(program: Program, fine: Array) -> None:
    dice, coarse, centre = program.dice, coarse_array(program, fine), {axis: axis for axis in program.axes}
    if dice.chance(0.7):
        with loops(program, [Range(axis, SIZES[axis], 1, 1) for axis in program.axes]):
            places = [{axis: dice.pick(f"{axis} / 2", f"({axis} + 1) / 2") for axis in program.axes} for _ in range(2)]
            program.assign(fine, centre, 0, " + ".join(coarse.at(dice, place) for place in places), "+=")
        return
    with loops(program, [Range(axis, f"{SIZES[axis]} / 2", dice.pick(0, 1)) for axis in program.axes]):
        for phase in ("", " + 1"):
            place = {axis: f"2 * {axis}" for axis in program.axes} | {"x": f"2 * x{phase}"}
            program.assign(fine, place, 0, coarse.at(dice, centre), "+=")


def restrict(program: Program, fine: Array) -> None:
    dice, coarse = program.dice, coarse_array(program, fine)
    with loops(program, [Range(axis, f"{SIZES[axis]} / 2", 1) for axis in program.axes]):
        places = [
            {axis: f"2 * {axis}{dice.pick('', '', ' - 1', ' + 1')}" for axis in program.axes}
            for _ in range(dice.randint(1, 4))
        ]
        value = " - ".join(fine.at(dice, place) for place in places)
        program.assign(coarse, {axis: axis for axis in program.axes}, 0, value)


def transfers(program: Program) -> None:
    dice = program.dice
    program.themes -= {"heads"}
    program.set_grid(dice.weighted({"x": 2, "yx": 7, "zyx": 0 if program.is_small else 2}))
    program.may_fuse = True
    border = dice.pick("untouched", "untouched", "periodic", "clamped")
    window = Window(program, {axis: Reach(1, 1, border) for axis in program.axes})
    program.leave_no_side_below(4)
    u = program.grid_array("u", dice.pick(FLOAT, DOUBLE))
    v, program.usual_type = program.twin(u, "u"), u.type
    if dice.chance(0.7):  # Otherwise only a large grid fuses in place.
        program.clauses.append(f"cells({dice.pick(1, 2, 4)})")
    with program.code.block(""):
        if dice.chance(0.4):
            interpolate(program, u)
        stencil(window, v, u)
        if border == "untouched" and dice.chance(0.3):
            walls(program, v, 1)
        if border == "untouched" and dice.chance(0.2):
            sweep_colours(window, u, None)
        elif dice.chance(0.8):
            nest(window, [u], [v], [u] * dice.chance(0.3), oddness=0)
        if dice.chance(0.6):
            restrict(program, dice.pick(u, v))
