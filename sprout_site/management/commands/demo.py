from calibration.command import printable
from sprout_site.demo.building import build_handbook
from sprout_site.management.commands import serve


class Command(serve.Command):
    help = "Build the demo projects, then serve."

    def prepare(self) -> None:
        story = self.stderr if self.as_json else self.stdout
        for line in build_handbook():
            story.write(printable(line) + "\n", ending="")
            story.flush()
