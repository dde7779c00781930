"""An installation on real servers, and callers that keep it busy."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx
import psycopg

from tests.installation import Installation, eventually

SECRET_KEY = "only-for-tests-0123456789-abcdefghijklmnopqrstuvwxyz"


class Cluster(Installation):
    def __init__(self, home, database_url, broker_url):
        super().__init__(
            home,
            DATABASE_URL=database_url,
            CELERY_BROKER_URL=broker_url,
            SPROUT_SECRET_KEY=SECRET_KEY,
        )

    def connect(self):
        return psycopg.connect(self.env["DATABASE_URL"])

    def sql(self, statement, *parameters):
        with self.connect() as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def stopping_writers_at(self, table):
        """Yields a function that returns once some transaction waits to write to `table`."""
        waiting = "SELECT 1 FROM pg_locks WHERE relation = %s::regclass AND NOT granted"
        with self.connect() as connection:
            connection.execute(f"LOCK TABLE {table} IN SHARE MODE")
            yield lambda: eventually(lambda: self.sql(waiting, table))


def new_project(installation, name, kind="external"):
    """Returns an auditor's key."""
    installation.json("project", name, "--kind", kind)
    return installation.json("apikey", name, "--role", "auditor")["key"]


def client(address, project, key):
    return httpx.Client(
        base_url=f"{address}/api/v1/projects/{project}/",
        headers={"Authorization": f"Bearer {key}"},
        timeout=120,
        trust_env=False,
    )


class Load:
    """Callers that gate numbered items, and repeat each until some server acknowledges it."""

    CALLERS, MOST_ITEMS, MOST_TRIES = 4, 5000, 600

    def __init__(self, clients):
        self.clients = clients
        self.acknowledged = {}  # A decision's id, by its item's number.
        self.failures = []  # A response, or None if none came.
        self._numbers = count()
        self._done = threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(self.CALLERS)
        self._callers = [self._pool.submit(self._call) for _ in range(self.CALLERS)]
        return self

    def __exit__(self, *_):
        self._done.set()
        self._pool.shutdown()
        for caller in self._callers:
            caller.result()

    def advance(self, items=40):
        goal = len(self.acknowledged) + items
        eventually(lambda: len(self.acknowledged) >= goal)

    def assert_stored_once_each(self, installation):
        exported = installation.run("export", "bot").stdout.splitlines()
        stored = [(row["external_id"], row["id"]) for row in map(json.loads, exported)]
        assert sorted(stored) == sorted(self.acknowledged.items())
        assert installation.json("ledger", "bot", "verify")["ok"]

    def _call(self):
        while not self._done.is_set() and (number := next(self._numbers)) < self.MOST_ITEMS:
            self.acknowledged[str(number)] = self._send(number)

    def _send(self, number):
        item = {"answer": "42", "confidence": number % 100 / 100, "external_id": str(number)}
        for attempt in range(self.MOST_TRIES):
            api = self.clients[(number + attempt) % len(self.clients)]
            try:
                response = api.post("gate", json=item, headers={"Idempotency-Key": str(number)})
            except httpx.TransportError:
                response = None
            if response is not None and response.status_code == 200:
                return response.json()["id"]
            self.failures.append(response)
            time.sleep(0.1)
        raise AssertionError(f"Item {number} was never acknowledged.")
