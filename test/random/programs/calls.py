"""The sizes and the memory that a program is tried on."""

from dataclasses import dataclass, field, replace

from .arrays import Array, Form
from .program import SIZES, Program

WIDTHS = [31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 200, 256, 257, 300, 420, 531]
# With no clause or flag, the emulator's fused kernels march only where the interior has more than 8,192 cells.
MARCHED_SIDES = {1: [(8300, 9000)], 2: [(180, 260), (56, 64)], 3: [(50, 70), (18, 22), (16, 18)]}


@dataclass(frozen=True)
class Call:
    sizes: dict[str, int]
    padding: int  # elements after each row that has a pitch
    skew: int  # elements before each array, which spoil its alignment
    memory: str
    values: str
    overlap: int | None = None  # how far an output starts after an input, in the same block
    may_fall_back: bool = False
    is_extreme: bool = False
    inputs: dict[str, int] = field(default_factory=dict)


def overlapping_pair(program: Program) -> tuple[Array, Array] | None:
    """Two arrays, of which the second is written, that could share their memory."""
    plain = [array for array in program.arrays if not array.is_copy and len(array.extents) > 0]
    pairs = [
        (first, second)
        for i, first in enumerate(plain)
        for second in plain[i + 1 :]
        if second.name in program.written
        and (first.members, first.struct, first.lengths) == (second.members, second.struct, second.lengths)
        and list(first.extents.values()) == list(second.extents.values())
    ]
    return pairs[0] if pairs and program.may_overlap and not program.scratch else None


def grid_sizes(program: Program, shape: str) -> dict[str, int]:
    dice, cells = program.dice, program.cells
    sides = [SIZES[axis] for axis in reversed(program.axes) if axis != "n"]
    if shape == "marched":
        return {side: dice.randint(*span) for side, span in zip(sides, MARCHED_SIDES[len(sides)], strict=True)}
    if shape == "tiny" or not sides:
        return {side: dice.randint(1, 6) for side in sides}
    cells //= 2 if "n" in program.axes else 1
    if len(sides) == 1:
        return {sides[0]: dice.choice(WIDTHS) if shape == "tall" else dice.randint(cells // 4, cells)}
    if program.is_small and shape == "wide" and not program.gaps:
        return dict(zip(sides, (dice.choice(WIDTHS[3:11]), dice.randint(5, 14), 3), strict=False))
    if len(sides) == 3 and shape == "wide" and program.may_fuse and dice.chance(0.3):
        return {"w": dice.randint(100, 140), "h": dice.randint(12, 24), "d": dice.randint(9, 14)}
    if shape == "wide":
        width = dice.choice([width for width in WIDTHS if width * 7 ** (len(sides) - 1) <= 3 * cells])
    else:
        width = dice.randint(7, 40 if len(sides) == 2 else 12)
    if len(sides) == 2 and shape == "wide" and program.may_fuse and "n" not in program.axes:
        return {"w": dice.choice(WIDTHS[-6:]), "h": dice.randint(20, 36)}
    if len(sides) == 2:
        return {"w": width, "h": max(11, min(cells // width, dice.randint(20, 150)))}
    height = dice.randint(5, 9 if shape == "wide" else 36)
    return {"w": width, "h": height, "d": max(5, min(cells // width // height, 40))}


def sizes_for(program: Program, shape: str) -> dict[str, int]:
    """A wide or a tall call has cells to work on, whatever the window."""
    sizes = grid_sizes(program, "tiny" if shape == "empty" else shape)
    for name, choices in program.sizes.items():
        if choices:
            sizes[name] = program.dice.choice(choices[len(choices) // 2 :] if shape in ("wide", "marched") else choices)
    sizes = {name: max(sizes[name], program.least[name]) for name in program.sizes}
    if shape == "empty" and program.may_be_empty:
        sizes[program.dice.choice(list(sizes))] = 0
    return sizes


def with_inputs(program: Program, call: Call) -> Call:
    """In an extreme call, so are the gaps and at least one other input."""
    dice, inputs, may_fall_back = program.dice, {}, call.may_fall_back
    certain = dice.choice(list(program.inputs)) if program.inputs else None
    for name, given in program.inputs.items():
        is_extreme = call.is_extreme and (name == certain or callable(given.extreme) or dice.chance(0.3))
        choices = given.extreme if is_extreme else given.usual
        inputs[name] = dice.choice(choices(call.sizes) if callable(choices) else choices)
        may_fall_back |= is_extreme and given.excuses_fallback
    # With an array in device memory, a failed check is an error.
    memory = "HOST" if may_fall_back and call.memory in ("DEVICE", "MIXED") else call.memory
    return replace(call, inputs=inputs, may_fall_back=may_fall_back, memory=memory)


def plan_calls(program: Program, has_data_scope: bool) -> list[Call]:
    dice = program.dice
    has_copies = any(array.is_copy for array in program.arrays)
    memories = ["HOST"] * 3 + ["MANAGED"] + ["DEVICE", "DEVICE", "MIXED"] * (not program.has_host_statements)
    values = ["WHOLE"] if program.has_whole_numbers else ["ORDINARY"] * 4 + ["SPECIAL", "WHOLE"]
    values = values[:1] if program.has_exact_products else values  # Tiny ones would underflow.
    shapes = ["wide", "tall", "tiny", "empty"] + ["tiny", "tiny"] * (not program.is_small)
    extreme_shapes = ["tall", "tall", "tiny"] * bool(program.inputs)
    calls = [
        Call(
            sizes_for(program, shape),
            dice.pick(0, 1, 3, 4, 8, 13),
            dice.pick(0, 0, 0, 1, 2, 3),
            "HOST" if has_copies else dice.choice(memories),
            dice.choice(values),
            is_extreme=number >= len(shapes),
        )
        for number, shape in enumerate(shapes + extreme_shapes)
    ]
    if has_data_scope:
        return calls
    if overlapping_pair(program):
        sizes = sizes_for(program, "tall")
        calls.append(Call(sizes, 2, 0, "HOST", values[0], 0, may_fall_back=not program.is_pointwise))
        calls.append(Call(sizes, 2, 0, "HOST", values[0], dice.randint(1, 40), may_fall_back=True))
    if any(array.pitch for array in program.arrays) and all(array.form is not Form.ROWS for array in program.arrays):
        calls += [Call(sizes_for(program, "tall"), -1, 0, "HOST", values[0], may_fall_back=True)] * dice.chance(0.3)
    if program.may_fuse and not program.gaps and not program.inputs and "n" not in program.axes:
        calls.append(replace(calls[0], sizes=sizes_for(program, "marched")))
    return calls
