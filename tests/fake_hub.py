"""Enough of the Hub, on loopback, for the real client to push to and pull from. It can be made to fail."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN, READ_TOKEN, USER = "hf_writeSecret1234", "hf_readSecret5678", "learner"


@dataclass
class Repo:
    private: bool = False
    hardware: str | None = None
    commits: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)

    @property
    def files(self):
        return next(reversed(self.commits.values()), {})


class FakeHub(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.repos = {}  # by "models/user/name" or "spaces/user/name"
        self.fault = None  # a pattern for "METHOD /path", and a status, "slow", "down" or "drop"

    def handle_error(self, request, client_address):
        pass  # a client that gave up


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), "Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if self.fault == "drop" else body)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        self.fault = hub.fault[1] if hub.fault and re.search(hub.fault[0], f"{self.command} {path}") else None
        size = int(self.headers.get("Content-Length", 0))
        if self.fault == "slow":
            return hub.closing.wait(60)
        if self.fault == "down" or (self.fault == "drop" and size):
            return self.rfile.read(size // 2)
        body = self.rfile.read(size)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if isinstance(self.fault, int):
            return self.reply({"error": f"It went wrong for {token}"}, self.fault)
        if path == "/api/whoami-v2":
            if token not in (TOKEN, READ_TOKEN):
                return self.reply({"error": "Invalid token"}, 401)
            role = "write" if token == TOKEN else "read"
            return self.reply({"name": USER, "orgs": [], "auth": {"accessToken": {"role": role}}})
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        kind, name, rest = re.fullmatch(r"(?:/api/(models|spaces))?/([^/]+/[^/]+)/?(.*)", path).groups()
        repo = hub.repos.get(f"{kind or 'models'}/{name}")
        if not repo or (repo.private and token not in (TOKEN, READ_TOKEN)):
            return self.reply({"error": "Not found"}, 404, X_Error_Code="RepoNotFound")
        action, revision, file = [*rest.split("/", 2), "", ""][:3]
        if self.command == "POST":
            return self.change(repo, action, body)
        sha = next(reversed(repo.commits), "0" * 40) if revision in ("", "main") else revision
        if revision not in ("", "main", *repo.commits):
            return self.reply({"error": "No such revision"}, 404, X_Error_Code="RevisionNotFound")
        files = repo.commits.get(sha, {})
        if action == "tree":
            return self.reply([{"type": "file", "path": each, "size": 1, "oid": sha} for each in files])
        if action != "resolve":
            return self.reply({"id": name, "sha": sha, "private": repo.private})
        if file not in files:
            return self.reply({"error": "No such file"}, 404, X_Error_Code="EntryNotFound")
        self.reply(files[file], ETag=f'"{hashlib.sha1(files[file]).hexdigest()}"', X_Repo_Commit=sha)

    do_HEAD = do_POST = do_GET

    def create(self, asked):
        kind, name = f"{asked.get('type') or 'model'}s", f"{asked['organization']}/{asked['name']}"
        answer = {"url": f"{self.server.url}/{'spaces/' * (kind == 'spaces')}{name}"}
        if f"{kind}/{name}" in self.server.repos:
            return self.reply(answer, 409)
        if kind == "spaces" and asked.get("hardware") != "zero-a10g":
            return self.reply({"error": "This hardware needs a paid plan."}, 402)
        private = bool(asked.get("private")) or asked.get("visibility") == "private"
        self.server.repos[f"{kind}/{name}"] = Repo(private, asked.get("hardware"))
        self.reply(answer)

    def change(self, repo, action, body):
        if action == "preupload":
            paths = [each["path"] for each in json.loads(body)["files"]]
            return self.reply({"files": [{"path": p, "uploadMode": "regular", "shouldIgnore": False} for p in paths]})
        if action == "secrets":
            repo.secrets[json.loads(body)["key"]] = json.loads(body)["value"]
            return self.reply({})
        if action == "hardware":
            repo.hardware = json.loads(body)["flavor"]
            return self.reply({"stage": "BUILDING", "hardware": {"current": None, "requested": repo.hardware}})
        files = dict(repo.files)
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        sha = hashlib.sha1(body + bytes([len(repo.commits)])).hexdigest()
        repo.commits[sha] = files
        self.reply({"commitUrl": f"{self.server.url}/a/b/commit/{sha}", "commitOid": sha})
