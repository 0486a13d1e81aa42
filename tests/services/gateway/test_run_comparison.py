from arena_client.scoring.paired import paired_difference
from tests.support.data.results import finish_run
from tests.support.site.web import Surfer


async def test_a_run_says_whether_its_change_from_the_last_is_more_than_luck(still_arena):
    student, submission = await still_arena.entrant()
    surfer = await Surfer.signed_in(student)
    reports, pages = [], []
    # With a fault in every environment both runs score 0, so their comparison doesn't depend on chance.
    for faults in (dict.fromkeys(range(28), "crash"), dict.fromkeys(range(28), "crash"), None):
        await finish_run(still_arena, run := await student.start_run(submission), faults=faults)
        reports.append(await student.get(f"runs/{run}"))
        pages.append((await surfer.get(f"/runs/{run}")).text)

    assert reports[0]["comparison"] is None
    assert reports[1]["comparison"]["verdict"] == "unclear"
    assert "may be luck" in pages[1]
    mean, low, high = paired_difference([trial["sae"] for trial in reports[2]["score"]["environments"]])
    assert reports[2]["comparison"] == {"verdict": "better", "difference": mean, "low": low, "high": high}
    assert (
        f"<strong>better</strong>. The 95% interval of the change is +{low:.3f} to +{high:.3f}." in pages[2]
    )
