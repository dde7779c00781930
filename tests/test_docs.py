"""The manual's examples run, and it leaves no command or setting out."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from scripts import build_reference
from tests.installation import SPROUT, eventually

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.system
def test_the_tutorial_runs_as_printed(new_installation, tmp_path):
    (tmp_path / "sprout_site").mkdir()
    (tmp_path / "sprout_site/demo").symlink_to(ROOT / "sprout_site/demo")
    env = new_installation.env | {"PATH": f"{SPROUT.parent}:{new_installation.env['PATH']}"}
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks), re.M)
    assert len(steps) == 8
    for command, expected in steps:
        done = subprocess.run(
            command, shell=True, env=env, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert doctest.OutputChecker().check_output(expected, done.stdout, doctest.ELLIPSIS), (
            done.stdout
        )


def readme_commands(starting):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    commands = [shlex.split(line, comments=True) for line in "".join(blocks).splitlines()]
    assert {command[0] for command in commands} == {"make", ".venv/bin/sprout"}
    return [command[1:] for command in commands if command[0] == starting]


@pytest.mark.models
def test_the_readmes_commands_answer_its_question(installation, write):
    write("path/to/your/files/leave.md", "Staff get 27 days of paid leave in each year.")
    *_, asked = done = [installation.run(*words) for words in readme_commands(".venv/bin/sprout")]
    assert [run.returncode for run in done] == [0, 0]
    assert asked.stdout.startswith("Staff get 27 days of paid leave in each year.")


HISTORY = 60  # The demo's own takes minutes.
BRIEF_DEMO = f"""
import django, os
os.environ["DJANGO_SETTINGS_MODULE"] = "sprout_site.settings"
django.setup()
from sprout_site.cli import main
from sprout_site.demo import staff
assert staff.HISTORY > {HISTORY}
staff.HISTORY = {HISTORY}
main()
"""


@pytest.mark.system
def test_the_readmes_demo_ends_in_a_login_that_works(new_installation, tmp_path):
    installation = new_installation
    installation.command = [sys.executable, "-c", BRIEF_DEMO]
    assert readme_commands("make") == [["demo"], ["test"]]
    recipe = subprocess.check_output(["make", "-sn", "demo"], cwd=ROOT, text=True).split()
    assert recipe[-2] == ".venv/bin/sprout"
    story = tmp_path / "story.txt"
    with story.open("w") as stderr:
        started = installation.serve(command=recipe[-1], stderr=stderr)
    with httpx.Client(base_url=started["address"], trust_env=False, timeout=120) as browser:
        token = browser.get("/admin/login/").cookies["csrftoken"]
        form = started["login"] | {"csrfmiddlewaretoken": token}
        overview = browser.post("/admin/login/", data=form, follow_redirects=True).text
        assert "/admin/projects/demo/" in overview
        form = {
            "question": "What is the nightly hotel limit in London?",
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        }
        reply = browser.post("/admin/projects/demo/try/", data=form, follow_redirects=True)
        assert "Hotel per night: <mark>€220</mark>" in reply.text
        eventually(lambda: "The demo's history is" in story.read_text(), 900)
        assert "The demo's history is complete." in story.read_text()
        assert "Certified" in browser.get("/admin/projects/digits/report/").text
    assert installation.json("ledger", "demo", "verify")["records"] > 2 * HISTORY


@pytest.mark.parametrize("page", build_reference.PAGES, ids=lambda page: page.name)
def test_the_reference_is_what_the_code_gives(page):
    assert page.read_text() == build_reference.regenerated(page), "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
