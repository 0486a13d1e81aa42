from datetime import datetime
from typing import Literal

from arena_gateway.models.base import Model, Page, PageQuery


class Upload(Model):
    id: int
    handle: str
    filename: str
    status: str
    active: bool
    created_at: datetime
    has_warnings: bool
    blocks_a_round: bool
    late: bool
    needs_answer: bool
    read_by: str | None = None


class Uploads(Model):
    submissions: list[Upload]
    page: Page


class QueueQuery(PageQuery):
    show: Literal["queue", "active", "all"] = "queue"


class ChangesQuery(Model):
    against: Literal["previous", "template"] = "previous"


class FileQuery(Model):
    file: str | None = None
