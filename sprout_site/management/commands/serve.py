from typing import Any

from django.core.management.base import CommandParser

from calibration.command import SproutCommand
from sprout_site.serving import address_of, first_login, listen, serve


class Command(SproutCommand):
    help = "Run the web server, the worker and the scheduler."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")

    def handle(self, *args: Any, **options: Any) -> None:
        with listen(options["host"], options["port"]) as listener:
            self.prepare()
            address, login = address_of(listener), first_login()
            serve(listener, lambda: self.announce(address, login))

    def prepare(self) -> None:
        """What to do once the port is ours, before serving."""

    def announce(self, address: str, login: dict[str, str] | None) -> None:
        lines = [f"Admin:    {address}/admin/", f"API docs: {address}/api/docs"]
        if login:
            lines += [f"Username: {login['username']}", f"Password: {login['password']}"]
            lines += ["The password is shown only this once."]
        else:
            lines += ["Lost your password? `sprout changepassword admin` sets a new one."]
        self.emit({"address": address, "login": login}, [*lines, "Ctrl-C stops Sprout."])
        self.stdout.flush()
