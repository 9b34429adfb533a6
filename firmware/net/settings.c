/* Alone in its file, so that no compiler folds the blank values into the code that reads them. */
#include "net/settings.h"

const CODE SETTINGS_PLACE settings_t settings = {.marker = "shadowloc key 1"};
