"""Optional TLS: a server's certificate, and what a client trusts."""

import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from planproof_core.errors import BadInput

AUTHORITY_VARIABLE = "PLANPROOF_TLS_CA"
NAME_VARIABLE = "PLANPROOF_TLS_NAME"
_SYSTEM = "system"

# Where this process itself listens without TLS. Embedded services are reached in plain whatever the environment says.
own_plain_addresses: set[str] = set()


@dataclass(frozen=True)
class Identity:
    """PEM files."""

    certificate: Path
    key: Path

    def credentials(self) -> grpc.ServerCredentials:
        """The files are read again for each new connection, so a renewed certificate needs no restart."""
        served = self._checked_pair()

        def renewed() -> Any:
            """None keeps the certificate that is in use."""
            nonlocal served
            try:
                if (_read(self.key), _read(self.certificate)) == served:
                    return None
                served = self._checked_pair()
            except BadInput:  # a renewal that has written one file and not yet the other
                return None
            return grpc.ssl_server_certificate_configuration([served])

        return grpc.dynamic_ssl_server_credentials(grpc.ssl_server_certificate_configuration([served]), renewed)

    def _checked_pair(self) -> tuple[bytes, bytes]:
        certificate, key = _read(self.certificate), _read(self.key)
        try:  # gRPC would only say that it cannot listen
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.certificate, self.key, password="")
        except OSError:
            raise BadInput(
                f"{self.certificate} and {self.key} should be a PEM certificate and its own key, with no passphrase."
            ) from None
        return key, certificate


def authority_for(address: str) -> str:
    """The value of PLANPROOF_TLS_CA for a client of `address`. Empty for no TLS."""
    return "" if address in own_plain_addresses else os.environ.get(AUTHORITY_VARIABLE, "").strip()


def open_channel(address: str, options: list[tuple[str, object]]) -> grpc.Channel:
    if not (authority := authority_for(address)):
        return grpc.insecure_channel(address, options)
    if name := os.environ.get(NAME_VARIABLE, "").strip():
        options = [*options, ("grpc.ssl_target_name_override", name)]
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(_roots(authority)), options)


def _roots(authority: str) -> bytes | None:
    if authority == _SYSTEM:
        bundle = ssl.get_default_verify_paths().cafile
        return _read(Path(bundle)) if bundle else None  # gRPC brings the public authorities
    roots = _read(Path(authority))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(authority)
    except ssl.SSLError:
        raise BadInput(f"{AUTHORITY_VARIABLE} names {authority}, which holds no PEM certificate.") from None
    return roots


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path} for TLS: {error.strerror}.") from None
