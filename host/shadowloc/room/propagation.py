"""The physics of the simulated room: the waves that reach each node, with people in the way.

A link's field is the sum of its direct ray and of a ray by way of each scatterer: patches of wall, furniture,
and things next door. Path lengths set the phases, so links fade, and differently on each channel. A body
weakens and delays every ray that passes close by, and is a scatterer itself. The link model
that training uses has the same law for a body's scattering, so it suits this room better than a real one.
"""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from shadowloc.arrays import Floats
from shadowloc.room.layouts import along_walls, wall_lengths_m
from shadowloc.site import Site
from shadowloc.walls import walls_crossed

Field = NDArray[np.complex64]

LIGHT_M_PER_S = 299_792_458.0
WAVELENGTH_M = 0.123
WALL_LOSS_DB = 5.0
WALL_GRID_M = 0.25  # over about this far, a body passes out of a doorway's line of sight
CLUTTER_DB = 3.0  # rms, on a direct ray: what else stands in its way
WALL_SCATTERERS, FURNITURE_SCATTERERS, OUTSIDE_SCATTERERS = 16, 12, 4
SCATTERING = 6.5  # of all scatterers together; their rays match a direct ray of about 3 m
ECHO_M = 5.0  # mean extra path of a scattered ray, from further bounces
BODY_RADIUS_M = 0.17
BODY_LOSS_DB = 7.0
BODY_DELAY_RAD = 0.9
BODY_SCATTERING = 0.6
BODY_ECHO = 0.7  # the share of a body's scattering that arrives by way of the room
RESTLESSNESS_RAD = 0.02  # rms, of a scatterer's phase: fans, doors, the building


class Propagation:
    def __init__(self, site: Site, channels: Sequence[int], random: np.random.Generator):
        self._nodes_m = site.node_xy_m.astype(np.float32)
        frequency_hz = 2405e6 + 5e6 * (np.array(channels) - 11)
        self._rad_per_m = (2 * np.pi * frequency_hz / LIGHT_M_PER_S).astype(np.float32)[:, None, None]
        self._scatterers_m = _place_scatterers(site, random).astype(np.float32)
        nodes, scatterers = len(self._nodes_m), len(self._scatterers_m)

        clutter_db = np.triu(random.normal(0, CLUTTER_DB, (nodes, nodes)), 1)
        direct_m = _distances_m(self._nodes_m, self._nodes_m)
        strength = (
            _gain(clutter_db + clutter_db.T) * _through_walls(site, self._nodes_m) / np.maximum(direct_m, 0.3)
        )
        self._direct = self._wave(strength, direct_m)  # (channel, node, node)

        leg_m = _distances_m(self._nodes_m, self._scatterers_m)
        strength = (
            random.rayleigh(np.sqrt(0.5), leg_m.shape)
            * _through_walls(site, self._scatterers_m)
            / (leg_m + 1.5)
        )
        strength *= np.sqrt(SCATTERING / np.sqrt(scatterers))
        self._legs = self._wave(strength, leg_m + random.exponential(ECHO_M / 2, leg_m.shape))
        ends_m = np.vstack([self._nodes_m, self._scatterers_m])
        self._from_body = _wall_gains(site, ends_m) if site.rooms else None

    def power_db(self, people_m: Floats, sizes: Sequence[float], random: np.random.Generator) -> Floats:
        """(rounds, channel, node, node), over free space at 1 m, for people (rounds, places, 2) or NaN.

        Each place has a size, which is 1 for a person: the share of a person's loss, delay and scattering.
        """
        rounds = len(people_m)
        restless = _turn(
            RESTLESSNESS_RAD * random.standard_normal((rounds, 1, *self._legs.shape[1:]), np.float32)
        )
        direct = np.repeat(self._direct[None], rounds, axis=0)
        legs = self._legs * restless
        echoes = np.zeros_like(direct)
        for person_m, size in zip(people_m.astype(np.float32).transpose(1, 0, 2), sizes, strict=True):
            present = ~np.isnan(person_m[:, 0])
            body_m = person_m[present]
            direct[present] *= self._shadow(body_m, size, self._nodes_m)
            legs[present] *= self._shadow(body_m, size, self._scatterers_m)
            echoes[present] += size * self._echo(body_m)
        field = direct + echoes + legs @ legs.swapaxes(-1, -2)
        power_db: Floats = 10 * np.log10(field.real**2 + field.imag**2 + np.float32(1e-12))
        return power_db

    def _wave(self, strength: Floats, path_m: Floats) -> Field:
        return (strength.astype(np.float32) * _turn(-self._rad_per_m * path_m.astype(np.float32))).astype(
            np.complex64, copy=False
        )

    def _shadow(self, body_m: Floats, size: float, ends_m: Floats) -> Field:
        """(rounds, 1, node, end): what a body leaves of each ray, by how it fills the Fresnel zone."""
        rays_m = ends_m - self._nodes_m[:, None]
        length_m = np.maximum(np.linalg.norm(rays_m, axis=-1), np.float32(0.01))
        offset_m = body_m[:, None] - self._nodes_m
        along_m = (offset_m[..., :1] * rays_m[..., 0] + offset_m[..., 1:] * rays_m[..., 1]) / length_m
        nearest_m = np.clip(along_m, 0, length_m)
        miss_m2 = (offset_m**2).sum(axis=-1, keepdims=True) - nearest_m * (2 * along_m - nearest_m)
        width_m2 = BODY_RADIUS_M**2 + WAVELENGTH_M / 2 * nearest_m * (length_m - nearest_m) / length_m
        blocked = np.exp(-np.minimum(miss_m2 / width_m2, 30)) * np.sqrt(2 * BODY_RADIUS_M / np.sqrt(width_m2))
        blocked *= size
        shadow: Field = (_gain(-BODY_LOSS_DB * blocked) * _turn(-BODY_DELAY_RAD * blocked))[:, None]
        return shadow

    def _echo(self, body_m: Floats) -> Field:
        """(rounds, channel, node, node): the rays that a body scatters, straight and by way of the room."""
        to_nodes_m = _distances_m(body_m, self._nodes_m)[:, None, :, None]
        to_scatterers_m = _distances_m(body_m, self._scatterers_m)[:, None, :, None]
        straight, by_room = 1 / (to_nodes_m + 0.5), 1 / (to_scatterers_m + 1.5)
        if self._from_body:
            gains = np.split(self._from_body(body_m)[:, None, :, None], [len(self._nodes_m)], axis=2)
            straight, by_room = straight * gains[0], by_room * gains[1]
        lit = self._wave(straight, to_nodes_m)
        lit += BODY_ECHO * (self._legs @ self._wave(by_room, to_scatterers_m))
        echo: Field = BODY_SCATTERING * lit * lit.swapaxes(-1, -2)
        return echo


