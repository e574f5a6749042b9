"""Runs a command, and meanwhile runs Linux's git and sh for the Windows programs that it starts.

A Windows program under Wine can neither wait for a Linux one nor share a pipe with it, so relay.c asks over loopback.
It sends its folder, its variables, an empty word, the number of its arguments, each argument, and then its input.
A word is its size and its UTF-16 text. The answer is frames: stream 1 or 2, a size and the bytes; last, 0 and the exit code.
"""

import os
import re
import selectors
import socket
import struct
import subprocess
import sys
import threading
from pathlib import PureWindowsPath
from socketserver import BaseRequestHandler, ThreadingTCPServer

# Free, since tests/wine/run starts this in a network namespace of its own.
PORT = 7007


def as_on_linux(word: str) -> str:
    """Wine's drive Z: is Linux's root."""
    return re.sub(r"(?:[\\/]{2}\?[\\/])?\b[Zz]:([\\/].*)", lambda path: path[1].replace("\\", "/"), word)


class Relay(BaseRequestHandler):
    def number(self) -> int:
        return int.from_bytes(self.request.recv(4, socket.MSG_WAITALL), "little")

    def word(self) -> str:
        size = self.number()
        return as_on_linux(self.request.recv(size, socket.MSG_WAITALL).decode("utf-16-le")) if size else ""

    def handle(self) -> None:
        folder = self.word()
        variables = {name: value for name, _, value in (word.partition("=") for word in iter(self.word, "")) if name}
        variables["PATH"] = os.environ["PATH"]
        program, *arguments = (self.word() for _ in range(self.number()))
        command = [PureWindowsPath(program).stem, *arguments]
        pipe = subprocess.PIPE
        with (
            subprocess.Popen(command, cwd=folder, env=variables, stdin=self.request, stdout=pipe, stderr=pipe) as child,
            selectors.DefaultSelector() as open_streams,
        ):
            for number, stream in enumerate((child.stdout, child.stderr), start=1):
                assert stream is not None
                open_streams.register(stream, selectors.EVENT_READ, number)
            while open_streams.get_map():
                for ready, _ in open_streams.select():
                    if chunk := os.read(ready.fd, 65536):
                        self.request.sendall(struct.pack("<ii", ready.data, len(chunk)) + chunk)
                    else:
                        open_streams.unregister(ready.fileobj)
        self.request.sendall(struct.pack("<ii", 0, child.returncode))
        # Closing with input unread would reset the connection, and lose the frames on their way.
        while self.request.recv(65536):
            pass


if __name__ == "__main__":
    server = ThreadingTCPServer(("127.0.0.1", PORT), Relay)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[1:]))
