"""Time loops with many thin loops beside their sweep: ghost layers, and lists of sources and receivers."""

from .arrays import Array
from .loops import loops
from .program import SIZES, Program
from .ranges import Range
from .stencils import FUSIBLE_GRIDS, choose_grid, nest, small_window
from .time_loops import rotate, time_loop
from .values import INT, fitted


def ghost_layers(program: Program, field: Array, depth: str) -> None:
    """Mirrored or periodic. A layer may read the corners of those before."""
    dice = program.dice
    axes = [axis for axis in program.axes if axis != "n"]
    for axis in dice.shuffled(axes):
        size = SIZES[axis]
        near, far = ("1 - layer", "2 + layer"), (f"{size} - 2 + layer", f"{size} - 3 - layer")
        pairs = [near, far] if dice.chance(0.6) else [(near[0], far[1]), (far[0], near[1])]
        for ghost, inside in dice.shuffled(pairs)[: dice.pick(1, 2, 2)]:
            margin = dice.pick(0, 0, 2)
            margins = {other: margin * (other != "n") for other in program.axes if other != axis}
            spans = [Range(other, SIZES[other], cells, cells) for other, cells in margins.items()]
            place = {other: other for other in program.axes}
            with loops(program, dice.shuffled([*spans, Range("layer", depth)])):
                program.assign(field, place | {axis: ghost}, 0, field.at(dice, place | {axis: inside}))


def listed_place(program: Program) -> dict[str, str]:
    """A cell of the grid for each entry, and perhaps for each step."""
    extents = program.dice.pick({"entry": "listed"}, {"t": "duration", "entry": "listed"})
    lists = {axis: program.plain_array("places", INT, extents) for axis in program.axes}
    entry = {axis: axis for axis in extents}
    return {
        axis: f"(int)((unsigned){places.at(program.dice, entry)} % (unsigned){SIZES[axis]})"
        for axis, places in lists.items()
    }


def sources(program: Program, field: Array) -> None:
    dice = program.dice
    strength = program.plain_array("strength", field.type, {"entry": "listed"}).read(dice, {"entry": "entry"})
    with loops(program, [Range("entry", "listed", is_down=dice.chance(0.2))]):
        for _ in range(dice.pick(1, 1, 1, 2)):
            operator = dice.pick("+=", "+=", "=") if field.type.name == "float" else "="
            program.assign(field, listed_place(program), 0, fitted(strength, field.type), operator)


def receivers(program: Program, field: Array) -> None:
    traces = program.plain_array("traces", field.type, {"t": "duration", "entry": "listed"})
    with loops(program, [Range("entry", "listed")]):
        program.assign(traces, {"t": "t", "entry": "entry"}, 0, field.at(program.dice, listed_place(program)))


def walled(program: Program) -> None:
    dice = program.dice
    choose_grid(program, FUSIBLE_GRIDS)
    program.leave_no_side_below(6)
    program.cells, program.layout = min(program.cells, 2000), ""
    u = program.grid_array("u")
    v = program.twin(u, "u")
    fields = [u, v, *(program.new_array("other") for _ in range(dice.pick(0, 1, 2)))]
    depth = dice.pick("1", "2", "depth")
    program.sizes |= {"depth": [0, 1, 2]} if depth == "depth" else {}
    with time_loop(program):
        for field in dice.shuffled(fields)[: dice.randint(1, 3)]:
            ghost_layers(program, field, depth)
        nest(small_window(program), [v], [u], [], oddness=0.2)
        for add_list in dice.shuffled([sources, receivers])[: dice.randint(0, 2)]:
            program.sizes["listed"] = [0, 1, 5, 40]
            program.may_be_refused = True  # if the sweep happens to be no stencil
            add_list(program, dice.pick(u, v, v))
        rotate(program, [u, v])
