"""Reading claims from Python."""

from datetime import date

from engramlint.claims.beliefs import Beliefs
from engramlint.claims.config import read_config
from engramlint.claims.model import Claim, short, split_key
from engramlint.claims.names import is_link
from engramlint.engine.context import Request
from engramlint.engine.workspace import PathLike, open_workspace
from engramlint.errors import EngramlintError, did_you_mean

_SIDES_NAMED = 5


class NoValue(EngramlintError):
    """A key has no one value that is believed today."""


class Disputed(NoValue):
    """A key is in conflict, or is based on one that is."""


def read_beliefs(path: PathLike = ".", today: date | None = None) -> Beliefs:
    workspace = open_workspace(path)
    return Beliefs(workspace.load(), read_config(workspace.settings), today or Request().today)


def read_claims(path: PathLike = ".") -> list[Claim]:
    """Every claim of the archive around a path, in force or not."""
    return read_beliefs(path).claims


def claim_value(key: str, path: PathLike = ".", today: date | None = None) -> str:
    """The believed value of `Subject.relation`. Raises `Disputed` or `NoValue`."""
    beliefs = read_beliefs(path, today)
    return shown_value(beliefs, believed_claims(beliefs, key))


def shown_value(beliefs: Beliefs, agreeing: list[Claim]) -> str:
    """As it is written; of a link, the name."""
    plain = (claim.value for claim in agreeing if not is_link(claim.value))
    return next(plain, "") or beliefs.reading.vocabulary.name(agreeing[0].value, agreeing[0].engram)


def believed_claims(beliefs: Beliefs, name: str) -> list[Claim]:
    """The claims that give a key its one value."""
    if not (parts := split_key(name)):
        raise EngramlintError(f"`{short(name)}` is not a key of the form Subject.relation")
    key = beliefs.reading.key(*parts)
    claims = beliefs.by_key.get(key)
    if not claims:
        nearest = did_you_mean(name, (claims[0].name for claims in beliefs.by_key.values()))
        raise NoValue(f"nothing is claimed about `{short(name)}`{nearest}")
    if key in beliefs.disputed:
        sides = _listed(beliefs.conflicts[key].claims)
        raise Disputed(f"`{name}` is disputed (C001): {sides}; settle it with `engramlint resolve`")
    values = beliefs.believed(key)
    if len(values) == 1:
        return values[0]
    if values:
        raise NoValue(f"`{name}` has {len(values):,} values: {_listed([claims[0] for claims in values])}")
    for claim in claims:
        if cause := beliefs.doubted.get(claim):
            raise Disputed(
                f"`{name}` rests on `{cause.root.name}`, which is disputed (C004); settle that first"
            )
    for claim in claims:
        if cause := beliefs.unsupported.get(claim):
            raise NoValue(
                f"`{name}` rests on `{cause.root.name}`, which is {beliefs.loss(cause.root)} (C005)"
            )
    states = ", ".join(sorted({beliefs.state(claim) for claim in claims}))
    raise NoValue(f"no claim about `{name}` holds on {beliefs.today} ({states})")


def _listed(claims: list[Claim]) -> str:
    named = [f"`{short(claim.value)}` at {claim.ref}" for claim in claims[:_SIDES_NAMED]]
    return ", ".join(named + ["..."] * (len(claims) > _SIDES_NAMED))
