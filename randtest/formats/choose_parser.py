"""Picks a format's parser, with the settings that the opening of the text calls for."""

import re
from dataclasses import replace

from randtest.formats import digits
from randtest.formats.parser import Parser
from randtest.formats.uuids import Uuids
from randtest.formats.window import Window, fields_in
from randtest.options import WORDS, Options


def choose_parser(
    format: str, window: Window, text: str, options: Options
) -> tuple[Parser, Options]:
    """Also returns the options that describe the parser's output."""
    if format in ("int", "float"):
        from randtest.formats import decimals

        if format == "int" and not options.range:
            options = replace(options, bits=options.bits or options.word)
        if format == "float" or (options.null == "iid" and not (options.range or options.bits)):
            return decimals.Floats(), options
        high = options.range[1] if options.range else (1 << (options.bits or 0)) - 1
        unknown_and_wide = not high and re.search(r"(?<![-\d])\d{20}", text)
        return decimals.Integers(signed=high < 1 << 63 and not unknown_and_wide), options
    if options.alphabet:
        return digits.Tokens(options.alphabet), options
    if format == "uuid":
        return Uuids(), options
    if format == "base64":
        return _base64_parser(window, text), options
    single = options.bits == 1 or options.range == (0, 1) or options.null != "uniform"
    if format == "bits" and single and (options.bits or 1) == 1 and not options.word:
        return digits.SingleBits(), replace(options, bits=1, range=None)
    return _digit_parser(format, window, text, options)


def _base64_parser(window: Window, text: str) -> Parser:
    # A message that ends within a group leaves the spare bits of its last digit 0.
    ends = {1: "", 2: "AQgw", 3: "AEIMQUYcgkosw048"}
    short = [field for field in fields_in(text)[:-1] if len(field) % 4]
    unpadded = bool(short) and all(field[-1] in ends[len(field) % 4] for field in short)
    window.demand(not unpadded or len(short) >= 16)
    standard, url_safe = (sum(map(text.count, pair)) for pair in ("+/", "-_"))
    return digits.Base64("+/" * (standard >= url_safe) + "-_" * (url_safe >= standard), unpadded)


def _digit_parser(
    format: str, window: Window, text: str, options: Options
) -> tuple[Parser, Options]:
    kind, digit_bits = (digits.Hex, 4) if format == "hex" else (digits.Bits, 1)
    prefix = r"0[xX]|\\x|[:-]" if format == "hex" else "0[bB]"
    fields = fields_in(re.sub(prefix, " ", text)) or ["0"]
    widths = [len(field) for field in fields[:-1] or fields]
    bits = max(widths) * digit_bits
    if options.bits and options.bits <= bits <= 64 and len(fields) > 1:
        word = next(word for word in WORDS if word >= bits)
        return kind(word // digit_bits), replace(options, word=word, endian="big")
    if digit_bits < bits <= 512 and not any(field[0] == "0" and field[1:] for field in fields):
        # No field has a leading zero: if some are a little short, they are unpadded numbers.
        varied = 0 < bits - min(widths) * digit_bits <= 20
        window.demand(len(fields) >= (64 if varied else 320))
        if varied and 4 * widths.count(max(widths)) >= len(widths):
            return kind(max(widths)), options
    return kind(), options
