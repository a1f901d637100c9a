"""Statements that stay on the host, between the nests of a region."""

from .arrays import Array, Form
from .program import SIZES, Program


class HostStatements:
    """On a field that the nests write, and perhaps its twin. The step is `t`."""

    def __init__(self, program: Program, field: Array, twin: Array | None) -> None:
        self.program, self.dice, self.code = program, program.dice, program.code
        self.field, self.twin = field, twin

    def element(self) -> str:
        self.program.leave_no_side_below(1)
        return self.field.at(self.dice, {axis: f"{SIZES[axis]} / 2" for axis in self.program.axes})

    def count(self) -> str:
        self.program.before.add(f"const size_t {(name := self.program.fresh('count'))} = {self.field.count};")
        return name

    def is_in_table(self) -> bool:
        """Whether the nests reach the field through a table. In a region, its own name would then overlap that."""
        return any("buffers[2]" in line for line in self.program.before.lines)

    def digest(self, data: str, count: str) -> str:
        return f'report_elements("{self.field.name} meanwhile", "{self.field.tags}", {data}, {count})'

    def print_step(self) -> None:
        self.code.add("if (t % 2 == 1)", '  printf("step %d\\n", t);')

    def use_element(self) -> None:
        element = self.element()
        uses = [f'printf("%d\\n", t), {element} = 1;', f'printf("%d\\n", {element} > 0);']
        uses += [f"if (t > 2 && {element} > 0) break;"] * self.program.in_time_loop
        self.code.add(self.dice.choice(uses))

    def pass_whole(self) -> None:
        self.code.add(f"{self.dice.pick('', 'if (t % 2 == 0) ')}{self.digest(self.field.data, self.count())};")

    def print_in_a_loop(self) -> None:
        self.program.leave_no_side_below(1)
        element = self.field.at(self.dice, dict.fromkeys(self.program.axes, "0") | {"x": "shown"})
        self.code.add("for (long shown = 0; shown < (long)w; shown += 29)", f'  printf("%d\\n", {element} > 0);')

    def use_alias(self) -> None:
        """Which stays with the buffer, whoever holds that."""
        program, alias, of = self.program, self.program.fresh("alias"), self.field.type.name
        program.leave_no_side_below(1)
        program.before.add(f"{of} *const {alias} = ({of} *){self.field.data};")
        middle = f"{self.count()} / 2" if not self.field.struct else "0"
        self.code.add(
            self.dice.pick(f'printf("%d\\n", {alias}[{middle}] > 0);', f'{alias}[{middle}] = puts("set") < 0;')
        )

    def swap(self) -> str:
        """What may go before another expression, in the same statement."""
        a, b = self.field, self.twin
        if not b or not self.program.is_cxx or self.dice.chance(0.4):
            return ""
        self.program.written |= {a.name, b.name}
        swaps = [f"std::swap({a.name}, {b.name}), "] + [f"{a.name}.swap({b.name}), "] * (a.form is Form.VECTOR)
        return self.dice.choice(swaps)

    def save(self) -> None:
        program, field, count = self.program, self.field, self.count()
        saved = self.program.fresh("saved")
        if field.form is Form.VECTOR:
            program.before.add(f"std::vector<{field.element}> {saved}({count});")
            name, data = field.name, f"{saved}.data()"
            copies = [f"{saved} = {name}", f"{saved} = {name}", f"{saved}.assign({name}.begin(), {name}.end())"]
            copies += [f"std::copy({name}.begin(), {name}.end(), {saved}.begin())"]
        else:
            program.leave_no_side_below(1)
            program.before.add(f"{field.element} *{saved} = ({field.element} *)calloc({count}, sizeof *{saved});")
            data, copies = saved, [f"memcpy({saved}, {field.data}, {count} * sizeof *{saved})"]
        on_host = ", fflush(stdout)" * self.is_in_table()
        self.code.add(f"{self.swap()}{self.dice.choice(copies)}{on_host};")
        shown = self.digest(data, count)
        self.code.add(self.dice.pick(f"{shown};", 'printf("saved %d\\n", t);'))
        program.after.add(f"{shown};", *[f"free({saved});"] * (data == saved))

    def overwrite(self) -> None:
        field, twin = self.field, self.twin
        self.program.leave_no_side_below(1)
        size = f"{self.count()} / 2 * sizeof({field.element})"
        writes = [f"memset({field.data}, 0, {size})"]
        writes += [f"memmove({field.data}, {twin.data}, {size})"] if twin else []
        if field.form is Form.VECTOR and field.channels == 1:
            writes += [f"std::reverse({field.name}.begin(), {field.name}.end())"]
            writes += [f"{field.name} = {twin.name}"] if twin else []
        self.code.add(f'{self.swap()}{self.dice.choice(writes)}, printf("overwritten %d\\n", t);')

    def words(self) -> tuple[str, str]:
        """Declares an array that holds text, and gives its name and its type."""
        name, of = self.program.fresh("words"), self.dice.pick("char", "uint16_t", "unsigned", "uint64_t")
        self.program.before.add(f"{self.dice.pick('', 'static ')}{of} {name}[16] = {{0}};")
        return name, of

    def write_text(self) -> None:
        (words, _), state = self.words(), self.program.fresh("state")
        self.program.before.add(f"unsigned {state}[16] = {{0}};")
        text = f"(char *){words}"
        writes = [f'snprintf({text}, sizeof {words}, "step %d", t);', f'sprintf({text}, "%x", 77 * t);']
        self.code.add(self.dice.pick(*writes, f'strcpy({text}, t % 2 ? "odd" : "even");'))
        self.code.add("for (int i = 0; i < 16; ++i)", f"  {state}[i] = {state}[i] * 31 + {words}[i];")
        self.program.after.add(f'report_elements("{state}", "I", {state}, 16);')

    def read_text(self) -> None:
        words, of = self.words()
        of_field = "" if self.is_in_table() else f" + ({self.element()} > 0)"
        letter, text = f"'a' + (t + i) % 7{of_field}", f"(const char *){words}"
        self.code.add("for (int i = 0; i < 15; ++i)", f"  {words}[i] = ({of})(0x0101010101010101U * ({letter}));")
        reads = [f"puts({text});", f'printf("%s\\n", {text});', f"printf(\"%d\\n\", strchr({text}, 'h') != NULL);"]
        self.code.add(self.dice.pick(*reads, f'fwrite({words}, 1, 8, stdout), puts("");'))


def host_statement(program: Program, field: Array, twin: Array | None = None) -> None:
    program.has_host_statements = True
    host = HostStatements(program, field, twin)
    is_whole = "host" in program.themes and list(field.extents) == program.axes
    statements = {
        host.print_step: 1,
        host.use_element: 2,
        host.pass_whole: 1.5 * is_whole,
        host.print_in_a_loop: is_whole,
        host.use_alias: 1.5 * is_whole,
        host.save: 4 * is_whole,
        host.overwrite: 2 * is_whole,
        host.write_text: is_whole,
        host.read_text: is_whole,
    }
    program.dice.weighted(statements)()
