"""The update that every recipe's loop makes."""

from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler


def descend(loss: Tensor, network: nn.Module, schedule: LRScheduler, clip: float) -> None:
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), clip, foreach=True)
    schedule.optimizer.step()
    schedule.optimizer.zero_grad()
    schedule.step()
