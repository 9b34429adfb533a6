/* The frames between the sink and the host, which compiles this same file.
 * docs/serial-protocol.md explains them. */
#ifndef SERIAL_H
#define SERIAL_H

#include "board/probes/probes.h"
#include "kernel/kernel.h"
#include "net/config.h"
#include "net/update.h"

#define SERIAL_VERSION 2
#define SERIAL_BAUD 460800
#define SERIAL_START_BYTE 0x7E
#define SERIAL_CHUNK_BYTES 128
#define SERIAL_MAX_PAYLOAD_BYTES 132
#define SERIAL_FRAMING_BYTES 6
#define SERIAL_HOST_TIMEOUT_S 5
#define SERIAL_ECHO_BYTES 64 /* the sink has room for two such commands */
#define SERIAL_SURVEY_MS 138 /* as long as a Zigbee device waits for beacons */
#define SERIAL_RELAY_ORDERS 3

/* The payload and a CRC-16 follow. */
typedef struct PACKED {
    uint8_t start;
    uint8_t payload_bytes;
    uint8_t type;
    uint8_t sequence;
} serial_header_t;

/* From the host. */
#define SERIAL_HELLO 0x01
#define SERIAL_START 0x02
#define SERIAL_RELEASE 0x03
#define SERIAL_PUSH_BEGIN 0x04
#define SERIAL_PUSH_CHUNK 0x05
#define SERIAL_PUSH_END 0x06
#define SERIAL_REPLAY_BEGIN 0x07
#define SERIAL_REPLAY_ROWS 0x08
#define SERIAL_REPLAY_ROUND 0x09
#define SERIAL_SURVEY 0x0A
#define SERIAL_SELFTEST 0x0B
#define SERIAL_ECHO 0x0C
#define SERIAL_CALL 0x0D
#define SERIAL_RELAY 0x0E

/* From the sink. */
#define SERIAL_STATUS 0x81
#define SERIAL_RESULT 0x82
#define SERIAL_REPORT 0x83
#define SERIAL_ROUND 0x84
#define SERIAL_FIX 0x85
#define SERIAL_JOIN 0x86
#define SERIAL_OVERHEARD 0x87
#define SERIAL_ENERGY 0x88
#define SERIAL_PROBED 0x89
#define SERIAL_ECHOED 0x8A
#define SERIAL_EPOCH 0x8B
#define SERIAL_ANSWER 0x8C

#define SERIAL_RESULT_DONE 0
#define SERIAL_RESULT_MALFORMED 1
#define SERIAL_RESULT_OUT_OF_TURN 2
#define SERIAL_RESULT_NO_MODEL 3
#define SERIAL_RESULT_DAMAGED 4
#define SERIAL_RESULT_OTHER_VERSION 5
#define SERIAL_RESULT_TOO_LARGE 6

#define SERIAL_FAULT_NONE 0
#define SERIAL_FAULT_NO_KEY 1
#define SERIAL_FAULT_AES 2
#define SERIAL_FAULT_RADIO 3
#define SERIAL_FAULT_SMALL_FLASH 4
#define SERIAL_FAULT_SLOW 5

typedef struct PACKED {
    config_t config;
    uint8_t roll_call; /* if 1 the sink admits nobody, so that every node keeps giving its address */
    uint8_t idle_period; /* while nobody moves, in steps of MODEL_IDLE_STEP_MS. 0 is none */
} serial_start_t;

typedef struct PACKED {
    uint32_t offset;
    uint8_t bytes[SERIAL_CHUNK_BYTES];
} serial_chunk_t;

/* Whole rows of a reading from every sender. Rows run through the receivers, then the channels. */
typedef struct PACKED {
    uint8_t channel;
    uint8_t receiver;
    int8_t rss_dbm[SERIAL_CHUNK_BYTES];
} serial_rows_t;

typedef struct PACKED {
    uint16_t elapsed_ms;
} serial_replay_round_t;

typedef struct PACKED {
    uint8_t channel;
    int8_t tx_power_half_dbm;
    int8_t busy_dbm;
} serial_survey_t;

typedef struct PACKED {
    uint8_t channel;
} serial_call_t;

typedef struct PACKED {
    uint8_t channel;
    int8_t tx_power_half_dbm;
    uint8_t listen_ms;
    update_frame_t orders[SERIAL_RELAY_ORDERS]; /* or fewer */
} serial_relay_t;

typedef struct PACKED {
    uint32_t lost;
    uint32_t rejected;
    uint32_t overflowed;
    uint32_t skipped_positions;
    uint32_t late_slots;
} serial_counters_t;

typedef struct PACKED {
    uint8_t version; /* first in every version of the protocol */
    uint8_t fault;
    uint8_t reset_cause;
    uint8_t has_model;
    uint32_t model_crc;
    uint32_t key_name;
    uint32_t time_ms;
    config_t config; /* that of the running network, or zeros */
    serial_counters_t counters;
    uint8_t supply; /* in steps of CHIP_SUPPLY_STEP_MV */
    uint8_t idle_period; /* that of the running network */
} serial_status_t;

typedef struct PACKED {
    uint8_t sequence; /* the command's */
    uint8_t result;
} serial_result_t;

typedef struct PACKED {
    uint8_t round; /* counts on and wraps */
    uint8_t cycle;
    uint8_t rank;
    uint8_t health_topic;
    uint8_t health;
    int8_t heard_dbm;                   /* the report's own strength at the sink */
    int8_t rss_dbm[CONFIG_MAX_NODES - 1]; /* as many as there are other nodes */
} serial_report_t;

typedef struct PACKED {
    uint8_t round;
    uint32_t time_ms;
    uint8_t is_gathering; /* if 1, the next round ends early */
} serial_round_t;

typedef struct PACKED {
    uint32_t time_ms;
    uint32_t inference_us;
    kernel_fix_t fix;
} serial_fix_t;

typedef struct PACKED {
    uint8_t rank;
    uint8_t address[8];
} serial_join_t;

typedef struct PACKED {
    int8_t rss_dbm;
    uint8_t start[5]; /* in 802.15.4, frame control, sequence number and PAN id. 0xFF past a short frame */
} serial_overheard_t;

typedef struct PACKED {
    uint16_t samples;
    uint16_t busy_samples;
    int8_t peak_dbm;
} serial_energy_t;

typedef struct PACKED {
    uint8_t fault; /* by the checks of power-on, made again */
    uint16_t seal_ticks;
    probes_t probes;
} serial_probed_t;

#define SERIAL_INCOMPLETE 0
#define SERIAL_INVALID 1

/* Adds the start byte and the CRC to a frame whose other bytes are in place. Returns its length. */
uint8_t serial_finish_frame(uint8_t XDATA *frame) STACKED;

/* The length of the sound frame that these bytes start with, or one of the two values above. */
uint8_t serial_check_frame(const uint8_t XDATA *bytes, uint8_t count) STACKED;

#endif
