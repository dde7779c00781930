"""Running the web server, the worker and the scheduler together."""

import secrets
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from kombu.exceptions import KombuError

from calibration.errors import InputError, UnavailableError
from sprout_site.celery import app

_GRACE_SECONDS = 15


def listen(host: str, port: int) -> socket.socket:
    """Take the port first, so that a clash shows before any slow work."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Try --port.") from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def first_login() -> dict[str, str] | None:
    """A new administrator's name and password, if there is no administrator yet."""
    if User.objects.filter(is_superuser=True).exists() or User.objects.filter(username="admin"):
        return None
    password = secrets.token_urlsafe(12)
    User.objects.create_superuser("admin", password=password)
    return {"username": "admin", "password": password}


def serve(listener: socket.socket, on_start: Callable[[], None]) -> None:
    """Run until told to stop, or until one of the three ends."""
    celery = ["celery", "--quiet", "--app", "sprout_site.celery"]
    commands = {
        # One process with threads holds one copy of the models.
        "web server": [
            *("gunicorn", "sprout_site.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=1"),
            *("--threads=4", "--graceful-timeout=10", "--log-level=warning", "--no-control-socket"),
        ],
        "worker": [*celery, "worker", "--pool=solo", "--without-gossip", "--without-mingle"],
        # The schedule keeps no state: what is due is read from the database.
        "scheduler": [*celery, "beat", "--scheduler=celery.beat:Scheduler"],
    }
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    connection.close()
    children = {
        name: subprocess.Popen(
            [sys.executable, "-P", "-m", *command],
            stdout=sys.__stderr__,
            pass_fds=[listener.fileno()] if name == "web server" else [],
        )
        for name, command in commands.items()
    }
    try:
        with suppress(KombuError, OSError):  # The scheduler sends the same ones a minute later.
            for task in settings.CELERY_BEAT_SCHEDULE:
                app.send_task(task, retry=False)
        on_start()
        while not stop.wait(0.5):
            for name, child in children.items():
                if child.poll() is not None and not stop.is_set():
                    raise UnavailableError(f"The {name} ended with status {child.returncode}.")
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            try:
                child.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
