"""A G-Node deposit's zip, from a server that may be down, slow or cut off."""

import json
import time
import zipfile
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3.util import Retry

from corrnet.errors import InputError, tell
from corrnet.io.deposit.unpack import require_checksum, require_space
from corrnet.io.output import checksum, write_text
from corrnet.settings import Deposit

BACKOFF_SECONDS = 2.0
CHUNK_BYTES = 2**16
SPACE_CHECK_CHUNKS = 256
TEMPORARY = (408, 429, 500, 502, 503, 504)
BY_HAND = "download the zip in a browser and set `deposit.path` to it"


class _Interrupted(Exception):
    """A failure that another attempt may get past."""


def zip_address(deposit: Deposit) -> str:
    """Where G-Node keeps the zip of a DOI."""
    return f"{deposit.address.rstrip('/')}/{deposit.doi}/{str(deposit.doi).replace('/', '_')}.zip"


def download(deposit: Deposit, target: Path) -> str:
    """Fetch the zip, which appears at `target` only when it is whole, and return its SHA-256."""
    address, transfer = zip_address(deposit), _Transfer(target)
    tell(f"Downloading {address}")
    retry = Retry(
        deposit.attempts - 1,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=TEMPORARY,
        raise_on_status=False,
        respect_retry_after_header=False,  # an outage page may ask for hours, unseen by the user
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        # Ranges count the bytes that are sent, so those must be the file's own.
        session.headers["Accept-Encoding"] = "identity"
        session.headers["User-Agent"] = f"corrnet/{version('corrnet')}"
        # urllib3 retries until a response begins; what breaks after that is retried here.
        failures, furthest = 0, transfer.size
        while True:
            try:
                transfer.attempt(session, address, deposit.timeout)
                break
            except _Interrupted as cause:
                failures = 1 if transfer.size > furthest else failures + 1
                furthest = max(furthest, transfer.size)
                if failures >= deposit.attempts:
                    raise InputError(
                        f"{address}: {cause}. Run the same command again later, or {BY_HAND}."
                    ) from None
                time.sleep(min(BACKOFF_SECONDS * 2 ** (failures - 1), Retry.DEFAULT_BACKOFF_MAX))
    found = checksum([transfer.part])
    try:
        require_checksum(address, found, deposit.sha256)
        transfer.part.replace(target)
    finally:
        transfer.discard()
    return found


class _Transfer:
    """The bytes so far, and which version of the file they belong to."""

    def __init__(self, target: Path) -> None:
        self.part = target.with_name(f"{target.name}.part")
        self.record = target.with_name(f"{target.name}.part.json")

    @property
    def size(self) -> int:
        return self.part.stat().st_size if self.part.exists() else 0

    def discard(self) -> None:
        self.part.unlink(missing_ok=True)
        self.record.unlink(missing_ok=True)

    def attempt(self, session: requests.Session, address: str, timeout: float) -> None:
        """Complete the file, or raise."""
        validator, total = json.loads(self.record.read_bytes()) if self.record.exists() else ("", 0)
        start = self.size if validator and self.size < total else 0
        headers = {"Range": f"bytes={start}-", "If-Range": validator} if start else {}
        with _get(session, address, headers, timeout) as response:
            if response.status_code == 200:
                length = response.headers.get("Content-Length", "")
                start, total = 0, int(length) if length.isdecimal() else 0
            elif not (
                start
                and response.status_code == 206
                and response.headers.get("Content-Range") == f"bytes {start}-{total - 1}/{total}"
                and _validator(response) == validator
            ):
                self.discard()
                if start:
                    return self.attempt(session, address, timeout)
                raise _Interrupted("the server sent a part of the file when asked for all of it")
            try:
                self._receive(response, start, total)
            except requests.RequestException:
                raise self._cut(total) from None
        if self.size < total:
            raise self._cut(total)
        if not zipfile.is_zipfile(self.part):  # the only sign of a cut, if no length was announced
            self.discard()
            raise _Interrupted("the transfer was cut or damaged: the zip's directory is missing")

    def _receive(self, response: requests.Response, start: int, total: int) -> None:
        chunks = response.iter_content(CHUNK_BYTES)
        first = next(chunks, b"")
        if not start and not first.startswith(b"PK"):
            raise _Interrupted(
                f"the server sent an error page in place of the zip; it begins {first[:80]!r}"
            )
        if not start:
            self.discard()
        # G-Node's zips are not compressed, so unpacking takes as much again.
        require_space(self.part.parent, 2 * total - start, "to download and unpack the deposit")
        write_text(json.dumps([_validator(response), total]), self.record)
        progress = tqdm(total=total or None, initial=start, unit="B", unit_scale=True)
        with self.part.open("ab") as file, progress:
            for number, chunk in enumerate(chain([first], chunks)):
                if not total and not number % SPACE_CHECK_CHUNKS:
                    require_space(self.part.parent, file.tell(), "to unpack what has arrived")
                progress.update(file.write(chunk))

    def _cut(self, total: int) -> _Interrupted:
        of = f" of {total:,}" if total else ""
        return _Interrupted(f"the transfer was cut after {self.size:,}{of} bytes, which are kept")


def _get(
    session: requests.Session, address: str, headers: dict[str, str], timeout: float
) -> requests.Response:
    try:
        response = session.get(address, headers=headers, stream=True, timeout=timeout)
    except requests.RequestException as error:
        reason = getattr(error.args[0], "reason", error) if error.args else error
        raise InputError(
            f"{address}: the server cannot be reached ({reason}). Check the connection and any "
            f"proxy and run the same command again, or {BY_HAND}."
        ) from None
    if (status := response.status_code) in (200, 206, 416):
        return response
    response.close()
    if status in TEMPORARY:
        cause = "is down or overloaded", "Run the same command again later"
    elif status in (401, 403):
        cause = "refuses this program or network", "Try from another network"
    else:
        cause = "has no such deposit", "Check `deposit.doi` and `deposit.address`"
    raise InputError(f"{address}: the server {cause[0]} (HTTP {status}). {cause[1]}, or {BY_HAND}.")


def _validator(response: requests.Response) -> str:
    """What names this version of the file. `If-Range` takes no weak ETag."""
    tag = response.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified", "")
