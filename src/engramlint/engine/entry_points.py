"""Who is in an entry point group. Importing `importlib.metadata` would be a sixth of a small check."""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


def loaders(group: str) -> list[tuple[str, Callable[[], Any]]]:
    """Each entry point's value, and a function that loads it."""
    if modules := _only_our_own(group):
        return [(module, partial(import_module, module)) for module in modules]
    from importlib.metadata import entry_points

    return [(point.value, point.load) for point in entry_points(group=group)]


def _only_our_own(group: str) -> list[str]:
    """Our modules, if plainly no other distribution is in the group. Any doubt is left to the library."""
    if sum(hasattr(finder, "find_distributions") for finder in sys.meta_path) > 1:
        return []
    sections = []
    for folder in dict.fromkeys(sys.path):
        try:
            names = os.listdir(folder or ".")
        except FileNotFoundError:
            continue
        except OSError:
            return []
        for name in names:
            if name.lower().endswith(("dist-info", "egg-info")):
                try:
                    with open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                        text = file.read().decode(errors="replace")
                except OSError:
                    continue
                if group in text:
                    sections.append((name, text.partition(f"[{group}]")[2].partition("[")[0]))
    if len(sections) != 1 or not sections[0][0].startswith(f"{group}-"):
        return []
    return [line.partition("=")[2].strip() for line in sections[0][1].splitlines() if line.strip()]
