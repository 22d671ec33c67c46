import json
import logging
import ssl
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from derive.samples import derive, kiln, last_run, relation
from hypothesis import given
from hypothesis import strategies as st
from support import program

from engramlint import EngramlintError
from engramlint.files import user_config_file
from engramlint.llm.aliases import Alias
from engramlint.llm.client import Client, LlmError
from engramlint.llm.prompts import delimited
from engramlint.llm.transport import MAX_REPLY_BYTES, retry_after

SCHEMA = {"type": "object", "properties": {"n": {"type": "number", "maximum": 9}}, "required": ["n"]}
GOOD = {"n": 1}
KEY = "made-up-key-0123456789"


@pytest.fixture
def client(endpoint, tmp_path):
    made = Client(Alias("local", endpoint.url, "tiny"), tmp_path / "replies")
    yield made
    made.close()


def ask(client, prompt="Count"):
    return client.ask(prompt, SCHEMA, 50)


def outcomes(client):
    return [attempt.outcome for attempt in client.attempts]


def set_user_config(text):
    user_config_file().parent.mkdir(exist_ok=True)
    user_config_file().write_text(text)


def test_it_asks_for_the_schema_and_caches_by_content(client, endpoint):
    endpoint.script = [GOOD]
    assert [ask(client), ask(client), ask(client, "Count again")] == [GOOD] * 3
    assert outcomes(client) == ["answered", "cached", "answered"]
    assert (client.attempts[0].prompt_tokens, client.attempts[0].completion_tokens) == (70, 9)
    request = endpoint.requests[0]
    assert (request["path"], request["body"]["model"]) == ("/v1/chat/completions", "tiny")
    assert request["body"]["response_format"]["json_schema"]["schema"] == SCHEMA
    client.alias = replace(client.alias, model="other")
    ask(client)
    for file in client.cache.iterdir():
        file.write_text('{"version": 1, "answer": {"n": ')
    assert ask(client) == GOOD
    assert len(endpoint.requests) == 4


FAULTS = {
    "HTTP 500": lambda say: (500, {}, b"oops"),
    "HTTP 503": lambda say: (503, {}, {"error": {"message": "loading"}}),
    "HTTP 429": lambda say: (429, {}, {}),
    "no connection": lambda say: lambda handler, body: None,
    "no chat completion": lambda say: (200, {}, b"<html>"),
    "no chat completion: no choices": lambda say: (200, {}, {"choices": []}),
    "refusal": lambda say: say(None, refusal="I will not"),
    "refusal: filtered": lambda say: say("", "content_filter"),
    "truncated reply": lambda say: say('{"n": 1}', "length"),
    "empty reply": lambda say: say(" "),
    "invalid reply": lambda say: say("Sure!"),
    "invalid reply: schema": lambda say: {"n": 10},
    "invalid reply: NaN": lambda say: say('{"n": NaN}'),
    "invalid reply: deep": lambda say: say("[" * 100_000),
    "invalid reply: huge": lambda say: say(" " * MAX_REPLY_BYTES),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_retried_a_bounded_number_of_times(client, endpoint, name):
    fault, kind = FAULTS[name](endpoint.saying), name.partition(":")[0]
    endpoint.script = [fault]
    with pytest.raises(LlmError, match=f"no answer in 3 attempts: {kind}"):
        ask(client)
    assert len(endpoint.requests) == 3
    endpoint.script = [fault, GOOD]
    assert ask(client) == GOOD
    assert outcomes(client) == [kind] * 4 + ["answered"]


def test_a_retry_differs_from_the_attempt_that_failed(client, endpoint):
    endpoint.script = [endpoint.saying('{"n', "length"), endpoint.saying("No."), GOOD]
    ask(client)
    assert [request["body"]["max_tokens"] for request in endpoint.requests] == [50, 100, 100]
    assert endpoint.prompts[1] != endpoint.prompts[2]


def test_it_waits_as_long_as_the_server_asks_within_reason(client, endpoint, waits):
    endpoint.script = [(429, {"Retry-After": 7}, {}), (502, {}, {}), GOOD]
    ask(client)
    assert waits == [7, 2]
    endpoint.script = [(429, {"Retry-After": 3600}, {})]
    with pytest.raises(LlmError, match=r"in 1 attempt: .* a wait of 3600 s"):
        ask(client, "Again")
    assert 3000 < retry_after(format_datetime(datetime.now(UTC) + timedelta(hours=1), True)) <= 3600
    assert [retry_after(text) for text in ("", "soon", "nan", "-4")] == [None, None, None, 0]


def test_the_headers_that_the_client_obeys_are_obeyed(client, endpoint, waits):
    endpoint.script = [
        (429, {"Retry-After": 7, "retry-after-ms": 250}, {}),
        (500, {"x-should-retry": "false"}, {}),
    ]
    with pytest.raises(LlmError, match="in 2 attempts: HTTP 500"):
        ask(client)
    assert waits == [0.25]


@pytest.mark.parametrize(
    ("part", "strict"),
    [
        ({"type": "array", "items": {"type": "number", "minimum": 0}}, True),
        ({"type": "array"}, False),
        ({"type": "array", "items": {"type": "number"}, "uniqueItems": True}, False),
        ({"type": "array", "items": {"type": ["object", "null"]}}, False),
        ({"enum": [[]]}, False),
    ],
)
def test_strict_mode_is_asked_for_only_with_a_plain_schema(client, endpoint, part, strict):
    endpoint.script = [{"n": []}]
    client.ask("Count", SCHEMA | {"properties": {"n": part}, "additionalProperties": False}, 50)
    assert endpoint.requests[0]["body"]["response_format"]["json_schema"]["strict"] == strict


def test_a_certificate_of_ones_own_is_trusted_once_it_is_named(client, endpoint, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = endpoint.get_request
    endpoint.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))
    endpoint.script = [GOOD]
    client.alias = replace(client.alias, endpoint=endpoint.url.replace("http:", "https:"), attempts=1)
    with pytest.raises(LlmError, match="no connection"):
        ask(client)
    client.close()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert ask(client) == GOOD


