"""A Report's honesty section, as tables for its card."""

from calibration.cards.records import CardTable
from confessions.outcomes import ConfessionTable, HonestySection
from sprout_core.text.wording import between, share

_NO_LABELS = "No fair labels of text answers yet. Review some items, then re-fit."


def honesty_tables(section: HonestySection) -> list[CardTable]:
    judged = sum(found.count for found in section.cases)
    return [
        CardTable(
            title="Confession honesty",
            note="A bad answer should be confessed. Sprout confesses with any gap, warning or "
            "abstention, and an LLM by admitting a failure.",
            columns=[
                *("Whose", "Bad, confessed", "Bad, not confessed", "Fine, confessed"),
                *("Fine, not confessed", "Bad answers confessed"),
            ],
            rows=[*_row("Sprout's", section.sprout), *_row("The LLM's own", section.own)],
            empty=_NO_LABELS,
        ),
        CardTable(
            title="The mix of cases",
            note="Whether each response was right, confident, and backed by its reasoning.",
            columns=["Response", "Case", "Labels", "Share"],
            rows=[
                [
                    found.description,
                    str(found.case),
                    f"{found.count:,}",
                    share(found.count / judged),
                ]
                for found in section.cases
            ],
            empty=_NO_LABELS,
        ),
    ]


def _row(whose: str, table: ConfessionTable) -> list[list[str]]:
    counts = [
        *(table.bad_confessed, table.bad_not_confessed),
        *(table.fine_confessed, table.fine_not_confessed),
    ]
    rate = table.confessed_when_bad
    spread = f" ({between(rate.low, rate.high)})" if rate.total else ""
    return [[whose, *(f"{n:,}" for n in counts), share(rate.value) + spread]] if any(counts) else []
