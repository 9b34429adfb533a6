/* The three frames on the air. docs/air-protocol.md explains them.
 *
 * Sealing and opening take the epoch and the cycle counter from ccm_nonce. A rank is a node's place among
 * the site's ids, and so its slot. */
#ifndef AIR_H
#define AIR_H

#include "board/radio.h"
#include "net/ccm.h"
#include "net/config.h"

/* The low three bits are a frame type that 802.15.4 reserves, so other stacks discard these frames. */
#define AIR_TYPE_MASK 0x07
#define AIR_TYPE 0x04
#define AIR_BEACON 0x04
#define AIR_JOIN 0x0C

/* The sink gives a node the next ticket, 1 to 7, each time it admits one. The ticket is part of the nonce,
 * so two boards with one id never share a nonce. A report's header is its ticket and AIR_TYPE. */
#define AIR_TICKET_MASK 0xE0
#define AIR_FIRST_TICKET 0x20
#define AIR_RANK_MASK 0x1F

#define AIR_CHALLENGE_BYTES 8
#define AIR_ADDRESS_BYTES 8
#define AIR_NOT_HEARD 127

/* A report ends with one byte about its node. The topic goes round with the cycle counter. Their number is
 * odd, so that on the usual numbers of channels each topic meets every channel. */
#define AIR_HEALTH_RESETS 0         /* bits 1:0, the last one's cause; bits 7:2, how many the RAM has outlived */
#define AIR_HEALTH_UPTIME_S 1       /* held at 255 */
#define AIR_HEALTH_SUPPLY 2         /* in steps of CHIP_SUPPLY_STEP_MV */
#define AIR_HEALTH_CLOCK_PPM 3      /* signed, against the sink's; -128 until it is known */
#define AIR_HEALTH_SLEEP_ERROR 4    /* signed, in steps of 1 / AIR_SLEEP_ERROR_STEPS; -128 until it is known */
#define AIR_HEALTH_WAKING 5         /* the last, in ticks of the sleep timer; 0 until it has slept */
#define AIR_HEALTH_LATE_SLOTS 6     /* this and the rest are since the topic's last turn, and held at 255 */
#define AIR_HEALTH_MISSED_BEACONS 7
#define AIR_HEALTH_LEAST_SPARE 8    /* time left before the node's own slot, in steps of AIR_SPARE_STEP_US */
#define AIR_HEALTH_TOPICS 9
#define AIR_SPARE_STEP_US 8
#define AIR_SLEEP_ERROR_STEPS 8192
#define AIR_LONGEST_WAKING_US 1500 /* that a node allows for. TI gives 400 */
#define AIR_HEALTH_TOPIC ((uint8_t)((uint8_t)ccm_nonce.counter % (uint8_t)AIR_HEALTH_TOPICS))

typedef struct PACKED {
    config_t config;
    uint8_t position; /* see schedule_position() */
    uint8_t admitted; /* a ticket and a rank; with no ticket, the channel of an update; or 0 */
    uint32_t echo;    /* the start of the admitted node's challenge */
} air_notice_t;

typedef struct PACKED {
    uint8_t header;
    uint8_t epoch[CCM_EPOCH_BYTES];
    uint32_t counter;
    air_notice_t notice; /* sealed */
    uint8_t tag[CCM_TAG_BYTES];
} air_beacon_t;

typedef union PACKED {
    uint8_t bytes[AIR_CHALLENGE_BYTES];
    uint32_t echo;
} air_challenge_t;

typedef struct PACKED {
    uint8_t header;
    air_challenge_t challenge;
    uint8_t address[AIR_ADDRESS_BYTES]; /* sealed */
    uint8_t tag[CCM_TAG_BYTES];
} air_join_t;

typedef struct PACKED {
    uint8_t header;
    int8_t rss_dbm[CONFIG_MAX_NODES - 1]; /* sealed; the other nodes by rank. The health byte and tag follow */
} air_report_t;

/* The radio's frame, with names for its bytes. */
typedef union PACKED {
    radio_frame_t raw;
    struct PACKED {
        uint8_t length;
        union {
            uint8_t header;
            air_beacon_t beacon;
            air_join_t join;
            air_report_t report;
            uint8_t bytes[RADIO_MAX_FRAME_BYTES];
        } body;
    };
} air_frame_t;

#define AIR_REPORT_BYTES(node_count) ((uint8_t)((node_count) + 1 + CCM_TAG_BYTES))
#define AIR_HEALTH_BYTE(frame, node_count) ((frame).body.bytes[node_count])

/* The caller fills in the notice, the challenge and address, or the readings and the health byte. */
void air_seal_beacon(air_frame_t XDATA *frame) STACKED;
void air_seal_join(air_frame_t XDATA *frame, uint8_t rank) STACKED;
void air_seal_report(air_frame_t XDATA *frame, uint8_t ticket_and_rank) STACKED;

/* Each is true for a genuine frame of its kind from this cycle and rank, which is then in the clear. */
bool air_open_beacon(air_frame_t XDATA *frame) STACKED;
bool air_open_join(air_frame_t XDATA *frame, uint8_t rank) STACKED;
bool air_open_report(air_frame_t XDATA *frame, uint8_t rank) STACKED;

/* If the frame looks like a beacon, takes its epoch and counter as the present ones. */
bool air_adopt_beacon_time(const air_frame_t XDATA *frame) STACKED;

#endif
