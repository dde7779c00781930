from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from assistant.kinds.settings import settings_of
from tests.support import make_project

LLM = {"generator_url": "http://127.0.0.1:1/v1", "generator_model": "small"}


def test_projects_that_exist_keep_their_checks(db):
    projects = [
        make_project("bot", kind="external"),
        make_project("writer", **LLM),
        make_project("sampler", **LLM, generator_samples=5),
        make_project("reader"),
    ]
    migration = import_module("assistant.migrations.0010_keep_the_fast_checker")
    migration.keep_settings(apps, SimpleNamespace(connection=connection))
    for project in projects:
        project.refresh_from_db()
    bot, *others = kept = [settings_of(project) for project in projects]
    assert {(one.checker, one.ignore_dress) for one in kept} == {("fast", False)}
    assert not bot.veto_uncovered_language
    writing = [(one.generator_samples, one.reader_caps_confidence) for one in others]
    assert writing == [(3, True), (5, True), (0, False)]


def test_short_projects_that_exist_do_not_exit_early(db):
    projects = [
        make_project("old", answer_style="short"),
        make_project("new", answer_style="whole"),
    ]
    migration = import_module("assistant.migrations.0012_keep_the_full_search")
    migration.keep_the_full_search(apps, SimpleNamespace(connection=connection))
    for project in projects:
        project.refresh_from_db()
    assert [settings_of(project).early_exit for project in projects] == [False, True]
