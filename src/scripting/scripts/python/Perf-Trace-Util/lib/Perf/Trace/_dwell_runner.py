"""The part of dwell's Python engine that is not on the path of every sample."""

import errno
import os
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType
from typing import Any

import _dwell_host


class LastResort:
    """Finds dwell's modules where nothing on sys.path has the name, so that they hide nothing."""

    folders = [os.path.dirname(__file__), os.environ["PERF_EXEC_PATH"] + "/packages"]

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return None if path else PathFinder.find_spec(name, self.folders)


def load() -> CodeType:
    """Compile the script, and set the scene as `python3 SCRIPT` would."""
    script = sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    sys.meta_path.append(LastResort())
    sys.modules["__main__"].__file__ = script
    with open(script, "rb") as file:
        code: CodeType = compile(file.read(), script, "exec", dont_inherit=True)
    return code


def define_names(functions: Mapping[str, Any]) -> None:
    """Tell those of perf's define_* functions that are there what the formats call each value."""

    def call(name: str, *arguments: object) -> None:
        if name in functions:
            functions[name](*arguments)

    last = None
    for event, field, delimiter, value, name in _dwell_host.ask("field_names"):
        kind, more = ("symbolic", ()) if delimiter is None else ("flag", (delimiter,))
        if last != (event, field, kind):
            last = (event, field, kind)
            call(f"define_{kind}_field", event, field, *more)
        call(f"define_{kind}_value", event, field, value, name)


def finish_loading() -> None:
    """A script may bring a Core module of its own, which perf would fill in."""
    define_names(vars(sys.modules["__main__"]))


def parameters(handler: Callable[..., object]) -> tuple[list[bytes], int, bool]:
    """The names of the positional ones, how many need a value, and whether there is *args."""
    import inspect  # slow to load, and a script may have no handler that needs it

    try:
        found = inspect.signature(handler, follow_wrapped=False).parameters.values()
    except ValueError:  # A built-in function need not say.
        return [], 0, True
    named = [one for one in found if one.kind <= one.POSITIONAL_OR_KEYWORD]
    required = sum(one.default is one.empty for one in named)
    takes_more = any(one.kind == one.VAR_POSITIONAL for one in found)
    return [one.name.encode() for one in named], required, takes_more


def flush() -> int:
    """0, or an errno."""
    try:
        sys.stdout.flush()
    except OSError as error:
        return error.errno or errno.EIO
    except (AttributeError, ValueError):  # The script has removed or closed it.
        pass
    return 0


def conclude(error: BaseException) -> int:
    """Show what ended the script, and give the exit status."""
    flush()
    if isinstance(error, BrokenPipeError) and _dwell_host.output_is_closed():
        return 0
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        print(error.code, file=sys.stderr)
        return 1
    if error.__traceback__ and error.__traceback__.tb_frame.f_code is load.__code__:
        error.__traceback__ = None
    sys.excepthook(type(error), error, error.__traceback__)
    return 1