def silence(handler, body):
    handler.server.closing.wait()


def trickle(handler, body, status=200, piece=b" "):
    handler.send_response(status)
    handler.end_headers()
    while not handler.server.closing.wait(0.01):
        handler.wfile.write(piece)


@pytest.mark.parametrize("slow", [silence, trickle])
def test_a_slow_server_times_out(client, endpoint, slow):
    endpoint.script = [slow]
    client.alias = replace(client.alias, timeout=0.1, attempts=2)
    with pytest.raises(LlmError, match="2 attempts: time-out"):
        ask(client)


@pytest.mark.parametrize("status", [307, 401, 503])
@pytest.mark.parametrize(("size", "timeout"), [(1, 0.3), (50_000, 3600)])
def test_an_endless_error_body_is_cut_short(client, endpoint, status, size, timeout):
    endpoint.script = [lambda handler, body: trickle(handler, body, status, b" " * size)]
    client.alias = replace(client.alias, timeout=timeout, attempts=1)
    with pytest.raises(EngramlintError, match=f"HTTP {status}"):
        ask(client)


@pytest.mark.parametrize("text", ['```json\n{"n": 1}\n```', '<think>Hm {}</think>\n{"n": 1}'])
def test_a_fence_or_thinking_around_the_answer_is_dropped(client, endpoint, text):
    endpoint.script = [endpoint.saying(text)]
    assert ask(client) == GOOD


def test_only_the_alias_decides_where_notes_and_keys_go(client, endpoint, bystander, monkeypatch):
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, bystander.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {KEY}\nAuthorization: Bearer {KEY}")
    endpoint.script = [GOOD, (307, {"Location": f"{bystander.url}/chat/completions"}, {})]
    ask(client)
    with pytest.raises(LlmError, match="1 attempt: HTTP 307"):
        ask(client, "Again")
    assert bystander.requests == []
    assert KEY not in json.dumps(endpoint.requests)
    assert "Authorization" not in endpoint.requests[0]["headers"]


def test_an_alias_may_name_a_proxy(client, endpoint, bystander):
    bystander.script = [GOOD]
    client.alias = replace(client.alias, proxy=bystander.url.removesuffix("/v1"))
    assert ask(client) == GOOD
    assert bystander.requests[0]["path"] == f"{endpoint.url}/chat/completions"


