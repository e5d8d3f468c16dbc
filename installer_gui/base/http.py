"""Our HTTP client, set up to trust and route as uv does."""

import os
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import httpcore
import httpx
import truststore
from msgspec import Struct

from installer_gui.base.certificates import has_system_certificates
from installer_gui.base.errors import Refusal
from installer_gui.base.events import CancelToken
from installer_gui.base.files import children
from installer_gui.base.network_errors import bad_status, host_of, unreachable
from installer_gui.base.proxies import proxies, proxy_for
from installer_gui.base.text import without_credentials

REQUEST_ERRORS = (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, UnicodeError)
UNCOMPRESSED = {"Accept-Encoding": "identity"}
_TIMEOUT = httpx.Timeout(15, connect=10)
# httpcore reads 64 kB at a time, and on a fast link the cost of each read is the limit.
httpcore.HTTP11Connection.READ_NUM_BYTES = 1 << 20
_RETRY_PAUSES = (0.3, 1.0)
# S3 answers 403 for a file that it does not have.
ABSENT = (403, 404, 410)
_NO_SUCH_METHOD_OR_RANGE = (405, 416, 501)


class Reply(Struct, frozen=True):
    """`url` is the address after redirects. `body` is None if it was longer than asked for."""

    status: int
    url: str
    headers: Mapping[str, str]
    body: bytes | None


class Http:
    def __init__(self, client: httpx.Client, cancel: CancelToken) -> None:
        self._client = client
        self._logins: dict[tuple[str, bytes], httpx.BasicAuth] = {}
        self.cancel = cancel

    def ask(
        self,
        url: str,
        *,
        max_bytes: int,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """A success or a plain "not here". Anything else is tried again and then raised."""
        pauses = iter(_RETRY_PAUSES)
        while True:
            self.cancel.check()
            try:
                reply = self._ask_once(method, url, headers, max_bytes)
            except REQUEST_ERRORS as error:
                failure = unreachable(host_of(url), f"{url}: {error!r}")
                passing = failure.code == "network" and not isinstance(error, httpx.ConnectTimeout)
            else:
                if reply.status < 300 or reply.status in (*ABSENT, *_NO_SUCH_METHOD_OR_RANGE):
                    return reply
                failure = bad_status(url, reply.status)
                passing = is_passing(reply.status)
            if not passing or (pause := next(pauses, None)) is None:
                raise failure
            time.sleep(pause)

    def stream(
        self, method: str, url: str, headers: Mapping[str, str] | None
    ) -> AbstractContextManager[httpx.Response]:
        """One try, which may raise any of `REQUEST_ERRORS`."""
        address = httpx.URL(url)
        origin = (address.scheme, address.netloc)
        # Links on a page do not repeat the login of the index that they belong to.
        if address.userinfo:
            self._logins[origin] = httpx.BasicAuth(address.username, address.password)
        return self._client.stream(method, address, headers=headers, auth=self._logins.get(origin))

    def _ask_once(
        self, method: str, url: str, headers: Mapping[str, str] | None, max_bytes: int
    ) -> Reply:
        with self.stream(method, url, headers) as response:
            body = _read(response, max_bytes) if method == "GET" else response.read()
            final = without_credentials(str(response.url))
            return Reply(response.status_code, final, response.headers, body)


def is_passing(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def _read(response: httpx.Response, max_bytes: int) -> bytes | None:
    length = response.headers.get("content-length", "")
    if length.isdecimal() and int(length) > max_bytes:
        return None
    body = bytearray()
    for block in response.iter_bytes():
        body += block
        if len(body) > max_bytes:
            return None
    return bytes(body)


def _certificates() -> ssl.SSLContext:
    """The system's store, unless the variables that uv obeys name another."""
    file, folders = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR", "")
    if not file and not folders:
        if has_system_certificates():
            return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.create_ssl_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # uv reads every file in these folders; OpenSSL would find only those named by their hash.
    paths = (path for name in folders.split(os.pathsep) if name for path in children(Path(name)))
    for path in {Path(os.path.realpath(path)) for path in paths}:
        with suppress(OSError):
            if path.is_file():
                context.load_verify_locations(path)
    try:
        if file:
            context.load_verify_locations(file)
    except OSError as error:
        raise Refusal(
            "certificate-setting",
            f"SSL_CERT_FILE names {file}, which holds no certificate that we can read.",
            hint="Correct or remove that variable.",
        ) from error
    return context


class _Router(httpx.BaseTransport):
    """httpx's own reading of the proxy variables rejects common ones, such as IPv6 ranges."""

    def __init__(self, routes: dict[str, str]) -> None:
        self._routes = routes
        self._transports: dict[str | None, httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url.scheme, request.url.host, self._routes)
        with self._lock:
            if proxy not in self._transports:
                self._transports[proxy] = self._open(proxy)
        return self._transports[proxy].handle_request(request)

    def _open(self, proxy: str | None) -> httpx.HTTPTransport:
        try:
            return httpx.HTTPTransport(verify=_certificates(), proxy=proxy)
        except (ValueError, httpx.InvalidURL) as error:
            raise Refusal(
                "proxy-setting",
                without_credentials(f"The proxy {proxy} can't be used."),
                hint="Give it as http://HOST:PORT or socks5://HOST:PORT. Check HTTPS_PROXY and "
                "ALL_PROXY.",
            ) from error

    def close(self) -> None:
        with self._lock:
            for transport in self._transports.values():
                transport.close()


@contextmanager
def open_http(proxy: str | None, cancel: CancelToken) -> Iterator[Http]:
    router = _Router(proxies(proxy))
    with httpx.Client(transport=router, timeout=_TIMEOUT, follow_redirects=True) as client:
        yield Http(client, cancel)
