"""`engramlint resolve`: settle one finding by hand, or many by a policy."""

import argparse
from collections.abc import Sequence
from contextlib import suppress

from engramlint.answers import authorship
from engramlint.answers.change import Change
from engramlint.answers.draft import Refusal
from engramlint.archive.archive import Archive
from engramlint.claims.beliefs import Beliefs
from engramlint.claims.config import read_config
from engramlint.claims.plugin import declares_claims
from engramlint.claims.reading import confidence_of
from engramlint.cli import arguments, editing
from engramlint.cli.progress import progress_display
from engramlint.engine.context import Request
from engramlint.engine.findings import Finding
from engramlint.engine.lookup import find_by_id
from engramlint.engine.run import run_rules
from engramlint.engine.workspace import Workspace
from engramlint.errors import EngramlintError
from engramlint.report.json_format import dumps
from engramlint.resolution import decisions, learning, policies
from engramlint.resolution.asking import ask
from engramlint.resolution.decisions import Decision
from engramlint.terminal import plural, printable, say

_CHOICES = ("C001", "C002", "C003")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a finding; a policy takes all by default")
    how = parser.add_mutually_exclusive_group(required=True)
    ref = "REF is FILE:LINE, a file, a value, a key or 'KEY = VALUE'"
    how.add_argument("--keep", metavar="REF", help=f"retract what clashes with this claim; {ref}")
    how.add_argument("--retract", metavar="REF", action="append", help="retract this claim")
    how.add_argument("--policy", help=f"{', '.join(policies.BUILT_IN)}, or a plugin's")
    parser.add_argument("--reason", type=editing.filled_in, default="", metavar="TEXT", help="why")
    parser.add_argument("--learn", action="store_true", help="record your decision in the trust ledger")
    parser.add_argument("--apply", action="store_true", help="write what the policy decides")
    parser.add_argument("--margin", type=_margin, help="the least lead that is no tie; default: any")
    parser.add_argument(
        "--sources",
        type=lambda text: [source.strip() for source in text.split(",") if source.strip()],
        metavar="A,B",
        help="for prefer-source, best first; default: `claims.sources`, else human,tool,document",
    )
    editing.add_dry_run(parser)
    editing.add_author(parser, "--by")
    arguments.add_today(parser)
    arguments.add_data_format(parser)


def _margin(text: str) -> float:
    if (number := confidence_of(text)) is None:
        raise argparse.ArgumentTypeError(f"`{text}` is not a number from 0 to 1")
    return number


def run(args: argparse.Namespace) -> int:
    _refuse_misuse(args)
    workspace = editing.open_for_editing()
    archive, findings = _findings(workspace, args)
    by = authorship.author(workspace.root, args.author)
    writes = (args.apply or not args.policy) and not args.dry_run
    if args.policy == "tension":
        from engramlint.resolution.tension import TensionPolicy

        policy = TensionPolicy(
            archive, workspace.settings, args.today, by if args.author else "process:tension"
        )
        made, change = policy.decide(findings), policy.change
    else:
        beliefs = Beliefs(archive, read_config(workspace.settings), args.today)
        made = _decide(workspace, beliefs, findings, args, asks=writes)
        is_automatic = args.policy not in (None, "ask") and not args.author
        change = _planned(beliefs, made, f"process:{args.policy}" if is_automatic else by, bool(args.policy))
    learns = writes and bool(change) and (args.learn or args.policy == "ask")
    if learns:
        learning.check_writable(workspace.root)
    if writes:
        change.apply()
    if learns:
        change.notes += learning.record(workspace.root, learning.lessons(made, by))
    _print(made, change, args, written=writes and bool(change))
    return 0


def _refuse_misuse(args: argparse.Namespace) -> None:
    scored = args.policy not in (None, "prefer-newest", "prefer-source", "ask", "tension")
    mistakes = (
        (not args.policy and not args.id, "name the finding: `engramlint resolve ID --keep REF`"),
        (args.retract and not args.reason.strip(), "a retraction needs its `--reason`"),
        (args.policy and args.reason, "a policy gives its own reasons; leave out `--reason`"),
        (
            args.learn and args.policy not in (None, "ask"),
            "only a person's decision teaches the ledger, or a policy would reinforce itself; drop `--learn`",
        ),
        (args.margin is not None and not scored, "`--margin` goes with prefer-confidence or prefer-trusted"),
        (args.sources is not None and args.policy != "prefer-source", "`--sources` goes with prefer-source"),
    )
    for is_made, message in mistakes:
        if is_made:
            raise EngramlintError(message)


