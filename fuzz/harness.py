"""What the fuzz targets share. A target is a file with `seeds()` and `test_one_input(data)`.

It ends with `if __name__ == "__main__": harness.main(test_one_input, seeds())`. Only `main` needs atheris.
"""

import argparse
import hashlib
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LONGEST_INPUT = 4096
SECONDS_FOR_AN_INPUT = 25


def samples(pattern: str = "*.md", holding: bytes = b"") -> Iterator[bytes]:
    """The files of that name under rules/ and examples/ that hold these bytes, without the pages."""
    for folder in ("rules", "examples"):
        for file in sorted((PROJECT / folder).rglob(pattern)):
            if file.name != "README.md" and file.is_file() and holding in (content := file.read_bytes()):
                yield content


def main(test_one_input: Callable[[bytes], None], seeds: Iterable[bytes]) -> None:
    """Fuzzes until the time is up. The first input that fails in each place is saved, and the run goes on."""
    parser = argparse.ArgumentParser(epilog="Other flags, such as -seed=1, go to libFuzzer.")
    parser.add_argument("--seconds", type=int, default=600, help="default: 600")
    parser.add_argument("--faults", type=Path, default=Path(), help="the folder for failing inputs")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run one saved input instead")
    args, flags = parser.parse_known_args()
    if args.replay:
        return test_one_input(args.replay.read_bytes())
    prefix = args.faults / f"fault-{Path(sys.argv[0]).stem}-"
    args.faults.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as corpus:
        keep_going = _saving_faults(test_one_input, prefix)
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
            # This also makes the imports that wait until used, so that they are instrumented.
            keep_going(seed)
        limits = (f"-max_total_time={args.seconds}", f"-max_len={LONGEST_INPUT}")
        reporting = (f"-timeout={SECONDS_FOR_AN_INPUT}", f"-artifact_prefix={prefix}", "-print_final_stats=1")
        # libFuzzer ends its process by itself.
        if not (child := os.fork()):
            _fuzz(keep_going, [*limits, *reporting, *flags, corpus])
        status = os.waitpid(child, 0)[1]
    faults = sorted(args.faults.glob(f"{prefix.name}*"))
    sys.exit("\n".join(["failing inputs:", *map(str, faults)]) if faults else bool(status))


def _fuzz(test_one_input: Callable[[bytes], None], flags: list[str]) -> None:
    import gc
    from types import FunctionType

    import atheris

    # Instrumenting all that is loaded takes minutes, and leads the search into others' code.
    ours = [f for f in gc.get_objects() if type(f) is FunctionType and "engramlint" in str(f.__module__)]
    for function in ours:
        atheris.instrument_func(function)
    atheris.Setup([sys.argv[0], *flags], test_one_input)
    atheris.Fuzz()


def _saving_faults(test_one_input: Callable[[bytes], None], prefix: Path) -> Callable[[bytes], None]:
    places = set()

    def keep_going(data: bytes) -> None:
        try:
            test_one_input(data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (type(error), frame.filename, frame.lineno)) not in places:
                places.add(place)
                traceback.print_exc()
                Path(f"{prefix}{hashlib.sha256(data).hexdigest()[:12]}").write_bytes(data)

    return keep_going
