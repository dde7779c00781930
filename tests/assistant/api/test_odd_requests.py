"""Requests that are refused with their cause, where a library or a database would fail on them."""

from base64 import b64encode
from datetime import timedelta, timezone

import pytest

from sprout_core.limits import limits
from tests.support import Api, gate


def detail(response, status=400):
    assert response.status_code == status
    return response.json()["detail"]


def test_a_time_with_any_offset_filters_by_its_moment(external):
    [decision] = gate(external, 0.9)
    moment = decision.created_at.astimezone(timezone(timedelta(hours=23))).isoformat()
    api = Api(external, "auditor")
    assert len(api.get("decisions", since=moment).json()["results"]) == 1
    assert api.get("decisions", until=moment).json()["results"] == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"since": "0001-01-01T00:00:00+01:00"}, "years 1 to 9999"),
        ({"until": "9999-12-31T23:59:59-01:00"}, "years 1 to 9999"),
        ({"text": "%" * 60_000}, "at most 10000 characters"),
        ({"cursor": b64encode(b"p=0001-01-01T00:00:00%2B23:00").decode()}, "cursor"),
    ],
)
def test_a_search_that_the_database_cannot_run(external, query, cause):
    gate(external, 0.9)
    assert cause in detail(Api(external, "auditor").get("decisions", **query))


def test_a_form_in_a_charset_that_is_not_for_text(documents):
    api = Api(documents)
    body = b'--b\r\nContent-Disposition: form-data; name="name"\r\n\r\na.txt\r\n--b--\r\n'
    kind = "multipart/form-data; boundary=b; charset=idna"
    response = api.client.generic("POST", f"{api.base}documents", body, CONTENT_TYPE=kind)
    assert "charset" in detail(response)


def test_a_body_past_djangos_own_limit_names_ours(external, monkeypatch, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10
    monkeypatch.setattr(limits(), "max_request_bytes", 10)
    assert "SPROUT_MAX_REQUEST_BYTES" in detail(Api(external).post("gate", " " * 11), 413)


def test_a_chunked_body_is_not_taken_for_an_empty_one(external):
    response = Api(external).post(
        "gate", "", **{"Transfer-Encoding": "chunked", "Content-Length": ""}
    )
    assert "Content-Length" in detail(response, 411)
