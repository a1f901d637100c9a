"""Cells that need earlier results, through any arithmetic: line recurrences and wavefronts."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise

from .cells import Cell
from .loops import loop, loops
from .program import Program
from .reductions import reduce_into_result
from .time_loops import time_loop
from .values import fitted
from .windows import Reach, Window, operand

BORDERS = {"untouched": 8, "zero": 2, "clamped": 0.5}


def line_recurrence(program: Program) -> None:
    dice = program.dice
    program.set_grid(dice.pick("yx", "yx", "yx", "zyx"))
    source, output = program.new_array("in"), program.new_array("out")
    for _ in range(dice.pick(1, 1, 2)):
        along, is_down = dice.choice(program.axes), dice.chance(0.35)
        reach = Reach(dice.randint(0, 3), dice.pick(0, 0, 1, 2), dice.weighted(BORDERS))
        reach = Reach(reach.after, reach.before, reach.border) if is_down else reach
        window = Window(program, {axis: reach if axis == along else Reach(0, 0, "untouched") for axis in program.axes})
        cell = Cell(window, output.type, is_recurrent=True)
        spans = [replace(span, is_down=is_down and span.counter == along) for span in window.spans()]
        if dice.chance(0.4):
            with loops(program, spans):
                cell.store(output, cell.compute([output], [source], 0.2))
            continue
        with loops(program, [span for span in spans if span.counter != along]):
            carries = [cell.carried(cell.work) for _ in range(dice.pick(1, 1, 2, 3))]
            with loop(program, next(span for span in spans if span.counter == along)):
                cell.extras = [operand(carry, cell.work) for carry in carries]
                value = cell.compute([source] + [output] * dice.chance(0.2), [], 0.2)
                program.code.add(*(f"{a} = {b};" for a, b in pairwise(carries)))
                program.code.add(f"{carries[-1]} = {fitted(value, cell.work)};")
                cell.store(output, value)


def wavefront(program: Program) -> None:
    dice = program.dice
    program.set_grid(dice.weighted({"yx": 8, "nyx": 1}))
    border = dice.weighted({"untouched": 8, "zero": 2})
    rows, columns = dice.weighted({(1, 1): 6, (2, 2): 2, (1, 5): 1, (3, 2): 1, (4, 8): 0.3})
    reaches = {
        "n": Reach(0, 0, border),
        "y": Reach(dice.randint(1, rows), dice.randint(0, rows), border),
        "x": Reach(dice.randint(1, columns), dice.randint(0, columns), border),
    }
    window = Window(program, {axis: reaches[axis] for axis in program.axes})
    fields = [program.new_array("u", of=program.new_type()) for _ in range(dice.pick(1, 1, 1, 2))]
    cell = Cell(window, fields[0].type, is_recurrent=True)
    spans = [replace(span, is_down=dice.chance(0.15)) for span in window.spans()]
    is_repeated = dice.chance(0.35)
    program.cells = 2500 if is_repeated else program.cells
    with ExitStack() as stack:
        if is_repeated:
            stack.enter_context(time_loop(program, [0, 1, 2, 3, 5]))
        stack.enter_context(loops(program, dice.shuffled(spans) if dice.chance(0.15) else spans))
        for field in fields:
            taps = [tap for other in fields for tap in cell.taps(other, dice.randint(2, 4))]
            cell.extras = [cell.named(dice.pick(cell.arithmetic.weighted_sum, cell.arithmetic.tree)(taps))]
            value = cell.compute([], [program.new_array("in") if dice.chance(0.5) else field], 0.2)
            cell.store(field, value)
        if dice.chance(0.15):
            reduce_into_result(cell, value, may_forget=False)
