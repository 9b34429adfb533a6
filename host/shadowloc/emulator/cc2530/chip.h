/* One emulated CC2530: its state, and the calls between its parts. */
#ifndef CHIP_H
#define CHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../air/medium.h"
#include "cipher.h"
#include "quirks.h"
#include "registers.h"

#define TICK ((moment_t)MICROSECOND / 32) /* one period of the 32 MHz crystal */
#define SLOW_TICK (977 * TICK)            /* one period of the calibrated 32 kHz oscillator */

#define SRAM_BYTES 0x2000
#define IRAM_ADDRESS 0x1F00
#define BANK_BYTES 0x8000
#define FLASH_PAGE_BYTES 2048
#define FLASH_WORD_BYTES 4
#define MAX_FLASH_BYTES 0x40000
#define FIFO_BYTES 128
#define AES_BYTES 16
#define DMA_CHANNELS 5
#define TIMER1_CHANNELS 5

/* Each peripheral has one appointment at a time, and costs nothing until then. */
typedef enum {
    EVENT_CLOCK,
    EVENT_WAKE,
    EVENT_SLEEP_TIMER,
    EVENT_WATCHDOG,
    EVENT_TIMER1,
    EVENT_TIMER2,
    EVENT_UART_TX,
    EVENT_UART_RX,
    EVENT_DMA,
    EVENT_FLASH,
    EVENT_AES,
    EVENT_ADC,
    EVENT_RADIO_TX,
    EVENT_RADIO_RX,
    EVENT_RADIO_SFD,
    EVENT_COUNT
} event_t;

typedef enum { RESET_POWER_ON, RESET_PIN, RESET_WATCHDOG } reset_cause_t;
typedef enum { AMPLIFIER_NONE, AMPLIFIER_CC2591, AMPLIFIER_CC2592 } amplifier_t;
typedef enum { RADIO_OFF, RADIO_RX, RADIO_TX, RADIO_TX_UNDERFLOW } radio_mode_t;

typedef enum {
    TRIGGER_MANUAL = 0,
    TRIGGER_PREVIOUS = 1,
    TRIGGER_UART_RX = 14,
    TRIGGER_UART_TX = 15,
    TRIGGER_FLASH = 18,
    TRIGGER_AES_IN = 29,
    TRIGGER_AES_OUT = 30
} trigger_t;

typedef struct {
    uint8_t levels_in_service; /* a bit for each priority level */
    uint8_t waiting;           /* the source to serve next, counted from 1, or 0 */
    uint8_t entry_sp[4];       /* by level */
    bool held_off;             /* for one instruction, after RETI or idle mode */
    bool slipped_past_ea;
} interrupts_t;

typedef struct {
    moment_t at, period; /* `at` is when the sleep timer took the value `count`, which here never wraps */
    int64_t count;
    int64_t compare_count, watchdog_count; /* at which each is due, or 0 */
    int64_t loaded_count;                  /* from which another compare value may be written */
    int64_t asleep_count, fresh_count;     /* after PM2, the first is read until the second has come */
    moment_t calibrated_at, feed_deadline;
    uint32_t latch;
} slow_clock_t;

typedef struct {
    moment_t at; /* when the counter took the value `count` */
    uint32_t count, wrap; /* `wrap` is the count that becomes 0 */
    uint16_t compare[TIMER1_CHANNELS], buffered[TIMER1_CHANNELS];
    uint8_t low_byte[TIMER1_CHANNELS];
} timer1_t;

typedef struct {
    moment_t at; /* when the counter took the value ticks[0] */
    uint32_t ticks[5], overflows[5]; /* as T2MSEL numbers them */
    uint32_t latched_ticks, latched_overflows;
} timer2_t;

typedef struct {
    bool shifting, waiting;
    uint8_t shifted, next;
    moment_t host_busy_until, chip_busy_until;
    moment_t baud_settles_at;
} uart_t;

typedef struct {
    uint8_t descriptor[8];
    uint16_t source, destination, left;
    moment_t ready_at, due_at;
} dma_channel_t;

typedef struct {
    uint8_t word[4], filled;
} flash_controller_t;

typedef struct {
    round_keys_t keys;
    uint8_t chain[AES_BYTES], in[AES_BYTES], out[AES_BYTES];
    uint8_t wanted, written, ready, read; /* places in the block */
    bool has_key, has_chain;
    moment_t takes_input_at;
} aes_t;