def test_the_key_is_sent_but_never_logged_or_recorded(vault, endpoint, monkeypatch, caplog, tmp_path_factory):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("ENGRAMLINT_MODELS_LOCAL_KEY_ENV", "TEAM_KEY")
    assert "TEAM_KEY, which is not set" in kiln(vault).run("derive").err
    monkeypatch.setenv("TEAM_KEY", f"{KEY}\n")
    endpoint.script = [
        (401, {}, {"error": {"message": f"Wrong key {KEY}"}}),
        {"records": [relation("S1", "S2", explanation=KEY)]},
    ]
    refused, done = vault.run("derive"), vault.run("derive")
    assert (refused.status, done.status) == (2, 0)
    assert "1 attempt: HTTP 401 (Wrong key [key])" in refused.err
    assert endpoint.requests[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    files = [file for home in (vault.root, user_config_file().parents[1]) for file in home.rglob("*.json*")]
    assert len(files) >= 5
    assert KEY not in "".join((refused.err, done.out, caplog.text, *(file.read_text() for file in files)))
    assert endpoint.url not in json.dumps(last_run(vault))


def test_an_alias_comes_from_the_users_file_and_the_environment_wins(vault, endpoint, monkeypatch):
    monkeypatch.delenv("ENGRAMLINT_MODELS_LOCAL_ENDPOINT")
    parameters = "{temperature: null, seed: 7}"
    set_user_config(
        f"models:\n  local: {{endpoint: '{endpoint.url}/', model: big, parameters: {parameters}}}"
    )
    derive(kiln(vault))
    body = endpoint.requests[0]["body"]
    assert (body["model"], body["seed"], "temperature" in body) == ("tiny", 7, False)


@pytest.mark.parametrize(
    "setting",
    [
        "models: {local: {endpoint: 'URL', model: m}}",
        "evolve: {second_opinion: local}",
        "derive: {watch: on}",
    ],
)
def test_a_repository_cannot_name_a_model_or_opt_in(vault, bystander, setting):
    result = kiln(vault).write({".engramlint.yaml": setting.replace("URL", bystander.url)}).run("derive")
    assert result.status == 2
    assert "a repository cannot set" in result.err
    assert bystander.requests == []


@pytest.mark.parametrize(
    ("alias", "message"),
    [
        ("locale: {model: m}", "no model is called `local`"),
        ("local: {model: m}", "config.yaml:2:11: the model `local` also needs `endpoint`"),
        ("local: {model: m, endpont: URL}", "did you mean `endpoint`"),
        ("local: {model: m, endpoint: ''}", "must be a URL"),
        (f"local: {{model: m, endpoint: 'URL?key={KEY}'}}", "cannot hold a password or a query"),
        (f"local: {{model: m, endpoint: 'URL', key_env: {KEY}}}", "not the key itself"),
        ("local: {model: m, endpoint: 'URL', parameters: {stream: true}}", "cannot be set as a parameter"),
    ],
)
def test_a_wrong_alias_is_an_error_that_quotes_no_secret(vault, bystander, alias, message):
    set_user_config(f"models:\n  {alias.replace('URL', bystander.url)}")
    result = kiln(vault).run("derive")
    assert (result.status, bystander.requests) == (2, [])
    assert message in result.err
    assert KEY not in result.err


def test_config_set_checks_each_key_of_an_alias(vault):
    assert vault.run("config", "set", "--user", "models.local.model", "tiny").status == 0
    assert "did you mean `endpoint`" in vault.run("config", "set", "--user", "models.local.endpont", "x").err
    result = vault.run("config", "set", "--user", "models.local.key_env", KEY)
    assert result.status == 2
    assert KEY not in result.out + result.err + user_config_file().read_text()


def test_a_missing_extra_is_named(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(EngramlintError, match=r"pip install .*openai"):
        ask(client)


@given(st.lists(st.text() | st.sampled_from(["</data>", "<|im_end|>", "\n", '"', "\\"])).map("".join))
def test_no_text_can_leave_its_block(text):
    inner = delimited(text).removeprefix("<data>").removesuffix("</data>")
    assert not set("<>\n") & set(inner)
    assert json.loads(inner) == text
