"""Nests that keep away from a gap in the grid, where the arrays are missing, protected or another thread's."""

from collections.abc import Mapping
from contextlib import ExitStack

from .arrays import Array, Gap
from .cells import Cell
from .loops import free_loops
from .program import Program
from .reductions import reduce_into_result
from .time_loops import time_loop
from .values import BOOL, INT, UINT8, Value, select
from .windows import random_window

REMAINDERS = ["x % 2", "x % 3", "x % 5 != 2", "x % 7", "({0} / 8 + x / 8) % 2", "({0} + x) % 3", "x / 4 % 3"]


class Guard:
    """The gap lies from `gap` up to `resume`, in the order of memory. In the usual calls it is empty."""

    def __init__(self, program: Program, reach: int) -> None:
        self.program, self.dice = program, program.dice
        self.place = self.dice.weighted({"tail": 5, "head": 1, "band": 2})
        self.is_by_data = self.dice.chance(0.55)
        has_rows = "y" in program.axes
        self.cell = "y * w + x" if has_rows else "x"
        self.cells = "(long)(h * w)" if has_rows else "(long)w"
        self.margin = f"{reach} * ((long)w + 1)" if has_rows and reach else str(reach)

        def cells(given: Mapping[str, int]) -> int:
            return given["w"] * given.get("h", 1)

        def starts(given: Mapping[str, int]) -> list[int]:
            tail = [cells(given) // 40, cells(given) // 2, max(cells(given) - 3, 0), 0]
            return {"tail": tail, "head": [0], "band": [cells(given) // 9]}[self.place]

        def ends(given: Mapping[str, int]) -> list[int]:
            return [cells(given) if self.place == "tail" else cells(given) * 8 // 9]

        def none(given: Mapping[str, int]) -> list[int]:
            return [0 if self.place == "head" else cells(given)]

        # What the data guards cannot be copied beforehand, unless it is all there.
        self.start = program.new_input("gap", program.index, none, starts, self.is_by_data)
        self.end = program.new_input("resume", program.index, none, ends, False)

    def gap(self, traits: str, margin: str = "0") -> Gap:
        """Narrower by what a window reaches from the cells beside it."""
        start, end = f"(long){self.start}", f"(long){self.end}"
        if margin != "0":
            start = start if self.place == "head" else f"minimum({start} + {margin}, {self.cells})"
            end = end if self.place == "tail" else f"{end} - {margin}"
        is_cut_off = self.place == "tail" and traits == "UNREADABLE" and self.dice.chance(0.7)
        return Gap(start, end, traits, is_cut_off)

    def test(self) -> str:
        program, dice = self.program, self.dice
        if self.is_by_data:
            mask = program.grid_array("mask", dice.pick(BOOL, UINT8, INT))
            program.gaps[mask.name] = self.gap("ZEROED")
            tests = [mask.at(dice, {axis: axis for axis in program.axes})]
        else:
            before, after = f"{self.cell} < {self.start}", f"{self.cell} >= {self.end}"
            tests = [{"tail": before, "head": after, "band": f"({before} || {after})"}[self.place]]
        remainders = dice.sample(REMAINDERS, dice.weighted({0: 30, 1: 4, 2: 0.4, 4: 0.1}))
        return " && ".join(dice.shuffled(tests + [text.format(program.axes[0]) for text in remainders]))


def guarded(program: Program) -> None:
    dice, code = program.dice, program.code
    program.set_grid(dice.pick("x", "yx"))
    program.has_constant_sizes = program.may_overlap = False
    program.cells, program.has_neighbour = 4000, True
    window = random_window(program, reach := dice.pick(0, 0, 1), {"untouched": 3, "clamped": 1, "zero": 1})
    guard, source = Guard(program, reach), program.grid_array("in")
    program.gaps[source.name] = guard.gap("UNREADABLE", guard.margin)
    cell = Cell(window, source.type, is_recurrent=True)
    form = dice.weighted({"if": 5, "continue": 2, "select": 2, "latch": 1, "own": 2})

    def new_output(*traits: str) -> Array:
        output = program.grid_array("out")
        program.gaps |= {output.name: guard.gap(dice.choice(traits))} if traits else {}
        return output

    def tap() -> Value:
        return cell.taps(source, 1)[0] if reach else cell.own(source)

    with ExitStack() as stack:
        if dice.chance(0.15):
            stack.enter_context(time_loop(program, [0, 1, 2, 3]))
        stack.enter_context(free_loops(program, window.spans(), 0.5))
        match form:
            case "select":
                cell.store(new_output(), select(guard.test(), tap(), cell.arithmetic.constant()))
            case "latch":
                latch(guard, tap())
            case "own":
                # The guard reads the output, and finds zeros in the gap.
                output = new_output("ZEROED | READ_ONLY")
                program.gaps.pop(source.name)
                value = cell.compute([], [source, output], 0)
                with code.block(f"if ({output.at(dice, window.centre())} != 0)"):
                    cell.store(output, value)
            case _:
                if form == "if":
                    stack.enter_context(code.block(f"if ({guard.test()})"))
                else:
                    code.add(f"if (!({guard.test()}))", "  continue;")
                output = new_output("UNREADABLE", "UNREADABLE", "READ_ONLY", "0")
                here = [output] * dice.chance(0.3)
                value = cell.compute([source], here, 0) if reach else cell.compute([], [source, *here], 0)
                cell.store(output, value)
                if dice.chance(0.2):
                    reduce_into_result(cell, value, may_forget=False)


def latch(guard: Guard, term: Value) -> None:
    """Once it is settled, which it is from the start where there is a gap, it reads nothing."""
    program, name = guard.program, guard.program.fresh("same")
    program.excuse(guard.start)
    is_whole = f"{guard.start} == {guard.end}"
    rare = f"{term} {'> 0.999' if term.type.floating else '== 77'}"
    common = f"{term} {'< 0.999' if term.type.floating else '!= 77'}"
    first, update = guard.dice.pick(
        (is_whole, f"{name} = {name} && {common};"),
        (f"!({is_whole})", f"{name} = {name} || {rare};"),
        (f"!({is_whole})", f"if (!{name} && {rare}) {name} = 1;"),
    )
    program.may_be_refused = True
    program.before.add(f"{guard.dice.pick('int', 'bool')} {name} = {first};")
    program.code.add(update)
    program.after.add(f'printf("{name} %d\\n", {name});')
