"""An observation that serves both of the loops that the paper's authors show."""

from typing import Any, SupportsIndex

import numpy as np

from expanded_othello.arguments import Mask, Planes


class Observation(np.ndarray[Any, np.dtype[np.float32]]):
    """The (3, H, W) array, which also answers `obs["action_mask"]` and `obs["observation"]`.

    Copies keep the mask. Whatever is sliced or computed from it does not, since the mask may no longer fit.
    """

    __slots__ = ("action_mask",)
    action_mask: Mask

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return np.asarray(self)[key]
        if key == "observation":
            return np.asarray(self)
        if key == "action_mask" and hasattr(self, key):
            return self.action_mask
        raise KeyError(
            f'{key!r}: only "observation" and, on one from the environment, "action_mask" are keys'
        )

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return _observation, (np.asarray(self), getattr(self, "action_mask", None))

    def copy(self, order: Any = "C") -> Any:
        return _observation(np.asarray(self).copy(order), getattr(self, "action_mask", None))

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Any:
        return self.copy()


def _observation(planes: Planes, mask: Mask | None) -> Planes:
    if mask is None:
        return planes
    observation = planes.view(Observation)
    observation.action_mask = mask.copy()
    return observation
