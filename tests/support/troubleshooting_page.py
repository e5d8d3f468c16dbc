"""Rewrites the manual's table of causes: python -m tests.support.troubleshooting_page"""

from pathlib import Path

from installer_gui.doctor.causes import causes

PAGE = Path(__file__).parents[2] / "docs" / "troubleshooting.md"
_MARK = (
    "<!-- Generated from resources/data/causes.toml by tests/support/troubleshooting_page.py -->"
)


def page_text():
    rows = [
        f"| `{cause.id}` | {cause.title} | {cause.fix} | {'Yes' if cause.action else 'No'} |"
        for cause in causes().values()
    ]
    head = PAGE.read_text(encoding="utf-8").partition(_MARK)[0]
    table = ["| Id | Cause | What to do | We can apply it |", "|---|---|---|---|", *rows]
    return "\n".join([head + _MARK, "", *table, ""])


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8", newline="\n")
