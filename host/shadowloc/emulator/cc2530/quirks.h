/* What TI's documents leave open, and what may be wrong with one chip. quirks.py explains each field. */
#ifndef QUIRKS_H
#define QUIRKS_H

#include <stdbool.h>

typedef struct {
    bool aes_ready_before_read;
    int aes_start_cycles;
    int aes_wrong_bits;
    bool ignores_early_reti;
    bool retune_deafens;
    double turnaround_us;
    int rssi_error_db;
    double uart_error_rate;
    int timer2_wrap_ticks;
    double erase_ms;
    int worn_bits;
    bool cut_spoils_page;
    double rc_error, rc_scatter;
    double crystal_start_us;
    bool watchdog_runs_asleep;
} quirks_t;

#endif
