"""For `script -s`: one line per tracepoint sample, with its period and call path."""

from typing import Any


def trace_unhandled(
    event_name: str, context: object, fields: dict[str, Any], event: dict[str, Any]
) -> None:
    names = [frame.get("sym", {}).get("name", "?") for frame in event["callchain"]]
    sample = event["sample"]
    print(event["comm"], sample["tid"], sample["period"], ";".join(reversed(names)))
