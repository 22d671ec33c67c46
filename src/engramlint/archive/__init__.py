"""From bytes to an immutable `Archive` of engrams."""
