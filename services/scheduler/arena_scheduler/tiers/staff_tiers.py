"""Tiers that staff make from environments of their own. They are public, like the ladder."""

import re
from collections.abc import Sequence

from arena_client.boards.authoring import NAME, NAME_RULE
from arena_client.environment import Environment
from arena_common.net.messages import to_dict
from arena_common.net.rpc import invalid
from arena_proto.v1 import game_pb2

# These names label built-in tiers and rounds, and prefix the ids of drawn environments.
RESERVED = ("practice", "preset", "ladder", "final", "hidden", "rerun", "gauntlet", "match", "mystery")
MAX_ENVIRONMENTS = 200


def checked(name: str, messages: Sequence[game_pb2.Environment]) -> list[Environment]:
    if not re.fullmatch(NAME, name) or name != name.lower():
        raise invalid(f"A tier's name has {NAME_RULE}, in lower case, and {name[:50]!r} does not.")
    if name in RESERVED:
        raise invalid(f"The name {name} is the arena's own; choose another.")
    if not 1 <= len(messages) <= MAX_ENVIRONMENTS:
        raise invalid(f"A tier has 1 to {MAX_ENVIRONMENTS} environments, not {len(messages)}.")
    environments = [_environment(message) for message in messages]
    if len({each.id for each in environments}) < len(environments):
        raise invalid("Two environments have the same id; change one.")
    return environments


def _environment(message: game_pb2.Environment) -> Environment:
    if not re.fullmatch(NAME, message.id):
        raise invalid(f'On a server an "id" has {NAME_RULE}; change {message.id[:50]!r}.')
    if (start := message.id.lower().partition("-")[0]) in RESERVED:
        raise invalid(f'Ids that start with {start} are the arena\'s own; change the "id" {message.id}.')
    try:
        environment = Environment(**to_dict(message))
    except ValueError as error:
        raise invalid(f"{message.id}: {error}.") from error
    if environment.rules.start().is_over:
        raise invalid(
            f'{message.id}: nobody has a first move on this "board"; free the cells near its centre.'
        )
    return environment
