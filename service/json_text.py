"""Strict reading of JSON, where Python's reader would silently keep the last of two equal keys."""

import json
from collections import Counter
from typing import Any


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for `json.loads`."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {key!r:.60} occurs twice in one object. Keep one.")
    return mapping


def utf8_json(document: object) -> bytes:
    """JSON's escapes can spell half a character, which no answer could then carry. That is refused here."""
    try:
        return json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError:
        raise ValueError("a name or a choice is not valid Unicode text.") from None
    except RecursionError:
        raise ValueError("it is nested too deeply.") from None
