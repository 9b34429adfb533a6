/* What lets the code that touches no hardware build with SDCC and with the host's compiler.
 * An export has a header of this name too, from codegen's templates. */
#ifndef PORTABLE_H
#define PORTABLE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __SDCC
#define ON_CC2530 /* the kernel asks for this, not for SDCC, which also builds exports for other chips */
#define XDATA __xdata
#define CODE __code
#define FAST __data /* the 128 directly addressed bytes; the kernel needs most of them */
#define PACKED
#define PER_THREAD
/* For every function with parameters or locals. It puts them in registers or on the stack. SDCC's default
 * gives each a place of its own in XDATA, which is slower and costs the sink 300 bytes. */
#define STACKED __reentrant
#else
#define XDATA
#define CODE
#define FAST
#define STACKED
#define PACKED __attribute__((packed))
#define PER_THREAD _Thread_local
#endif

#endif
