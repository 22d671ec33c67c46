"""The files that `init` writes."""

import json
import re
from importlib import metadata
from typing import NamedTuple

from engramlint import __version__

_GITHUB = re.compile(r"github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?\Z")


class Origin(NamedTuple):
    url: str
    commit: str


def installed_from() -> Origin | None:
    """The repository that pip installed this copy from, if others can reach it too."""
    try:
        record = json.loads(metadata.distribution("engramlint").read_text("direct_url.json") or "")
        url, commit = record["url"], record["vcs_info"]["commit_id"]
    except (metadata.PackageNotFoundError, ValueError, LookupError):
        return None
    if url.startswith("file:"):
        return None
    # A token in the address must not end up in a committed file.
    return Origin(re.sub(r"^(https?://)[^/]*@", r"\1", url), commit)


def config(contradictions: str) -> str:
    return f"""\
# engramlint's settings. `engramlint rules` lists the rules.
evolve:
  # `full` also finds notes that contradict each other (V302), with local models: `engramlint model pull`.
  # `lite` needs only the smaller one, and finds fewer.
  contradictions: {contradictions}
# exclude: [drafts/**]
# rules: {{V102: notice}}
"""


def hook_entry(origin: Origin | None) -> str:
    """An item of `repos`."""
    if origin:
        return f"""\
  - repo: {json.dumps(origin.url)}
    rev: {json.dumps(origin.commit)}
    hooks:
      - id: engramlint
"""
    return """\
  - repo: local
    hooks:
      - id: engramlint # Runs the engramlint on your PATH.
        name: engramlint
        entry: engramlint hook
        language: system
        pass_filenames: false
        always_run: true
        verbose: true
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
"""


def action(origin: Origin | None) -> str | None:
    found = _GITHUB.search(origin.url) if origin else None
    return f"{found[1]}@{origin.commit}" if origin and found else None


def workflow(uses: str | None, folder: str) -> str:
    # GitHub would evaluate an expression even inside quotes.
    path = json.dumps(folder.replace("${{", "${{ '${{' }}"), ensure_ascii=False)
    inputs = f"        with:\n          paths: {path}\n" if folder != "." else ""
    return f"""\
# A pull request fails for the findings that it brings. Facts expire without a commit, hence the weekly run.
name: Notes
on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  engramlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: {uses or f"OWNER/engramlint@v{__version__}"}
{inputs}"""
