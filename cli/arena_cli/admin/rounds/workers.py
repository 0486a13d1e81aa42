from arena_cli.admin.session import Commands, Session
from arena_cli.output import print_table
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.scheduler_pb2 import Worker, WorkerList

app = Commands("The processes that play smoke tests and rounds.")

COLUMNS = (
    "Worker",
    "State",
    ">Speed",
    ">Cores",
    ">Busy",
    ">Jobs",
    "Scored runs",
    "Sandboxes",
    "Last heartbeat",
)


@app.command("list")
def list_workers(session: Session) -> None:
    """List the workers, with their speed and load."""

    def show(found: WorkerList) -> None:
        if found.workers:
            print_table(COLUMNS, map(_row, found.workers))
        else:
            print("No worker is running, so smoke tests and rounds wait.")

    session.perform(lambda staff: staff.rounds.ListWorkers(StaffRequest(actor=session.actor)), show)


def _row(worker: Worker) -> list[object]:
    return [
        *(worker.name, worker.state, f"{worker.speed:.2f}", worker.cores, worker.busy_cores, worker.jobs),
        "yes" if worker.plays_runs else "no",
        worker.sandbox,
        f"{worker.seconds_ago:,} s ago",
    ]
