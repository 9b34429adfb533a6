/* The kernel's RAM, and the calls between its stages. Only the kernel and its host binding include this. */
#ifndef KERNEL_STATE_H
#define KERNEL_STATE_H

#include <stddef.h>

#include "model.h"

/* The arena holds what depends on the model. On the sink it is what KERNEL_SINK_RAM_BYTES has left. */
#define KERNEL_SINK_ARENA_BYTES 6016
#define KERNEL_HOST_ARENA_BYTES 60000

#define SHADOW 0
#define MOTION 1
#define MAP_PAGES 4 /* of 256 bytes, at the start of the arena: others, combine, and each cue's features */

typedef uint8_t XDATA *bytes_t;
typedef const uint8_t XDATA *rom_t;
typedef const table_t XDATA *table_ref_t;
typedef const unit_t XDATA *unit_ref_t;

typedef struct {
    int8_t reference_dbm;
    int8_t last_dbm;
} link_t;

/* A person's belief is a round Gaussian. */
typedef struct {
    int16_t position[2];
    int16_t velocity[2]; /* per second */
    uint16_t variance;   /* in 256ths of a squared cell */
    int16_t output[2];   /* the position as beta corrects it */
    int16_t evidence[2]; /* for each cue, smoothed */
    uint8_t cell[2];     /* of their best unit */
    uint8_t echo;        /* that unit's */
    uint8_t presence;
    uint8_t stirs;        /* the last round showed their motion */
    uint8_t is_predicted; /* moved on by the velocity, and not yet updated */

    /* The candidate has no use for these. */
    int16_t anchor[2];   /* the position, smoothed */
    uint16_t stay_ms;    /* for how long they have kept still close to it */
    uint16_t company_ms; /* counts down from when someone else moved near them */
} person_t;
typedef person_t XDATA *person_ref_t;

/* Sums over the links that show one person's signature best. */
typedef struct {
    uint16_t links;
    uint16_t signed_db;
    uint16_t with_db; /* the changes from the baseline that go the signature's way, */
    uint16_t against_db; /* and the others */
} watch_t;

/* A hidden unit while a belief is worked out. */
typedef struct {
    int16_t score;
    uint8_t cell[2];
    uint8_t beta[2];
    uint8_t output; /* its hidden output; before that, how many of its neighbours have been tried */
    uint8_t place;  /* in the window */
} active_t;

typedef struct {
    active_t units[WINDOW_UNITS];
    uint8_t tried[WINDOW_SIDE * WINDOW_SIDE]; /* 0, or one more than the index in `units`, or OFF_FLOOR */
    uint8_t count;
    uint8_t best;
    uint8_t padding;
} window_t;

/* The inner loops' arguments and results. The assembly reads the fields in this order. */

/* What one receiver heard from some consecutive senders. */
typedef struct {
    const link_entry_t XDATA *entries;
    link_t XDATA *links; /* of the first entry */
    const int8_t XDATA *rss_dbm;
    uint8_t entry_count;
    uint8_t first_sender;
    uint8_t sender_count;
    uint8_t change_max_db;
    uint8_t rises_mask;
    bytes_t pairs;
    uint8_t heard;         /* results: how many of the entries, */
    uint16_t deviation_db; /* and the sum of their distances from the reference */
} readings_job_t;

/* One cue of one unit against the round. */
typedef struct {
    rom_t weights;
    bytes_t pages;
    uint8_t pair_count; /* 0 for 256 */
    uint8_t cue;
    uint16_t expected; /* results: the sum of the expected features, */
    uint32_t squares;  /* and of the squared misses */
} misses_job_t;

/* The pairs that count towards one cue's likelihood. */
typedef struct {
    uint16_t feature_sum;
    int16_t cost_without; /* with the empty room's row in place of a unit's */
} cue_t;

