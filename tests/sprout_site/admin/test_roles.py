import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from assistant.models import Query
from calibration.models import Alert, Change, Policy, Project, RefitRequest, Verdict
from sprout_site.admin.site import ROUTES
from sprout_site.jobs.reports import make_report
from tests.support import gate, make_project

# Written out, so that a new page fails here until someone has decided who may open it.
ASKER = {"try", "answer", "feedback", "answer_source", "earlier"}
REVIEWER = {"review", "review_verdict", "review_undo", "review_reveal", "review_source"}
AUDITOR = {
    *("report", "reports", "past_report", "download_report", "curve", "acknowledge", "history"),
    *("export", "decision", "documents", "upload", "remove", "policies", "refit", "pin"),
    *("roll_back", "pause", "settings", "access", "member", "add_key", "revoke_key"),
    *("card", "erase", "document", "decision_source"),
}
SUPERUSER_PAGES = ["/admin/new-project/", "/admin/auth/user/", "/admin/auth/user/add/"]
DATA = {"reason": "why", "paused": "true", "verdict": "correct", "name": "k", "role": "auditor"}


def addresses(project, subject=""):
    """Each route's address, filled with real objects of the project."""
    ids = {
        "reports/": make_report(project).pk,
        "alerts/": Alert.objects.create(project=project, kind="ece", about=subject).pk,
        "documents/": project.documents.get().pk,
    }
    decision = project.answer(subject=subject)
    for route in ROUTES:
        pk = ids.get(route.path.partition("<")[0])
        path = route.path.replace("<int:pk>", str(pk)).replace("<uuid:pk>", str(decision.pk))
        path = path.replace("<int:number>", "1")
        yield route, f"/admin/projects/{project}/{path.replace('<slug:format>', 'csv')}"


def writes():
    return [model.objects.count() for model in (Change, Policy, RefitRequest, Verdict)]


def test_every_page_is_accounted_for():
    assert {route.name for route in ROUTES} == ASKER | REVIEWER | AUDITOR


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("asker", ASKER),
        ("reviewer", REVIEWER),
        ("auditor", ASKER | REVIEWER | AUDITOR),
        ("superuser", ASKER | REVIEWER | AUDITOR),
    ],
)
def test_a_role_opens_its_pages_and_no_others(handbook, person, monkeypatch, role, allowed):
    monkeypatch.setattr("sprout_site.admin.reports.report.report_html", lambda report: "drawn")
    client = person(handbook, role).client
    for route, url in list(addresses(handbook, f"user:{role}")):
        before = writes()
        if route.name not in allowed:
            assert client.post(url, DATA).status_code == 403, route.name
            assert client.get(url).status_code == 403, route.name
            assert writes() == before
        elif not route.action_of:  # With no verdict to undo, that page leads back to the queue.
            expected = 302 if route.name == "review_undo" else 200
            assert client.get(url).status_code == expected, route.name


@pytest.mark.parametrize("role", ["asker", "reviewer", "auditor", "superuser"])
def test_each_action_of_a_role_has_its_effect(handbook, person, monkeypatch, role):
    monkeypatch.setattr(
        "assistant.cards.make_card",
        lambda path, out: (out.mkdir(), (out / "report.html").write_text(path.read_text())),
    )
    user, decision = person(handbook, role), handbook.answer(subject=f"user:{role}")
    allowed = {"asker": ASKER, "reviewer": REVIEWER}.get(role, ASKER | REVIEWER | AUDITOR)
    tried = set()

    def act(name, /, *args, **data):
        tried.add(name)
        return user.post(name, *args, reason="why", **data)

    if "review" in allowed:
        act("review_verdict", ticket=user.get("review").context["ticket"], verdict="correct")
        assert Verdict.objects.get().value == "correct"
        assert act("review_reveal").context["shown"].id == decision.id
    if "feedback" in allowed:
        act("feedback", decision.id)
        assert Verdict.objects.get(source="feedback").value == "incorrect"
    if "settings" in allowed:
        alert = Alert.objects.create(project=handbook, kind="ece")
        act("acknowledge", alert.pk)
        assert Alert.objects.get().acknowledged_by == f"user:{role}"
        assert act("card", file=SimpleUploadedFile("log.csv", b"a card")).text == "a card"
        act("remove", handbook.documents.get().pk)
        assert handbook.documents.get().status == "retired"
        act("upload", files=SimpleUploadedFile("new.txt", b"Hello."))
        assert handbook.documents.get(name="new.txt").status == "pending"
        act("refit")
        assert RefitRequest.objects.get().actor == f"user:{role}"
        act("roll_back")
        assert Project.objects.get().pinned_fit.number == 1
        act("pin", fit=2)
        assert Project.objects.get().pinned_fit.number == 2
        act("pause", paused="true")
        assert Project.objects.get().loop.paused
        act("erase", subject=f"user:{role}")
        assert not Query.objects.exclude(question="").exists()
        act("member", username=User.objects.create_user("kim").username, role="asker")
        assert handbook.members.get(user__username="kim").role == "asker"
        act("add_key", name="k", role="app")
        assert handbook.keys.get().revoked_at is None
        act("revoke_key", name="k")
        assert handbook.keys.get().revoked_at
    assert tried == {route.name for route in ROUTES if route.action_of} & allowed


