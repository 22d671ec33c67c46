"""Builds on disk, and what is said when there is none. No real model is needed."""

from __future__ import annotations

import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from engramlint import models
from engramlint.models import ModelError, catalog, store


@pytest.fixture(autouse=True)
def root(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("ENGRAMLINT_MODEL_DIR", str(tmp_path / "models"))
    return tmp_path / "models"


def small(folder: Path) -> store.Facts:
    (folder / "weights").write_bytes(b"0123456789")
    return {"precision": "int8"}


def install(name: str) -> Path:
    store.install(catalog.folder_of(name), small, print)
    return catalog.folder_of(name)


def python(code: str, **env: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", f"from engramlint import models\n{code}"]
    return subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True, check=False)


def describe_adapter(folder: Path, **changes: object) -> None:
    base = {"format": 1, "weights_sha256": "a", "scale": 2, "shift": -1, "known": []}
    (folder / "adapter.json").write_text(
        json.dumps({**base, "exits": [{"layers": 4, "below": -3}], **changes})
    )


def test_light_functions_import_nothing_heavy(tmp_path: Path) -> None:
    describe_adapter(tmp_path)
    done = python(
        "models.embedder_id(), models.judge_id(), models.calibration(), models.is_built('tuned')\n"
        "import sys; print({'numpy', 'onnxruntime', 'tokenizers', 'huggingface_hub'} & set(sys.modules))",
        ENGRAMLINT_ADAPTER_DIR=str(tmp_path),
    )
    assert done.stdout == "set()\n", done.stderr


@pytest.mark.parametrize(
    ("change", "same_scores", "same_build"),
    [
        ({"scale": 3, "shift": 0}, True, True),
        ({"exits": [{"layers": 4, "below": -2}]}, False, True),
        ({"exits": [{"layers": 5, "below": -3}]}, False, False),
        ({"weights_sha256": "b"}, False, False),
    ],
)
def test_what_an_adapter_change_invalidates(
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    change: dict[str, object],
    same_scores: bool,
    same_build: bool,
) -> None:
    monkeypatch.setenv("ENGRAMLINT_ADAPTER_DIR", str(tmp_path))
    describe_adapter(tmp_path)
    install("tuned")
    before = models.judge_id("tuned")
    assert (models.calibration("tuned"), models.calibration("stock")) == ((2, -1), (1, 0))
    describe_adapter(tmp_path, **change)
    assert (models.judge_id("tuned") == before, models.is_built("tuned")) == (same_scores, same_build)


def test_a_new_second_reader_keeps_the_first_ones_scores(tmp_path, monkeypatch):
    def ids(**changes):
        second = {"weights_sha256": "b", "above": -1, "factors": [0.5, 0.5], "bias": 0, "known": []}
        describe_adapter(tmp_path, second=second | changes)
        return models.reader_ids()

    monkeypatch.setenv("ENGRAMLINT_ADAPTER_DIR", str(tmp_path))
    describe_adapter(tmp_path)
    alone = models.judge_id()
    assert models.blend() is None
    first, second = ids()
    assert first == alone != second
    assert ids(bias=1, above=0) == (first, second)
    assert [new == old for new, old in zip(ids(weights_sha256="c"), (first, second), strict=True)] == [
        True,
        False,
    ]


def test_files_in_a_subfolder_are_verified_and_counted():
    def nested(folder):
        (folder / "second").mkdir()
        return small(folder / "second")

    store.install(folder := catalog.folder_of("stock"), nested, print)
    assert models.disk_used() == 10 + (folder / store.MANIFEST).stat().st_size
    (folder / "second/weights").write_bytes(b"01234")
    with pytest.raises(ModelError, match="truncated"):
        store.verify(folder)


@pytest.mark.parametrize(
    "change",
    [{"second": {"above": 0}}, {"format": 2}, {"scale": None}, {"exits": [{"layers": 12, "below": 0}]}],
)
def test_bad_adapter(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, change: dict[str, object]) -> None:
    monkeypatch.setenv("ENGRAMLINT_ADAPTER_DIR", str(tmp_path))
    describe_adapter(tmp_path, **change)
    with pytest.raises(ModelError, match="ENGRAMLINT_ADAPTER_DIR"):
        models.judge_id("tuned")


def test_a_missing_model_names_the_command(root: Path) -> None:
    with pytest.raises(ModelError, match="engramlint model pull"):
        models.load_embedder(download=False)
    with pytest.raises(ModelError, match="engramlint model export some/model"):
        models.load_judge("some/model", download=True)
    assert not root.exists()


def test_offline_is_one_line(tmp_path: Path, root: Path) -> None:
    done = python(
        "try: models.pull(['embedder'], progress=len)\nexcept models.ModelError as error: print(error)",
        HF_HUB_OFFLINE="1",
        HF_HUB_CACHE=str(tmp_path / "hub"),
    )
    assert (done.stdout.count("\n"), done.stderr) == (1, "")
    assert "HF_HUB_OFFLINE" in done.stdout
    assert not any(path.is_dir() for path in root.iterdir())


@pytest.mark.parametrize(
    ("file", "content"),
    [("weights", b"01234"), ("weights", b"0123456780"), ("weights", None), ("manifest.json", b"[]")],
)
def test_damage_is_found_and_mended(file: str, content: bytes | None) -> None:
    path = install("embedder") / file
    if content is None:
        path.unlink()
    else:
        path.write_bytes(content)
        os.utime(path, (1, 1))  # The clock may not have ticked since the build.
    with pytest.raises(ModelError, match=rf"{file} is .*engramlint model pull"):
        models.load_embedder(download=False)
    assert store.verify(install("embedder")) == {"precision": "int8"}


def test_a_copy_is_accepted(tmp_path: Path) -> None:
    copy = shutil.copytree(install("stock"), tmp_path / "copy", copy_function=shutil.copyfile)
    assert store.verify(copy) == store.verify(copy) == {"precision": "int8"}


def test_a_killed_build_leaves_no_model(root: Path) -> None:
    python(
        "import os\n"
        "def build(folder): (folder / 'half').touch(); os._exit(9)\n"
        "models.store.install(models.catalog.folder_of('stock'), build, print)"
    )
    assert (root / store.SCRATCH).exists()
    assert not models.is_built("stock")
    assert sorted(path.name for path in install("stock").iterdir()) == ["manifest.json", "weights"]
    assert not (root / store.SCRATCH).exists()


def test_concurrent_builds_run_once() -> None:
    runs = []

    def build(folder: Path) -> store.Facts:
        runs.append(folder)
        return small(folder)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: store.install(catalog.folder_of("stock"), build, print), range(4)))
    assert len(runs) == 1


