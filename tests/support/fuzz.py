"""Seeded damage to a good sample, for property tests of our parsers."""

import random

_ODD = [
    "",
    "\0",
    "\n",
    "\r\n",
    ":",
    "-1",
    "9" * 5000,
    "²",
    "\x1b[31m",
    "0x",
    '"',
    "\\",
    "{",
    " " * 99,
]


def damaged(text, count=150, seed=1):
    generator = random.Random(seed)
    for _ in range(count):
        result = text
        for _ in range(generator.randint(1, 6)):
            start = generator.randrange(len(result) + 1)
            end = start + generator.choice([0, 1, 5, 80, len(result) // 8])
            result = result[:start] + generator.choice(_ODD) + result[end:]
        yield result


def damaged_values(document, generator):
    """The same shape of JSON document, with some of its strings damaged."""
    if isinstance(document, dict):
        return {key: damaged_values(value, generator) for key, value in document.items()}
    if isinstance(document, list):
        return [damaged_values(value, generator) for value in document]
    if isinstance(document, str) and document not in ("rw", "denied") and generator.random() < 0.2:
        return next(damaged(document, 1, generator.random()))
    return document
