"""Numbers in sentences, with as many digits as they need."""


def tell_apart(first: float, second: float) -> tuple[str, str]:
    """Both numbers, with at least 3 significant digits and about 2 of their difference."""
    digits = 3
    while digits < 15 and 0 < abs(first - second) < max(first, second) * 10.0 ** (2 - digits) / 2:
        digits += 1
    return f"{first:#.{digits}g}", f"{second:#.{digits}g}"
