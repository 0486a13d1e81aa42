"""pgqueuer's queries. It is slow to import, so a service that only adds jobs loads this at its first."""

from typing import Any, cast

from pgqueuer import AsyncpgDriver, Queries
from pgqueuer.adapters.persistence import qb
from pgqueuer.domain.settings import DBSettings

_QUEUE = DBSettings(db_schema="public")


def queue_builders() -> tuple[qb.QueryBuilderEnvironment, qb.QueryQueueBuilder, qb.QuerySchedulerBuilder]:
    """pgqueuer would look for its tables in the service's own schema."""
    return qb.QueryBuilderEnvironment(_QUEUE), qb.QueryQueueBuilder(_QUEUE), qb.QuerySchedulerBuilder(_QUEUE)


def queue_on(connection: object) -> Queries:
    return Queries(AsyncpgDriver(cast(Any, connection)), *queue_builders())
