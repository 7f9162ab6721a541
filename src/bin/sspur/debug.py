"""Teaches gdb the names and values of SSPUR. `sspur debug` adds a call of `start`.

The C that this reads is described in native/src/c/names.rs.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

PARAMETER = "P$"
ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0"}


def text_at(address: int, length: int) -> str:
    if length == 0:
        return ""
    return bytes(gdb.selected_inferior().read_memory(address, length)).decode()


def word_at(address: int) -> int:
    return int(gdb.Value(address).cast(gdb.lookup_type("long").pointer()).dereference())


def string_at(address: int) -> str:
    return text_at(word_at(address + 8), word_at(address))


@contextmanager
def breakpoints_off() -> Iterator[None]:
    enabled = [point for point in gdb.breakpoints() if point.enabled]
    for point in enabled:
        point.enabled = False
    try:
        yield
    finally:
        for point in enabled:
            point.enabled = True


class Shown:
    """A variable, which the program's own runtime turns into text."""

    str_type = 0

    def __init__(self, variable: gdb.Value) -> None:
        self.variable = variable

    def to_string(self) -> str:
        variable = self.variable
        descriptor = int(variable["type"])
        if descriptor == 0:
            return "<not bound yet>"
        word = word_at(int(variable.address))
        if variable.type.tag == "Cell":
            word = word_at(word)
        if descriptor == self.str_type:
            return '"' + "".join(ESCAPES.get(c, c) for c in string_at(word)) + '"'
        with breakpoints_off():
            return string_at(int(variable["show"].dereference()(word, descriptor)))


def printer(value: gdb.Value) -> Shown | None:
    is_ours = value.type.tag in ("Value", "Float", "Cell") and "show" in value.type.keys()  # noqa: SIM118
    return Shown(value) if is_ours else None


def source_name(symbol: str | None, root: str) -> str | None:
    """`S_shop__show$Price$shop$` is `shop.Price.show`. The root package is left out."""
    found = re.fullmatch(r"S_(.+?)__([^$]+)(.*)", symbol or "")
    if not found:
        return None
    package, name, rest = found.groups()
    if head := re.match(r"\$([A-Z]\w*)", rest):
        name = f"{head[1]}.{name}"
    if re.search(r"\$\d+$", rest):
        name += ".<inner>"
    return name if package == root else f"{package}.{name}"


def variables(frame: gdb.Frame) -> list[gdb.Symbol]:
    block = frame.block()
    while block.function is None and block.superblock is not None:
        block = block.superblock
    return list(block)


def parameters(frame: gdb.Frame) -> list[str]:
    names = (symbol.name for symbol in variables(frame))
    return [name.removeprefix(PARAMETER) for name in names if name.startswith(PARAMETER)]


def locals_of(frame: gdb.Frame) -> list[str]:
    """Temporaries start with a capital, and the parameter of a short lambda with `_$`."""
    names = [it.name for it in variables(frame) if it.is_variable]
    names = [name for name in names if not re.match(r"[A-Z]|_\$", name)]
    given = parameters(frame)
    return [name for name in names if name not in given]


class Listing(gdb.Command):
    """Show the variables of the selected frame."""

    def __init__(self, command: str, names: Callable[[gdb.Frame], list[str]]) -> None:
        super().__init__(command, gdb.COMMAND_STATUS)
        self.names = names

    def invoke(self, argument: str, from_tty: bool) -> None:
        frame = gdb.selected_frame()
        values = [(name, frame.read_var(name)) for name in self.names(frame)]
        for name, value in values:
            if printer(value) is None or int(value["type"]) != 0:
                print(f"{name} = {value}")


