"""Sources that no test should ever reject: two ciphers and the operating system's."""

import os
from collections.abc import Iterator
from itertools import count, repeat

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from randtest.generators.blocks import BLOCK_WORDS, seed_words

_ZEROS = bytes(8 * BLOCK_WORDS)
_CHACHA_STEP = len(_ZEROS) // 64


def chacha20(seed: int) -> Iterator[bytes]:
    # A cipher for each block: `cryptography` may refuse to carry its counter past 32 bits.
    key = _key(seed, 32)
    for counter in count(0, _CHACHA_STEP):
        cipher = Cipher(algorithms.ChaCha20(key, counter.to_bytes(16, "little")), mode=None)
        yield cipher.encryptor().update(_ZEROS)


def aes(seed: int) -> Iterator[bytes]:
    cipher = Cipher(algorithms.AES(_key(seed, 16)), modes.CTR(bytes(16)))
    return map(cipher.encryptor().update, repeat(_ZEROS))


def system(_seed: int) -> Iterator[bytes]:
    return map(os.urandom, repeat(len(_ZEROS)))


def _key(seed: int, length: int) -> bytes:
    return seed_words(seed, length // 8).astype("<u8").tobytes()
