import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from meaning.conftest import judge as judge

from engramlint.llm import client


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        server.requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
        reply = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        reply = reply(self, body) if callable(reply) else reply
        if reply is None:
            return
        status, headers, content = reply if isinstance(reply, tuple) else server.saying(json.dumps(reply))
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """A chat API on loopback. It gives the replies of its script in turn, and then the last one again.

    A reply is the model's JSON answer, a (status, headers, body), or a function that returns either.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests = [{"records": []}], []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @staticmethod
    def saying(content, finish_reason="stop", **message):
        choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
        return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 70, "completion_tokens": 9}}

    @property
    def prompts(self):
        return [request["body"]["messages"][-1]["content"] for request in self.requests]

    def handle_error(self, *_):
        """A client that gave up."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are not taken."""
    asked = []
    monkeypatch.setattr(client, "sleep", asked.append)
    return asked


@pytest.fixture
def endpoint(monkeypatch, waits):
    """The user's alias `local` names it."""
    with Endpoint() as server:
        monkeypatch.setenv("ENGRAMLINT_MODELS_LOCAL_ENDPOINT", server.url)
        monkeypatch.setenv("ENGRAMLINT_MODELS_LOCAL_MODEL", "tiny")
        yield server


@pytest.fixture
def bystander():
    """A second server of ours, which no alias names."""
    with Endpoint() as server:
        yield server
