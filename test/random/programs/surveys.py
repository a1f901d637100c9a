"""Time loops with lists of sources and receivers, with clocks, and over batches of volumes."""

from .arrays import Array
from .loops import loops
from .program import SIZES, Program
from .ranges import Range
from .simulations import STEPS, stencil, walls
from .stencils import copy_nest, nest
from .time_loops import by_step, rotate, time_loop
from .values import DOUBLE, FLOAT, INT
from .windows import Reach, Window


def listed_place(program: Program, margin: int, spread: int) -> dict[str, str]:
    """The cell of entry `s`, by a table that may have a row for each step."""
    dice, place = program.dice, {}
    extents = {"t": "duration", "s": "entries"} if dice.chance(0.3) else {"s": "entries"}
    margin = 0 if dice.chance(0.1) else margin  # Some entries then lie on the border, and the steps cannot merge.
    for axis in program.axes:
        number = program.plain_array("places", INT, extents).at(dice, {"t": "t", "s": "s"})
        name = place[axis] = program.fresh(axis)
        room = f"(unsigned)({SIZES[axis]} - {2 * margin + spread})"
        program.code.add(f"const int {name} = {margin} + (int)((unsigned){number} % {room});")
    return place


def listed(program: Program, field: Array, margin: int, *, stores: bool) -> None:
    dice, spread = program.dice, program.dice.pick(0, 0, 1)
    program.sizes["entries"] = [0, 1, 3, 7, 40]
    with loops(program, [Range("s", "entries")]):
        place = listed_place(program, margin, spread)
        axis = dice.choice(program.axes)
        cells = [place | {axis: f"{place[axis]} + {offset}"} for offset in range(spread + 1)]
        if stores:
            for cell in cells:
                program.assign(field, cell, 0, dice.pick("s", "t + 1", "2"), dice.pick("+=", "+=", "="))
            return
        traces = program.plain_array("traces", field.type, {"t": "duration", "s": "entries"})
        program.assign(traces, {"t": "t", "s": "s"}, 0, " - ".join(field.at(dice, cell) for cell in cells))


def clocked_source(program: Program, field: Array) -> None:
    dice, name = program.dice, program.fresh("clock")
    program.before.add(f"float {name} = 0.5f;")
    program.after.add(f'printf("{name} %a\\n", {name});')
    tick = dice.pick(
        f"{name} += 0.1f;", f"{name} = 1 / (1 + {name});", f"if ({by_step(program).text} > 0) {name} += 1;"
    )
    is_first = dice.chance(0.5)
    program.code.add(*[tick] * is_first)
    program.assign(field, {axis: f"{SIZES[axis]} / 2" for axis in program.axes}, 0, name)
    program.code.add(*[tick] * (not is_first))


def survey(program: Program) -> None:
    dice = program.dice
    program.themes -= {"heads", "neighbour"}  # A list may store to any byte of a field's span.
    program.has_neighbour = program.may_overlap = False
    program.set_grid(dice.weighted({"x": 2, "yx": 7, "zyx": 0 if program.is_small else 3}))
    program.cells, program.may_fuse = min(program.cells, 2000), True
    depth, border = dice.pick(1, 1, 2), dice.pick("untouched", "untouched", "periodic", "clamped")
    window = Window(program, {axis: Reach(depth, depth, border) for axis in program.axes})
    program.leave_no_side_below(4 * depth)
    u = program.grid_array("u", dice.pick(FLOAT, FLOAT, DOUBLE))
    v, margin = program.twin(u, "u"), depth * (border == "untouched")
    program.usual_type = u.type
    with time_loop(program, STEPS):
        if dice.chance(0.3):
            listed(program, u, margin, stores=dice.chance(0.7))
        if border == "untouched" and dice.chance(0.3):
            walls(program, u, depth)
        stencil(window, v, u)
        if dice.chance(0.6):
            listed(program, v, margin, stores=True)
        if dice.chance(0.4):
            clocked_source(program, v)
        if dice.chance(0.6):
            listed(program, dice.pick(u, v), margin, stores=False)
        if dice.chance(0.3):
            copy_nest(program, window, u, v)
        else:
            rotate(program, [u, v])


def volumes(program: Program) -> None:
    dice = program.dice
    program.themes -= {"heads"}
    program.set_grid("nzyx")
    program.cells, program.may_fuse = 2000, True
    reach = Reach(1, dice.pick(0, 1), dice.pick("untouched", "untouched", "clamped"))
    window = Window(program, {"n": Reach(0, 0, "untouched")} | dict.fromkeys("zyx", reach))
    u = program.grid_array("u", dice.pick(FLOAT, INT))
    v, program.usual_type = program.twin(u, "u"), u.type
    with time_loop(program):
        nest(window, [v], [u], [program.twin(u, "coefficient")] if dice.chance(0.3) else [], oddness=0)
        rotate(program, [u, v])
