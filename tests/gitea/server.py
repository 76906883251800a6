"""`python -m tests.gitea.server INSTALLATION COMMAND...` runs a command beside a real Gitea on loopback."""

import os
import pwd
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

ADMIN, PASSWORD = "maintainer", "only-on-loopback"
#: Everything that listens elsewhere or calls out is off.
SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = false
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
DISABLE_WEBHOOKS = true
[service]
DISABLE_REGISTRATION = true
[repository]
DISABLE_MIGRATIONS = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[openid]
ENABLE_OPENID_SIGNIN = false
[oauth2]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[mailer]
ENABLED = false
[log]
LEVEL = Warn
"""


class Server:
    def __init__(self, installation, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self._programs, self._folder, self._process = Path(installation, "bin"), Path(folder), None
        settings = self._folder / "app.ini"
        settings.write_text(SETTINGS.format(port=port))
        self._account = {}
        if os.geteuid() == 0:  # Gitea refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._folder, settings):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        admin = [
            "--admin",
            "--username",
            ADMIN,
            "--password",
            PASSWORD,
            "--email",
            f"{ADMIN}@example.invalid",
        ]
        for command in (["migrate"], ["admin", "user", "create", *admin]):
            assert self._gitea(*command).wait() == 0, self._log()

    def start(self):
        self._process = self._gitea("web")
        deadline = time.monotonic() + 300
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/api/healthz", trust_env=False).is_success:
                    return
            time.sleep(0.1)
        raise AssertionError(f"Gitea did not start:\n{self._log()}")

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _gitea(self, *arguments):
        folder = str(self._folder)
        with (self._folder / "output").open("ab") as output:
            return subprocess.Popen(
                [
                    self._programs / "gitea",
                    "--work-path",
                    folder,
                    "--config",
                    f"{folder}/app.ini",
                    *arguments,
                ],
                cwd=folder,
                env={"PATH": f"{self._programs}:{os.defpath}", "HOME": folder, "USER": "gitea"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **self._account,
            )

    def _log(self):
        return (self._folder / "output").read_text(errors="replace")[-3000:]


@contextmanager
def running(installation):
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        server = Server(installation, folder)
        try:
            server.start()
            yield server
        finally:
            server.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with running(sys.argv[1]) as gitea:
        sys.exit(subprocess.call(sys.argv[2:], env=os.environ | {"GITEA_TEST_URL": gitea.url}))