def _place_scatterers(site: Site, random: np.random.Generator) -> Floats:
    low_m, high_m = site.floor_m.min(axis=0), site.floor_m.max(axis=0)
    round_m = wall_lengths_m(site.floor_m).sum()
    walls_m = along_walls(
        site.floor_m,
        (np.arange(WALL_SCATTERERS) + random.random(WALL_SCATTERERS)) * round_m / WALL_SCATTERERS,
    )
    furniture_m = random.uniform(low_m, high_m, (FURNITURE_SCATTERERS, 2))
    bearing = random.uniform(0, 2 * np.pi, OUTSIDE_SCATTERERS)
    outside_m = (low_m + high_m) / 2 + np.column_stack([np.cos(bearing), np.sin(bearing)]) * (high_m - low_m)
    return np.vstack([walls_m, furniture_m, outside_m])


def _through_walls(site: Site, ends_m: Floats) -> Floats:
    """(node, end): the gain of each ray, less for each wall or, with no rooms, if it leaves the floor."""
    if site.rooms:
        return _gain(-WALL_LOSS_DB * walls_crossed(site, site.node_xy_m[:, None], ends_m))
    rays = shapely.linestrings(np.stack(np.broadcast_arrays(site.node_xy_m[:, None], ends_m), axis=-2))
    room = shapely.Polygon(site.floor_m).buffer(0.2)
    return _gain(np.where(shapely.covers(room, rays), 0.0, -WALL_LOSS_DB))


def _wall_gains(site: Site, ends_m: Floats) -> Callable[[Floats], Floats]:
    """From places (rounds, 2) to the gain of the ray from each to each end, (rounds, end)."""
    from scipy.interpolate import RegularGridInterpolator

    low_m, high_m = site.floor_m.min(axis=0) - 1.1, site.floor_m.max(axis=0) + 1.1
    x_m, y_m = (
        np.arange(low, high + WALL_GRID_M, WALL_GRID_M) for low, high in zip(low_m, high_m, strict=True)
    )
    places_m = np.stack(np.meshgrid(x_m, y_m, indexing="ij"), axis=-1)
    crossed = np.stack([walls_crossed(site, places_m, end_m) for end_m in ends_m], axis=-1)
    gains = RegularGridInterpolator((x_m, y_m), _gain(-WALL_LOSS_DB * crossed))
    return lambda body_m: gains(body_m.clip(low_m, high_m))


def _distances_m(first_m: Floats, second_m: Floats) -> Floats:
    distances_m: Floats = np.linalg.norm(first_m[:, None] - second_m, axis=-1)
    return distances_m


def _gain(decibels: Floats) -> Floats:
    gain: Floats = np.exp(decibels * np.float32(np.log(10) / 20))
    return gain


def _turn(radians: Floats) -> Field:
    """exp(i x), several times quicker than numpy's complex exponential."""
    turned = np.empty(radians.shape, np.complex64)
    turned.real, turned.imag = np.cos(radians), np.sin(radians)
    return turned
