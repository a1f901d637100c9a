"""Time loops as applications write them: with ghost cells, colours, residuals, sources and receivers."""

from collections.abc import Iterator
from contextlib import contextmanager

from .arrays import Array, Form
from .cells import Cell
from .code import plus
from .loops import loops
from .program import SIZES, Program
from .ranges import Range
from .reductions import integer, random_total
from .stencils import copy_nest, nest
from .time_loops import by_step, point_source, rotate, time_loop
from .values import DOUBLE, FLOAT, INT, UINT8, Value, fitted, remainder, stored
from .windows import Reach, Window

STEPS = [0, 1, 2, 3, 6, 9, 11, 14]


class Residual:
    """A total in each step, and what the program does with it."""

    def __init__(self, cell: Cell) -> None:
        self.program, dice = cell.program, cell.dice
        self.total, self.name = random_total(cell), self.program.fresh("residual")
        self.use = dice.weighted({"end": 2, "running": 1, "history": 2, "progress": 2, "break": 2, "condition": 3})
        self.program.has_host_statements |= self.use in ("progress", "break", "condition")
        self.shown = remainder(integer(stored(self.name, self.total.type)), 1009).text
        self.program.before.add(f"{self.total.type.name} {self.name} = {self.total.first};")
        self.program.after.add(f'printf("{self.name} %d\\n", {self.shown});')
        # It stops at a step that the data decides, and so anywhere in a pass.
        self.goes_on = f"({self.shown} + t) % {dice.pick(7, 11, 13)} != 5"

    def reset(self) -> None:
        self.program.code.add(*[f"{self.name} = {self.total.first};"] * (self.use != "running"))

    def update(self, _: Cell, term: Value) -> None:
        self.program.code.add(self.total.update(self.name, term))

    def read(self) -> None:
        program, dice = self.program, self.program.dice
        if self.use == "history":
            program.assign(program.plain_array("history", self.total.type, {"t": "duration"}), {"t": "t"}, 0, self.name)
        if self.use == "progress" or (self.use in ("break", "condition") and dice.chance(0.6)):
            program.code.add(f"if (t % {dice.pick(1, 4, 5)} == 0)", f'  printf("%d: %d\\n", t, {self.shown});')
        if self.use == "break":
            program.code.add(f"if ({dice.pick('', '', 't % 3 == 2 && ')}!({self.goes_on}))", "  break;")


@contextmanager
def steps_of(program: Program, residual: Residual | None) -> Iterator[None]:
    if not residual or residual.use != "condition":
        with time_loop(program, STEPS):
            yield
        return
    program.sizes["duration"] = STEPS
    program.before.add("int t = 0;")
    program.after.add('printf("%d steps\\n", t);')
    with program.code.block(f"while (t < (int)duration && {residual.goes_on})"):
        program.in_time_loop = True
        yield
        program.in_time_loop = False
        program.code.add(*program.each_step.lines, "++t;")


def fill_ghost_cells(program: Program, field: Array, depth: int) -> None:
    """Axis by axis, from the opposite side or from the cells inside."""
    dice, centre, is_torus = program.dice, {axis: axis for axis in program.axes}, program.dice.chance(0.4)
    for axis in dice.shuffled(program.axes):
        size, layer = SIZES[axis], "layer" if depth > 1 else "0"
        ghosts = [layer, plus(f"{size} - {depth}", layer)]
        match "periodic" if is_torus else dice.weighted({"periodic": 2, "mirrored": 3, "constant": 1, "none": 1}):
            case "periodic":
                sources = [plus(f"{size} - {2 * depth}", layer), plus(str(depth), layer)]
            case "mirrored":
                sources = [f"{2 * depth - 1} - {layer}", f"{size} - {depth + 1} - {layer}"]
            case "constant":
                sources = ["", ""]
            case _:
                continue
        margin = dice.pick(0, 0, depth)
        spans = [Range(other, SIZES[other], margin, margin) for other in program.axes if other != axis]
        spans.insert(dice.pick(0, len(spans)), Range("layer", str(depth)))
        for sides in dice.pick([[0, 1]], [[0, 1]], [[0], [1]]):
            with loops(program, [span for span in spans if depth > 1 or span.counter != "layer"]):
                for side in sides:
                    value = field.at(dice, centre | {axis: sources[side]}) if sources[side] else "1"
                    program.assign(field, centre | {axis: ghosts[side]}, 0, value)


def walls(program: Program, field: Array, depth: int) -> None:
    if program.dice.chance(0.8):
        fill_ghost_cells(program, field, depth)
        return
    with program.sweep() as helper:
        fill_ghost_cells(program, field, depth)
    program.call(helper)


def stencil(window: Window, output: Array, source: Array) -> None:
    """Unlike any nest, it is sure to read neighbours."""
    taps = [window.tap(source, 0, {"x": offset}, source.type) for offset in ("0", "1")]
    nest(window, [output], [source], [], extras=taps, oddness=0)


