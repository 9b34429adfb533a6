/* The frames of an update over the air. The host seals the orders and opens the nodes' answers, and the
 * sink only relays them. docs/updates.md explains them.
 *
 * A node's present program takes its next one, so these layouts must stay as they are. */
#ifndef UPDATE_H
#define UPDATE_H

#include "portable.h"

#define UPDATE_ORDER 0x14
#define UPDATE_ANSWER 0x1C

#define UPDATE_CALLS 20       /* beacons in a row that call the nodes */
#define UPDATE_EPOCH_BIT 0x80 /* flipped in the epoch's first byte, so that no nonce is also a report's */
#define UPDATE_SLOT_US 1900   /* from one frame to the next */
#define UPDATE_FIRST_ANSWER_US 2500 /* from the delimiter of the order that asks */
#define UPDATE_SILENCE_S 5    /* with no order, after which a node searches for its network */
#define UPDATE_TRIAL_S 60     /* within which a new program must be told that it is kept */
#define UPDATE_LEAST_SUPPLY_MV 2200

#define UPDATE_TEXT_BYTES 30
#define UPDATE_CHUNK_BYTES 28
#define UPDATE_STEP_BYTES 112 /* a program is padded to whole chunks and whole AES blocks */
#define UPDATE_MAC_BYTES 16
#define UPDATE_MAC_FLAGS 0x39 /* CCM's, for a tag of that length */
#define UPDATE_WINDOW_BYTES 23

typedef struct PACKED {
    uint8_t header;
    uint16_t number; /* of an order, which only rises; in an answer, the node's ticket and rank */
    uint8_t text[UPDATE_TEXT_BYTES]; /* sealed: one of the next three */
    uint8_t tag[4];
} update_frame_t;

typedef struct PACKED {
    uint16_t index; /* below the kinds of command */
    uint8_t bytes[UPDATE_CHUNK_BYTES];
} update_chunk_t;

#define UPDATE_ASK 0xFF00   /* answer in turn */
#define UPDATE_BEGIN 0xFF01 /* erase the spare slot, and take chunks */
#define UPDATE_KEEP 0xFF02  /* end the trial, and keep this program */
#define UPDATE_LEAVE 0xFF03 /* try a checked program, give up one that is on trial, or just join again */

typedef struct PACKED {
    uint16_t kind;
    uint32_t ranks;                /* a bit for each node that is meant */
    uint8_t window;                /* ASK: which part of the list of missing chunks */
    uint16_t chunks;               /* BEGIN: a multiple of 4 */
    uint8_t mac[UPDATE_MAC_BYTES]; /* BEGIN: of the program and its slot */
} update_command_t;

#define UPDATE_IDLE 0
#define UPDATE_RECEIVING 1
#define UPDATE_CHECKED 2
#define UPDATE_DAMAGED 3 /* all chunks came, but the flash does not match the MAC */
#define UPDATE_ON_TRIAL 4
#define UPDATE_ONE_SLOT 5
#define UPDATE_LOW_SUPPLY 6

typedef struct PACKED {
    uint8_t state;
    uint8_t slot; /* that is running */
    uint8_t board;
    uint32_t version;
    uint8_t missing[UPDATE_WINDOW_BYTES]; /* a bit for each chunk */
} update_answer_t;

/* What a node's program says of itself. The host finds it by its marker, and fills in the version. */
typedef struct PACKED {
    char marker[16];
    uint32_t version;
    uint8_t board; /* 0 bare, 1 CC2591, 2 CC2592 */
} update_label_t;

#endif
