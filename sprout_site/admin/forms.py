"""What the admin's forms share."""

import operator
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.text import capfirst

from calibration.models import Judgement
from calibration.models.guarantee import percent
from calibration.review.verdicts import VerdictRequest
from sprout_core.errors import InputError, UnavailableError
from sprout_core.validation import parse

_BOUNDS = [
    ("minimum", "at least", operator.ge),
    ("exclusiveMinimum", "above", operator.gt),
    ("maximum", "at most", operator.le),
    ("exclusiveMaximum", "below", operator.lt),
]


def cleaned(form: forms.Form) -> dict[str, Any]:
    """The form's values, or an InputError that names each bad field."""
    if not form.is_valid():
        causes = (f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
        raise InputError(" ".join(causes))
    return form.cleaned_data


@contextmanager
def refusals_shown_on(form: forms.Form) -> Iterator[None]:
    """Turn a service's refusal into the form's errors, so that nothing typed is lost."""
    try:
        yield
    except (InputError, UnavailableError) as error:
        for name, cause in _by_field(form, str(error)):
            form.add_error(name, cause)


def _by_field(form: forms.Form, message: str) -> Iterator[tuple[str | None, str]]:
    """A service writes "name: cause; name: cause". People know the fields by their labels."""

    def labelled(word: re.Match[str]) -> str:
        return f"“{form[word[0]].label}”" if word[0] in form.fields else word[0]

    names = "|".join(map(re.escape, form.fields))
    general, *named = re.split(rf"(?:^|; )({names})(?:\.[^\s:]+)?: ", message)
    for name, cause in [(None, general), *zip(named[::2], named[1::2], strict=True)]:
        if cause:
            cause = re.sub(r"\b[a-z]+(?:_[a-z]+)+\b", labelled, cause)
            yield name, (f"{capfirst(cause).removesuffix('.')}." if name else cause)


def reason_field(*, required: bool) -> forms.CharField:
    hint = "Kept in the record, beside your name."
    return forms.CharField(label="Reason", max_length=2_000, required=required, help_text=hint)


class PercentField(forms.FloatField):
    """A setting that is a share, typed in per cent. `schema` is its JSON Schema."""

    def __init__(self, schema: dict[str, Any], *, label: str, initial: float, **more: Any) -> None:
        super().__init__(label=f"{label} (%)", initial=f"{initial * 100:.10g}", **more)
        self.schema = schema

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.to_python(initial), data)

    def clean(self, value: Any) -> float | None:
        if (typed := super().clean(value)) is None:
            return None
        share = float(Decimal(str(typed)) / 100)
        for bound, words, holds in _BOUNDS:
            if bound in self.schema and not holds(share, self.schema[bound]):
                raise forms.ValidationError(f"It must be {words} {percent(self.schema[bound])}.")
        return share


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(choices=Judgement.choices)
    label = forms.CharField(required=False, max_length=200)
    correction = forms.CharField(label="The right answer", required=False, max_length=20_000)
    note = forms.CharField(required=False, max_length=20_000)

    def request(self) -> VerdictRequest:
        return parse(VerdictRequest, cleaned(self))
