"""Patterns that are compiled when first used. A run needs few of them, and all would slow its start."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Kept on the instance, so that later calls cost no more than a compiled pattern's.
        found = vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return found


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Has a compiled pattern's methods, but is none: it cannot be passed to the functions of `re`."""
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))
