"""The processes that `accelerate launch` starts for one training. Without it, a team of one.

All of them must make the same calls in the same order.
"""

import atexit
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

from storyplan.errors import StoryplanError

if TYPE_CHECKING:
    from torch import Tensor


#: Slopes are added up this many at a time: a message for each would be slow, and one for all large.
_BUCKET = 1 << 24


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls, device: str) -> Self:
        """Meet the others, and take this process's own accelerator."""
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls()
        if ":" in device:
            raise StoryplanError(f"Each process takes its own device. Leave out --device {device}.")
        from accelerate import PartialState

        from storyplan.models.devices import choose_device

        state = PartialState(cpu=choose_device(device).type == "cpu")
        atexit.register(state.destroy_process_group)
        return cls(state.process_index, state.num_processes)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def gather[T](self, value: T) -> list[T]:
        """Each process's `value`, by rank."""
        if self.size == 1:
            return [value]
        from accelerate.utils import gather_object

        return cast(list[T], gather_object([value]))

    def rejoin[T](self, share: Sequence[T]) -> list[T]:
        """Undoes `share`."""
        shares = self.gather(share)
        return [shares[at % self.size][at // self.size] for at in range(sum(map(len, shares)))]

    def by_leader[T](self, act: Callable[[], T]) -> T:
        """One process acts, and all get its result or its error. They need share no disk."""
        if self.size == 1:
            return act()
        from accelerate.utils import broadcast_object_list

        try:
            outcome: object = act() if self.leads else None
        except StoryplanError as error:
            outcome = error
        (outcome,) = broadcast_object_list([outcome])
        if isinstance(outcome, StoryplanError):
            raise outcome
        return cast(T, outcome)

    def add_slopes(self, parameters: Sequence[Tensor]) -> None:
        """Give each parameter the sum of all processes' slopes."""
        if self.size == 1:
            return
        import torch

        # A parameter that no process used must keep no slope, or the optimizer would move it.
        used = self.gather([each.grad is not None for each in parameters])
        slopes = []
        for each, *flags in zip(parameters, *used, strict=True):
            if any(flags):
                each.grad = torch.zeros_like(each) if each.grad is None else each.grad
                slopes.append(each.grad)
        bucket: list[Tensor] = []
        for slope in slopes:
            bucket.append(slope)
            if slope is slopes[-1] or sum(each.numel() for each in bucket) >= _BUCKET:
                flat = torch.nn.utils.parameters_to_vector(bucket)
                torch.distributed.all_reduce(flat)
                torch.nn.utils.vector_to_parameters(flat, bucket)
                bucket = []
