from arena_common.database import Connection, Pool
from arena_proto.v1 import record_pb2_grpc


class Record(record_pb2_grpc.RecordServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool


async def freeze_record(connection: Connection, round_id: int) -> str:
    """Store the record of all of a finished round's games, and give its SHA-256."""
    raise NotImplementedError
