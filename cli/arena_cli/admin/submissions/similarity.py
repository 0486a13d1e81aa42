"""The ranked pairs as JSON, as a table, and as a page."""

from collections.abc import Sequence

import jinja2

from arena_cli.admin.session import Fields
from arena_cli.output import print_table
from arena_common.files import installed_folder
from arena_grading.similarity.excerpts import excerpts
from arena_grading.similarity.matching import Pair, Work

MAX_SIDE_BY_SIDE = 100


def as_fields(works: Sequence[Work], pairs: Sequence[Pair]) -> Fields:
    def side(work: Work, share: float) -> Fields:
        return {"name": work.name, "submission_id": work.submission_id, "share": round(share, 3)}

    return {
        "compared": sum(not work.is_source for work in works),
        "sources": [work.name for work in works if work.is_source],
        "skipped": [
            {"name": work.name, "file": path} for work in works if work.source for path in work.source.skipped
        ],
        "pairs": [
            {
                "first": side(pair.first, pair.shares[0]),
                "second": side(pair.second, pair.shares[1]),
                "shared": pair.shared,
            }
            for pair in pairs
        ],
    }


def show(report: Fields) -> None:
    def cells(side: Fields) -> list[object]:
        return [side["name"], side["submission_id"] or "", f"{side['share']:.0%}"]

    if report["pairs"]:
        print_table(
            [">Rank", "Student", ">Id", ">Share", "Is like", ">Id", ">Share", ">Shared"],
            (
                [rank, *cells(pair["first"]), *cells(pair["second"]), pair["shared"]]
                for rank, pair in enumerate(report["pairs"], 1)
            ),
        )
        print("\nA match is a reason to read both, and no proof of copying.")
    print(
        f"Uploads compared: {report['compared']}. Other sources: {len(report['sources'])}. "
        f"Similar pairs: {len(report['pairs'])}."
    )
    for skipped in report["skipped"]:
        print("Too large to compare: {file} of {name}.".format_map(skipped))


def as_html(works: Sequence[Work], pairs: Sequence[Pair]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("arena_cli.admin.submissions"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        report=as_fields(works, pairs),
        excerpts=[
            [excerpts(pair.first, pair.second), excerpts(pair.second, pair.first)]
            for pair in pairs[:MAX_SIDE_BY_SIDE]
        ],
        theme=(installed_folder("arena_client.report") / "static" / "theme.css").read_text(encoding="utf-8"),
    )
