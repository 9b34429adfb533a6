/* The kernel on the host: any number of instances, each fed whole arrays of rounds. */
#include <stddef.h>

#include "state.h"

/* The first person's hidden outputs and belief, from which beta is solved. */
typedef struct {
    window_t window;
    person_t person;
} trace_t;

/* `instance` is binding_instance_bytes() of zeroed memory. The block must outlive it. */
size_t binding_instance_bytes(void);
uint8_t binding_open(void *instance, const uint8_t *block, size_t block_bytes);
/* On a kernel that has just opened: takes over those of these people who rest, and the kernel_baseline()
 * with their signatures.
 * Returns whether there are any. The next round then follows a short gap, and must bring no time of its own. */
bool binding_resume(void *instance, const person_t *people, const int8_t *baseline);

const kernel_state_t *binding_state(void *instance);
const window_t *binding_window(void *instance, uint8_t number);

/* rss_dbm is [round][channel][receiver][sender], and features are [round][cue][pair]. `traces` may be NULL. */
void binding_features(void *instance, size_t rounds, const int8_t *rss_dbm, const uint16_t *elapsed_ms,
                      uint8_t *features);
void binding_locate(void *instance, size_t rounds, const int8_t *rss_dbm, const uint16_t *elapsed_ms,
                    kernel_fix_t *fixes, trace_t *traces);

/* For every cell, in the last round. */
void binding_likelihood(void *instance, int16_t *scores);

/* The later stages on features from elsewhere. Each row is taken as a round after a gap. */
void binding_locate_features(void *instance, size_t rows, const uint8_t *features, kernel_fix_t *fixes,
                             trace_t *traces);
void binding_pgfe_inputs(void *instance, size_t rows, const uint8_t *features, int16_t *inputs);
