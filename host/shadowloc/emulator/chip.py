"""One emulated CC2530 module, with the handles that a test bench has on a real one, and some more."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import numpy as np
from intelhex import IntelHex, IntelHexError
from numpy.typing import NDArray

from shadowloc.emulator._core import ffi, lib
from shadowloc.emulator.network import MOMENTS_PER_S, Network
from shadowloc.emulator.quirks import Quirks
from shadowloc.errors import ShadowlocError

FLASH_SIZES_KB = (32, 64, 128, 256)
MAX_SLOWDOWN = 16  # beyond this, one instruction could outlast the margin that keeps the chips in step
_FLASH_WAIT_CYCLES = 2  # a read takes 3 cycles at worst, of which the cycle table counts one
_AMPLIFIERS = {None: lib.AMPLIFIER_NONE, "cc2591": lib.AMPLIFIER_CC2591, "cc2592": lib.AMPLIFIER_CC2592}
_IEEE_ADDRESS_PLACE = 0x780C
_FIRST_IEEE_ADDRESS = 0x00124B0000000001


class _Reading:
    """A number that the C side keeps under the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, chip: "Chip", owner: type) -> int:
        return int(getattr(chip._core, self._name))


class Chip:
    """Starts at once from `image`: an Intel HEX file, or the bytes of flash from address 0."""

    index = _Reading()  # its place in the network's link tables
    pc = _Reading()
    cycles = _Reading()  # with flash waits, but without idle time, erases and writes
    peak_sp = _Reading()
    flash_operations = _Reading()  # page erases and word writes
    watchdog_resets = _Reading()
    rx_overflows = _Reading()
    uart_overruns = _Reading()
    aes_misuses = _Reading()  # commands and bytes that came too early for the AES block
    misaligned_idles = _Reading()  # with the next instruction on a 4-byte boundary, which TI forbids

    def __init__(
        self,
        image: str | Path | bytes,
        network: Network | None = None,
        *,
        flash_kb: int = 256,
        ieee: int | None = None,
        clock_ppm: float = 0.0,
        slowdown: float = 1.0,
        aes_us: float = 2.0,
        amplifier: Literal["cc2591", "cc2592"] | None = None,
        crystal: bool = True,
        flash_waits: bool = True,
        cc2531: bool = False,
        supply_v: float = 3.3,
        quirks: Quirks | None = None,
    ) -> None:
        if flash_kb not in FLASH_SIZES_KB:
            raise ValueError(f"flash_kb must be one of {FLASH_SIZES_KB}")
        content = bytes(image) if isinstance(image, bytes | bytearray) else _read_hex(image)
        if len(content) > flash_kb * 1024:
            raise ShadowlocError(f"an image of {len(content)} bytes does not fit {flash_kb} KB of flash")
        self.network = network or Network()
        self._core = self.network.add_core(clock_ppm)
        self._core.flash_bytes = flash_kb * 1024
        self._core.aes_time = round(aes_us * lib.MICROSECOND)
        self._core.amplifier = _AMPLIFIERS[amplifier]
        self._core.has_crystal = crystal
        self._core.flash_wait_cycles = _FLASH_WAIT_CYCLES if flash_waits else 0
        self._core.is_cc2531 = cc2531
        self.set_quirks(quirks or Quirks())
        self.supply_v = supply_v
        self.slowdown = slowdown
        self.host_baud = 460800
        self._cycles_by_address = np.frombuffer(ffi.buffer(self._core.profile), np.uint64)
        self._xdata = memoryview(ffi.buffer(self._core.xdata))
        self._flash = memoryview(ffi.buffer(self._core.flash, self._core.flash_bytes))
        address = _FIRST_IEEE_ADDRESS + self.index if ieee is None else ieee
        _span(self._xdata, _IEEE_ADDRESS_PLACE, 8)[:] = address.to_bytes(8, "little")
        self.write_flash(0, content)
        self.power_on()

    def set_quirks(self, quirks: Quirks) -> None:
        """The RC clock takes its new error when it is next calibrated."""
        self._core.quirks = asdict(quirks)

    @property
    def slowdown(self) -> float:
        """How many times longer each instruction takes, flash waits included. Peripherals keep pace."""
        return float(self._core.slowdown)

    @slowdown.setter
    def slowdown(self, factor: float) -> None:
        if not 1 <= factor <= MAX_SLOWDOWN:
            raise ValueError(f"slowdown must be from 1 to {MAX_SLOWDOWN}")
        self._core.slowdown = factor

    @property
    def supply_v(self) -> float:
        """What the ADC measures. The chip runs at any value."""
        return float(self._core.supply_v)

    @supply_v.setter
    def supply_v(self, volts: float) -> None:
        self._core.supply_v = volts

    @property
    def busy_s(self) -> float:
        return int(self._core.busy_time) / MOMENTS_PER_S

    @property
    def charge_mas(self) -> float:
        """In mA·s, all that the chip has drawn by the data sheet's currents. An amplifier is not counted."""
        lib.charge_settle(self._core)
        return float(self._core.charge_mas)

    @property
    def asleep(self) -> bool:
        """In power mode 2."""
        return bool(self._core.state.asleep)

    def run(self, seconds: float) -> None:
        """Runs the whole network."""
        self.network.run(seconds)

    def run_to(self, code_address: int, timeout_s: float = 1.0) -> bool:
        """Runs until this chip next comes to that instruction. Returns whether it did."""
        self._core.breakpoint = code_address
        try:
            self.network.run(timeout_s)
            return bool(self._core.at_breakpoint)
        finally:
            self._core.breakpoint, self._core.at_breakpoint = -1, False

    def start_profile(self) -> None:
        """From now on, `profile` counts the cycles spent at each code address."""
        self._cycles_by_address[:] = 0
        self._core.profiling = True

    @property
    def profile(self) -> NDArray[np.uint64]:
        return self._cycles_by_address.copy()

    @property
    def host_baud(self) -> int:
        """The rate at the far end of the UART's wires."""
        return int(self._core.host_baud)

    @host_baud.setter
    def host_baud(self, baud: int) -> None:
        if baud <= 0:
            raise ValueError("the baud rate must be positive")
        self._core.host_baud = baud

    def send(self, data: bytes) -> None:
        """Queues bytes for the UART. They arrive one by one as the network runs."""
        lib.uart_host_send(self._core, bytes(data), len(data))

    def receive(self) -> bytes:
        """What the UART has sent since the last call."""
        queue = self._core.to_host
        data: bytes = ffi.buffer(queue.bytes, queue.end)[:] if queue.end else b""
        queue.end = 0
        return data

    @property
    def powered(self) -> bool:
        return bool(self._core.powered)

    def power_off(self) -> None:
        lib.chip_power_off(self._core)

    def power_on(self) -> None:
        if not self.powered:
            lib.chip_reset(self._core, lib.RESET_POWER_ON)

    def reboot(self) -> None:
        self.power_off()
        self.power_on()

    def hang(self) -> None:
        """Stops the CPU until the next reset, as an endless loop with interrupts off would."""
        self._core.state.hung = True

    def cut_power_at_flash_operation(self, count: int) -> None:
        """Lets `count` erases and word writes finish, and cuts the power during the next."""
        self._core.cut_at_flash_operation = self.flash_operations + count

    @contextmanager
    def copying_cuts_to(self, twin: "Chip", on_cut: Callable[[], None]) -> Iterator[None]:
        """Shows what a power cut during each erase and word write would leave, while this chip runs on.

        Each time, the twin is left without power and with that flash, and `on_cut` is called.
        """
        if twin.network is self.network or twin._core.flash_bytes != self._core.flash_bytes:
            raise ValueError("the twin needs a network of its own, and as much flash")
        errors: list[BaseException] = []

        def cut() -> None:
            lib.flash_copy_cut(twin._core, self._core)
            on_cut()

        callback = ffi.callback("void(void)", cut, onerror=lambda _, error, __: errors.append(error))
        self._core.on_flash_operation = callback
        try:
            yield
        finally:
            self._core.on_flash_operation = ffi.NULL
        if errors:
            raise errors[0]

    def peek(self, address: int) -> int:
        """What a register holds, by its XDATA address (an SFR's is 0x7000 more), with no side effect."""
        return self._xdata[address]

    def read_xdata(self, address: int, count: int) -> bytes:
        return bytes(_span(self._xdata[: lib.SRAM_BYTES], address, count))

    def write_xdata(self, address: int, data: bytes) -> None:
        _span(self._xdata[: lib.SRAM_BYTES], address, len(data))[:] = data

    def read_flash(self, address: int = 0, count: int | None = None) -> bytes:
        return bytes(self._flash[address:] if count is None else _span(self._flash, address, count))

    def write_flash(self, address: int, data: bytes) -> None:
        """Replaces bytes of flash, as a debugger would by erasing and rewriting their pages."""
        _span(self._flash, address, len(data))[:] = data
        lib.flash_forget_writes(self._core, address, len(data))
        lib.bus_map_code(self._core)


def _span(memory: memoryview, address: int, count: int) -> memoryview:
    if not 0 <= address <= address + count <= len(memory):
        raise ValueError(f"{count} bytes at {address:#x} do not lie in a memory of {len(memory):#x} bytes")
    return memory[address : address + count]


def _read_hex(path: str | Path) -> bytes:
    try:
        with Path(path).open(encoding="latin-1") as file:
            image = IntelHex(file)
    except OSError as error:
        raise ShadowlocError(f"{path}: {error.strerror}") from error
    except IntelHexError as error:
        raise ShadowlocError(f"{path}: not a valid Intel HEX image: {error}") from error
    if not len(image) or image.maxaddr() >= FLASH_SIZES_KB[-1] * 1024:
        raise ShadowlocError(f"{path}: the image is empty, or lies outside the flash of a CC2530")
    return bytes(image.tobinstr(start=0))