def test_a_full_disk(root: Path) -> None:
    def build(folder: Path) -> store.Facts:
        small(folder)
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ModelError, match=r"is full.*ENGRAMLINT_MODEL_DIR"):
        store.install(catalog.folder_of("stock"), build, print)
    assert not any(path.is_dir() for path in root.iterdir())


def test_a_folder_that_cannot_be_written(root: Path) -> None:
    root.write_text("a file")
    with pytest.raises(ModelError, match=r"cannot write.*ENGRAMLINT_MODEL_DIR"):
        models.pull(["stock"])


def test_remove_touches_only_models(root: Path) -> None:
    stock, embedder, exported = install("stock"), install("embedder"), install("../some/model")
    (root / "stock-photos").mkdir()
    assert exported.parent == root
    assert models.disk_used() > 30
    assert models.remove("..") == []
    assert models.remove("stock") == [stock]
    assert models.remove() == [embedder, exported]
    assert models.disk_used() == 0
    assert (root / "stock-photos").exists()


def test_removing_a_link_leaves_what_it_leads_to(root: Path, tmp_path: Path) -> None:
    link = install("stock")
    link.symlink_to(link.rename(tmp_path / "elsewhere"))
    assert models.remove("stock") == [link]
    assert store.verify(tmp_path / "elsewhere") and not any(path.is_dir() for path in root.iterdir())


def test_a_build_deletes_only_its_long_unused_forerunners(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def use_adapter(checksum: str) -> None:
        describe_adapter(tmp_path, weights_sha256=checksum)

    monkeypatch.setenv("ENGRAMLINT_ADAPTER_DIR", str(tmp_path))
    builds = {}
    for name in ("abandoned", "recent", "asked for", "pulled"):
        use_adapter(name)
        builds[name] = install("tuned")
    builds |= {name: install(name) for name in ("stock", "some/model")}
    for name, folder in builds.items():
        days = store.UNUSED_DAYS + (-2 if name == "recent" else 2)
        os.utime(folder, (folder.stat().st_mtime - days * 86400,) * 2)
    use_adapter("asked for")
    models.judge_id("tuned")
    use_adapter("pulled")
    models.pull(["tuned"])
    use_adapter("new")
    assert install("tuned").exists() and install("other/model").exists()
    assert [name for name, folder in builds.items() if not folder.exists()] == ["abandoned"]
