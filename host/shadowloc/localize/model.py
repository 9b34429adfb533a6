"""A trained model."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from shadowloc.errors import ShadowlocError
from shadowloc.localize.digests import Digests
from shadowloc.localize.links import Links
from shadowloc.localize.map_elm.method import MapElm
from shadowloc.localize.method import Built, Method
from shadowloc.localize.pgfe import PgfeElm
from shadowloc.localize.training_set import Origin
from shadowloc.localize.validation import Validation
from shadowloc.recording import NOT_HEARD
from shadowloc.site import Site
from shadowloc_codegen.block import Unpacked, with_baseline
from shadowloc_codegen.budget import budget
from shadowloc_codegen.network import Grid

METHODS: dict[str, type[Method]] = {MapElm.name: MapElm, PgfeElm.name: PgfeElm}

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Model:
    site: Site
    links: Links
    learnt: Method
    built: Built
    source: Origin = "measured"
    learnt_from: Digests | None = None  # None for a model from before they were kept

    @classmethod
    def of(
        cls,
        site: Site,
        links: Links,
        learnt: Method,
        source: Origin,
        known: Validation | None,
        learnt_from: Digests | None,
    ) -> "Model":
        """`known` stands where the method has no rounds left to validate on."""
        built = learnt.build(site, links)
        return cls(
            site, links, learnt, replace(built, validation=built.validation or known), source, learnt_from
        )

    @property
    def method(self) -> str:
        return self.learnt.name

    @property
    def settings(self) -> dict[str, Any]:
        """All that `train` takes for this method, as they were given or chosen."""
        return self.learnt.options | self.learnt.chosen

    @property
    def block(self) -> bytes:
        return self.built.block

    @property
    def validation(self) -> Validation | None:
        return self.built.validation

    @cached_property
    def grid(self) -> Grid:
        return Unpacked.of(self.block).grid

    @property
    def fits_sink(self) -> bool:
        return budget(self.block).shortfall is None

    def check_baseline(self) -> None:
        """Before the model goes where no recording can supply a baseline that it lacks."""
        remedy = "take one with `host baseline`, giving it the same --site"
        if self.links.radios(self.site).usable_pairs.mean() < 0.25:
            raise ShadowlocError(f"the model has no baseline for most links of this site; {remedy}")
        if unmeasured := self.links.unmeasured(self.site):
            _log.warning(
                "node %s: left out for want of a baseline; %s", ", ".join(map(str, unmeasured)), remedy
            )

    def with_links(self, links: Links) -> "Model":
        """Another baseline. Nothing need be fitted again, unless it brings new links."""
        old_dbm, new_dbm = (each.radios(self.site).baseline_dbm for each in (self.links, links))
        if ((old_dbm == NOT_HEARD) != (new_dbm == NOT_HEARD)).any():
            return Model.of(self.site, links, self.learnt, self.source, self.validation, self.learnt_from)
        return replace(self, links=links, built=replace(self.built, block=with_baseline(self.block, new_dbm)))

    def with_site(self, site: Site) -> "Model":
        """The same learning on another site. Nodes that are new or have moved have no baseline yet."""
        site = replace(site, channels=site.channels or self.site.channels)
        labels = {name: getattr(self.site, name) for name in ("name", "zones", "plan")}
        if replace(site, **labels) == self.site:
            return replace(self, site=site)
        if site.tx_power_dbm != self.site.tx_power_dbm:
            _log.warning(
                "the site's transmit power is not the model's: take a new baseline with `host baseline`"
            )
        links = self.links.including(site)
        return Model.of(site, links, self.learnt, self.source, self.validation, self.learnt_from)
