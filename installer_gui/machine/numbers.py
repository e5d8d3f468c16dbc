"""Numbers in recorded text, which may be missing or garbled."""


def number(text: str | None, base: int = 10) -> int | None:
    """A non-negative number of at most 64 bits, or None."""
    try:
        value = int((text or "").strip()[:32], base)
    except ValueError:
        return None
    return value if 0 <= value < 1 << 64 else None
