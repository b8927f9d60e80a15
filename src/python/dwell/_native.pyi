"""Built from src/python/*.c. Each function reads the recording anew, and adds to `warnings`."""

from collections.abc import Callable
from typing import Any

from dwell._types import Program, Sample, Stacks

VERSION: str

def describe(options: dict[str, Any], warnings: list[str], /) -> dict[str, Any]: ...
def programs(options: dict[str, Any], warnings: list[str], /) -> list[Program]: ...
def samples(
    options: dict[str, Any],
    warnings: list[str],
    stacks: bool,
    take: Callable[[list[Sample]], None],
    /,
) -> None: ...
def profiles(
    options: dict[str, Any], warnings: list[str], weight: str, event: str | None, /
) -> tuple[list[tuple[Any, Any, int, int, bytes, Any]], Stacks]: ...
