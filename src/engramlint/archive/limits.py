"""The sizes past which input is refused instead of read."""

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_LINES = 100_000
MAX_LINKS = 50_000
MAX_MARKDOWN_TOKENS = 1_000_000
MAX_MARKDOWN_NESTING = 200
MAX_FRONTMATTER_CHARACTERS = 512 * 1024
MAX_SETTINGS_CHARACTERS = 64 * 1024
MAX_IGNORE_FILE_BYTES = 128 * 1024
MAX_NESTING = 64
MAX_EXPANDED_VALUES = 50_000
MAX_EXPANDED_CHARACTERS = 8 * 1024 * 1024


class Unreadable(Exception):
    """A file cannot be understood from this place on."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column


def too_large(limit: int) -> Unreadable:
    size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit:,} bytes"
    return Unreadable(f"the file is over the limit of {size}")


def too_many(limit: int, things: str, line: int = 1) -> Unreadable:
    return Unreadable(f"the file is over the limit of {limit:,} {things}", line)


def too_deep(things: str, line: int, column: int = 1, limit: int = MAX_NESTING) -> Unreadable:
    return Unreadable(f"{things} are nested deeper than the limit of {limit}", line, column)
