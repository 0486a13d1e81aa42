"""An environment's rules in the C engine."""

import arena_engine
from arena_client.engine import K_SCALE, list_cells
from arena_client.environment import Environment


def native_rules(environment: Environment) -> arena_engine.Rules:
    # Only a share of a region needs the kit's Rules, which are slow to build.
    unjudged = 0 if environment.share_of == "discs" else environment.rules.free & ~environment.rules.judged
    return arena_engine.Rules(
        rows=environment.rows,
        cols=environment.cols,
        obstacles=environment.obstacle_bytes,
        k_millionths=round(environment.k * K_SCALE),
        turn_limit=min(environment.turn_limit or 0, environment.cells),
        capture_through_obstacles=environment.capture_through_obstacles,
        fewer_consecutive=environment.turn_rule == "fewer_consecutive",
        unjudged=bytes(list_cells(unjudged)),
        k_from_millionths=round(environment.k_from * K_SCALE),
    )
