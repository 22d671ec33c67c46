"""Words and names for a finding that several formats share."""

import hashlib

from engramlint.engine.findings import Finding, Location


def place(location: Location) -> str:
    return f"{location.path}:{location.line}:{location.column}"


def aside(location: Location) -> str:
    """What there is to say of a related location, after its place."""
    quote = f'"{location.quote}"' if location.quote else ""
    return ": ".join(filter(None, (location.message, quote)))


def fingerprint(finding: Finding) -> str:
    """Unique in a report of several archives, and the same when lines move or days pass."""
    return hashlib.sha256(ascii((finding.path, finding.code, finding.id)).encode()).hexdigest()[:32]
