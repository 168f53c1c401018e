"""Opening the database, and bringing its schema up to date.

Both databases behave as "read committed": a read sees the latest commit and takes no lock. Where a write
depends on a read, repeat the condition in the UPDATE, or call `lock` first.
"""

import sqlite3
import time
import zlib
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from service.settings import Settings

SQLITE_FILE = "evodesigner.db"
MIGRATIONS = Path(__file__).with_name("migrations")
SECONDS_TO_WAIT = 30
IDLE_CONNECTIONS, FURTHER_CONNECTIONS = 8, 16
URL_FORMS = "postgresql://user@host/name or sqlite:///file"


def open_database(settings: Settings) -> Engine:
    """An engine on a migrated database. Several processes may call this at once."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = _engine(_url(settings))
    try:
        with engine.begin() as connection:
            lock(connection, "migrations")
            migrate(connection)
    except (DBAPIError, CommandError) as error:
        engine.dispose()
        cause = error.orig if isinstance(error, DBAPIError) else f"{error}. Did a later release write it?"
        place = engine.url.set(query={}).render_as_string(hide_password=True)
        raise OSError(f"cannot open the database {place}: {cause}") from None
    return engine


def migrate(connection: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def lock(connection: Connection, name: str) -> None:
    """Keep out others who lock this name, until the transaction ends. Call it before any write."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / SQLITE_FILE))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        raise ValueError(f"the database URL must have the form {URL_FORMS}") from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise ValueError(f"the database URL must have the form {URL_FORMS}")
    return url


def _engine(url: URL) -> Engine:
    is_sqlite = url.drivername == "sqlite"
    engine = create_engine(
        url,
        connect_args={"timeout" if is_sqlite else "connect_timeout": SECONDS_TO_WAIT},
        pool_size=IDLE_CONNECTIONS,
        max_overflow=FURTHER_CONNECTIONS,
        pool_timeout=SECONDS_TO_WAIT,
        pool_pre_ping=not is_sqlite,
        hide_parameters=True,  # Users' data stays out of the log.
    )
    if is_sqlite:
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # FULL flushes the log to the disk at each commit. With NORMAL, a power cut can undo the last ones.
    # macOS needs fullfsync for that.
    connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;")
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # SQLite does not wait by itself when two processes switch a new file's mode at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
