"""The live settings as staff would type them, for `arena admin` and the console."""

from arena_proto.v1.competition_pb2 import Terms


def terms_as_text(terms: Terms) -> dict[str, str]:
    return {
        "course_name": terms.course_name,
        "announcement": terms.announcement,
        "closed": "yes" if terms.closed else "no",
        "deadline": terms.deadline.local,
        "late_days": str(terms.late_days),
        "late_penalty": f"{terms.late_penalty:g}",
        "runs_per_week": str(terms.runs_per_week),
        "sae_weight": f"{terms.sae_weight:g}",
        "letters": ", ".join(f"{letter.name} {letter.lowest:g}" for letter in terms.letters),
        **{name: f"{value:.10g}" for name, value in sorted(terms.limits.items())},
    }
