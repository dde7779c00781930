"""The `sprout` command, which is also `manage.py`."""

import ast
import gc
import io
import os
import sys
from importlib.resources import files
from typing import Any, NoReturn

import django
from django.core.management import ManagementUtility, get_commands, load_command_class
from django.db import Error
from pydantic import ValidationError

from sprout_core.errors import InputError, UnavailableError
from sprout_core.outages import NO_ROOM
from sprout_core.validation import explain

_OUR_APPS = {"sprout_site", "assistant", "confessions", "calibration"}
_DJANGO_COMMANDS_THAT_READ_TABLES = {
    "changepassword",
    "clearsessions",
    "createsuperuser",
    "dumpdata",
    "loaddata",
    "runserver",
    "shell",
}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sprout_site.settings")
    if not sys.stderr.isatty():  # A log needs no ten progress lines a second.
        os.environ.setdefault("TQDM_MININTERVAL", "10")
    if isinstance(sys.stdout, io.TextIOWrapper):  # An ASCII locale must not cost the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    gc.disable()  # What the imports make is kept to the end, so collecting among it is wasted.
    try:
        django.setup()
        if arguments in ([], ["-h"], ["--help"]):
            print(_overview())
            return
        if arguments in (["--version"], ["version"]):
            from importlib.metadata import version

            print(version("sprout"))
            return
        if _needs_database(arguments):
            from sprout_site.ops.database import prepare_database

            prepare_database()
        gc.freeze()
        gc.set_threshold(50_000)  # A batch of rows is then freed before it is ever searched.
        gc.enable()
        ManagementUtility(["sprout", *arguments]).execute()
    except ValidationError as error:
        if error.title not in ("Environment", "Limits"):
            raise
        _fail(f"A SPROUT_ environment variable is wrong. {explain(error)}")
    except (InputError, UnavailableError) as error:
        _fail(str(error))
    except Error as error:
        _fail(f"The database failed: {error}")
    except BrokenPipeError:  # Piped into `head`, say.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        if error.errno in NO_ROOM:
            _fail(f"The disk is full{f' at {error.filename}' if error.filename else ''}.")
        if error.filename is None:
            raise
        _fail(f"{error.filename}: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit(130)


def _needs_database(arguments: list[str]) -> bool:
    name = arguments[0]
    app = get_commands().get(name)
    if app is None and name != "help":
        raise InputError(f"There is no command {name!r}. `sprout --help` lists them.")
    if {"-h", "--help"}.intersection(arguments):
        return False
    if app in _OUR_APPS:
        command: Any = load_command_class(app, name)
        command._called_from_command_line = True  # So that a bad flag prints the usage.
        options = command.create_parser("sprout", name).parse_args(arguments[1:])
        return bool(command.needs_database(options))
    return name in _DJANGO_COMMANDS_THAT_READ_TABLES


def _overview() -> str:
    ours = {name: app for name, app in sorted(get_commands().items()) if app in _OUR_APPS}
    lines = [f"  {name:<12}{_help_of(app, name)}" for name, app in ours.items()]
    closing = "`sprout COMMAND --help` says more, and `sprout help` adds Django's own commands."
    return "\n".join(["Usage: sprout COMMAND ...", "", *lines, "", closing])


def _help_of(app: str, name: str) -> str:
    """From the source, since loading every command would import every library."""
    source = files(app).joinpath(f"management/commands/{name}.py").read_text(encoding="utf-8")
    classes = (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
    return next(
        str(ast.literal_eval(line.value))
        for node in classes
        for line in node.body
        if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]) == "help"
    )


def _fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
