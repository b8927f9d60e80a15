/* A record, set in the state that its thread and the kernel had at its time. */
#pragma once

#include "format/record.h"
#include "model/frame.h"
#include "model/maps.h"
#include "model/thread.h"

/*
 * Consumers that ask for side records get them in this form too. A group's leader sample arrives
 * as one sample for each member that counted. All but `record` outlives the batch.
 */
struct sample {
	struct record record;
	const struct thread *thread; /* NULL for types from 64 up; of a FORK, the new thread */
	const char *comm;	     /* interned; ":TID" if unknown */
	const struct maps *user_maps, *kernel_maps;
	const struct frame *frame; /* at the ip, with NEED_FRAME or more */
	const struct stack *stack; /* with NEED_STACK; just the ip's frame if there is no chain */
};
