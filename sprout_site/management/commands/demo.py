from itertools import chain

from calibration.command import printable
from sprout_site.demo.building import build_handbook
from sprout_site.demo.digits import build_digits
from sprout_site.management.commands import serve


class Command(serve.Command):
    help = "Build the demo projects, then serve."

    def prepare(self) -> None:
        story = self.stderr if self.as_json else self.stdout
        for line in chain(build_handbook(), build_digits()):
            story.write(printable(line) + "\n", ending="")
            story.flush()