def _findings(workspace: Workspace, args: argparse.Namespace) -> tuple[Archive, list[Finding]]:
    codes = ("V302",) if args.policy == "tension" else _CHOICES
    if args.id:
        archive, _, finding = find_by_id(workspace, args.id, args.today)
        if args.policy and finding.code not in codes:
            raise EngramlintError(
                f"{args.policy} settles {', '.join(codes)}, but {finding.id} is a {finding.code}"
            )
        return archive, [finding]
    if args.policy == "tension" and workspace.settings["evolve.contradictions"] == "off":
        raise EngramlintError("tension needs V302; run `engramlint config set evolve.contradictions full`")
    if args.policy != "tension" and not declares_claims(workspace.settings):
        raise EngramlintError(
            "there are no conflicts to settle: .engramlint.yaml declares nothing under `claims`"
        )
    archive = workspace.load()
    with progress_display() as progress:
        # Not `select`, which would also run a rule that the settings switch off.
        ignore = () if args.policy == "tension" else ("V",)
        report = run_rules(archive, workspace.settings, Request((), ignore, args.today, progress=progress))
    if report.failures:
        raise EngramlintError(report.failures[0])
    return archive, [finding for finding in report if finding.code in codes]


def _decide(
    workspace: Workspace, beliefs: Beliefs, findings: list[Finding], args: argparse.Namespace, *, asks: bool
) -> list[Decision]:
    if args.policy == "ask":
        return (
            ask(beliefs, findings)
            if asks
            else [Decision.open(f, "`--apply` asks about it") for f in findings]
        )
    if args.policy:
        policy = policies.policy_named(
            args.policy, beliefs, margin=args.margin or 0, sources=args.sources or ()
        )
        return policies.decide(policy, beliefs, findings)
    named = [
        claim
        for ref in args.retract or [args.keep]
        for claim in decisions.named_claims(beliefs, findings[0], _readings(workspace, ref))
    ]
    decide = decisions.retract if args.retract else decisions.keep
    return [decide(beliefs, findings[0], named, args.reason.strip())]


def _readings(workspace: Workspace, ref: str) -> list[str]:
    """From the current folder, as `check` prints paths, then as it is typed."""
    with suppress(EngramlintError, OSError, ValueError):
        return [workspace.path_of(ref), ref]
    return [ref]


def _planned(beliefs: Beliefs, made: list[Decision], by: str, is_batch: bool) -> Change:
    change = Change(beliefs.archive.root)
    for index, decision in enumerate(made):
        try:
            decisions.write_retractions(change, decision, by)
        except Refusal as refusal:
            if not is_batch:
                raise
            made[index] = Decision.open(decision.finding, str(refusal))
    change.notes += decisions.cascade(beliefs, made)
    return change


def _print(made: Sequence[Decision], change: Change, args: argparse.Namespace, *, written: bool) -> None:
    if args.format == "json":
        print(dumps({"version": 1, "written": written, "decisions": list(map(_as_json, made))}))
    for decision in made if args.format == "text" else ():
        lines = [f"{decision.finding.id} {decision.finding.code} {decision.finding.message}"]
        lines += [f"  keep     {claim.ref}: {claim.statement}" for claim in decision.kept]
        lines += [f"  retract  {claim.ref}: {claim.statement}" for claim in decision.retracted]
        lines += [f"  change   {what}" for what in decision.changes]
        lines.append(f"  {'open    ' if decision.is_open else 'reason  '} {decision.reason}")
        print(*map(printable, lines), sep="\n", flush=True)
    if args.dry_run and args.format == "text":
        editing.print_diff(change)
    for note in change.notes:
        say(note)
    still_open = sum(decision.is_open for decision in made)
    tally = f"{len(made) - still_open:,} settled, {still_open:,} open"
    if written:
        say(f"{tally}; changed {plural(len(change.paths), 'note')}")
    elif change:
        say(
            f"{tally}; nothing was written: {'this was a dry run' if args.dry_run else '`--apply` does that'}"
        )
    else:
        say(f"{tally}; nothing to change")


def _as_json(decision: Decision) -> dict[str, object]:
    return {
        "id": decision.finding.id,
        "code": decision.finding.code,
        "open": decision.is_open,
        "reason": decision.reason,
        "kept": [claim.as_json() for claim in decision.kept],
        "retracted": [claim.as_json() for claim in decision.retracted],
        "changes": decision.changes,
    }
