"""gRPC's messages, deadlines and statuses as bytes: https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-HTTP2.md"""

import math
import re
import struct
import zlib
from base64 import b64encode
from urllib.parse import quote

from google.rpc.status_pb2 import Status

from planproof_core.errors import BadInput, PlanproofError
from planproof_core.rpc.status import DETAILS, TOO_LARGE

Headers = tuple[tuple[bytes, bytes], ...]

OPENING: Headers = ((b":status", b"200"), (b"content-type", b"application/grpc"))
_OK: Headers = ((b"grpc-status", b"0"),)
_PREFIX = struct.Struct(">?I")  # of a message: whether it is compressed, and its length
_TIMEOUT = re.compile(rb"(\d{1,8})([HMSmun])")
_SECONDS_IN = {b"H": 3600.0, b"M": 60.0, b"S": 1.0, b"m": 1e-3, b"u": 1e-6, b"n": 1e-9}
_ZLIB_FORMS = {b"gzip": 16 + zlib.MAX_WBITS, b"deflate": zlib.MAX_WBITS}


class TooLarge(PlanproofError):
    status = "RESOURCE_EXHAUSTED"

    def __init__(self, largest: int) -> None:
        super().__init__(f"Received a message {TOO_LARGE} ({largest} bytes).")


class UnknownCompression(PlanproofError):
    status = "UNIMPLEMENTED"


class Inbox:
    """Cuts the bytes of one call into its messages, each of at most `largest` bytes."""

    def __init__(self, encoding: bytes, largest: int) -> None:
        self.unread = bytearray()
        self._zlib_form, self._largest = _ZLIB_FORMS.get(encoding), largest

    def overflows(self) -> bool:
        return len(self.unread) > _PREFIX.size + self._largest

    def take(self) -> bytes | None:
        """The next message, once all of it is there."""
        if len(self.unread) < _PREFIX.size:
            return None
        compressed, length = _PREFIX.unpack_from(self.unread)
        if length > self._largest:
            raise TooLarge(self._largest)
        if len(self.unread) < (end := _PREFIX.size + length):
            return None
        message = bytes(memoryview(self.unread)[_PREFIX.size : end])
        del self.unread[:end]
        return self._inflated(message) if compressed else message

    def _inflated(self, message: bytes) -> bytes:
        if self._zlib_form is None:
            raise UnknownCompression("A compressed request should be gzip or deflate, and say so in grpc-encoding.")
        inflater = zlib.decompressobj(self._zlib_form)
        try:
            message = inflater.decompress(message, self._largest + 1)
        except zlib.error:
            raise BadInput("The request is not compressed as its grpc-encoding says.") from None
        if len(message) > self._largest:
            raise TooLarge(self._largest)
        if not inflater.eof:
            raise BadInput("The compressed request was cut short.")
        return message


def framed(message: bytes) -> bytes:
    return _PREFIX.pack(False, len(message)) + message


def timeout_seconds(header: bytes) -> float:
    timeout = _TIMEOUT.fullmatch(header)
    return int(timeout[1]) * _SECONDS_IN[timeout[2]] if timeout else math.inf


def trailers(refusal: Status | None) -> Headers:
    if refusal is None:
        return _OK
    told = (b"grpc-status", b"%d" % refusal.code), (b"grpc-message", quote(refusal.message, " ,:'`()@/").encode())
    if not refusal.details:  # one of gRPC's own
        return *told, (b"grpc-accept-encoding", b",".join(_ZLIB_FORMS))
    return *told, (DETAILS.encode(), b64encode(refusal.SerializeToString()).rstrip(b"="))
