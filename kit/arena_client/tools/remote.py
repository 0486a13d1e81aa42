"""The arena's REST API, with every way of failing put into one line."""

from __future__ import annotations

import http.client
import json
import re
import secrets
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

from arena_client.console import ToolError
from arena_client.limits import MIB
from arena_client.screen.findings import printable
from arena_client.tools.credentials import Token

API = "/api/v1"
CALL_SECONDS, UPLOAD_SECONDS = 30, 330
FIRST_POLL_SECONDS, SLOWEST_POLL_SECONDS, OUTAGE_SECONDS = 0.1, 2.0, 120
LONGEST_ANSWER = 8 * MIB


class Outage(ToolError):
    """Asking again later may work."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token to the new address too."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def site_address(text: str) -> str:
    """People paste the address with a slash, or the API's path, at its end."""
    url = text.strip().strip("\"'").rstrip("/").removesuffix(API)
    try:
        parts = urllib.parse.urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or re.search(r"[^!-~]|[@?#]", url):
        raise ToolError(f"{printable(text)!r} is not an arena's address, such as https://arena.example.edu.")
    return url


def current_kit_version(url: str, seconds: float) -> str | None:
    """None if the arena doesn't say, which is no reason to stop."""
    try:
        answer = _fetch(url, urllib.request.Request(f"{url}/kit/version"), seconds)
    except ToolError:
        return None
    version = answer.decode("ascii", "replace").strip()
    return version if re.fullmatch(r"\d[\w.+-]{0,80}", version) else None


class Remote:
    def __init__(self, url: str, token: Token) -> None:
        self._url = url
        self._token = token

    def get(self, path: str) -> dict[str, Any]:
        return self._call(path, None, {}, CALL_SECONDS)

    def post(self, path: str) -> dict[str, Any]:
        return self._call(path, b"", {}, CALL_SECONDS)

    def upload(self, filename: str, data: bytes) -> dict[str, Any]:
        boundary = secrets.token_hex(16)
        name = re.sub(r'["\\;\x00-\x1f]', "_", filename)
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        )
        body = head.encode("utf-8", "replace") + data + f"\r\n--{boundary}--\r\n".encode()
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self._call("submissions", body, headers, UPLOAD_SECONDS)

    def watch(self, path: str) -> Iterator[dict[str, Any]]:
        """The answers at `path`, without end. A brief outage is waited out."""
        pause = FIRST_POLL_SECONDS
        down_since = None
        while True:
            try:
                yield self.get(path)
                down_since = None
            except Outage as outage:
                if down_since is None:
                    down_since = time.monotonic()
                    print("The arena is not answering; waiting for it...")
                elif time.monotonic() - down_since > OUTAGE_SECONDS:
                    raise ToolError(f"{outage} The result will be at {self._url}{API}/{path}.") from None
            time.sleep(pause)
            pause = min(pause * 1.5, SLOWEST_POLL_SECONDS)

    def _call(self, path: str, body: bytes | None, headers: dict[str, str], seconds: float) -> dict[str, Any]:
        headers = {**headers, "Authorization": f"Bearer {self._token.text}", "Accept": "application/json"}
        request = urllib.request.Request(f"{self._url}{API}/{path}", body, headers)
        answer = _json_object(_fetch(self._url, request, seconds, self._token.origin))
        if answer is None:
            raise Outage(f"{self._url} did not answer in JSON; check the address, and any network sign-in.")
        return answer


def _fetch(url: str, request: urllib.request.Request, seconds: float, token_origin: str = "") -> bytes:
    try:
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=seconds) as response:
                return bytes(response.read(LONGEST_ANSWER))
        except urllib.error.HTTPError as refusal:
            with refusal:
                raise _refused(url, refusal, token_origin) from None
    except urllib.error.URLError as error:
        raise _unreachable(url, error.reason) from None
    except (OSError, http.client.HTTPException, UnicodeError) as error:
        raise _unreachable(url, error) from None


def _refused(url: str, refusal: urllib.error.HTTPError, token_origin: str) -> ToolError:
    status = refusal.code
    if 300 <= status < 400:
        target = printable(refusal.headers.get("Location", "another address"), 200)
        return ToolError(f"{url} redirects to {target}; if you trust it, give that site's address as --url.")
    detail = (_json_object(refusal.read(LONGEST_ANSWER)) or {}).get("detail")
    if not isinstance(detail, str):
        advice = "try again in a moment" if status >= 500 else "check the address"
        message = f"{url} answered with HTTP {status}, and not as an arena does; {advice}."
    elif status == 401:
        message = f"The arena refused the token from {token_origin}: {printable(detail)}"
    else:
        message = f"The arena {'failed' if status >= 500 else 'refused'}: {printable(detail, 2000)}"
    return Outage(message) if status >= 500 else ToolError(message)


def _unreachable(url: str, cause: object) -> ToolError:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ToolError(
            f"The certificate of {url} cannot be trusted ({cause.verify_message}); tell staff, or on macOS "
            "run Python's Install Certificates.command."
        )
    if isinstance(cause, ssl.SSLError):
        return Outage(f"There is no secure connection to {url} ({cause.reason}); check the address.")
    words = printable(str(getattr(cause, "strerror", None) or cause), 200)
    return Outage(f"There is no connection to {url} ({words}); check the address and your network.")


def _json_object(data: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
