"""Simulations that are not in the plain form: planes, strides in variables, row buffers and inner sweeps."""

from contextlib import ExitStack
from dataclasses import replace

from .arrays import Array, Form
from .cells import Cell
from .code import grouped
from .loops import loop, loops
from .program import SIZES, Program
from .stencils import choose_grid, is_nameable, nest, small_window
from .time_loops import rotate, sweep, time_loop
from .windows import Reach, Window, random_window

GRIDS = {"x": 3, "yx": 13, "zyx": 2}


def start(program: Program, grid: str = "") -> None:
    if grid:
        program.set_grid(grid)
    else:
        choose_grid(program, GRIDS)
    program.cells, program.may_fuse = min(program.cells, 1500), True


def array_of_planes(program: Program, stem: str, count: int) -> Array:
    program.layout = program.layout if len(program.axes) > 1 else ""
    extents = {"plane": str(count)} | {axis: SIZES[axis] for axis in program.axes}
    return program.new_array(stem, extents, program.new_type())


def numbered_levels(program: Program, count: int) -> tuple[list[str], str]:
    """The number of each level, the oldest first, and the statement that ends a step."""
    dice, names = program.dice, [program.fresh("level") for _ in range(count)]
    program.sizes["first"] = [0, 1, 2, 5]
    form = dice.pick("counter", "backwards", "follower", "advanced", "rotated")
    if form in ("counter", "backwards"):
        time = "t + (int)first" if form == "counter" else "(int)duration - t"
        return [f"({time} + {k}) % {count}" for k in range(count)], ""
    program.before.add(*(f"int {name} = ((int)first + {k}) % {count};" for k, name in enumerate(names)))
    program.after.add(f'printf("%d\\n", {" + 3 * ".join(names)});')
    now = names[0]
    if form == "follower":
        return names, " ".join(f"{name} = (t + (int)first + {k + 1}) % {count};" for k, name in enumerate(names))
    if form == "advanced":
        steps = [f"{now} = ({now} + 1) % {count};", f"if (++{now} == {count}) {now} = 0;"]
        steps += [f"{now} = !{now};", f"{now} ^= 1;"] * (count == 2)
        return [now, *(f"({now} + {k}) % {count}" for k in range(1, count))], dice.choice(steps)
    moves = zip(names, [*names[1:], "freed"], strict=True)
    return names, f"const int freed = {now}; " + " ".join(f"{a} = {b};" for a, b in moves)


def time_levels(program: Program) -> None:
    start(program)
    count = program.dice.pick(2, 3)
    window, u = small_window(program), array_of_planes(program, "u", count)
    numbers, ending = numbered_levels(program, count)
    *older, now, following = (replace(u, plane=number) for number in numbers)
    with time_loop(program):
        sweep(window, following, now, older)
        program.code.add(*filter(None, [ending]))


def each_variable(window: Window, count: int, output: Array, source: Array, here: list[Array]) -> None:
    """The loop over the variables stands anywhere in the nest."""
    program, dice, spans = window.program, window.program.dice, window.spans()
    depth = dice.pick(0, 0, len(spans), dice.randint(0, len(spans)))
    other = dice.pick("v", str(dice.randrange(count)), f"{count - 1} - v")
    cell = Cell(window, source.type)
    with (
        loops(program, spans[:depth]),
        program.code.block(f"for (int v = 0; v < {count}; ++v)"),
        loops(program, spans[depth:]),
    ):
        own = [replace(source, plane=other), *(replace(array, plane="v") for array in here)]
        cell.store(replace(output, plane="v"), cell.compute([replace(source, plane="v")], own, 0.1), masks=0.03)


def variables(program: Program) -> None:
    start(program)
    dice, count = program.dice, program.dice.pick(2, 2, 3)
    u = array_of_planes(program, "u", count)
    v, is_stepped = program.twin(u, "u"), dice.chance(0.7)
    with ExitStack() as stack:
        if is_stepped:
            stack.enter_context(time_loop(program))
        if is_stepped and dice.chance(0.5):
            each_variable(small_window(program), count, v, u, [])
        else:
            each_variable(small_window(program), count, flux := array_of_planes(program, "flux", count), u, [])
            each_variable(small_window(program), count, v, flux, [u])
            program.scratch |= {flux.name} if is_nameable(program, flux) and dice.chance(0.5) else set()
        if is_stepped:
            rotate(program, [u, v])


def held_strides(program: Program) -> None:
    """Their names may say nothing of their axes, or mislead."""
    start(program, program.dice.pick("yx", "yx", "zyx"))
    dice, u = program.dice, program.grid_array("u", program.new_type())
    axes = program.axes[: len(program.axes) - dice.chance(0.8)]
    names = dice.pick([f"s{axis}" for axis in axes], dice.shuffled([f"s{axis}" for axis in axes]), ["p", "q", "r"])
    strides = dict(zip(axes, names, strict=False))
    for i, name in enumerate(strides.values()):
        program.before.add(f"const {program.index} {name} = {' * '.join(map(grouped, u.lengths[i + 1 :])) or 1};")
    v = program.twin(u, "u")
    with time_loop(program):
        sweep(random_window(program, 1, {"untouched": 1}), v, replace(u, strides=strides), [])
        rotate(program, [u, v])


def through_buffer(program: Program, output: Array, source: Array) -> None:
    dice, window, along = program.dice, small_window(program), small_window(program)
    level = Reach(0, 0, "untouched")
    filling = Window(program, window.reaches | {"x": level})
    reading = Window(program, dict.fromkeys(program.axes, level) | {"x": along.reaches["x"]})
    line, home = Array(program.fresh("line"), (program.new_type(),), {"x": "w"}), dice.pick("given", "given", "row")
    if home == "given":
        line = program.add(replace(line, form=dice.pick(Form.POINTER, Form.POINTER, Form.LOCAL)))
        program.scratch |= {line.name} if dice.chance(0.4) else set()
    with loops(program, filling.spans()[:-1]):
        if home == "row":
            program.code.add(f"{line.element} {line.name}[w + 1];")
        if home == "row" and "heads" in program.themes:  # Such a loop may skip cells that the next one reads.
            program.code.add("for (int at = 0; at <= (int)w; ++at)", f"  {line.name}[at] = 0;")
        for window, target, inputs in ((filling, line, [source]), (reading, output, [line])):
            with loop(program, window.spans()[-1]):
                cell = Cell(window, inputs[0].type)
                cell.store(
                    target, cell.compute(inputs, [source] * dice.chance(0.3), 0.1), masks=0.1 * (target is output)
                )
    program.may_be_refused |= home == "row" and (program.has_constant_sizes or "heads" in program.themes)


def row_buffer(program: Program) -> None:
    start(program, program.dice.pick("yx", "yx", "yx", "zyx"))
    u = program.new_array("u")
    v = program.twin(u, "u")
    if program.dice.chance(0.5):
        through_buffer(program, v, u)
        return
    with time_loop(program):
        through_buffer(program, v, u)
        if program.dice.chance(0.7):
            rotate(program, [u, v])
        else:
            through_buffer(program, u, v)


def inner_sweeps(program: Program) -> None:
    start(program)
    u, pressure = program.new_array("u"), program.new_array("p")
    spare = program.twin(pressure, "p")
    with time_loop(program, [0, 1, 2, 3] if not program.has_exact_products else [0, 1]):
        with program.code.block(f"for (int again = 0; again < {program.dice.pick(2, 3)}; ++again)"):
            nest(small_window(program), [spare], [pressure], [u], oddness=0.1)
            rotate(program, [pressure, spare])
        nest(small_window(program), [u], [pressure], [u], oddness=0.1)
