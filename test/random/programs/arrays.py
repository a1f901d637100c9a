"""An array: how a function is given it, and how its elements are spelt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from .code import grouped, plus
from .dice import Dice
from .values import Type, Value, stored


class Form(Enum):
    POINTER = auto()
    BYTES = auto()  # with a pitch in bytes
    ROWS = auto()  # a pointer to arrays, which may be VLAs
    IMAGE = auto()  # a struct of a pointer and a pitch
    SPAN = auto()
    VECTOR = auto()  # a local copy of what the caller gave
    LOCAL = auto()  # the same, in a variable-length array


@dataclass(frozen=True)
class Gap:
    """Elements that the region leaves alone, as expressions of the caller."""

    start: str
    end: str
    traits: str  # for random_arrays.h; with none, another thread owns the elements
    is_cut_off: bool  # The array ends where the gap would start.


@dataclass(frozen=True)
class Array:
    name: str
    members: tuple[Type, ...]
    extents: Mapping[str, str]  # by axis, the slowest first
    form: Form = Form.POINTER
    pitch: str | None = None  # a parameter, if the rows are padded
    struct: str | None = None  # without one, several members are interleaved channels
    spare: Type | None = None  # a last member, which the region never uses
    plane: str = ""  # the subscript along an axis of that name
    strides: Mapping[str, str] | None = None  # variables, by axis, in which neighbours' distances are spelt

    @property
    def type(self) -> Type:
        return self.members[0]

    @property
    def element(self) -> str:
        return self.struct or self.type.name

    @property
    def channels(self) -> int:
        return 1 if self.struct else len(self.members)

    @property
    def is_copy(self) -> bool:
        return self.form in (Form.VECTOR, Form.LOCAL)

    @property
    def tags(self) -> str:
        """Describe an element to random_arrays.h."""
        return "".join(of.tag for of in (*self.members, self.spare) if of) if self.struct else self.type.tag

    @property
    def rows(self) -> str:
        return " * ".join(map(grouped, list(self.extents.values())[:-1])) or "1"

    @property
    def width(self) -> str:
        return grouped([*self.extents.values()][-1]) if self.extents else "1"

    @property
    def count(self) -> str:
        channels = f" * {self.channels}" * (self.channels > 1)
        return f"elements({self.rows}, {self.pitch or self.width}, {self.width}){channels}"

    @property
    def data(self) -> str:
        members = {Form.IMAGE: ".pixels", Form.SPAN: ".data()", Form.VECTOR: ".data()"}
        return self.name + members.get(self.form, "")

    @property
    def byte_pitch(self) -> str:
        return f"{self.pitch}_in_bytes_of_{self.element}"

    @property
    def lengths(self) -> list[str]:
        """The extents as they lie in memory."""
        extents = list(self.extents.values())
        return [*extents[:-1], self.pitch] if self.pitch else extents

    def offset(self, dice: Dice, coordinates: list[str]) -> str:
        lengths = [grouped(length) for length in self.lengths]
        if dice.chance(0.7):
            text = coordinates[0]
            for coordinate, length in zip(coordinates[1:], lengths[1:], strict=True):
                text = plus(f"{grouped(text)} * {length}", grouped(coordinate) if "?" in coordinate else coordinate)
            return text
        terms = [" * ".join([grouped(coordinate), *lengths[i + 1 :]]) for i, coordinate in enumerate(coordinates)]
        return " + ".join(dice.shuffled(terms))

    def at(self, dice: Dice, place: Mapping[str, str], member: int = 0) -> str:
        if self.strides:
            return self.by_strides(dice, place, self.strides)
        coordinates = [self.plane if axis == "plane" else place[axis] for axis in self.extents] or ["0"]
        suffix = f".m{member}" if self.struct else ""
        if self.form is Form.ROWS:
            return self.name + "".join(f"[{coordinate}]" for coordinate in coordinates) + suffix
        if self.form is Form.BYTES:
            row = f"({self.element} *)((char *){self.name} + {grouped(coordinates[0])} * {self.byte_pitch})"
            return f"({row})[{coordinates[1]}]{suffix}"
        if self.form is Form.IMAGE:
            return f"PIXEL({self.name}, {', '.join(coordinates)}){suffix}"
        offset = self.offset(dice, coordinates) if self.extents else "0"
        if self.channels > 1:
            offset = plus(f"{grouped(offset)} * {self.channels}", member)
        if self.form is Form.POINTER and dice.chance(0.05):
            return f"(*({self.name} + {grouped(offset)})){suffix}"
        return f"{self.name}[{offset}]{suffix}"

    def by_strides(self, dice: Dice, place: Mapping[str, str], strides: Mapping[str, str]) -> str:
        near = {axis: found for axis in strides if (found := re.fullmatch(rf"{axis} ([+-]) 1", place[axis]))}
        offset = self.offset(dice, [axis if axis in near else place[axis] for axis in self.extents])
        return f"{self.name}[{offset}{''.join(f' {found[1]} {strides[axis]}' for axis, found in near.items())}]"

    def read(self, dice: Dice, place: Mapping[str, str], member: int = 0) -> Value:
        return stored(self.at(dice, place, member), self.members[member])

    def declaration(self, name: str, qualifier: str = "") -> str:
        """Of a variable that can be assigned this array."""
        element = f"{qualifier}{self.element}"
        match self.form:
            case Form.ROWS:
                return f"{element} (*{name})" + "".join(f"[{length}]" for length in self.lengths[1:])
            case Form.IMAGE:
                return f"IMAGE({self.element}) {name}"
            case Form.SPAN:
                return f"std::span<{element}> {name}"
            case Form.VECTOR:
                return f"{qualifier}std::vector<{self.element}> &{name}"
        return f"{element} *{name}"