class Break(gdb.Command):
    """Set a breakpoint: break [NAME | PACKAGE.NAME | TYPE.METHOD | [FILE:]LINE] [if CONDITION]"""

    def __init__(self, command: str, root: str, is_temporary: bool) -> None:
        super().__init__(command, gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_LOCATION)
        self.root = root
        self.is_temporary = is_temporary

    def places(self, name: str) -> list[str]:
        if not name:
            line = gdb.selected_frame().find_sal()
            return [f"*{line.pc}"]
        if not re.fullmatch(r"[^\W\d][\w.]*", name):
            return [name]
        last = name.rsplit(".", 1)[-1]
        listing = gdb.execute(f"info functions -q -n ^S_.*__{last}", to_string=True) or ""
        symbols = re.findall(r"\b(S_[\w$]+)\(", listing)
        named = {symbol: source_name(symbol, self.root) or "" for symbol in symbols}
        exact = [it for it in symbols if name in (named[it], f"{self.root}.{named[it]}")]
        found = exact or [it for it in symbols if named[it].endswith(f".{name}")]
        if not found and not exists(name):
            raise gdb.GdbError(f"The program has no function '{name}'.")
        # By the label `Body`, the parameters have their names.
        return [f"{it}:Body" if exists(f"{it}:Body") else it for it in found] or [name]

    def invoke(self, argument: str, from_tty: bool) -> None:
        name, _, condition = f" {argument}".partition(" if ")
        for place in self.places(name.strip()):
            try:
                point = gdb.Breakpoint(place, temporary=self.is_temporary)
                point.condition = condition or None
            except gdb.error as error:
                raise gdb.GdbError(str(error)) from None


def exists(place: str) -> bool:
    try:
        gdb.decode_line(place)
    except gdb.error:
        return False
    return True


class Frame(FrameDecorator):
    def __init__(self, base: Any, name: str) -> None:
        super().__init__(base)
        self.name = name

    def function(self) -> str:
        return self.name

    def frame_args(self) -> None:
        return None

    def frame_locals(self) -> None:
        return None


class Frames:
    """Gives frames their names in the source, and leaves out the runtime's."""

    name = "sspur"
    priority = 100
    enabled = True

    def __init__(self, root: str) -> None:
        self.root = root

    def filter(self, frames: Iterable[Any]) -> Iterator[Any]:
        for frame in frames:
            inferior = frame.inferior_frame()
            if name := source_name(inferior.name(), self.root):
                yield Frame(frame, name)
            elif inferior.find_sal().symtab is not None and not is_entry(inferior):
                yield frame


def is_entry(frame: gdb.Frame) -> bool:
    return (frame.name() or "").startswith("S__")


def stop_at_traps() -> None:
    trap = gdb.Breakpoint("*sspur_trapped", internal=True)
    trap.silent = True

    def stopped(event: gdb.StopEvent) -> None:
        if trap not in getattr(event, "breakpoints", ()):
            return
        frame: gdb.Frame | None = gdb.newest_frame()
        assert frame is not None
        is_x86 = "x86" in frame.architecture().name()
        registers = ("rdi", "rsi") if is_x86 else ("x0", "x1")
        address, length = (int(frame.read_register(name)) for name in registers)
        print(f"runtime error: {text_at(address, length)}")
        while frame is not None and not is_written(frame):
            frame = frame.older()
        if frame is not None:
            frame.select()
            gdb.execute("frame")

    gdb.events.stop.connect(stopped)


def is_written(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    return source is not None and source.filename.endswith(".ssp")


def start(str_type: int, root: str) -> None:
    Shown.str_type = str_type
    gdb.pretty_printers.append(printer)
    gdb.frame_filters[Frames.name] = Frames(root)
    Break("break", root, is_temporary=False)
    Break("tbreak", root, is_temporary=True)
    Listing("info args", parameters)
    Listing("info locals", locals_of)
    stop_at_traps()
    # The collector stops threads with SIGURG.
    gdb.execute("handle SIGURG SIGPIPE nostop noprint pass", to_string=True)
    gdb.execute("set print frame-arguments presence")
    gdb.execute("set print thread-events off")
    gdb.execute("set print address off")
