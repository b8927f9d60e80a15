/* Places in code, and stacks of them. Both are interned, and live as long as the session. */
#pragma once

#include "unwind/unwind.h"

/* The name of the outermost frame of a stack that did not reach its root. */
#define CUT_STACK_NAME "[cut stack]"

/* One address in one binary, whichever process ran it. Its strings are interned and unescaped. */
struct frame {
	struct binary *binary;	     /* NULL if the address was not mapped */
	const struct symbol *symbol; /* NULL if unknown; for an inlined frame, its host's */
	const char *function;	     /* NULL if unknown */
	const char *path, *module;   /* the binary's long and short name, or "[unknown]" */
	uint64_t address;	     /* in the binary, or the run-time one if there is none */
	uint32_t index;		     /* from 0, for tables; differs between runs, so never shown */
	uint16_t site;		     /* its place among the address's source sites */
	char level; /* '.' user, 'k' kernel, 'u' and 'g' a guest's, 'H' hypervisor */
	bool is_inlined : 1;
	bool is_hand_over : 1; /* a marker: the frames that it calls are another thread's */
	/* Zero until own_frame.c and frame_patterns.c have decided. */
	_Atomic uint8_t origin, pattern_matches;
	_Atomic uint8_t script_rank; /* likewise, for script_frames.c; one more than the rank */
};

struct stack {
	uint32_t index; /* as a frame's */
	uint32_t depth;
	enum stack_end end;
	_Atomic uint8_t pattern_matches; /* as a frame's */
	const struct frame *frames[];	 /* leaf first */
};
