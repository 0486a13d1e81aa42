from arena_common.database import Pool
from arena_proto.v1 import people_pb2_grpc


class People(people_pb2_grpc.PeopleServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def SetStatus(self, request, context):  # type: ignore[no-untyped-def]
        raise NotImplementedError

    async def GetRoster(self, request, context):  # type: ignore[no-untyped-def]
        raise NotImplementedError
