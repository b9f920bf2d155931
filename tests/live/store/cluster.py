"""A throw-away PostgreSQL server, with its own folder, port and password."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_programs():
    """Return the folder of PostgreSQL's programs, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


class Cluster:
    def __init__(self, programs):
        self.programs = programs
        self.password = secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="belated-postgresql-"))
        self.data = self.folder / "data"
        self.owner = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self.owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self):
        (self.folder / "password").write_text(self.password)
        login = ["--username=belated", "--pwfile=password", "--auth=password"]
        self._run(
            "initdb", *login, "--no-sync", "--encoding=UTF8", "--no-locale", "--wal-segsize=1"
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "shared_buffers": "32MB",
            "fsync": "off",  # tests kill processes, never the machine
            "synchronous_commit": "off",  # a crash loses commits unless the store overrides this
        }
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.crash()
        finally:
            shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def crash(self):
        """Stop without a checkpoint, so that the next start must recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def limit_files(self, size):
        """Let no file of the server's grow past `size` bytes; a negative size lifts the limit."""
        server = (self.data / "postmaster.pid").read_text().split()[0]
        clients = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'"
        limit = f"--fsize={size if size >= 0 else 'unlimited'}:"
        subprocess.run(["prlimit", f"--pid={server}", limit], check=True, **self.owner)
        for (pid,) in self.execute(clients):  # one that has just ended is no matter
            subprocess.run(["prlimit", f"--pid={pid}", limit], capture_output=True, **self.owner)

    def url(self, name):
        return f"postgresql://belated:{self.password}@127.0.0.1:{self.port}/{name}"

    def create_database(self, options=""):
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self.owner
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")
