"""A small client of `lanewise lsp`, for the benchmark and the tests."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

Message = dict[str, Any]
PATIENCE = 120  # seconds


class Client:
    def __init__(
        self,
        words: Sequence[str | Path],
        folder: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.process = subprocess.Popen(
            words, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.arrived: queue.Queue[Message | None] = queue.Queue()
        self.seen: list[Message] = []
        self.versions: dict[str, int] = {}
        self.requests = 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            self.arrived.put(json.loads(self.process.stdout.read(int(header.split(b":")[1]))))
        self.arrived.put(None)

    def send_bytes(self, body: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method: str, params: Any = None, **more: Any) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.send_bytes(json.dumps(message).encode())

    def wait(self, wanted: Callable[[Message], bool], since: int = 0) -> Message:
        """The first message, from the one at `since`, that is wanted."""
        while True:
            for message in self.seen[since:]:
                if wanted(message):
                    return message
            since = len(self.seen)
            fresh = self.arrived.get(timeout=PATIENCE)
            assert fresh is not None, "the server has ended"
            self.seen.append(fresh)

    def ask(self, method: str, params: Any = None) -> Message:
        self.requests += 1
        self.notify(method, params, id=self.requests)
        return self.wait(lambda m: m.get("id") == self.requests and "method" not in m)

    def start(self) -> Message:
        actions = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}
        able = {"textDocument": {"codeAction": actions}}
        answer = self.ask("initialize", {"rootUri": self.folder.as_uri(), "capabilities": able})
        self.notify("initialized", {})
        return answer

    def stop(self) -> int:
        self.ask("shutdown")
        self.notify("exit")
        return self.process.wait(PATIENCE)

    def document(self, name: str) -> Message:
        return {"uri": (self.folder / name).as_uri(), "version": self.versions.get(name)}

    def edit(self, name: str, text: str, span: Message | None = None) -> None:
        """Opens the file with this text, or if it is open, replaces its text or a span of it."""
        self.versions[name] = self.versions.get(name, 0) + 1
        document = self.document(name)
        if self.versions[name] == 1:
            self.notify("textDocument/didOpen", {"textDocument": {**document, "text": text}})
        else:
            change = {"text": text, "range": span} if span else {"text": text}
            self.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
            )

    def diagnostics(self, name: str, since: int = 0) -> list[Message]:
        """Those of the file's latest text."""
        document = self.document(name)
        found: list[Message] = self.wait(
            lambda m: (
                m.get("method") == "textDocument/publishDiagnostics"
                and all(m["params"].get(key) == value for key, value in document.items())
            ),
            since,
        )["params"]["diagnostics"]
        return found