def sweep_one_colour(window: Window, field: Array, colour: str, residual: Residual | None) -> None:
    """In place, from neighbours of the other colour."""
    program, dice = window.program, window.program.dice
    cell, (*outer, last) = Cell(window, field.type), window.spans()
    parity = " + ".join([*(span.counter for span in outer), colour])
    by_stride = dice.chance(0.6)
    first = f"{last.before} + {dice.pick(f'({parity}) % 2', f'(({parity}) & 1)')}" if by_stride else last.before
    head = f"for ({program.index} x = {first}; {last.test(program)}; {'x += 2' if by_stride else '++x'})"
    with loops(program, outer), program.code.block(head):
        program.code.add(*[f"if ((x + {parity}) % 2 == 0)", "  continue;"] * (not by_stride))
        arms = [{axis: offset} for axis in program.axes for offset in ("-1", "1") if dice.chance(0.8)]
        taps = [window.tap(field, 0, offsets, cell.work) for offsets in [*arms, {}]]
        value = cell.named(cell.arithmetic.weighted_sum(taps))
        cell.store(field, value, masks=0)
        if residual:
            residual.update(cell, value)


def sweep_colours(window: Window, field: Array, residual: Residual | None) -> None:
    if window.program.dice.chance(0.5):
        with window.program.code.block("for (int colour = 0; colour < 2; ++colour)"):
            sweep_one_colour(window, field, "colour", residual)
    else:
        for colour in "01":
            sweep_one_colour(window, field, colour, residual)


def flat_source(program: Program, field: Array) -> None:
    name, share = program.fresh("source"), program.dice.pick("2", "3", "50")
    program.before.add(f"const {program.index} {name} = {field.count} / {share};")
    program.written.add(field.name)
    operator = "+=" if field.type.floating else "="
    program.code.add(f"{field.name}[{name}] {operator} {fitted(by_step(program), field.type)};")


def receivers(program: Program, field: Array) -> None:
    """One cell, or a line of them."""
    dice = program.dice
    place = {axis: dice.pick(f"{SIZES[axis]} / 2", f"{SIZES[axis]} / 3", "1") for axis in program.axes}
    if dice.chance(0.4):
        trace = program.plain_array("trace", field.type, {"t": "duration"})
        program.assign(trace, {"t": "t"}, 0, field.at(dice, place))
        return
    axis = dice.pick("x", "x", dice.choice(program.axes))
    traces = program.plain_array("traces", field.type, {"t": "duration", "r": SIZES[axis]})
    with loops(program, [Range("r", SIZES[axis], 0, 2)]):
        program.assign(traces, {"t": "t", "r": "r"}, 0, field.at(dice, place | {axis: "r + 1"}))


def simulation(program: Program) -> None:
    dice = program.dice
    program.themes -= {"heads"} if dice.chance(0.8) else set()  # Odd loops seldom merge.
    program.set_grid(dice.weighted({"x": 2, "yx": 7, "zyx": 0 if program.is_small else 2}))
    program.cells, program.may_fuse = min(program.cells, 2000), True
    form = dice.weighted({"swap": 5, "copy": 2, "colours": 3})
    depth = 1 if form == "colours" else dice.pick(1, 1, 2)
    has_ghosts = dice.chance(0.5)
    border = "untouched" if has_ghosts or form == "colours" else dice.pick("untouched", "periodic", "clamped")
    window = Window(program, {axis: Reach(depth, depth, border) for axis in program.axes})
    # On a narrower grid, the check that rows are distinct may send ghost columns, or a flat source, to the host.
    program.leave_no_side_below(4 * depth)
    of = program.usual_type = dice.pick(FLOAT, FLOAT, DOUBLE, INT, UINT8)
    u = program.grid_array("u", of) if dice.chance(0.7) else program.new_array("u", of=of)
    v = u if form == "colours" else program.twin(u, "u")
    residual = Residual(Cell(window, of)) if dice.chance(0.55) else None
    walls_come_first = dice.chance(0.6)

    with steps_of(program, residual):
        if residual:
            residual.reset()
        if has_ghosts and walls_come_first:
            walls(program, u, depth)
        if form == "colours":
            sweep_colours(window, u, residual)
        else:
            nest(window, [v], [u], [], finish=residual.update if residual else None, oddness=0)
        if has_ghosts and not walls_come_first:
            walls(program, v, depth)
        if dice.chance(0.3):
            (flat_source if u.form is Form.POINTER and not u.pitch and dice.chance(0.7) else point_source)(program, v)
        if dice.chance(0.3):
            receivers(program, dice.pick(u, v))
        if form == "copy":
            copy_nest(program, window, u, v)
        elif form == "swap":
            rotate(program, [u, v])
        if residual:
            residual.read()
