from arena_common.database import Pool
from arena_proto.v1 import replays_pb2_grpc
from arena_scheduler.peers import Peers


class Replays(replays_pb2_grpc.ReplaysServicer):
    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers
