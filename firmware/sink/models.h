/* The two model slots in flash. A push fills the spare one, and only then spoils the other, so a power cut
 * at any moment leaves one whole model. */
#ifndef MODELS_H
#define MODELS_H

#include "kernel/kernel.h"
#include "net/config.h"

typedef struct {
    bool is_open;
    uint32_t crc32;
    config_t config;                              /* impossible if its ids lie too far apart */
    uint8_t idle_period;
    uint8_t channel_index[CONFIG_MAX_CHANNELS]; /* the kernel's, for each cycle of a round */
} model_facts_t;

extern XDATA model_facts_t model;

/* Starts the kernel afresh on the first slot that is sound. */
void models_open(void);

const model_header_t XDATA *models_header(void);

/* The first flash page of the slot that is not in use, and the first past it. */
uint8_t models_spare_page(void);
uint8_t models_spare_end_page(void);

/* A push. Each returns a SERIAL_RESULT_*. Chunks are whole and come in order; a repeat does no harm. */
void models_begin_push(void);
uint8_t models_add_chunk(uint32_t offset, const uint8_t XDATA *bytes) STACKED;
uint8_t models_end_push(void) STACKED;

#endif
