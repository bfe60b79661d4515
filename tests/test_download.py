import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
import requests

from bearing_tf.datasets.public import mfpt
from bearing_tf.datasets.public.download import DownloadError, download

BODY = np.random.default_rng(0).bytes(600_000)
FILE = {"size": len(BODY), "sha256": hashlib.sha256(BODY).hexdigest(), "pause_s": 0}


class Handler(BaseHTTPRequestHandler):
    """Misbehaves as the server's script says, one word a request; the last word repeats."""

    def do_GET(self):
        script, starts = self.server.script, self.server.starts
        mood = script[min(len(starts), len(script) - 1)]
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))
        starts.append(start)
        if mood == "busy":
            return self.send_error(503)
        if mood in ("404", "416", "429"):
            self.send_response(int(mood))
            self.send_header("Retry-After", "7")
            return self.end_headers()
        if mood in ("notice", "unsized notice"):
            self.send_response(200)
            if mood == "notice":
                self.send_header("Content-Length", "14")
            self.end_headers()
            return self.wfile.write(b"Quota exceeded")
        page = b"<html>Sign in</html>"
        body = {"no-ranges": BODY, "page": page, "wrong": BODY[::-1][start:], "endless": BODY * 3}
        body = body.get(mood, BODY[start:])
        self.send_response(200 if mood in ("no-ranges", "page", "endless") else 206)
        self.send_header("Content-Type", "text/html" if mood == "page" else "application/zip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100_000] if mood == "cut" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.starts = []
        server.url = f"http://127.0.0.1:{server.server_port}/file.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "script",
    [["ok"], ["cut"], ["cut", "no-ranges"], ["cut", "page", "ok"], ["busy", "wrong", "ok"]],
)
def test_the_file_arrives_whole(server, tmp_path, script):
    server.script = script
    assert download(server.url, tmp_path / "file.zip", **FILE).read_bytes() == BODY
    assert not (tmp_path / "file.zip.part").exists()


@pytest.mark.parametrize("mood", ["416", "notice", "unsized notice"])
@pytest.mark.parametrize("before", [[], ["cut"]])
def test_an_error_answer_neither_sticks_nor_wipes_good_bytes(server, tmp_path, mood, before):
    server.script = [*before, mood]
    with pytest.raises(DownloadError):
        download(server.url, tmp_path / "file.zip", retries=1, **FILE)
    kept = b"".join(each.read_bytes() for each in tmp_path.glob("*.part"))
    assert BODY.startswith(kept)
    assert bool(kept) == bool(before)
    server.script, server.starts = ["416", "no-ranges"], []
    assert download(server.url, tmp_path / "file.zip", **FILE).read_bytes() == BODY


def test_a_missing_file_is_not_asked_for_again_and_a_wait_is_honoured(
    server, tmp_path, monkeypatch
):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    server.script = ["429", "404"]
    with pytest.raises(DownloadError, match="404"):
        download(server.url, tmp_path / "file.zip", **FILE)
    assert (waits, len(server.starts)) == ([7], 2)


def test_an_untrusted_certificate_is_named(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise requests.exceptions.SSLError("[SSL: CERTIFICATE_VERIFY_FAILED]")

    monkeypatch.setattr(requests, "get", refuse)
    with pytest.raises(DownloadError, match="certificate is not trusted"):
        download("https://example.invalid/file.zip", tmp_path / "file.zip", **FILE)


def test_a_later_call_resumes(server, tmp_path):
    server.script = ["cut", "busy", "ok"]
    with pytest.raises(DownloadError, match="503"):
        download(server.url, tmp_path / "file.zip", retries=0, **FILE)
    assert not (tmp_path / "file.zip").exists()
    assert download(server.url, tmp_path / "file.zip", **FILE).read_bytes() == BODY
    assert server.starts[-1] == server.starts[-2] > 0


@pytest.mark.parametrize(
    ("mood", "cause"), [("page", "web page"), ("wrong", "checksum"), ("endless", "checksum")]
)
def test_retries_are_bounded_and_leave_no_file(server, tmp_path, mood, cause):
    server.script = [mood]
    with pytest.raises(DownloadError, match=cause):
        download(server.url, tmp_path / "file.zip", retries=2, **FILE)
    assert len(server.starts) == 3
    assert not (tmp_path / "file.zip").exists()


def test_without_a_network_the_message_gives_the_address_and_the_place(tmp_path):
    with socket.socket() as silent:  # bound but not listening, so it refuses
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/file.zip"
        with pytest.raises(DownloadError, match="no connection") as raised:
            download(url, tmp_path / "file.zip", **FILE)
    assert url in str(raised.value)
    assert str(tmp_path / "file.zip") in str(raised.value)


def test_a_file_that_the_user_put_there_is_left_alone(server, tmp_path):
    (tmp_path / "file.zip").write_bytes(b"mine")
    assert download(server.url, tmp_path / "file.zip", **FILE).read_bytes() == b"mine"
    assert not server.starts


def test_the_command_fetches_what_is_missing_and_only_that(server, command, tmp_path, monkeypatch):
    files = {"file": ["a.mat", "b.mat"], "bytes": len(BODY), "sha256": FILE["sha256"]}
    monkeypatch.setattr(mfpt, "load_mfpt_table", lambda: pd.DataFrame(files))
    monkeypatch.setattr(mfpt, "URL", server.url)
    server.script = ["ok"]
    for _ in range(2):
        status, out, _ = command("download", "MFPT", "--json")
        assert (status, json.loads(out)[0]["path"]) == (0, str(tmp_path / "data/mfpt"))
    assert len(server.starts) == 2
    assert (tmp_path / "data/mfpt/b.mat").read_bytes() == BODY
