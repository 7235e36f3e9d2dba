"""Choosing where a model runs, and in what precision it trains."""

import shutil
import sys
from typing import TYPE_CHECKING

from storyplan.errors import StoryplanError

if TYPE_CHECKING:
    import torch

_DRIVER_TOOLS = ("nvidia-smi", "amd-smi", "rocm-smi", "xpu-smi")


def is_cpu(name: str) -> bool:
    """Importing torch takes seconds, so it is asked only where an accelerator could be."""
    could_be = sys.platform == "darwin" or any(map(shutil.which, _DRIVER_TOOLS))
    return name == "cpu" or (name == "auto" and not could_be) or choose_device(name).type == "cpu"


def choose_device(name: str) -> torch.device:
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    available = ["cpu"]
    if accelerator:
        available += [accelerator.type]
        available += [f"{accelerator.type}:{i}" for i in range(torch.accelerator.device_count())]
    if name not in available:
        raise StoryplanError(f"There is no device {name!r} here. Use {' or '.join(available)}.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
