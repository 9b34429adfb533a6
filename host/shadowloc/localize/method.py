"""What a method of locating must provide. docs/architecture.md says how to add one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import NDArray

from shadowloc.localize.links import Links
from shadowloc.localize.training_set import TrainingSet
from shadowloc.localize.validation import Validation
from shadowloc.site import Site
from shadowloc_codegen.network import Radios

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Built:
    """What follows from a method's learning for one site. It can always be made again."""

    block: bytes  # what the kernel runs
    validation: Validation | None


class Method(Protocol):
    """An instance is what the method has learnt of a room, in physical units, with the settings used."""

    name: ClassVar[str]
    title: ClassVar[str]
    setting_names: ClassVar[tuple[str, ...]]  # the options of `train`

    @classmethod
    def train(cls, data: TrainingSet, **options: Any) -> tuple[Self, Built]: ...

    @property
    def options(self) -> dict[str, Any]:
        """Those with which `train` makes another like it."""

    @property
    def chosen(self) -> dict[str, Any]:
        """The further options that `train` chooses for itself, unless they are given."""

    def updated(self, data: TrainingSet, keep: float, grow: bool) -> Self:
        """With these rounds too, and the share `keep` of what it knew."""

    def build(self, site: Site, links: Links) -> Built: ...

    def radios(self, site: Site, links: Links) -> Radios:
        """How it makes features, for every link and pair of the site."""

    def rounding_m(self, site: Site, links: Links) -> float:
        """How far fixed point moves a position, on average, on rounds made from the model."""

    def limits(self, site: Site, built: Built) -> Iterator[str]:
        """What the calibration shows that this room's network cannot do."""

    def stored(self, links: Links) -> tuple[dict[str, Any], Arrays]:
        """Its part of a model file: settings and arrays."""

    @classmethod
    def from_stored(cls, settings: dict[str, Any], arrays: Arrays, links: Links) -> Self:
        """Raises ValueError or KeyError if they do not fit together."""
