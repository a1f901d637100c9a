"""A program as it is being written: one annotated function, with its parameters and helpers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from .arrays import Array, Form
from .code import Code
from .dice import Dice
from .values import FLOATS, INTEGERS, Type, Value, stored

SIZES = {"n": "batches", "z": "d", "y": "h", "x": "w"}


class Program:
    def __init__(self, seed: int, is_cxx: bool) -> None:
        self.seed, self.is_cxx = seed, is_cxx
        self.dice = Dice(seed)
        self.index = self.dice.weighted({"int": 12, "long": 3, "unsigned": 2, "size_t": 2})
        self.types: dict[Type, float] = {**INTEGERS, **FLOATS}
        self.usual_type: Type | None = None
        self.axes: list[str] = []  # of the grid, the slowest first
        self.sizes: dict[str, list[int] | None] = {}  # the values to try, or None for a side of the grid
        self.least: Counter[str] = Counter()  # for each size, if it is not 0
        self.may_be_empty = True
        self.cells = 4000  # in the largest grids
        self.may_fuse = False  # and so needs a grid with room for tiles that meet no border
        self.has_constant_sizes = self.dice.chance(0.1)
        self.arrays: list[Array] = []
        self.written: set[str] = set()
        self.scratch: set[str] = set()
        self.scalars: dict[str, Value] = {}  # parameters, and what is passed for them
        self.clauses: list[str] = []
        self.layout = self.dice.weighted({"": 16, "soa": 1.5, "blocks": 1, "padded": 1, "transposed": 1})
        self.has_whole_numbers = False  # whose sums are exact in any order
        self.has_host_statements = False
        self.may_overlap = self.dice.chance(0.3)
        self.is_pointwise = False
        self.helpers = Code()
        self.sweeps: dict[str, Code] = {}  # functions with the same parameters as the annotated one
        self.before, self.code, self.after = Code(), Code(), Code()
        self.in_sweep = False
        self.names: Counter[str] = Counter()

    @property
    def is_signed(self) -> bool:
        return self.index in ("int", "long")

    def fresh(self, stem: str) -> str:
        self.names[stem] += 1
        return f"{stem}{self.names[stem]}"

    def global_name(self, stem: str) -> str:
        return f"{self.fresh(stem)}_{self.seed}"

    def set_grid(self, axes: str) -> None:
        self.axes = list(axes)
        self.sizes |= {SIZES[axis]: [1, 2, 3] if axis == "n" else None for axis in axes}

    def require(self, size: str, least: int) -> None:
        self.least[size] = max(self.least[size], least)

    def new_type(self) -> Type:
        if self.usual_type is None:
            self.usual_type = self.dice.weighted(self.types)
        return self.usual_type if self.dice.chance(0.8) else self.dice.weighted(self.types)

    def add(self, array: Array) -> Array:
        self.arrays.append(array)
        return array

    def plain_array(self, stem: str, of: Type, extents: Mapping[str, str]) -> Array:
        return self.add(Array(self.fresh(stem), (of,), extents))

    def struct_array(self, stem: str, struct: str, members: tuple[Type, ...]) -> Array:
        return self.add(Array(self.fresh(stem), members, {axis: SIZES[axis] for axis in self.axes}, struct=struct))

    def new_array(self, stem: str, extents: Mapping[str, str] | None = None, of: Type | None = None) -> Array:
        """In any form, and by default over the grid. Unless its type is given, it may have several members."""
        dice, name = self.dice, self.fresh(stem)
        on_grid = extents is None
        extents = {axis: SIZES[axis] for axis in self.axes} if extents is None else extents
        if on_grid and dice.chance(0.03):
            extents, on_grid = dict(reversed(list(extents.items()))), False
        has_members = of is None and dice.chance(0.6 if self.layout in ("soa", "blocks") else 0.1)
        members, struct = self.new_members() if has_members else ((of or self.new_type(),), None)
        array = Array(name, members, extents, struct=struct)
        is_plain = len(members) == 1 and members[0].name != "bool"
        has_rows = len(extents) > 1 and array.channels == 1
        form = dice.weighted(
            {
                Form.POINTER: 12,
                Form.BYTES: has_rows and len(extents) == 2 and not struct,
                Form.IMAGE: has_rows and len(extents) == 2 and is_plain,
                Form.ROWS: 3 * (has_rows and (self.has_constant_sizes or not self.is_cxx)),
                Form.SPAN: self.is_cxx,
                Form.VECTOR: 2 * (self.is_cxx and is_plain),
            }
        )
        needs_pitch = form in (Form.BYTES, Form.IMAGE, Form.ROWS) or (len(extents) > 1 and dice.chance(0.35))
        pitch = ("pitch" if on_grid and dice.chance(0.6) else f"{name}_pitch") if needs_pitch else None
        if form is Form.ROWS:
            self.may_be_empty = False  # C has no arrays of length 0
        return self.add(replace(array, form=form, pitch=pitch))

    def new_members(self) -> tuple[tuple[Type, ...], str | None]:
        count, first = self.dice.randint(2, 4), self.new_type()
        if self.dice.chance(0.4):
            return (first,) * count, None
        members = tuple(first if self.dice.chance(0.75) else self.dice.weighted(self.types) for _ in range(count))
        struct = self.global_name("Cell")
        with self.helpers.block("typedef struct", f" {struct};"):
            self.helpers.add(*(f"{of.name} m{i};" for i, of in enumerate(members)))
        return members, struct

    def twin(self, array: Array, stem: str) -> Array:
        return self.add(replace(array, name=self.fresh(stem)))

    def new_scalar(self, argument: Value) -> Value:
        name = self.fresh("factor")
        self.scalars[name] = argument
        return Value(name, argument.type, argument.bound)

    def assign(self, array: Array, place: Mapping[str, str], member: int, text: str, operator: str = "=") -> None:
        self.written.add(array.name)
        self.code.add(f"{array.at(self.dice, place, member)} {operator} {text};")

    def new_result(self, stem: str, of: Type, first: str) -> Value:
        """A variable that is declared before the region, and printed after it."""
        name = self.fresh(stem)
        self.before.add(f"{of.name} {name} = {first};")
        self.after.add(f'report_scalar("{name}", "{of.tag}", &{name});')
        return stored(name, of)

    @contextmanager
    def sweep(self) -> Iterator[str]:
        """What is written meanwhile goes into a function of its own, whose name this yields."""
        name, outer = self.global_name("sweep"), self.code
        self.code, self.in_sweep = Code(), True
        yield name
        self.sweeps[name], self.code, self.in_sweep = self.code, outer, False

    def call(self, sweep: str, **replacements: str) -> None:
        """The other arguments are known only at the end, when `source.py` fills them in."""
        self.code.add(f"{sweep}(@{' '.join(f'{old}={new}' for old, new in replacements.items())}@);")
