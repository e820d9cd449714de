"""Causes that lie in what the input is: a file with a structure, or text."""

import re

import numpy as np

from randtest.core.result import Finding
from randtest.core.samples import Array
from randtest.formats.encoding import encoding_of

UNPACK = "Unpack it, and test what it holds"
EXTRACT = "Extract the samples, and test those"
# None is shorter than 3 bytes, so that none is met by chance.
HEADERS = (
    (rb"\x1f\x8b\x08", "a gzip file", UNPACK),
    (rb"BZh[1-9]1AY&SY", "a bzip2 file", UNPACK),
    (rb"\xfd7zXZ\x00", "an xz file", UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a zstd file", UNPACK),
    (rb"\x04\x22\x4d\x18", "an lz4 file", UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (rb"PK\x03\x04", "a zip archive, such as .npz or .xlsx", UNPACK),
    (rb".{257}ustar", "a tar archive", UNPACK),
    (rb"\x89PNG\r\n", "a PNG image", EXTRACT),
    (rb"\xff\xd8\xff[\xdb\xe0-\xef]", "a JPEG image", EXTRACT),
    (rb"GIF8[79]a", "a GIF image", EXTRACT),
    (rb"RIFF....WAVE", "a WAV recording", EXTRACT),
    (rb"%PDF-", "a PDF document", EXTRACT),
    (rb"\x7fELF", "an ELF program", "To test what it prints, give it to --exec"),
    (rb"\x89HDF\r\n", "an HDF5 file", EXTRACT),
    (rb"MATLAB \d", "a MATLAB file", EXTRACT),
    (rb"PAR1\x15", "a Parquet file", EXTRACT),
    (rb"SQLite format 3", "an SQLite database", EXTRACT),
    (rb"Salted__", "the output of `openssl enc`", "Skip its header with `tail -c +17`"),
    (rb"LUKS\xba\xbe", "a LUKS volume", "Skip its header"),
)
FEWEST_BYTES = 32
FEWEST_UUIDS = 16
FEWEST_FLOATS = 32
_VARIANT = re.compile(
    r"\b[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?([89ab])[0-9a-f]{3}-?[0-9a-f]{12}\b"
)


def known_header(head: bytes) -> Finding | None:
    for pattern, kind, remedy in HEADERS:
        if re.match(pattern, head, re.DOTALL):
            summary = f"The input starts with the header of {kind}, which is not random. {remedy}."
            return Finding(summary, {"cause": "file-header", "kind": kind})
    return None


def text(data: Array) -> Finding | None:
    if data.size < FEWEST_BYTES:
        return None
    opening = data[: 1 << 16].tobytes()
    characters = encoding_of(opening).decode(opening)
    if characters.count("\ufffd") > 0.01 * len(characters):  # as for most binary data
        return None
    legible = sum(char.isprintable() or char in "\t\r\n" for char in characters)
    plain = sum(map(str.isascii, characters))
    # Noise within a narrow band of values can be printable too, but has no words or digits.
    wordy = re.search(r"\s", characters) or characters.strip("+/=-_").isalnum()
    if legible - characters.count("\ufffd") < 0.99 * len(characters) or not wordy:
        return None
    if 2 * plain < len(characters) and encoding_of(opening).codec != "utf-8":
        return None
    summary = (
        "These bytes are text, which is never random when read as binary. "
        "If it spells random data, say how with --format or --alphabet."
    )
    return Finding(summary, {"cause": "text"})


def fixed_uuid_variant(head: bytes) -> Finding | None:
    variants = _VARIANT.findall(encoding_of(head).decode(head).lower())
    if len(variants) < FEWEST_UUIDS or len(set(variants)) > 1:
        return None
    summary = (
        f"The variant digit, which opens a UUID's fourth group, is always {variants[0]}. "
        "It should be 8, 9, a or b at random: two of the 122 free bits are constant."
    )
    return Finding(summary, {"cause": "uuid-variant", "digit": variants[0]})


def binary_floats(data: Array) -> Finding | None:
    for dtype in map(np.dtype, ("<f8", "<f4", ">f8", ">f4")):
        values = data[: data.size - data.size % dtype.itemsize].view(dtype)
        with np.errstate(invalid="ignore"):
            fractions = values.size >= FEWEST_FLOATS and ((values >= 0) & (values <= 1)).all()
        if fractions and 0.2 < values.mean() < 0.8:
            summary = (
                f"These bytes are {dtype.name} numbers in [0,1), whose exponents are not random. "
                "Save them as .npy or as text, and they will be tested as floats."
            )
            return Finding(summary, {"cause": "binary-floats", "dtype": dtype.str})
    return None
