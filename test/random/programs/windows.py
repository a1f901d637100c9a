"""How far a cell looks along each axis, and what it finds beyond the grid."""

from collections.abc import Mapping
from dataclasses import dataclass

from .arrays import Array
from .code import plus
from .program import SIZES, Program
from .ranges import Range
from .values import HALF, Type, Value, cast, converted, literal, select

RADII = [0, 1, 2, 3, 5]  # of a window whose size is a variable
BORDERS = {"untouched": 9, "clamped": 4, "mirrored": 1, "reflected": 1, "periodic": 1, "zero": 4}


@dataclass(frozen=True)
class Reach:
    before: int | str
    after: int | str
    border: str


class Window:
    def __init__(self, program: Program, reaches: dict[str, Reach]) -> None:
        self.program, self.reaches = program, reaches
        for axis, reach in reaches.items():
            if reach.border in ("mirrored", "reflected", "periodic"):
                farthest = max(far if isinstance(far, int) else max(RADII) for far in (reach.before, reach.after))
                program.require(SIZES[axis], farthest + 1)

    def spans(self) -> list[Range]:
        """The cells whose windows can be read."""
        return [
            Range(axis, SIZES[axis], *((reach.before, reach.after) if reach.border == "untouched" else (0, 0)))
            for axis, reach in self.reaches.items()
        ]

    def centre(self) -> dict[str, str]:
        return {axis: axis for axis in self.reaches}

    def some_offsets(self) -> dict[str, str]:
        is_star, arm = self.program.dice.chance(0.5), self.program.dice.choice(list(self.reaches))
        offsets = {}
        for axis, reach in self.reaches.items():
            if isinstance(reach.before, str) or isinstance(reach.after, str):
                offsets[axis] = self.program.dice.pick("0", f"-{reach.before}", str(reach.after))
            elif axis == arm or not is_star:
                offsets[axis] = str(self.program.dice.randint(-reach.before, reach.after))
        return offsets

    def signed(self, name: str) -> str:
        return name if self.program.is_signed else f"(int){name}"

    def coordinate(self, axis: str, offset: str) -> str:
        dice, border = self.program.dice, self.reaches[axis].border
        if offset == "0" or border in ("untouched", "zero"):
            return plus(axis, offset)
        at, size = plus(self.signed(axis), offset), self.signed(SIZES[axis])
        wide = "long" if self.program.index == "long" else "int"
        spellings = [f"{border}_{wide}({at}, {size})"]
        if border == "periodic":
            spellings += [f"({at} + {size}) % {size}", f"(({at}) % {size} + {size}) % {size}"]
        if border == "clamped":
            spellings += [f"minimum(maximum({at}, 0), {size} - 1)"]
            spellings += [f"std::clamp<{wide}>({at}, 0, {size} - 1)"] * self.program.is_cxx
            if offset.lstrip("-").isdigit():
                spellings += [f"maximum({at}, 0)" if offset[0] == "-" else f"({at} < {size} ? {at} : {size} - 1)"]
        return dice.choice(spellings)

    def tests(self, offsets: Mapping[str, str]) -> list[str]:
        """That a tap is inside the grid, along the axes with a zero border."""
        tests = []
        for axis, offset in offsets.items():
            if self.reaches[axis].border == "zero" and offset != "0":
                at, size = plus(self.signed(axis), offset), self.signed(SIZES[axis])
                if self.program.dice.chance(0.1):
                    tests.append(f"(size_t)({at}) < (size_t){size}")
                    continue
                tests += [f"{at} >= 0"] * (not offset.isdigit())
                tests += [f"{at} < {size}"] * (not (offset[0] == "-" and offset[1:].isdigit()))
        return tests

    def untested_tap(self, array: Array, member: int, offsets: Mapping[str, str], work: Type) -> Value:
        place = self.centre() | {axis: self.coordinate(axis, offset) for axis, offset in offsets.items()}
        return operand(array.read(self.program.dice, place, member), work)

    def tap(self, array: Array, member: int, offsets: Mapping[str, str], work: Type) -> Value:
        value = self.untested_tap(array, member, offsets, work)
        tests = self.tests(offsets)
        return select(" && ".join(tests), value, literal(0)) if tests else value


def operand(value: Value, work: Type) -> Value:
    """Compilers differ in how they round arithmetic on halves, so there is none."""
    if value.type.floating != work.floating:
        return converted(value, work)
    return cast(value, work) if value.type is HALF else value


def random_window(program: Program, farthest: int, borders: Mapping[str, float] = BORDERS) -> Window:
    dice = program.dice
    border, radius = dice.weighted(borders), dice.randint(min(1, farthest), farthest)
    is_square = dice.chance(0.6)
    reaches = {}
    for axis in program.axes:
        far = (radius, radius) if is_square else (dice.randint(0, farthest), dice.randint(0, farthest))
        reaches[axis] = Reach(*((0, 0) if axis == "n" else far), dice.weighted(borders) if dice.chance(0.1) else border)
    return Window(program, reaches)


def variable_window(program: Program) -> Window:
    program.sizes["radius"] = RADII
    border = program.dice.weighted(BORDERS)
    radius = "radius" if program.is_signed else "(int)radius"
    reaches = {axis: Reach(0, 0, border) if axis == "n" else Reach(radius, radius, border) for axis in program.axes}
    return Window(program, reaches)
