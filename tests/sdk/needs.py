"""Takes each field out of each captured message in turn, and holds what makes the SDK's parser raise against a list.

Usage: needs.py LIST CAPTURES. It prints the differences as JSON.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from claude_agent_sdk._errors import MessageParseError
from claude_agent_sdk._internal.message_parser import parse_message


def fields(value: Any, path: str) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each field's path as drift names it, its object and its key. A `type` is part of a name, and no field."""
    if isinstance(value, dict):
        for key in [key for key in value if key != "type"]:
            yield f"{path}.{key}", value, key
            yield from fields(value[key], f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[{item.get('type', '') if isinstance(item, dict) else ''}]")


def raises(message: dict[str, Any]) -> bool:
    try:
        parse_message(message)
    except MessageParseError:
        return True
    return False


listed = set(Path(sys.argv[1]).read_text().splitlines())
found: dict[str, set[str]] = {"confirmed": set(), "unlisted": set(), "needless": set()}
for capture in Path(sys.argv[2]).glob("*.jsonl"):
    for record in map(json.loads, capture.read_bytes().splitlines()):
        message = record.get("msg") if record.get("from") == "cli" else None
        if message is None:
            continue
        kinds = [message["type"], f"{message['type']}/{message.get('subtype')}"]
        for path, holder, key in fields(message, ""):
            value = holder.pop(key)
            is_needed = raises(message)
            holder[key] = value
            entry = next((kind + path for kind in kinds if kind + path in listed), None)
            if entry or is_needed:
                found["unlisted" if not entry else "confirmed" if is_needed else "needless"].add(
                    entry or kinds[1] + path
                )
print(json.dumps({sort: sorted(paths) for sort, paths in found.items()} | {"confirmed": len(found["confirmed"])}))
