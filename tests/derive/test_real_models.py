"""The example with the real judge, and the protocol with a real llama-server. Neither measures accuracy."""

import http.client
import os
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from derive.samples import FIRED, NEVER, derive, kiln, last_run, note, records
from support import missing

from engramlint.llm.aliases import Alias
from engramlint.llm.client import Client, LlmError

pytestmark = pytest.mark.model

KEY = "made-up-key-0123456789"
TINY = """\
sources: {new: {kind: changes}}
model: local
tasks:
  - use: llm
    prompt: "Which is about Mondays? {{ new }}"
    max_output_tokens: 80
    output_schema:
      properties:
        records:
          type: array
          minItems: 1
          maxItems: 1
          items:
            type: object
            properties:
              citations: {type: array, items: {enum: [S1, S2]}, minItems: 1, maxItems: 1}
              text: {type: string, maxLength: 20}
            required: [citations, text]
            additionalProperties: false
      required: [records]
      additionalProperties: false
emit: {collection: remarks, type: contradiction}
"""


def test_the_example_runs_with_no_server(vault):
    rows = derive(vault.copy("examples/derivations"))
    assert [row["name"] for row in rows] == ["contradiction", "duplicates", "supports"]

    def cited(kind):
        return [{line["quote"] for line in record["lines"]} for record in records(vault, "--type", kind)]

    assert cited("contradiction") == [
        {
            "Deliver the Northstar beta by September 30",
            "The Northstar beta moved to Q1 and will not ship in September",
        }
    ]
    assert [{quote[:15] for quote in pair} for pair in cited("duplicates")] == [{"Support tickets"}]
    assert [all("PostgreSQL" in quote for quote in pair) for pair in cited("supports")] == [True]
    assert len(vault.findings("--select", "D001")) == 2
    assert "two dates for one delivery" in vault.run("derive", "--dry-run", "contradiction-llm").out


def is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200


@pytest.fixture(scope="module")
def llama_url(tmp_path_factory):
    folder = Path(
        os.environ.get("ENGRAMLINT_TEST_LLAMA") or missing('export ENGRAMLINT_TEST_LLAMA="$(.ci/llama)"')
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("llama") / "log"
    flags = (
        f"--host 127.0.0.1 --port {port} --api-key {KEY} --ctx-size 2048 --parallel 1 --threads 1 --offline"
    )
    command = [folder / "llama-server", "--model", folder / "model.gguf", *flags.split()]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture
def llama(llama_url, monkeypatch):
    for key, value in {"ENDPOINT": llama_url, "MODEL": "smollm2", "KEY_ENV": "LLAMA_KEY"}.items():
        monkeypatch.setenv(f"ENGRAMLINT_MODELS_LOCAL_{key}", value)
    monkeypatch.setenv("LLAMA_KEY", KEY)
    return Alias("local", llama_url, "smollm2", "LLAMA_KEY", attempts=1)


def test_a_derivation_gets_a_record_from_llama_server(vault, llama):
    kiln(vault, TINY).write({".engramlint/collections/remarks.yaml": "schema: {required: [text]}"})
    derive(vault)
    (finding,) = vault.findings("--select", "D001")
    assert finding["quote"] in (FIRED, NEVER)
    assert all(count > 0 for count in last_run(vault)["usage"].values())


def test_llama_server_takes_the_schema_that_is_made_from_a_collection(vault, llama, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_MODELS_LOCAL_ATTEMPTS", "1")
    text = (
        TINY.partition("    output_schema")[0].replace("80", "2") + "emit: {collection: relations, type: a}"
    )
    assert "1 attempt: truncated reply" in kiln(vault, text).run("derive").err


def test_llama_server_gives_a_second_opinion(vault, llama, judge, monkeypatch):
    monkeypatch.setenv("ENGRAMLINT_EVOLVE_SECOND_OPINION", "local")
    assert vault.write({"a.md": note("Days", FIRED), "b.md": note("Rest", NEVER)}).run("scan").status == 0
    (opinion,) = vault.run("opinions", "--format", "json").json["opinions"]
    assert opinion["verdict"] in ("contradiction", "compatible")
    assert len(vault.findings("--select", "V302")) == (opinion["verdict"] == "contradiction")


@pytest.mark.parametrize(
    ("key", "prompt", "message"), [("wrong", "Hi", "HTTP 401"), (KEY, "word " * 3000, "HTTP 400 .*context")]
)
def test_llama_servers_complaints_are_passed_on(llama, monkeypatch, key, prompt, message):
    monkeypatch.setenv("LLAMA_KEY", key)
    with closing(Client(llama, None)) as client, pytest.raises(LlmError, match=message):
        client.ask(prompt, {"type": "object"}, 2)