typedef struct {
    radio_mode_t mode;
    uint8_t channel; /* as latched by the last calibration */
    bool sampled_cca;

    moment_t listening_from;
    frame_t *incoming;
    int incoming_dbm;
    uint8_t incoming_length, received, damaged_byte;
    bool damaged, overflowed;
    uint8_t rx_first, rx_count, rx_whole_count;

    frame_t *outgoing;
    uint8_t tx_count;
} radio_t;

/* All that a reset clears. */
typedef struct {
    bool idle, asleep, hung;
    bool bitten; /* by the watchdog; the reset waits for the end of the instruction */
    moment_t asleep_at, woke_at; /* a reset wakes it too */
    slow_clock_t slow;
    uint16_t lfsr;
    uint32_t code_word; /* what the flash has cached */
    uintptr_t constant_word;
    interrupts_t interrupts;
    timer1_t timer1;
    timer2_t timer2;
    uart_t uart;
    dma_channel_t dma[DMA_CHANNELS];
    bool dma_has_bus;
    flash_controller_t flash;
    aes_t aes;
    radio_t radio;
} state_t;

typedef struct {
    uint8_t *bytes;
    size_t first, end, capacity;
} queue_t;

typedef struct chip {
    uint8_t xdata[BANK_BYTES]; /* SRAM, registers and the information page, each at its XDATA address */
    _Alignas(FLASH_WORD_BYTES) uint8_t code[0x10000 + 2]; /* as mapped, with room for last operands */
    const uint8_t *window;     /* the flash bank at XDATA 0x8000 */
    uint16_t pc;
    uint8_t peak_sp;
    bool powered;

    /* The chip's own clock, which runs clock_error faster than the medium's. */
    moment_t now, slice_end, cycle_time, next_event, events[EVENT_COUNT];
    bool replan; /* the running slice of instructions must end */
    state_t state;

    medium_t *medium;
    int index;
    uint64_t random;
    double clock_error, slowdown;
    moment_t aes_time;
    amplifier_t amplifier;
    bool has_crystal, is_cc2531;
    double supply_v;
    quirks_t quirks;
    int flash_wait_cycles, fetch_wait_cycles; /* the second is 0 while code runs from SRAM */

    uint32_t host_baud;
    queue_t from_host, to_host;

    int32_t breakpoint; /* or -1 */
    bool at_breakpoint, profiling;
    uint64_t cycles;
    moment_t busy_time, charged_until, charged_busy_time;
    double charge_mas;
    int64_t flash_operations, cut_at_flash_operation;
    uint32_t watchdog_resets, rx_overflows, uart_overruns, aes_misuses, misaligned_idles;

    uint32_t flash_bytes;
    _Alignas(FLASH_WORD_BYTES) uint8_t flash[MAX_FLASH_BYTES];
    uint8_t zeroed_twice[MAX_FLASH_BYTES], word_writes[MAX_FLASH_BYTES / 4];
    uint8_t marginal[MAX_FLASH_BYTES]; /* the bits that a power cut has left between 0 and 1 */
    bool has_marginal;
    void (*on_flash_operation)(void);
    uint16_t page_writes[MAX_FLASH_BYTES / FLASH_PAGE_BYTES];
    uint64_t profile[0x10000];
} chip_t;

#define REG(address) (chip->xdata[address])

/* A register. Without `read` or `write` it just holds its writable bits. Lists end with address 0. */
typedef struct {
    uint16_t address;
    uint8_t reset, writable;
    uint8_t (*read)(chip_t *chip, uint16_t address);
    void (*write)(chip_t *chip, uint16_t address, uint8_t value);
} register_spec_t;

extern const register_spec_t memory_registers[], interrupt_registers[], clock_registers[], timer1_registers[],
    timer2_registers[], uart_registers[], dma_registers[], flash_registers[], aes_registers[],
    adc_registers[], random_registers[], pin_registers[], radio_registers[], slow_clock_registers[];

/* chip.c */
void chip_init(chip_t *chip, medium_t *medium, int index);
void chip_reset(chip_t *chip, reset_cause_t cause);
void chip_power_off(chip_t *chip);
void chip_run(chip_t *chip, moment_t until);
void chip_schedule(chip_t *chip, event_t event, moment_t at);
void chip_run_events(chip_t *chip);
void chip_fault(chip_t *chip, const char *format, ...) __attribute__((format(printf, 2, 3)));
moment_t chip_time(const chip_t *chip, moment_t medium_moment);
moment_t medium_time(const chip_t *chip, moment_t chip_moment);

