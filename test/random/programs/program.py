"""A program as it is being written: one annotated function, with its parameters and helpers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from .arrays import Array, Form, Gap
from .code import Code
from .dice import Dice
from .inputs import Choices, Input
from .settings import Setting
from .values import FLOATS, INTEGERS, Type, Value

SIZES = {"n": "batches", "z": "d", "y": "h", "x": "w"}


class Program:
    def __init__(self, seed: int, setting: Setting) -> None:
        self.seed, self.setting, self.is_cxx, self.is_small = seed, setting, setting.is_cxx, setting.is_small
        self.themes: set[str] = set()  # see catalog.py
        self.dice = Dice(seed)
        self.index = self.dice.weighted({"int": 12, "long": 3, "unsigned": 2, "size_t": 2})
        self.types: dict[Type, float] = {**INTEGERS, **FLOATS}
        self.usual_type: Type | None = None
        self.axes: list[str] = []  # of the grid, the slowest first
        self.sizes: dict[str, list[int] | None] = {}  # the values to try, or None for a side of the grid
        self.least: Counter[str] = Counter()  # for each size, if it is not 0
        self.may_be_empty = True
        self.cells = 600 if self.is_small else 4000  # in the largest grids
        self.may_fuse = False  # and so needs a grid with room for tiles that meet no border
        self.has_constant_sizes = self.dice.chance(0.1)
        self.arrays: list[Array] = []
        self.written: set[str] = set()
        self.scratch: set[str] = set()
        self.scalars: dict[str, Value] = {}  # parameters, and what is passed for them
        self.inputs: dict[str, Input] = {}
        self.gaps: dict[str, Gap] = {}  # by array
        self.clauses: list[str] = []
        self.layout = self.dice.weighted(
            {"": 80 if self.is_small else 16, "soa": 1.5, "blocks": 1, "padded": 1, "transposed": 1}
        )
        self.has_whole_numbers = False  # whose sums are exact in any order
        self.has_exact_products = False  # which give the same bits in an FMA
        self.has_host_statements = False
        self.has_neighbour = False  # a thread that owns bytes between the cells
        self.may_be_refused = False
        self.may_overlap = self.dice.chance(0.3)
        self.is_pointwise = False
        self.helpers = Code()
        self.sweeps: dict[str, Code] = {}  # functions with the same parameters as the annotated one
        self.before, self.code, self.after = Code(), Code(), Code()
        self.members = Code()  # of the class that the annotated function belongs to
        self.enclosing = ""  # the scope of that class, as a prefix
        self.around = Code()  # declarations in a block that holds only the region
        self.next_pass = Code()  # at the top of a loop around the region
        self.each_step = Code()  # at the end of the time loop's body
        self.in_sweep = self.in_time_loop = False
        self.names: Counter[str] = Counter()

    @property
    def is_signed(self) -> bool:
        return self.index in ("int", "long")

    @property
    def may_run_twice(self) -> bool:
        return not self.scratch and not self.has_whole_numbers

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

    def leave_no_side_below(self, least: int) -> None:
        self.may_be_empty = False
        for axis in self.axes:
            self.require(SIZES[axis], 1 if axis == "n" else least)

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

    def grid_array(self, stem: str, of: Type | None = None) -> Array:
        """A pointer to rows without padding."""
        extents = {axis: SIZES[axis] for axis in self.axes}
        if of is None and self.dice.chance(0.15):
            return self.add(self.with_members(self.fresh(stem), extents))
        return self.plain_array(stem, of or self.new_type(), extents)

    def new_array(self, stem: str, extents: Mapping[str, str] | None = None, of: Type | None = None) -> Array:
        """In any form, and by default over the grid. Unless its type is given, it may have several members."""
        dice, name = self.dice, self.fresh(stem)
        on_grid = extents is None
        extents = {axis: SIZES[axis] for axis in self.axes} if extents is None else extents
        if on_grid and dice.chance(0.03):
            extents, on_grid = dict(reversed(list(extents.items()))), False
        is_wanted = self.layout in ("soa", "blocks") or self.has_neighbour
        has_members = of is None and dice.chance(0.6 if is_wanted else 0.1)
        array = self.with_members(name, extents) if has_members else Array(name, (of or self.new_type(),), extents)
        is_plain, has_owners = not has_members and array.type.name != "bool", "owners" in self.themes
        has_rows = len(extents) > 1 and array.channels == 1
        form = dice.weighted(
            {
                Form.POINTER: 12,
                Form.BYTES: has_rows and len(extents) == 2 and not array.struct,
                Form.IMAGE: has_rows and len(extents) == 2 and is_plain,
                Form.ROWS: 3 * (has_rows and (self.has_constant_sizes or not self.is_cxx)),
                Form.SPAN: self.is_cxx,
                Form.VECTOR: (30 if has_owners or "host" in self.themes else 2) * (self.is_cxx and is_plain),
                Form.LOCAL: 5 * (has_owners and is_plain and stem in ("stage", "flux", "out")),
            }
        )
        needs_pitch = form in (Form.BYTES, Form.IMAGE, Form.ROWS) or (
            len(extents) > 1 and dice.chance(0.8 if self.has_neighbour else 0.35)
        )
        pitch = ("pitch" if on_grid and dice.chance(0.6) else f"{name}_pitch") if needs_pitch else None
        if form is Form.ROWS:
            self.may_be_empty = False  # C has no arrays of length 0
        return self.add(replace(array, form=form, pitch=pitch))

    def with_members(self, name: str, extents: Mapping[str, str]) -> Array:
        dice = self.dice
        count, first = dice.randint(1, 2) if self.is_small else dice.randint(2, 4), self.new_type()
        if count > 1 and dice.chance(0.4):
            return Array(name, (first,) * count, extents)
        members = tuple(first if dice.chance(0.75) else dice.weighted(self.types) for _ in range(count))
        struct, spare = self.global_name("Cell"), first if self.has_neighbour else None
        with self.helpers.block("typedef struct", f" {struct};"):
            self.helpers.add(*(f"{of.name} m{i};" for i, of in enumerate(members)))
            self.helpers.add(*[f"{first.name} spare;"] * bool(spare))
        return Array(name, members, extents, struct=struct, spare=spare)

    def twin(self, array: Array, stem: str) -> Array:
        return self.add(replace(array, name=self.fresh(stem)))

    def new_scalar(self, argument: Value) -> Value:
        name = self.fresh("factor")
        self.scalars[name] = argument
        return Value(name, argument.type, argument.bound)

    def assign(self, array: Array, place: Mapping[str, str], member: int, text: str, operator: str = "=") -> None:
        self.written.add(array.name)
        self.code.add(f"{array.at(self.dice, place, member)} {operator} {text};")

    def new_input(self, stem: str, of: str, usual: Choices, extreme: Choices, excuses_fallback: bool = True) -> str:
        name = self.fresh(stem)
        self.inputs[name] = Input(of, usual, extreme, excuses_fallback)
        return name

    def excuse(self, name: str) -> None:
        self.inputs[name] = replace(self.inputs[name], excuses_fallback=True)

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
