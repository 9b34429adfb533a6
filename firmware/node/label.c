/* Alone in its file, so that no compiler folds the blank version into the code that reads it. */
#include "node/updater.h"

#if defined(BOARD_CC2591)
#define BOARD 1
#elif defined(BOARD_CC2592)
#define BOARD 2
#else
#define BOARD 0
#endif

const CODE update_label_t updater_label = {.marker = "shadowloc label", .board = BOARD};
