from arena_common.database import Pool
from arena_proto.v1 import review_pb2_grpc


class Review(review_pb2_grpc.ReviewServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
