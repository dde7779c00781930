from typing import Any

from django.core.management.base import CommandParser

from calibration.command import SproutCommand
from sprout_core.errors import InputError
from sprout_site.environment import Environment
from sprout_site.ops.serve import (
    CELERY_COMMANDS,
    address_of,
    first_login,
    listen,
    serve,
    web_command,
)

PARTS = ["web", *CELERY_COMMANDS]


class Command(SproutCommand):
    help = "Run the web server, the worker and the scheduler."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--processes", type=int, default=1, help="web processes; default: 1")
        parser.add_argument(
            "--only", choices=PARTS, action="append", help="run this part alone; may be repeated"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["processes"] < 1:
            raise InputError("--processes is a whole number from 1 up.")
        if options["only"] and not Environment().secret_key:
            self.tell("If other machines run the other parts, give all one SPROUT_SECRET_KEY.")
        parts = options["only"] or PARTS
        commands = {name: command for name, command in CELERY_COMMANDS.items() if name in parts}
        if "web" not in parts:
            self.prepare()
            serve(commands, None, self.started)
            return
        with listen(options["host"], options["port"]) as listener:
            self.prepare()
            address, login = address_of(listener), first_login()
            commands["web"] = web_command(listener, options["processes"])
            serve(commands, listener, lambda: self.announce(address, login))

    def prepare(self) -> None:
        """What to do once the port is ours, before serving."""

    def started(self) -> None:
        """What to do once the parts are running."""

    def announce(self, address: str, login: dict[str, str] | None) -> None:
        lines = [f"Admin:    {address}/admin/", f"API docs: {address}/api/docs"]
        if login:
            lines += [f"Username: {login['username']}", f"Password: {login['password']}"]
            lines += ["The password is shown only this once."]
        else:
            lines += ["Lost your password? `sprout changepassword admin` sets a new one."]
        self.emit({"address": address, "login": login}, [*lines, "Ctrl-C stops Sprout."])
        self.stdout.flush()
        self.started()
