"""Write docs/check.svg: what `engramlint check` prints for two notes of examples/bookshelf."""

import io
import os
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

PROJECT = Path(__file__).resolve().parent.parent
ARGUMENTS = ["check", "wait-for-the-paperback.md", "summer-reading-challenge.md"]
COLUMNS = 116
THEME = TerminalTheme(
    (30, 33, 39),
    (220, 223, 228),
    [
        *((30, 33, 39), (240, 113, 120), (152, 195, 121), (229, 192, 123)),
        *((97, 175, 239), (198, 120, 221), (86, 182, 194), (220, 223, 228)),
    ],
)
# rich's own template loads a font from another host.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<!-- Written by scripts/readme_picture.py. -->
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
.{unique_id}-title {{ font: 18px sans-serif; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def output():
    done = subprocess.run(
        [sys.executable, "-m", "engramlint", *ARGUMENTS, "--today", "2026-12-25", "--no-cache"],
        cwd=PROJECT / "examples/bookshelf/books",
        env=os.environ | {"FORCE_COLOR": "1", "NO_COLOR": "", "COLUMNS": str(COLUMNS), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode != 1 or "warning V302" not in done.stdout:
        sys.exit(f"the picture must show a contradiction, but the check gave:\n{done.stdout}{done.stderr}")
    # Progress comes before the closing count.
    return done.stdout + done.stderr.splitlines()[-1]


if __name__ == "__main__":
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.assemble(("$ ", "green"), " ".join(["engramlint", *ARGUMENTS]), "\n"))
    console.print(Text.from_ansi(output()))
    svg = console.export_svg(
        title="examples/bookshelf/books", theme=THEME, code_format=TEMPLATE, unique_id="t"
    )
    (PROJECT / "docs/check.svg").write_text(svg, encoding="utf-8", newline="\n")
