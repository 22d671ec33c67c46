"""Model work, in a child process: it cannot hold up the server, and its end frees the memory."""

import asyncio
import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path

from engramlint.engine.context import Request
from engramlint.errors import EngramlintError
from engramlint.lsp.buffers import open_with
from engramlint.scanning.background import lower_priority
from engramlint.scanning.once import run_model_rules

# After this long, what was found is shown, and what was typed meanwhile gets its turn.
_SECONDS_OF_A_TURN = 20


async def score(root: Path, texts: Mapping[str, str], paths: Sequence[str]) -> list[str]:
    """Fill the score store for one turn, with the pairs under `paths` or all. Returns what went wrong."""
    job = json.dumps({"root": str(root), "texts": dict(texts), "paths": list(paths)})
    pipe = asyncio.subprocess.PIPE
    # Without -P, Python would import modules from the current folder, which is the untrusted archive.
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe
    )
    try:
        output, _ = await child.communicate(job.encode())
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    try:
        return list(json.loads(output))
    except ValueError:
        return [f"V302 cannot run: scoring ended with status {child.returncode}; try `engramlint doctor`"]


def _take_a_turn(root: str, texts: dict[str, str], paths: list[str]) -> list[str]:
    # V301 needs its whole domain, so it waits until V302 has seen all of that too.
    request = Request(ignore=("V301",) * bool(paths), budget=_SECONDS_OF_A_TURN, download=False)
    try:
        workspace = open_with(Path(root), texts)
        return run_model_rules(workspace.load(), workspace.settings, request, tuple(paths)).failures
    except (EngramlintError, OSError) as error:
        return [str(error)]


if __name__ == "__main__":
    lower_priority()
    with redirect_stdout(sys.stderr):
        failures = _take_a_turn(**json.load(sys.stdin))
    print(json.dumps(failures))
