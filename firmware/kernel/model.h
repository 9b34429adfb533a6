/* The layout of a model block: the header, the settings, then the tables that the settings point at.
 * Codegen fills in these very structs. Every field lies on its natural boundary, so all compilers agree.
 *
 * Units: a feature is 8 times the root of a pair's mean weighted change. A level is a feature in steps of
 * LEVEL_STEP. Scores and evidence are in 16ths of a bit, and positions in 256ths of a cell. */
#ifndef KERNEL_MODEL_H
#define KERNEL_MODEL_H

#include "kernel.h"

#define MODEL_METHOD_MAP 0
#define MODEL_METHOD_PGFE 1

#define FEATURE_MAX 254
#define FEATURE_UNHEARD 255
#define LEVEL_STEP 8
#define LEVEL_MAX 14
#define LEVEL_LEFT_OUT 15
#define MAP_MAX_PAIRS 256 /* a byte indexes them */
#define GRID_MAX_SIDE 120 /* positions fit 16 bits */
#define WINDOW_SIDE 11    /* a belief is worked out within this square of cells, */
#define WINDOW_UNITS 25   /* for at most so many of them */
#define BETA_CELL 32      /* the output weights are in 32nds of a cell, */
#define RADIUS_CELL 16    /* and a unit's radius in 16ths */
#define OFF_FLOOR 255
#define IN_DOORWAY 0x40 /* a belief passes between rooms only here */
#define AT_WAY_IN 0x80  /* people come and go here. Where the site has no way in, that is everywhere */
#define STEP_VOTES 4      /* move a reference by a decibel */
#define WATCHED_LINKS_MAX 128 /* are enough to tell whether someone still rests, */
#define WATCHED_MAX_DB 31     /* and each counts with at most this change */
#define THRESHOLD_MAX 2000
#define EVIDENCE_MAX_ENTERS 8 /* however clear someone was, they fade within a few time constants */
#define SPEED_MAX 2048
#define VARIANCE_MIN 21 /* a twelfth: a person is somewhere in their cell */
#define VARIANCE_MAX 4096 /* over the window, this is flat */
#define PGFE_INPUT_ONE 4096
#define PGFE_PRESENCE_LINKS 3
#define PGFE_EVIDENCE_GAIN 2
#define SIGMOID_STEPS 256 /* over -8 to 8, so a step is 1/16 */

/* Rows of equal size. None crosses the end of a page. */
typedef struct {
    uint16_t offset;
    uint16_t row_bytes;
    uint16_t first_page_rows;
    uint16_t page_rows;
    uint8_t page;
    uint8_t padding;
} table_t;

/* A row of `links` is a link_row_t and then its link_entry_t, for what one receiver hears on one channel.
 * Links that the model does not use have no entry, and take no RAM. */
typedef struct {
    uint16_t first_link; /* links are numbered in the order of their entries */
    uint8_t count;
    uint8_t padding;
} link_row_t;

typedef struct {
    uint8_t sender;
    uint8_t weight;
    uint16_t pair_offset; /* of its pair_t, in bytes */
} link_entry_t;

/* What the kernel keeps of a pair. The assembly knows this order. */
typedef struct {
    uint16_t change[2]; /* the open round's weighted sums, for each cue */
    uint8_t readings;
    uint8_t clutter; /* see modes.c */
} pair_t;

/* A row of `units` is a unit_t and then its input weights: for each pair a byte with the levels that a person
 * here causes, motion in the upper four bits and shadow in the lower. */
typedef struct {
    uint8_t beta[2]; /* x and y from the cell's centre, plus 128 */
    uint8_t bonus;   /* a prior score for places where people walk, or OFF_FLOOR */
    uint8_t echo;    /* 256ths of a person's evidence here that may show up elsewhere, the map being inexact */
    uint8_t radius;
    uint8_t node; /* the one whose pairs a person here changes most */
    uint8_t room; /* its number, with the flags IN_DOORWAY and AT_WAY_IN */
} unit_t;

/* A row of `pgfe_weights` is a pgfe_unit_t and then its input weights, an int16_t each. */
typedef struct {
    int32_t bias;
    int16_t beta[2];
} pgfe_unit_t;

/* A row of `ignored` is an edge_t: one of the edges of the areas where nobody is reported. */
typedef struct {
    int16_t low[2]; /* the end with the lower y */
    int16_t high[2];
} edge_t;

typedef struct {
    int32_t origin_mm[2]; /* the centre of the first cell */
    uint16_t cell_mm;
    uint8_t cells[2]; /* columns, rows */

    /* Features and the baseline */
    table_t links;
    table_t baseline; /* a row for each row of `links`, with the dBm of each entry */
    table_t roots;    /* one row: 16 sqrt(i) for i to 255, then 255 / sqrt(i) for the same */
    uint16_t pair_count;
    uint16_t link_count;
    uint16_t gap_ms;  /* a round that comes later than this has no motion cue, and people may be anywhere */
    uint16_t turn_ms; /* between two rows of links whose readings vote */
    uint8_t change_max_db;
    uint8_t rises_mask;       /* 255, or 0 if only attenuation is shadow */
    uint8_t mismatch_half_db; /* a node whose links are this far from their baselines is not the model's */
    uint8_t most_people;

    /* Presence */
    int16_t enter;
    int16_t enter_moving;
    int16_t leave;
    uint16_t evidence_ms;
    table_t ignored;
    uint16_t ignored_edges;

    /* The map ELM's likelihood */
    table_t units;   /* a row for each cell, by rows of cells, then the empty room, and that room drifted */
    table_t stars;   /* a row a node: how many pairs it has, then those pairs */
    table_t combine; /* one row: the feature of two levels together, at 16 * one + other; 0 if one is left out */
    uint8_t noise;   /* in features: no fit counts as closer than this */
    uint8_t evidence_noise; /* the same for evidence. A body that changes less goes unnoticed */
    uint8_t offset_share;   /* 256ths of a miss common to all pairs that are forgiven */
    uint8_t temper[2];      /* in 256ths, for each cue */
    uint8_t belief_units;   /* that are scored for each belief in a round, if all places are taken */
    uint8_t scan_units;     /* tried for a newcomer in each round */
    uint8_t covers_level;   /* a unit's pairs from this level up are the ones that a person there covers */

    /* Its tracking */
    uint16_t diffusion; /* 256ths of a squared cell that a belief's variance gains in a second, */
    uint16_t turning;   /* and for each cell walked */
    uint16_t velocity_ms;
    uint16_t lead;  /* 256ths of a round that positions are reported ahead */
    uint16_t apart; /* people closer than this cannot be told apart */
    uint16_t tick_ms; /* in which clutter moves by half a level */
    uint8_t stirred;  /* a motion feature above this has someone walking close to the pair */
    uint8_t padding[3];

    /* PGFE-ELM */
    table_t intercepts;   /* a row a pair: x, y */
    table_t pgfe_weights; /* a row a hidden unit: bias, beta for x and y, then a weight for each input */
    table_t sigmoid;      /* one row of SIGMOID_STEPS + 1 */
    uint16_t pgfe_links;
    uint16_t pgfe_hidden;
    uint8_t pgfe_input_shift;
    uint8_t pgfe_output_shift;
} model_settings_t;

#endif
