"""Built into the interpreter by src/scripting/python/engine.c."""

from typing import Any

context: object

def ask(name: str, text: str = "", number: int = 0, /) -> Any: ...
def output_is_closed() -> bool: ...
