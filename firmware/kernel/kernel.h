/* The integer kernel: raw RSS in, positions out. No floats, no heap, no hardware access.
 * docs/method.md has the formulas. A round passes three stages:
 *
 *   features     kernel_add_readings(), in any order, and kernel_end_round()
 *   likelihood   kernel_likelihood(), for one hidden unit
 *   tracking     kernel_locate(), which asks for the likelihood of the units that matter
 *
 * The next round's readings may arrive while kernel_locate() runs, from inside kernel_pause().
 * Call nothing here from an interrupt. */
#ifndef KERNEL_H
#define KERNEL_H

#include "portable.h"

#ifndef KERNEL_MAX_PEOPLE
#define KERNEL_MAX_PEOPLE 4 /* a multiple of 4; the host builds with more */
#endif

#define KERNEL_MAX_NODES 32
#define KERNEL_MAX_CHANNELS 16
#define KERNEL_NOT_HEARD 127

#define KERNEL_STATUS_OK 0
#define KERNEL_STATUS_NOBODY 1
#define KERNEL_STATUS_TOO_FEW_LINKS 2
#define KERNEL_STATUS_CROWDED 3
#define KERNEL_STATUS_MISMATCH 4

#define KERNEL_OPENED 0
#define KERNEL_NOT_A_MODEL 1
#define KERNEL_OTHER_VERSION 2
#define KERNEL_TOO_LARGE 3

/* The sink's XDATA that the kernel owns, all of its variables included. */
#define KERNEL_SINK_RAM_BYTES 6656

/* A model is one block of little-endian bytes, read a page at a time, so it can lie anywhere in flash. */
#define MODEL_PAGE_BYTES 4096
#define MODEL_SINK_PAGES 24
#define MODEL_IDLE_STEP_MS 100
#define MODEL_MAGIC 0x4B4C4853
#define MODEL_VERSION 2

/* The start of every block. */
typedef struct {
    uint32_t magic;
    uint32_t crc32; /* zlib's, of all that follows this field. It also names the model */
    uint32_t size_bytes;
    uint8_t version;
    uint8_t method;
    uint8_t node_count;
    uint8_t channel_count;
    uint8_t node_ids[KERNEL_MAX_NODES]; /* rising; a node's place here is its index */
    uint8_t channels[KERNEL_MAX_CHANNELS];
    uint16_t round_period_ms; /* 0 runs rounds back to back */
    int8_t tx_power_half_dbm;
    uint8_t idle_period; /* while nobody moves, in steps of MODEL_IDLE_STEP_MS. 0 is none */
} model_header_t;

typedef struct {
    uint8_t status;
    uint8_t count;
    uint8_t is_detailed; /* the method gives `moving` and `radius_mm` */
    uint8_t padding;
    uint8_t number[KERNEL_MAX_PEOPLE];
    uint8_t moving[KERNEL_MAX_PEOPLE];
    uint16_t radius_mm[KERNEL_MAX_PEOPLE];
    int32_t x_mm[KERNEL_MAX_PEOPLE];
    int32_t y_mm[KERNEL_MAX_PEOPLE];
} kernel_fix_t;

/* Starts afresh on the model behind kernel_model_page(). Returns KERNEL_OPENED, or why not. */
uint8_t kernel_open(void);

/* What one receiver heard on one channel from `count` consecutive senders. All four are indices.
 * rss_dbm[0] is from first_sender. The receiver's own entry is ignored. Give each reading once a round. */
void kernel_add_readings(uint8_t channel, uint8_t receiver, uint8_t first_sender, uint8_t count,
                         const int8_t XDATA *rss_dbm);

/* Closes the round. elapsed_ms is the time since the last one was closed, held at 65535.
 * For the first round, it is 65535. */
void kernel_end_round(uint16_t elapsed_ms);

/* Forgets the open round, for when it ends while kernel_locate() is still busy with the one before. */
void kernel_drop_round(void);

/* For a map ELM: how much better the closed round is explained if there is someone at this unit, beside the
 * people who are being tracked. A tempered log likelihood ratio, in 16ths of a bit. It changes no later result. */
int16_t kernel_likelihood(uint8_t column, uint8_t row) STACKED;

/* Works out the positions for the round that was closed last. */
const kernel_fix_t XDATA *kernel_locate(void);

/* Each link's baseline as it has followed the room, with the kernel's notes on it.
 * To restore a saved one, overwrite it after kernel_open(). */
int8_t XDATA *kernel_baseline(void);
uint16_t kernel_baseline_bytes(void);

/* The program that links the kernel supplies these two. */

/* Makes a page of the model readable, until the next call of either function. */
const uint8_t XDATA *kernel_model_page(uint8_t page);

/* Called by kernel_locate() about every millisecond of CC2530 time. */
void kernel_pause(void);

#endif
