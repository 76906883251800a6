"""A fake SOCKS5 proxy on loopback. It connects to one loopback server, and to nothing else."""

import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class FakeSocks(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, served):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = ("127.0.0.1", urlsplit(served).port)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.greeting = b"\x05\x00"  # no authentication
        self.asked_for = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(self.server.greeting)
        if not (request := self.rfile.read(10)):  # for an IPv4 address
            return
        self.server.asked_for.append((socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:])))
        with socket.create_connection(self.server.target) as target:
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            other = {self.connection: target, target: self.connection}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)
