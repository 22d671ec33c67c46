"""engramlint's public API. Names load on first use, so that the command starts quickly."""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engramlint.archive.archive import Archive as Archive
    from engramlint.archive.archive import Supersession as Supersession
    from engramlint.archive.engram import Domain as Domain
    from engramlint.archive.engram import Engram as Engram
    from engramlint.archive.engram import leader as leader
    from engramlint.archive.layout import manifest_section as manifest_section
    from engramlint.archive.limits import Unreadable as Unreadable
    from engramlint.archive.links import Reference as Reference
    from engramlint.archive.parts import Acknowledgment as Acknowledgment
    from engramlint.archive.parts import Block as Block
    from engramlint.archive.parts import DateField as DateField
    from engramlint.archive.parts import Heading as Heading
    from engramlint.archive.parts import Link as Link
    from engramlint.archive.parts import Observation as Observation
    from engramlint.archive.parts import Status as Status
    from engramlint.archive.text import fold as fold
    from engramlint.archive.text import line_hash as line_hash
    from engramlint.archive.text import norm as norm
    from engramlint.archive.text import slug as slug
    from engramlint.archive.values import Value as Value
    from engramlint.claims.api import Disputed as Disputed
    from engramlint.claims.api import NoValue as NoValue
    from engramlint.claims.api import claim_value as claim_value
    from engramlint.claims.api import read_claims as read_claims
    from engramlint.claims.model import Claim as Claim
    from engramlint.derive.task import Task as Task
    from engramlint.derive.task import TaskContext as TaskContext
    from engramlint.engine.context import Context as Context
    from engramlint.engine.findings import Finding as Finding
    from engramlint.engine.findings import Location as Location
    from engramlint.engine.findings import Report as Report
    from engramlint.engine.findings import locate as locate
    from engramlint.engine.plugins import hookimpl as hookimpl
    from engramlint.engine.rule import Rule as Rule
    from engramlint.engine.rule import set_scope as set_scope
    from engramlint.engine.workspace import check as check
    from engramlint.errors import EngramlintError as EngramlintError

_MODULES = {
    "archive.archive": ("Archive", "Supersession"),
    "archive.engram": ("Domain", "Engram", "leader"),
    "archive.layout": ("manifest_section",),
    "archive.limits": ("Unreadable",),
    "archive.links": ("Reference",),
    "archive.parts": ("Acknowledgment", "Block", "DateField", "Heading", "Link", "Observation", "Status"),
    "archive.text": ("fold", "line_hash", "norm", "slug"),
    "archive.values": ("Value",),
    "claims.api": ("Disputed", "NoValue", "claim_value", "read_claims"),
    "claims.model": ("Claim",),
    "derive.task": ("Task", "TaskContext"),
    "engine.context": ("Context",),
    "engine.findings": ("Finding", "Location", "Report", "locate"),
    "engine.plugins": ("hookimpl",),
    "engine.rule": ("Rule", "set_scope"),
    "engine.workspace": ("check",),
    "errors": ("EngramlintError",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
