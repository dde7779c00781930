from django.contrib.auth.models import User
from selectolax.lexbor import LexborHTMLParser

from calibration.access import keys_left_behind


def test_removing_a_member_shows_their_keys_and_offers_to_revoke_them(external, auditor, person):
    leaver = person(external, "auditor", "bob")
    for who, name in ((leaver, "site"), (leaver, "app"), (leaver, "old"), (auditor, "ours")):
        who.post("add_key", name=name, role="app")
    leaver.post("revoke_key", name="old")
    assert "no longer an auditor" not in auditor.get("access").text

    page = LexborHTMLParser(auditor.post("member", username="bob").text)
    offer = page.css_first("form.panel")
    assert (
        "bob is no longer an auditor here, but made keys that still work: site, app" in offer.text()
    )
    names = [field.attributes["value"] for field in offer.css("[name=name]")]
    assert "no longer an auditor" not in auditor.post("revoke_key", name=names).text
    assert [key.name for key in external.keys.filter(revoked_at=None)] == ["ours"]


def test_a_deactivated_superusers_keys_are_shown_too(external, person):
    person(external, "superuser").post("add_key", name="site", role="auditor")
    assert keys_left_behind(external) == {}
    User.objects.update(is_active=False)
    assert keys_left_behind(external) == {"superuser": ["site"]}
