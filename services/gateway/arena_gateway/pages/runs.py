from arena_client.play.games import ILLEGAL_CAUSES
from arena_gateway.api import gauntlet, runs, submissions
from arena_gateway.models.base import PageQuery
from arena_gateway.pages.routing import Response, Visit, page, redirect


@page("GET", "/runs")
async def history(visit: Visit) -> Response:
    return await visit.render(
        "runs/runs.html",
        history=await runs.list_runs(visit, visit.query(PageQuery)),
        has_gauntlet=bool((await gauntlet.get_gauntlet(visit)).environments),
        quota=await runs.get_quota(visit),
        active=(await submissions.list_submissions(visit, PageQuery(per_page=1))).active,
    )


@page("POST", "/submissions/{id}/runs")
async def start(visit: Visit) -> Response:
    return redirect(f"/runs/{(await runs.request_run(visit)).id}")


@page("GET", "/runs/{id}")
async def report(visit: Visit) -> Response:
    run = await runs.get_run(visit)
    return await visit.render(
        "runs/run.html",
        run=run,
        environments=await visit.backend.public_environments() if run.score else {},
        illegal_causes=ILLEGAL_CAUSES,
    )


@page("POST", "/runs/{id}/cancel")
async def cancel(visit: Visit) -> Response:
    await runs.get_run(visit)  # refuses a league round, which staff could otherwise cancel here
    await runs.cancel_round(visit)
    return redirect(f"/runs/{visit.id}")
