"""Single nests, and pipelines of them."""

from collections.abc import Callable, Mapping

from .arrays import Array, Form
from .cells import Cell
from .code import plus
from .host_statements import host_statement
from .loops import free_loops, loops
from .program import SIZES, Program
from .values import Value
from .windows import BORDERS, Window, random_window, variable_window

GRIDS = {"x": 3, "yx": 12, "zyx": 4, "nyx": 1.5, "nx": 0.5, "nzyx": 0.3}
FUSIBLE_GRIDS = {"x": 3, "yx": 13, "zyx": 3, "nyx": 0.5}
FUSIBLE_BORDERS = {**BORDERS, "periodic": 0.3}
SMALL_GRIDS = {"x": 3, "yx": 2}
SMALL_BORDERS = {"untouched": 12, "clamped": 1, "zero": 1}


def choose_grid(program: Program, grids: Mapping[str, float]) -> None:
    program.set_grid(program.dice.weighted(SMALL_GRIDS if program.is_small else grids))


def nest(
    window: Window,
    outputs: list[Array],
    neighbours: list[Array],
    here: list[Array],
    *,
    extras: list[Value] | None = None,
    finish: Callable[[Cell, Value], None] | None = None,
    oddness: float = 1,
) -> None:
    """Independent cells, which read the windows of `neighbours` and their own elements of `here`."""
    program, dice, spans = window.program, window.program.dice, window.spans()
    cell = Cell(window, dice.choice(outputs + neighbours + here).type)
    cell.extras = [value for value in extras or [] if value.type.floating == cell.work.floating]
    tests = [test for span in spans for test in span.holds(program)] if dice.chance(0.2) else []
    with free_loops(program, [span.whole() for span in spans] if tests else spans, oddness):
        if tests:
            with program.code.block(f"if (!({' && '.join(tests)}))"):
                for output in outputs if dice.chance(0.7) else []:
                    cell.store(output, dice.pick(cell.own((neighbours + here)[0]), cell.arithmetic.constant()), masks=0)
                program.code.add("continue;")
        if dice.chance(0.04):
            program.code.add(f"assert({spans[-1].counter} < {spans[-1].size});")
        value = cell.compute(neighbours, here, 0.4 * oddness)
        for output in outputs:
            cell.store(output, value if output is outputs[0] else cell.compute(neighbours[:1], here, 0))
        if finish:
            finish(cell, value)


def small_window(program: Program, borders: Mapping[str, float] = FUSIBLE_BORDERS) -> Window:
    if program.is_small:
        return random_window(program, 1, SMALL_BORDERS)
    return random_window(program, program.dice.weighted({1: 6, 2: 3 - len(program.axes) % 4 + 0.5}), borders)


def steer(program: Program, systolic: float) -> None:
    """Adds a clause that picks the mapping. One that asks for the systolic mapping may rightly be refused."""
    if program.dice.chance(systolic) and not program.themes:
        program.clauses.append(program.dice.pick("mapping(systolic)", f"cells({program.dice.pick(1, 2, 3, 4, 8)})"))
    elif program.dice.chance(0.05):
        program.clauses.append("mapping(parallel)")


def single_nest(program: Program) -> None:
    dice = program.dice
    choose_grid(program, GRIDS)
    rank = len([axis for axis in program.axes if axis != "n"])
    if program.is_small:
        window = small_window(program)
    elif rank < 3 and dice.chance(0.05):
        window, program.cells = variable_window(program), 1500
    else:
        window = random_window(program, dice.choice([[1, 2, 4, 9, 17], [1, 1, 2, 2, 3, 5], [1, 1, 1, 2]][rank - 1]))
    inputs = [program.new_array("in") for _ in range(dice.weighted({1: 20 if program.is_small else 6, 2: 3, 3: 1}))]
    outputs = [program.new_array("out") for _ in range(dice.weighted({1: 6, 2: 1}))]
    split = dice.randint(1, len(inputs))
    nest(window, outputs, inputs[:split], inputs[split:] + outputs[:1] * dice.chance(0.15))
    steer(program, 0.1)


def pointwise(program: Program) -> None:
    """Its input and its output may be one array."""
    choose_grid(program, GRIDS)
    source = program.new_array("in", of=program.new_type())
    window = random_window(program, 0)
    cell, output = Cell(window, source.type), program.twin(source, "out")
    with free_loops(program, window.spans()):
        cell.store(output, cell.compute([], [source], 0.8))
    program.may_overlap = program.is_pointwise = True
    steer(program, 0)


def upsampling(program: Program) -> None:
    program.set_grid(program.dice.pick("x", "yx", "yx"))
    source, window = program.new_array("in"), small_window(program)
    output = program.new_array("out", {axis: f"2 * {SIZES[axis]}" for axis in program.axes})
    cell = Cell(window, source.type)
    with loops(program, window.spans()):
        for corner in program.dice.sample(range(2 ** len(program.axes)), 2):
            place = {axis: plus(f"2 * {axis}", corner >> i & 1) for i, axis in enumerate(program.axes)}
            cell.store(output, cell.compute([source], [], 0), place)


def pipeline(program: Program) -> None:
    dice = program.dice
    choose_grid(program, FUSIBLE_GRIDS)
    program.may_fuse = True
    arrays = [program.new_array("in") for _ in range(dice.pick(1, 1, 2))]
    stages = 2 if program.is_small else dice.weighted({2: 6, 3: 4, 4: 1.5, 6: 0.3})
    for stage in range(stages):
        if stage > 0 and "host" in program.themes and (stage == 1 or dice.chance(0.3)):
            program.before.add(*["const int t = 3;"] * (stage == 1))
            host_statement(program, arrays[-1])
        neighbours = [arrays[-1]] + [dice.choice(arrays)] * dice.chance(0.15)
        here = [dice.choice(arrays)] * dice.chance(0.4)
        window = small_window(program)
        if dice.chance(0.2):
            neighbours, here, window = [], neighbours + here, random_window(program, 0)
        reusable = [array for array in arrays if array not in neighbours]
        if reusable and dice.chance(0.15):
            arrays.remove(output := dice.choice(reusable))
        else:
            output = program.new_array("out" if stage == stages - 1 else "stage")
        arrays.append(output)
        if dice.chance(0.1):
            with program.sweep() as sweep:
                nest(window, [output], neighbours, here, oddness=0.2)
            program.call(sweep)
        else:
            nest(window, [output], neighbours, here, oddness=0.2)
    if not program.has_host_statements:
        program.scratch = {array.name for array in arrays[:-1] if is_nameable(program, array) and dice.chance(0.6)}
    steer(program, 0.1)


def is_nameable(program: Program, array: Array) -> bool:
    """Whether it can be made scratch, by a clause or by being a local vector."""
    return array.name in program.written and array.form in (Form.POINTER, Form.ROWS, Form.VECTOR)


def copy_nest(program: Program, window: Window, output: Array, source: Array) -> None:
    spans = [span.whole() for span in window.spans()] if program.dice.chance(0.3) else window.spans()
    with free_loops(program, spans, 0.1):
        for member in range(len(source.members)):
            program.assign(output, window.centre(), member, source.at(program.dice, window.centre(), member))