def test_outsiders_get_nothing_from_any_page(handbook, person):
    other = person(make_project("other", kind="external"), "auditor").client
    for route, url in list(addresses(handbook, "user:auditor")):
        before = writes()
        assert other.post(url, DATA).status_code == 404, route.name
        assert other.get(url).status_code == 404, route.name
        assert Client().post(url, DATA).url.startswith("/admin/login/")
        assert writes() == before
    assert "handbook" not in other.get("/admin/").text


def test_another_projects_objects_are_not_found_under_ones_own(handbook, person):
    client = person(make_project("other"), "auditor").client
    for route, url in list(addresses(handbook, "user:auditor")):
        if ":pk>" in route.path:
            send = client.post if route.action_of else client.get
            assert send(url.replace("/handbook/", "/other/")).status_code == 404, route.name


def test_opening_an_actions_address_does_nothing(external, auditor):
    before = writes()
    assert auditor.get("refit").request["PATH_INFO"] == "/admin/projects/bot/policies/"
    assert writes() == before


def test_an_action_needs_the_csrf_token(external, auditor):
    client = Client(enforce_csrf_checks=True)
    client.force_login(auditor.user)
    assert client.post("/admin/projects/bot/policies/pause/", DATA).status_code == 403


def test_only_a_superuser_manages_users_and_creates_projects(external, auditor, person):
    auditor.user.is_staff = True
    auditor.user.save()
    auditor.user.user_permissions.set(Permission.objects.all())
    root = person(external, "superuser")
    own = [f"/admin/auth/user/{auditor.user.pk}/{page}/" for page in ("change", "password")]
    for url in SUPERUSER_PAGES + own:
        assert auditor.client.get(url).status_code == 403
        assert auditor.client.post(url, {"name": "x", "kind": "external"}).status_code == 403
        assert root.client.get(url).status_code == 200


def test_a_superuser_adds_a_user_who_logs_in_without_being_staff(external, person):
    root = person(external, "superuser")
    secret = "a long passphrase"
    root.client.post(
        "/admin/auth/user/add/", {"username": "kim", "password1": secret, "password2": secret}
    )
    root.post("member", username="kim", role="asker")

    login = {"username": "kim", "password": secret}
    landed = Client().post("/admin/login/", login, follow=True)

    assert not User.objects.get(username="kim").is_staff
    assert landed.request["PATH_INFO"] == "/admin/projects/bot/try/"


@pytest.mark.parametrize(("role", "page"), [("asker", "try"), ("reviewer", "review")])
def test_the_sidebar_and_the_first_page_follow_the_role(external, person, role, page):
    gate(external, 0.9)
    client = person(external, role).client
    navigation = client.get("/admin/", follow=True).context["navigation"]
    [group] = navigation.groups
    assert [link.url for link in group.links] == [f"/admin/projects/bot/{page}/"]
    assert navigation.top == navigation.bottom == []
    assert client.get("/admin/notes/").status_code == 403


def test_a_deactivated_member_is_logged_out(auditor):
    User.objects.update(is_active=False)
    assert auditor.get("history").request["PATH_INFO"] == "/admin/login/"