typedef struct {
    model_settings_t model;
    uint8_t method;
    uint8_t node_count;
    uint8_t channel_count;
    uint16_t elapsed_ms; /* since the last round that had enough links */
    uint8_t after_gap;
    uint8_t row_page;
    kernel_fix_t fix;

    /* In the arena */
    bytes_t pages;
    bytes_t features[2];
    pair_t XDATA *pairs;
    link_t XDATA *links;
    int8_t XDATA *notes; /* one for each link, straight after them: see baseline.c */
    window_t XDATA *window;
    int16_t XDATA *pgfe_inputs;

    /* Features */
    readings_job_t readings;
    int16_t node_excess[KERNEL_MAX_NODES]; /* in the open round, over what a mismatch takes */
    uint16_t heard_pairs;
    uint16_t feature_sums[2];
    uint8_t misfits; /* in the closed round, two nodes or more were not the model's */
    int16_t mismatch;

    /* The baseline */
    uint16_t follow_credit_ms;
    uint16_t follow_row;
    uint16_t tick_credit_ms;
    int16_t balance; /* of the links above their baselines over those below */

    /* Rest */
    watch_t watch;
    uint8_t watch_turn;
    uint8_t rests_changed; /* the references must follow as the next round closes */

    /* The likelihood */
    misses_job_t misses;
    cue_t cues[2];
    uint16_t counted_pairs;
    uint16_t offset_gain; /* 65536ths of the squared sum of misses that are forgiven */
    uint16_t score_gains[2];
    uint32_t noise_squares;
    uint8_t bonus; /* of the unit that was scored last */
    uint8_t beta[2];
    uint8_t room;
    uint8_t is_motion_needed; /* for a unit to score at all */

    /* Tracking */
    person_t people[KERNEL_MAX_PEOPLE];
    person_t candidate;
    int16_t candidate_motion; /* its evidence in the last round alone */
    person_ref_t newest;      /* who was admitted last, */
    uint8_t newest_cell[2];   /* where, */
    uint16_t newest_ms;       /* and a count down from then */
    uint16_t candidate_ms;
    uint16_t crowded_ms; /* counts down from the last sign of one person too many */
    uint16_t opening_ms; /* counts down from a gap */
    uint16_t scan[2];
    int16_t found_score;
    uint8_t found[2];
    uint16_t prior_gain;
    int16_t expected[2]; /* where the belief that is being worked out lies */
    uint8_t own_room;    /* and the room that it comes from */
    uint8_t awake_count;
    uint8_t resting_count;
    uint8_t was_walked_away; /* someone has walked since a shadow last came suddenly into an empty room */
} kernel_state_t;

/* cffi reads no further. */

#ifdef ON_CC2530
#define KERNEL_ARENA_BYTES KERNEL_SINK_ARENA_BYTES
#endif

#ifdef KERNEL_ARENA_BYTES /* one kernel, in static RAM: the sink's, or an export's */
#define PROBE(statement)
extern XDATA kernel_state_t kernel;
#else
#define PROBE(statement) statement
/* The host runs any number of kernels; each call first says which. */
typedef struct {
    kernel_state_t state;
    window_t windows[KERNEL_MAX_PEOPLE + 1]; /* each person's last one, and the candidate's */
    const uint8_t *block;
    uint8_t arena[KERNEL_HOST_ARENA_BYTES];
} kernel_instance_t;
extern PER_THREAD kernel_instance_t *kernel_instance;
#define kernel (kernel_instance->state)
#define WINDOW_OF(person) \
    kernel_instance->windows[(person) == &kernel.candidate ? KERNEL_MAX_PEOPLE : (person) - kernel.people]
#endif

enum { ABSENT, AWAKE, RESTING, UNPLACED /* awake before a gap, and not yet found again */ };

/* A pair's mode: the pace at which its references follow the readings, and whether that is for a signature. */
enum { WAIT, FOLLOW, HURRY, SNAP, PACES = 3, SIGNED = 4 };

#define OPENING_EVIDENCES 5 /* the time after a gap, in evidence_ms, in which anyone may already be there */
#define SIGNATURE_OF(note) ((int8_t)((int8_t)((note) + STEP_VOTES) >> 3))
#define PAIR_OF(entry) ((pair_t XDATA *)((bytes_t)kernel.pairs + (entry)->pair_offset))
#define FIRST_CLUTTER ((bytes_t)kernel.pairs + offsetof(pair_t, clutter)) /* to step by whole pairs */
#define EVERYONE (&kernel.candidate) /* as the one to leave out: it is none of the people */
#define FOR_EACH_PLACE(person) \
    for (person_ref_t person = kernel.people; person != kernel.people + KERNEL_MAX_PEOPLE; person++)

/* Write products of bytes this way: SDCC then uses one MUL, and no 16-bit int can overflow. */
#define PRODUCT(a, b) ((uint16_t)((uint8_t)(a) * (uint8_t)(b)))

/* A byte times a word, where the result fits a word. */
#define SMALL_PRODUCT(byte, word) (PRODUCT(byte, word) + (uint16_t)(PRODUCT(byte, (word) >> 8) << 8))

