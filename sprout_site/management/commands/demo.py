from collections.abc import Iterable
from itertools import chain
from threading import Event, Thread
from typing import Any

from django.db import connection

from calibration.command import printable
from sprout_core.errors import InputError, UnavailableError
from sprout_site.demo.digits import build_digits
from sprout_site.demo.staff import StoppedError, build_handbook, learn_handbook
from sprout_site.management.commands import serve


class Command(serve.Command):
    help = "Serve a sample handbook, and fill in the demo projects' history meanwhile."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stopping = Event()
        # Not a task: the one worker would take no upload until it was done.
        self.history = Thread(target=self.fill_history)
        try:
            super().handle(*args, **options)
        finally:
            self.stopping.set()
            if self.history.is_alive():
                self.history.join()

    def prepare(self) -> None:
        self.narrate(build_handbook())

    def started(self) -> None:
        self.history.start()

    def fill_history(self) -> None:
        try:
            done = ["The demo's history is complete."]
            self.narrate(chain(build_digits(), learn_handbook(self.stopping), done))
        except StoppedError:
            pass
        except (InputError, UnavailableError) as error:
            self.tell(f"The demo's history is incomplete. {error}")
        finally:
            connection.close()

    def narrate(self, lines: Iterable[str]) -> None:
        story = self.stderr if self.as_json else self.stdout
        for line in lines:
            story.write(printable(line) + "\n", ending="")
            story.flush()
