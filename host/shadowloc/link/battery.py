"""How long a node lasts on batteries: its schedule, times the typical currents of TI's data sheet."""

import numpy as np

from shadowloc.link._wire import lib
from shadowloc.link.airtime import round_s, slot_s
from shadowloc.site import Site

CELLS_MAH = 2500  # two alkaline AA cells in series, down to the 2.0 V at which the chip stops
STILL_SHARE = 16 / 24  # of a day, for the figure with an idle period

_ASLEEP_MA = 0.001
_RADIO_OFF_MA = 6.6
_LISTENING_MA = 24.4
_CPU_MA = 0.9  # its mean during a round, on top of the radio's
_SENDING_MA = {-22.0: 23, -8.0: 25, -1.5: 27, 1.0: 29, 2.5: 31, 4.5: 34}  # by dBm
_WAKING_S = 0.003
_EARLY_SHARE = 0.001  # of the pause, for which a node with a steady RC clock listens too early


def mean_current_ma(site: Site, period_s: float) -> float:
    """Of a node with no amplifier."""
    nodes, channels = len(site.nodes), len(site.radio_channels)
    awake_s = round_s(nodes, channels)
    pause_s = max(period_s - awake_s, 0)
    sending_ma = float(np.interp(site.tx_power_dbm, list(_SENDING_MA), list(_SENDING_MA.values())))
    charge_mas = awake_s * (_LISTENING_MA + _CPU_MA) + channels * slot_s(nodes) * (sending_ma - _LISTENING_MA)
    if _sleeps(site, period_s):
        charge_mas += pause_s * (_ASLEEP_MA + _EARLY_SHARE * _LISTENING_MA) + _WAKING_S * _RADIO_OFF_MA
    else:
        charge_mas += pause_s * _RADIO_OFF_MA
    return charge_mas / (awake_s + pause_s)


def days_on_cells(current_ma: float) -> float:
    return CELLS_MAH / current_ma / 24


def battery_life(site: Site) -> str:
    busy_ma = mean_current_ma(site, site.round_period_s)
    words = f"about {days_on_cells(busy_ma):.0f} days on two AA cells"
    # The sink changes the period in a pause, so a site that leaves none never idles.
    if site.slowed_period_s and site.round_period_s > round_s(len(site.nodes), len(site.radio_channels)):
        mixed_ma = busy_ma + STILL_SHARE * (mean_current_ma(site, site.slowed_period_s) - busy_ma)
        words += f", or {days_on_cells(mixed_ma):.0f} if nobody moves for {24 * STILL_SHARE:.0f} hours a day"
    elif not _sleeps(site, site.round_period_s) and _sleeps(site, 1):
        words += f", or {days_on_cells(mean_current_ma(site, 1)):.0f} with round_period_s = 1"
    return f"{words} (calculated, without an amplifier)"


def _sleeps(site: Site, period_s: float) -> bool:
    pause_s = period_s - round_s(len(site.nodes), len(site.radio_channels))
    return bool(1000 * pause_s >= lib.SCHEDULE_SLEEP_PAUSE_MS)
