import asyncio
from typing import Any

from django.core.management.base import CommandParser

from calibration.command import SproutCommand, find_project


class Command(SproutCommand):
    help = "Give an agent a project's ask or check tool, by MCP over standard input and output."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--subject", help="whose data the agent's calls are")
        parser.add_argument("--groups", help="the agent's, with commas between")

    def handle(self, *args: Any, **options: Any) -> None:
        from assistant.api.mcp import ProjectTool, serve  # `sprout --help` need not load the SDK.

        fixed = {name: options[name] for name in ("subject", "groups") if options[name]}
        asyncio.run(serve(ProjectTool(find_project(options["name"]), fixed)))
