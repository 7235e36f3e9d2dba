"""Back ends that build on a model from the hub."""

from typing import ClassVar

from storyplan.component import HubModel
from storyplan.models.base import Backend


class PretrainedBackend(Backend):
    """The spec `NAME` builds on `default_base`, and `NAME:OTHER` on that model or folder."""

    default_base: ClassVar[str]

    def base(self, spec: str) -> str:
        return spec.partition(":")[2] or self.default_base

    def hub_models(self) -> list[HubModel]:
        return [HubModel(self.default_base)]
