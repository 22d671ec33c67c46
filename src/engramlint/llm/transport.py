"""One request to the alias's endpoint, and to no other."""

import math
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from engramlint import __version__
from engramlint.errors import EngramlintError, how_to_install
from engramlint.llm.aliases import Alias

MAX_REPLY_BYTES = 4 * 1024 * 1024
_MAX_ERROR_BYTES = 64 * 1024
_DETAIL_LENGTH = 200
_PASSING = (408, 409, 429)
# The client reads this back from its own request.
_STREAMING_MARK = "x-stainless-raw-response"


class Fault(Exception):
    """Why one attempt gave no answer."""

    def __init__(
        self, kind: str, detail: str = "", *, final: bool = False, wait: float | None = None
    ) -> None:
        self.kind = kind
        self.detail = " ".join(detail.split())[:_DETAIL_LENGTH]
        self.final = final
        """Whether asking again cannot help."""
        self.wait = wait
        """The seconds that the server asked for."""
        super().__init__(f"{kind} ({self.detail})" if self.detail else kind)


class Transport:
    def __init__(self, alias: Alias) -> None:
        try:
            import httpx2
            import openai
        except ImportError:
            raise EngramlintError(f"asking an LLM needs the extra `llm`; {how_to_install('llm')}") from None
        self._alias = alias
        self._key = alias.key()
        # A redirect, or a proxy from the environment, would take the notes to another host.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=False,
            # Which would also ignore SSL_CERT_FILE, and so a company's own certificates.
            verify=httpx2.create_ssl_context() if alias.endpoint.lower().startswith("https:") else True,
            proxy=alias.proxy or None,
            event_hooks={"request": [self._set_headers, self._set_deadline], "response": [_limit_error_body]},
        )
        # The client is never given the key, so its debug log cannot show it.
        self._client = openai.OpenAI(
            base_url=alias.endpoint, api_key="unused", timeout=alias.timeout, max_retries=0, http_client=http
        )

    def _set_headers(self, request: Any) -> None:
        """The client adds credentials from OPENAI_* variables, which are not meant for this endpoint."""
        kept = {name: value for name, value in request.headers.items() if name == _STREAMING_MARK}
        request.headers.clear()
        request.headers.update(
            {
                **kept,
                "Host": request.url.netloc.decode(),
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                "User-Agent": f"engramlint/{__version__}",
                **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            }
        )

    def _set_deadline(self, request: Any) -> None:
        request.extensions["deadline"] = time.monotonic() + self._alias.timeout

    def close(self) -> None:
        self._client.close()

    def without_key(self, text: str, shortest: int = 1) -> str:
        """Servers quote the key in their complaints."""
        return text.replace(self._key, "[key]") if len(self._key) >= shortest else text

    def post(self, body: dict[str, Any]) -> bytes:
        """Raises `Fault`."""
        import httpx2
        import openai

        deadline = time.monotonic() + self._alias.timeout
        late = Fault("time-out", f"no answer within {self._alias.timeout:g} s")
        content = bytearray()
        try:
            with self._client.chat.completions.with_streaming_response.create(
                model=body["model"], messages=body["messages"], extra_body=body
            ) as response:
                # The client's own limit is for each read, which a trickle never reaches.
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise late
                    if len(content) > MAX_REPLY_BYTES:
                        raise Fault("invalid reply", f"it is over {MAX_REPLY_BYTES >> 20} MiB")
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise late from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise Fault("no connection", self.without_key(str(error.__cause__ or error))) from None
        except openai.APIStatusError as error:
            status, headers = error.status_code, error.response.headers
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            raise Fault(
                f"HTTP {status}",
                "redirects are not followed" if status < 400 else self.without_key(str(said or "")),
                final=headers.get("x-should-retry") == "false" or (status < 500 and status not in _PASSING),
                wait=_wait_asked_for(headers),
            ) from None
        return bytes(content)


def _limit_error_body(response: Any) -> None:
    """The client reads an error's body to its end before it raises. The status stands without the rest."""
    import httpx2

    whole, deadline = response.stream, response.request.extensions["deadline"]

    class Start(httpx2.SyncByteStream):
        def __iter__(self) -> Iterator[bytes]:
            size = 0
            for chunk in whole:
                yield chunk
                size += len(chunk)
                if size > _MAX_ERROR_BYTES or time.monotonic() > deadline:
                    return

        def close(self) -> None:
            whole.close()

    if not response.is_success:
        response.stream = Start()


def _wait_asked_for(headers: Mapping[str, str]) -> float | None:
    """The client's own order: OpenAI and Azure give the exact wait in a header of their own."""
    milliseconds = retry_after(headers.get("retry-after-ms", ""))
    return retry_after(headers.get("retry-after", "")) if milliseconds is None else milliseconds / 1000


def retry_after(header: str) -> float | None:
    """The header gives seconds or a date."""
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(0.0, seconds) if math.isfinite(seconds) else None
