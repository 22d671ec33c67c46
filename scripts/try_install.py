"""Install the last commit as a user would, away from the checkout, and check the bookshelf with V302 on.

Needs uv. Fails if the check does not run whole, or if the base install is too large or brings torch.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LIMIT_MIB = 250


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def install(environment, clone, args):
    run("uv", "venv", "--quiet", "--python", args.python, environment)
    if args.git:
        wanted = [f"git+{clone.as_uri()}"]
    else:
        run("uv", "build", "--quiet", "--python", environment, clone)
        wanted = list((clone / "dist").glob("*.whl"))
    if args.lowest:
        # Only what is named here counts as direct.
        wanted += ["--resolution", "lowest-direct", "--requirement", clone / "pyproject.toml"]
    # pip compiles too, which adds to the size.
    run("uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", environment, *wanted)
    listed = json.loads(run("uv", "pip", "list", "--quiet", "--format", "json", "--python", environment))
    return {package["name"]: package["version"] for package in listed}


def mebibytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 2**20


def faults(scratch, args):
    environment, clone, notes = scratch / "environment", scratch / "clone", scratch / "notes"
    run("git", "clone", "--quiet", PROJECT, clone)
    packages = install(environment, clone, args)
    shutil.copytree(clone / "examples/bookshelf", notes)
    size = mebibytes(environment)
    print(*(f"{name}=={version}" for name, version in packages.items()))
    print(f"{size:.0f} MiB")

    command = environment / ("Scripts" if os.name == "nt" else "bin") / "engramlint"
    report = json.loads(run(command, "check", "--no-cache", "--fail-on=never", "--format=json", cwd=notes))
    print(report["summary"], *(f"{finding['code']}:{finding['id']}" for finding in report["findings"]))
    if not report["summary"]["pairs_scored"] or report["summary"]["pending"]:
        yield "V302 did not read the bookshelf"
    # An old onnxruntime brings sympy, but nobody gets that one unasked.
    if size > LIMIT_MIB and not args.lowest:
        yield f"the install is over {LIMIT_MIB} MiB"
    if "torch" in packages:
        yield "the install brings torch"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="an interpreter, or a version")
    parser.add_argument("--git", action="store_true", help="install from a git URL, not from a wheel")
    parser.add_argument("--lowest", action="store_true", help="take the lowest versions that we declare")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit("\n".join(faults(Path(folder), parser.parse_args())) or 0)
