"""Where a variable that the region writes lives, and how the program reads it afterwards, often without naming it."""

from .program import Program
from .values import Type, Value, stored


class Result:
    def __init__(self, program: Program, stem: str, of: Type, first: str) -> None:
        self.program, self.dice, self.of, self.first = program, program.dice, of, first
        self.name = program.fresh(stem)

    def report(self, value: str) -> str:
        """Takes no address."""
        return f'{{ const {self.of.name} seen = {value}; report_scalar("{self.name}", "{self.of.tag}", &seen); }}'

    def declare_local(self) -> str:
        self.program.before.add(f"{self.of.name} {self.name} = {self.first};")
        return self.name

    def declare(self, attribute: str = "") -> str:
        """A variable, a member or an element, at the start of its object."""
        program, name, of = self.program, self.name, self.of.name
        declaration, place = self.dice.weighted(
            {
                (f"{of} {name} = {self.first};", name): 5,
                (f"struct {{ {of} value; int other; }} {name} = {{{self.first}, 0}};", f"{name}.value"): 2,
                (
                    f"struct {{ struct {{ {of} value; }} part; }} {name} = {{{{{self.first}}}}};",
                    f"{name}.part.value",
                ): 1,
            }
        )
        program.before.add(attribute + declaration)
        return place

    def by_name(self) -> str:
        self.program.after.add(self.report(place := self.declare()))
        return place

    def by_cleanup(self) -> str:
        cleanup = self.program.global_name("cleanup")
        self.program.helpers.add(f"static void {cleanup}(void *variable) {self.report(f'*({self.of.name} *)variable')}")
        return self.declare(f"__attribute__((cleanup({cleanup}))) ")

    def through_escaped_address(self) -> str:
        program, place, of = self.program, self.declare(), self.of.name
        alias, kept = program.fresh("alias"), program.global_name("kept")
        routes = [
            (f"const {of} *{alias} = &{place};", f"*{alias}"),
            (f"const struct {{ const {of} *to; }} {alias} = {{&{place}}};", f"*{alias}.to"),
            (f"const {of} *const {alias}[] = {{NULL, &{place}}};", f"*{alias}[1]"),
            (f"const uintptr_t {alias} = (uintptr_t)&{place};", f"*({of} *){alias}"),
            (f"{kept} = &{place};", f"*{kept}"),
            (f"keep_{kept}(&{place});", f"*{kept}"),
        ]
        if program.is_cxx:
            routes += [
                (f"const {of} &{alias} = {place};", alias),
                (f"const {of} &{alias} = std::max({place}, {place});", alias),
                (f"const std::span<{of}> {alias}(&{place}, 1);", f"{alias}[0]"),
                (f"const auto {alias} = [&] {{ return {place}; }};", f"{alias}()"),
                (f"const auto {alias} = [&held = {place}] {{ return held; }};", f"{alias}()"),
            ]
        escape, value = self.dice.choice(routes)
        if kept in escape:
            program.helpers.add(f"static const {of} *{kept};")
            program.helpers.add(f"static inline void keep_{kept}(const {of} *variable) {{ {kept} = variable; }}")
        program.before.add(escape)
        program.after.add(self.report(value))
        return place

    def by_scope_guard(self) -> str:
        place = self.declare()
        self.program.before.add(f"const Finally {self.program.fresh('guard')}([&] {self.report(place)});")
        return place

    def by_destructor(self) -> str:
        program, name, owner = self.program, self.name, self.program.global_name("Owner")
        with program.helpers.block(f"struct {owner}", ";"):
            program.helpers.add(f"{self.of.name} value = {self.first};", f"~{owner}() {self.report('value')}")
        declaration, place = self.dice.pick(
            (f"{owner} {name};", f"{name}.value"),
            (f"struct : {owner} {{}} {name};", f"{name}.value"),
            (f"struct {{ int other; {owner} part; }} {name};", f"{name}.part.value"),
            (f"{owner} &&{name} = {owner}();", f"{name}.value"),
        )
        program.before.add(declaration)
        return place

    def by_registered_object(self) -> str:
        program, owner, of = self.program, self.program.global_name("Owner"), self.of.name
        member, call = self.dice.pick(
            (f"{owner}() {{ latest = &value; }}", ""),
            (f"const {of} *self = latest = &value;", ""),
            ("void enrol() const { latest = &value; }", f" {self.name}.enrol();"),
        )
        with program.helpers.block(f"struct {owner}", ";"):
            program.helpers.add(f"static inline const {of} *latest;", f"{of} value = {self.first};", member)
        program.before.add(f"{owner} {self.name};{call}")
        program.after.add(self.report(f"*{owner}::latest"))
        return f"{self.name}.value"

    def in_a_type(self) -> str:
        place, row = self.declare(), self.program.fresh("Row")
        length = f"({place} & 63) + 1"
        declaration, sized = self.dice.pick(
            (f"typedef char {row}[{length}];", row), (f"char {row}[{length}];", row), ("", f"char[{length}]")
        )
        self.program.after.add(f'{{ {declaration} printf("{self.name} %zu\\n", sizeof({sized})); }}')
        return place

    def in_an_openmp_clause(self) -> str:
        place = self.declare()
        team = [f"#pragma omp parallel num_threads(({place} & 3) + 1)", "#pragma omp single"]
        team += [f'printf("{self.name} %d\\n", omp_get_num_threads());']
        self.program.after.add("#ifdef _OPENMP", *team, "#else", self.report(place), "#endif")
        return place

    def in_the_next_pass(self) -> str:
        self.program.next_pass.add(self.report(place := self.declare()))
        return place

    def in_the_next_call(self) -> str:
        program = self.program
        program.before.add(
            f"static {self.of.name} {self.name};", self.report(self.name), f"{self.name} = {self.first};"
        )
        return self.name


def house_result(program: Program, stem: str, of: Type, first: str, is_read: bool = True) -> str:
    """Declares a variable before the region, and gives its spelling."""
    result, is_whole = Result(program, stem, of, first), not of.floating
    if not is_read or "owners" not in program.themes:
        name = result.declare_local()
        program.after.add(*[result.report(name)] * is_read)
        return name
    readers = {
        result.by_name: 1,
        result.by_cleanup: 3,
        result.through_escaped_address: 5,
        result.by_scope_guard: 1.5 * program.is_cxx,
        result.by_destructor: 4 * program.is_cxx,
        result.by_registered_object: 3 * program.is_cxx,
        result.in_a_type: 1.5 * is_whole,
        result.in_an_openmp_clause: 3 * is_whole * program.setting.has_openmp,
        result.in_the_next_pass: 1,
        result.in_the_next_call: 0.7,
    }
    return program.dice.weighted(readers)()


def new_result(program: Program, stem: str, of: Type, first: str) -> Value:
    return stored(house_result(program, stem, of, first), of)
