"""A client that writes its own frames, and so can do what no gRPC library would."""

import socket
import struct
from collections import defaultdict
from contextlib import contextmanager

import ngh2

SEND = "/planproof.chat.v1.ChatService/Send"


def framed(message, compressed=False):
    return struct.pack(">?I", compressed, len(message)) + message


class Wire:
    last_stream = None  # as the server's GOAWAY names it

    def __init__(self, connection, window):
        self.socket, self.http2 = connection, ngh2.Connection(ngh2.Role.CLIENT)
        self.headers, self.data, self.closed = defaultdict(dict), defaultdict(bytes), {}
        self.http2.initiate_connection({ngh2.Setting.INITIAL_WINDOW_SIZE: window})
        self.http2.set_local_window_size(window)

    def open(self, data=b"", method=SEND, end=True, **headers):
        """Gives the stream's id. Nothing is written until `flush`."""
        named = {":method": "POST", ":scheme": "http", ":authority": "test", ":path": method}
        named |= {"content-type": "application/grpc"} | {name.replace("_", "-"): headers[name] for name in headers}
        stream = self.http2.send_request([(name.encode(), value.encode()) for name, value in named.items()])
        self.http2.send_data(stream, data, end_stream=end)
        return stream

    def flush(self):
        self.socket.sendall(self.http2.data_to_send())

    def status(self, stream):
        """Its gRPC status as a number, or None if it was reset."""
        self.read_until(lambda: stream in self.closed or b"grpc-status" in self.headers[stream])
        return int(status) if (status := self.headers[stream].get(b"grpc-status")) else None

    def read_until(self, condition):
        while not condition():
            self.flush()
            received = self.socket.recv(2**16)
            assert received, "The server closed the connection."
            self.http2.receive_data(received)
            for event in self.http2.events():
                if isinstance(event, ngh2.ResponseReceived | ngh2.TrailersReceived):
                    self.headers[event.stream_id] |= dict(event.headers)
                elif isinstance(event, ngh2.DataReceived):
                    self.data[event.stream_id] += event.data
                elif isinstance(event, ngh2.StreamClosed):
                    self.closed[event.stream_id] = event.error_code
                elif isinstance(event, ngh2.GoAwayReceived):
                    self.last_stream = event.last_stream_id

    def read_to_the_end(self):
        while self.socket.recv(2**16):
            pass


@contextmanager
def wire_to(server, window=65_535):
    with socket.create_connection(("127.0.0.1", server.port), timeout=120) as connection:
        yield Wire(connection, window)
