"""Builds the emulator's C core as shadowloc.emulator._core."""

import re
from pathlib import Path

from cffi import FFI

FOLDER = Path("host/shadowloc/emulator")


def _files(*patterns: str) -> list[str]:
    return sorted(path.as_posix() for pattern in patterns for path in FOLDER.glob(pattern))


ffi = FFI()
ffi.cdef(re.sub(r"^#.*", "", (FOLDER / "cc2530/quirks.h").read_text(), flags=re.MULTILINE))
ffi.cdef("""
    #define MICROSECOND ...
    #define PREAMBLE_TIME ...
    #define MAX_CHIPS ...
    #define MAX_FRAMES ...
    #define INJECTED ...
    #define SRAM_BYTES ...

    typedef int64_t moment_t;
    typedef enum { RESET_POWER_ON, ... } reset_cause_t;
    typedef enum { AMPLIFIER_NONE, AMPLIFIER_CC2591, AMPLIFIER_CC2592, ... } amplifier_t;
    typedef enum { STOP_TIME, STOP_FAULT, STOP_BREAKPOINT, STOP_CUE, ... } stop_t;

    typedef struct { uint8_t *bytes; size_t first, end; ...; } queue_t;
    typedef struct { bool hung, asleep; ...; } state_t;
    typedef struct {
        uint8_t xdata[...], flash[...];
        uint32_t flash_bytes, host_baud, watchdog_resets, rx_overflows, uart_overruns;
        uint32_t aes_misuses, misaligned_idles;
        uint16_t pc;
        uint8_t peak_sp;
        bool powered, has_crystal, is_cc2531, at_breakpoint, profiling;
        state_t state;
        quirks_t quirks;
        int index, flash_wait_cycles;
        double slowdown, supply_v, charge_mas;
        moment_t aes_time, busy_time;
        amplifier_t amplifier;
        queue_t to_host;
        int32_t breakpoint;
        uint64_t profile[...], cycles;
        int64_t flash_operations, cut_at_flash_operation;
        void (*on_flash_operation)(void);
        ...;
    } chip_t;
    typedef struct {
        moment_t start, end;
        int sender;
        uint8_t channel, tx_power, sent, bytes[...];
        bool whole;
        int8_t heard_dbm[...];
        ...;
    } frame_t;
    typedef struct {
        moment_t now;
        double loss, corruption;
        char fault[...];
        frame_t frames[...];
        int8_t link_dbm[...][...][...];
        ...;
    } medium_t;
    typedef struct { uint8_t channel; uint16_t pan_id; int dbm; } coordinator_t;
    typedef struct {
        medium_t medium;
        coordinator_t coordinators[...];
        int coordinator_count, chip_count, cue_sender, cue_channel;
        moment_t cue_start;
        bool logging;
        uint32_t logged, finished;
        ...;
    } network_t;

    void emulator_init(void);
    network_t *network_new(uint64_t seed);
    void network_free(network_t *network);
    chip_t *network_add_chip(network_t *network, double clock_error);
    void network_inject(network_t *network, const uint8_t *body, uint8_t count, uint8_t channel, int dbm,
                        bool bad_crc);
    void network_add_burst(network_t *network, uint8_t channel, int dbm, moment_t duration);
    stop_t network_run(network_t *network, moment_t until);
    void chip_reset(chip_t *chip, reset_cause_t cause);
    void chip_power_off(chip_t *chip);
    void charge_settle(chip_t *chip);
    void flash_forget_writes(chip_t *chip, uint32_t start, uint32_t count);
    void flash_copy_cut(chip_t *twin, const chip_t *chip);
    void bus_map_code(chip_t *chip);
    void uart_host_send(chip_t *chip, const uint8_t *bytes, size_t count);
""")
ffi.set_source(
    "shadowloc.emulator._core",
    '#include "air/network.h"',
    sources=_files("air/*.c", "cc2530/*.c"),
    depends=_files("*/*.h", "*/*.inc"),
    include_dirs=[FOLDER.as_posix()],
    libraries=["m"],
    extra_compile_args=["-O3", "-flto", "-fvisibility=hidden"],
    extra_link_args=["-O3", "-flto"],
)
