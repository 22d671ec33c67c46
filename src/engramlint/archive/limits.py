"""The sizes past which input is refused instead of read."""

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_FRONTMATTER_CHARACTERS = 512 * 1024
MAX_NESTING = 64
MAX_EXPANDED_VALUES = 200_000
MAX_EXPANDED_CHARACTERS = 8 * 1024 * 1024


class Unreadable(Exception):
    """A file cannot be understood from this place on."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column
