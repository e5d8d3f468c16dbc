"""How a program ended. Apart from `process`, so that pure code can read one."""

from msgspec import Struct


class Outcome(Struct, frozen=True):
    """`exit_code` is None after a timeout, or if the program could not be started."""

    exit_code: int | None
    stdout: str = ""
    stderr: str = ""
    timed_out: bool = False
