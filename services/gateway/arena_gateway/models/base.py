from typing import Self

from google.protobuf.message import Message
from pydantic import BaseModel, Field, computed_field

from arena_common.net.messages import to_dict
from arena_proto.v1 import paging_pb2

MAX_NUMBER = 999_999_999  # so that a number fits the protos' uint32


class Model(BaseModel):
    @classmethod
    def of(cls, message: Message) -> Self:
        return cls.model_validate(to_dict(message))


class Tally(Model):
    wins: int
    draws: int
    losses: int


class PageQuery(Model):
    page: int = Field(default=1, ge=1, le=1_000_000)
    per_page: int = Field(default=20, ge=1, le=100)

    def message(self) -> paging_pb2.Page:
        return paging_pb2.Page(number=self.page, size=self.per_page)


class Page(Model):
    number: int
    size: int
    total: int = Field(description="Of the items on all pages.")

    @computed_field(description="The next page's number, if there is one.")  # type: ignore[prop-decorator]
    @property
    def next(self) -> int | None:
        return self.number + 1 if self.number * self.size < self.total else None
