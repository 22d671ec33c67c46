"""A stored value carries a checksum of itself and its key, so that a damaged one is only a miss."""

import zlib


def sealed(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(4) + value


def unsealed(key: object, stored: object) -> bytes | None:
    if isinstance(key, bytes) and isinstance(stored, bytes) and stored == sealed(key, stored[4:]):
        return stored[4:]
    return None
