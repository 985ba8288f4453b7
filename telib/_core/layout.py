"""The memory layout of concatenated trials."""

from dataclasses import dataclass

import numpy as np

from .jit import Array


@dataclass(frozen=True)
class TrialLayout:
    """Flattens arrays [..., trial, time], padding before each trial so that no lag spans two."""

    n_trials: int
    n_times: int
    padding: int

    @property
    def period(self) -> int:
        """The distance between the starts of two trials in a flat array."""
        return self.n_times + self.padding

    def flatten(self, array: Array, fill_value: float = 0) -> Array:
        """Concatenate the trials of ``array``, which may be broadcast over trials or times."""
        leading_shape = array.shape[:-2]
        padded = np.empty((*leading_shape, self.n_trials, self.period), array.dtype)
        padded[..., : self.padding] = fill_value
        padded[..., self.padding :] = array
        return padded.reshape(*leading_shape, self.n_trials * self.period)

    def unflatten(self, flat: Array) -> Array:
        """Return a view [trial, time] of ``flat``."""
        return flat.reshape(self.n_trials, -1)[:, self.padding :]
