"""Causes that lie in how good bytes travelled: text mode, an encoder, a terminal."""

import re

import numpy as np

from randtest.core.result import Finding
from randtest.core.samples import Array

LINE_FEED, RETURN = 0x0A, 0x0D
FLOW_CONTROL = {0x11, 0x13}
# What the terminal drivers of Linux and the BSDs act on by default.
TERMINAL_BYTES = {*b"\x00\x03\x04\x08\x0d\x0f\x11\x12\x13\x14\x15\x16\x17\x19\x1a\x1c\x7f"}
FEWEST_LINE_FEEDS = 6
FEWEST_OF_EACH_BYTE = 16


def newlines_translated(data: Array) -> Finding | None:
    feeds = np.flatnonzero(data[1:] == LINE_FEED)
    if feeds.size < FEWEST_LINE_FEEDS or (data[feeds] != RETURN).any():
        return None
    # A counter's 0A also has one neighbour; but only the translation adds to the 0Ds.
    if feeds.size > 64 and np.count_nonzero(data == RETURN) < 1.25 * feeds.size:
        return None
    summary = (
        f"Each of {feeds.size:,} bytes 0A follows a 0D: newline translation (LF to CRLF), as by "
        "Windows text mode or a terminal's output. Write and copy the data in binary mode."
    )
    return Finding(summary, {"cause": "newline-translation"})


def encoded_as_utf8(data: Array) -> Finding | None:
    opening = data[: 1 << 16].tobytes()
    text = opening.decode(errors="surrogateescape")[3:-3]
    wide = len(text) - len(text.encode("ascii", "ignore"))
    if wide < max(16, len(text) // 4) or re.search("[\udc80-\udcff]", text):
        return None
    summary = (
        "The bytes above 7F were encoded as UTF-8 characters, as happens when binary data is "
        "printed or redirected as text. Write it to a binary stream."
    )
    return Finding(summary, {"cause": "utf-8"})


def bytes_lost(data: Array) -> Finding | None:
    counts = np.bincount(data[-(1 << 20) :], minlength=256)
    typical = float(np.median(counts))
    if typical < FEWEST_OF_EACH_BYTE:
        return None
    # A terminal lets a byte through when a 16 (literal next) happens to precede it.
    lost = set(np.flatnonzero(counts <= typical / 16).tolist())
    names = ", ".join(f"{byte:02X}" for byte in sorted(lost))
    if lost == {RETURN} and counts[LINE_FEED] > 1.4 * typical:
        summary = (
            "Byte 0D is missing and 0A is twice as common: newline translation (CR to LF), by text "
            "mode or by a terminal not in raw mode. Read in binary mode, or run `stty raw`."
        )
        return Finding(summary, {"cause": "newline-translation"})
    if lost == {LINE_FEED, RETURN}:
        summary = (
            "Bytes 0A and 0D are missing: newlines were stripped, as by reading line by line. "
            "Copy the data in binary mode."
        )
        return Finding(summary, {"cause": "newline-translation"})
    if lost <= TERMINAL_BYTES and (len(lost) > 2 or lost == FLOW_CONTROL):
        summary = (
            f"Bytes {names} are missing: a terminal or serial line not in raw mode takes them for "
            "commands. Run `stty raw -echo -iexten` on it, or name the device to randtest."
        )
        return Finding(summary, {"cause": "terminal", "missing": sorted(lost)})
    return None