/* cpu.c: runs whole instructions until `cycles` are spent or chip->replan is set, and moves chip->now. */
void cpu_run(chip_t *chip, int32_t cycles);
void cpu_call(chip_t *chip, uint16_t target);
int cpu_instruction_bytes(const chip_t *chip);

/* bus.c */
extern bool bus_sfr_is_active[256]; /* false where a direct address is plain memory */
void bus_init(void);
void bus_reset(chip_t *chip);
void bus_map_code(chip_t *chip);
uint8_t bus_read(chip_t *chip, uint16_t address);
void bus_write(chip_t *chip, uint16_t address, uint8_t value);
uint8_t bus_read_register(chip_t *chip, uint16_t address);
void bus_write_register(chip_t *chip, uint16_t address, uint8_t value);

/* interrupts.c */
void interrupt_raise(chip_t *chip, uint16_t flag_register, uint8_t flags);
bool interrupt_is_due(const chip_t *chip);
void interrupt_enter(chip_t *chip);
void interrupt_return(chip_t *chip);

/* clock.c */
bool clock_is_crystal(const chip_t *chip);
bool clock_wants_crystal(const chip_t *chip);
moment_t clock_cycle_time(const chip_t *chip);
moment_t clock_timer_tick(const chip_t *chip);
void clock_begin_waking(chip_t *chip);
void clock_event(chip_t *chip);
void wake_event(chip_t *chip);

/* charge.c: call it before any change to what the chip draws. */
void charge_settle(chip_t *chip);

/* slow_clock.c */
void slow_clock_reset(chip_t *chip);
void slow_clock_calibrate(chip_t *chip);
bool slow_clock_is_high(const chip_t *chip);
bool slow_clock_is_busy(const chip_t *chip);
void slow_clock_fall_asleep(chip_t *chip);
void slow_clock_wake(chip_t *chip);
void sleep_timer_event(chip_t *chip);
void watchdog_event(chip_t *chip);

/* timer1.c, timer2.c */
void timer1_event(chip_t *chip);
void timer2_event(chip_t *chip);
void timer2_capture(chip_t *chip);

/* uart.c */
void uart_host_send(chip_t *chip, const uint8_t *bytes, size_t count);
void uart_tx_event(chip_t *chip);
void uart_rx_event(chip_t *chip);

/* dma.c */
void dma_trigger(chip_t *chip, trigger_t trigger);
void dma_event(chip_t *chip);

/* flash.c */
bool flash_is_busy(const chip_t *chip);
void flash_interrupt(chip_t *chip);
void flash_copy_cut(chip_t *twin, const chip_t *chip);
void flash_forget_writes(chip_t *chip, uint32_t start, uint32_t count);
void flash_event(chip_t *chip);

/* aes.c, adc.c */
void aes_event(chip_t *chip);
void adc_event(chip_t *chip);

/* pins.c */
bool pins_reach_host(const chip_t *chip, uint8_t p0_pin);
int pins_tx_loss_db(const chip_t *chip);
int pins_rx_loss_db(const chip_t *chip);
int pins_rx_gain_db(const chip_t *chip);

/* radio.c, radio_rx.c, radio_tx.c */
void radio_flag(chip_t *chip, uint16_t flag_register, uint8_t flags);
void radio_calibrate(chip_t *chip);
void radio_listen(chip_t *chip);
void radio_rest(chip_t *chip);
bool radio_rssi_is_valid(const chip_t *chip);
uint8_t radio_rssi(const chip_t *chip, double dbm);
void radio_rx_abort(chip_t *chip);
void radio_rx_flush(chip_t *chip);
uint8_t radio_rx_pop(chip_t *chip);
bool radio_rx_fifop(const chip_t *chip);
void radio_rx_expect(chip_t *chip, const frame_t *frame);
void radio_sfd_event(chip_t *chip);
void radio_rx_event(chip_t *chip);
void radio_tx_start(chip_t *chip);
void radio_tx_abort(chip_t *chip);
void radio_tx_push(chip_t *chip, uint8_t value);
void radio_tx_event(chip_t *chip);

#endif
