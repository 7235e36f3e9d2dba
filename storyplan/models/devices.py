"""Choosing where a model runs, and in what precision it trains."""

import torch

from storyplan.errors import StoryplanError


def choose_device(name: str) -> torch.device:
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
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
