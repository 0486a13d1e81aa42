"""The ranked pairs as JSON, as a table, and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from arena_cli.output import print_table
from arena_common.files import installed_folder
from arena_grading.similarity.excerpts import excerpts
from arena_grading.similarity.matching import Pair, Work

MAX_SIDE_BY_SIDE = 100


@dataclass(frozen=True)
class Side:
    name: str
    submission_id: int | None
    share: float


@dataclass(frozen=True)
class RankedPair:
    first: Side
    second: Side
    shared: int


@dataclass(frozen=True)
class SkippedFile:
    name: str
    file: str


@dataclass(frozen=True)
class Summary:
    compared: int
    sources: list[str]
    skipped: list[SkippedFile]
    pairs: list[RankedPair]


def summarise(works: Sequence[Work], pairs: Sequence[Pair]) -> Summary:
    def side(work: Work, share: float) -> Side:
        return Side(work.name, work.submission_id, round(share, 3))

    return Summary(
        compared=sum(not work.is_source for work in works),
        sources=[work.name for work in works if work.is_source],
        skipped=[
            SkippedFile(work.name, path) for work in works if work.source for path in work.source.skipped
        ],
        pairs=[
            RankedPair(side(pair.first, pair.shares[0]), side(pair.second, pair.shares[1]), pair.shared)
            for pair in pairs
        ],
    )


def show(report: Summary) -> None:
    def cells(side: Side) -> list[object]:
        return [side.name, side.submission_id or "", f"{side.share:.0%}"]

    if report.pairs:
        print_table(
            [">Rank", "Student", ">Id", ">Share", "Is like", ">Id", ">Share", ">Shared"],
            (
                [rank, *cells(pair.first), *cells(pair.second), pair.shared]
                for rank, pair in enumerate(report.pairs, 1)
            ),
        )
        print("\nA match is a reason to read both, and no proof of copying.")
    print(
        f"Uploads compared: {report.compared}. Other sources: {len(report.sources)}. "
        f"Similar pairs: {len(report.pairs)}."
    )
    for skipped in report.skipped:
        print(f"Too large to compare: {skipped.file} of {skipped.name}.")


def as_html(works: Sequence[Work], pairs: Sequence[Pair]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("arena_cli.admin.submissions"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        report=summarise(works, pairs),
        excerpts=[
            [excerpts(pair.first, pair.second), excerpts(pair.second, pair.first)]
            for pair in pairs[:MAX_SIDE_BY_SIDE]
        ],
        theme=(installed_folder("arena_client.report") / "static" / "theme.css").read_text(encoding="utf-8"),
    )
