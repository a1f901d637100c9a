"""Imperfect nests with arbitrary affine subscripts, whose dependences follow no pattern."""

from .arrays import Array
from .expressions import Arithmetic
from .loops import loop
from .program import Program
from .ranges import Range
from .values import DOUBLE, FLOAT, INT, UNSIGNED, Value, fitted


class Tangle:
    """Every counter lies between 1 and `w - 2`. A loop over batches is independent, so each nest can run."""

    def __init__(self, program: Program) -> None:
        self.program, self.dice = program, program.dice
        of = self.dice.pick(FLOAT, DOUBLE, INT, UNSIGNED)
        self.arithmetic = Arithmetic(program, of)
        shapes = [{"row": "w", "column": "w"}] * self.dice.randint(1, 2) + [{"row": "w"}] * self.dice.randint(1, 2)
        self.arrays = [program.new_array("a", {"n": "batches"} | shape, of) for shape in shapes]

    def place(self, array: Array, counters: list[str], is_plain: bool) -> dict[str, str]:
        axes = list(array.extents)[1:]
        chosen = (
            (counters[-len(axes) :] * 2)[: len(axes)] if self.dice.chance(0.7) else self.dice.choices(counters, k=2)
        )
        forms = {"{}": 20} if is_plain else {"{}": 8, "{} - 1": 3, "{} + 1": 3, "w - 1 - {}": 1, "0": 0.5, "w - 1": 0.5}
        return {"n": "n"} | {axis: self.dice.weighted(forms).format(c) for axis, c in zip(axes, chosen, strict=False)}

    def read(self, counters: list[str]) -> Value:
        array = self.dice.choice(self.arrays)
        return array.read(self.dice, self.place(array, counters, False))

    def statement(self, counters: list[str]) -> None:
        target = self.dice.choice(self.arrays)
        place = self.place(target, counters, self.dice.chance(0.8))
        leaves = [self.read(counters) for _ in range(self.dice.randint(1, 3))]
        leaves += [target.read(self.dice, place)] * self.dice.chance(0.5)
        self.program.assign(target, place, 0, fitted(self.arithmetic.weighted_sum(leaves), target.type))

    def nest(self, counters: list[str]) -> None:
        counter = "ijk"[len(counters)]
        span = Range(counter, "w", 1, 1, self.dice.chance(0.15))
        if counters and self.dice.chance(0.25):
            span = self.dice.pick(Range(counter, "w", counters[-1], 1), Range(counter, counters[-1], 1))
        counters = [*counters, counter]
        with loop(self.program, span):
            for _ in range(self.dice.pick(1, 1, 2)):
                if self.dice.chance([0.8, 0.15, 0][len(counters) - 1]):
                    self.nest(counters)
                else:
                    self.statement(counters)


def tangle(program: Program) -> None:
    program.has_constant_sizes = False
    program.sizes |= {"batches": [1, 2, 3], "w": [2, 3, 4, 7, 12]}
    program.require("w", 2)
    nests = Tangle(program)
    with loop(program, Range("n", "batches")):
        for _ in range(program.dice.pick(1, 1, 2)):
            nests.nest([])
