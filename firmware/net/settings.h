/* The one record that flashing writes into an image. The host finds it by its marker.
 * A node keeps it beside its loader, through every update, so the layout must stay as it is. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "portable.h"

typedef struct PACKED {
    char marker[16];
    uint8_t key[16];
    uint32_t key_name; /* from a hash of the key, so the host can tell whether it holds the same one */
    uint8_t has_key;
    uint8_t node_id;
} settings_t;

#ifdef SETTINGS_ADDRESS
#define SETTINGS_PLACE __at(SETTINGS_ADDRESS)
#else
#define SETTINGS_PLACE
#endif

extern const CODE SETTINGS_PLACE settings_t settings;

#endif