/* Direct RAM is fastest, and there are only about 100 bytes of it. It goes to the variables of functions that
 * call nothing, which share it. Other functions are STACKED. */

/* numbers.c */
rom_t table_row(table_ref_t table, uint16_t row) STACKED;
void clear_bytes(bytes_t first, uint16_t count);
void copy_bytes(bytes_t to, rom_t from, uint16_t count) STACKED;
uint16_t smaller(FAST uint16_t a, FAST uint16_t b);
uint16_t add_held(FAST uint16_t a, FAST uint16_t b);
int16_t clamp(FAST int16_t value, FAST int16_t low, FAST int16_t high);
uint16_t ratio(FAST uint16_t numerator, FAST uint16_t denominator);
uint32_t wide_product(FAST uint16_t a, FAST uint16_t b);
int16_t scale(FAST int16_t value, FAST uint16_t gain_256ths);
int16_t smoothed(int16_t old, int16_t value) STACKED;
uint8_t half_to_the(FAST uint16_t power_16ths);

/* checks.c */
bool model_is_sound(uint32_t block_bytes) STACKED;

/* features.c */
void features_open(void) STACKED;

/* baseline.c and modes.c */
void baseline_follow(uint16_t elapsed_ms) STACKED;
bool baseline_drop_signatures(void);
void modes_plan(void) STACKED;

/* likelihood.c */
unit_ref_t likelihood_unit(uint8_t column, uint8_t row) STACKED;
unit_ref_t likelihood_unit_of(const person_t XDATA *person) STACKED;
rom_t likelihood_weights(const person_t XDATA *person) STACKED;
rom_t likelihood_empty_room(void);
void likelihood_add_others(const person_t XDATA *but) STACKED;
void likelihood_given_others(const person_t XDATA *but) STACKED;
int16_t likelihood_score(uint8_t column, uint8_t row) STACKED;
void likelihood_leave_out_node(const uint8_t XDATA *cell) STACKED;
int16_t likelihood_evidence(const uint8_t XDATA *cell, uint8_t cue, uint8_t offset_share) STACKED;
int16_t likelihood_pattern_evidence(const uint8_t XDATA *cell) STACKED;

/* inner_loops.c, or inner_loops_8051.asm on the chip */
void add_readings(readings_job_t XDATA *job);
void add_misses(misses_job_t XDATA *job);

/* belief.c */
void belief_start(person_ref_t person, const uint8_t XDATA *cell) STACKED;
void belief_hold(person_ref_t person) STACKED;
uint16_t belief_move_anchor(person_ref_t person, uint16_t share) STACKED;
void belief_settle(person_ref_t person) STACKED;
void belief_predict(person_ref_t person) STACKED;
int16_t belief_update(person_ref_t person) STACKED;
uint16_t belief_distance(const person_t XDATA *person, const uint8_t XDATA *cell) STACKED;
uint16_t belief_radius(const person_t XDATA *person) STACKED;
int16_t belief_report(const person_t XDATA *person, uint8_t axis) STACKED;

/* tracking.c */
int16_t tracking_evidence(const person_t XDATA *person, uint8_t cue, uint8_t offset_share) STACKED;
int16_t tracking_echo(const person_t XDATA *but, uint8_t cue) STACKED;
person_ref_t tracking_at(uint8_t presence, const uint8_t XDATA *cell) STACKED;
person_ref_t tracking_nearest(uint8_t presence, const uint8_t XDATA *cell) STACKED;
bool has_stayed(const person_t XDATA *person);
bool is_at_way_in(const person_t XDATA *person) STACKED;
void tracking_change_presence(uint8_t from, uint8_t to);
void tracking_step(void) STACKED;

/* search.c and admission.c */
int16_t search_floor(bool is_motion_needed) STACKED;
void admission_drop_candidate(void);
bool admission_step(void) STACKED;

/* rest.c */
void rest_watch(void) STACKED;
uint8_t rest_pace(const person_t XDATA *person) STACKED;
void rest_note_stirring(void) STACKED;
bool rest_claims_candidate(bool is_someone) STACKED;
void rest_step(void) STACKED;
void rest_wake_everyone(void) STACKED;

/* ignored.c and pgfe.c */
bool is_ignored(int16_t x, int16_t y) STACKED;
void pgfe_select_links(void) STACKED;
void pgfe_step(void) STACKED;

#endif
