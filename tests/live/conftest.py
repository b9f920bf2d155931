import pytest

from belated.live.store import sqlite as sqlite_backend
from tests.live.store.cluster import Cluster, find_programs
from tests.live.worlds import Clock


@pytest.fixture(scope="module", autouse=True)
def quick_commits():
    """Spare this process's SQLite commits their syncs: tests kill processes, never the machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite_backend, "_PRAGMAS", (*sqlite_backend._PRAGMAS, "synchronous = OFF"))
        yield


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def cluster():
    if (programs := find_programs()) is None:
        pytest.skip("PostgreSQL's initdb is neither in /usr/lib/postgresql nor on PATH")
    with Cluster(programs) as running:
        yield running


@pytest.fixture
def postgresql(cluster):
    """The URL of a new, empty PostgreSQL database."""
    url = cluster.create_database()
    yield url
    cluster.drop_database(url)


@pytest.fixture
def sqlite(tmp_path):
    """The path of a SQLite database that does not exist yet."""
    return str(tmp_path / "belated.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The address of a new database, of each kind in turn."""
    return request.getfixturevalue(request.param)
