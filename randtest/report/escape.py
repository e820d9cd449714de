"""Keeps users' text from acting on a terminal or on a script that greps the output."""

import json
from collections.abc import Mapping
from typing import Any


def printable(text: str) -> str:
    """Control characters become escapes; so does the L of FAIL, which is kept for rejections."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return shown.replace("FAIL", r"FAI\x4c")


def json_line(record: Mapping[str, Any]) -> str:
    return json.dumps(record, allow_nan=False).replace("FAIL", r"FAI\u004c")
