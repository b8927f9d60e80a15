/*
 * Gives the unwinder a thread's true address while a probe of --calls holds it.
 *
 * The kernel steps through a copy of the probed instruction, in the page "[uprobes]", which has no
 * unwind information. And on x86 a thread that has just trapped is a byte past the probe, with its
 * instruction not yet run. Both follow from the hits that came before, so feed it in time order.
 */
#pragma once

#include "base/hash.h"
#include "model/maps.h"
#include "unwind/unwind.h"

/* All zeros is an empty one. */
struct probe_traps {
	struct intmap latest_hits; /* addresses, by tid */
	struct intmap sites;	   /* every address that was hit */
};

void probe_traps_see_hit(struct probe_traps *traps, int32_t tid, uint64_t address);
void probe_traps_see_exit(struct probe_traps *traps, int32_t tid);
/* The address of the thread's latest hit, or 0. */
uint64_t probe_traps_latest_hit(const struct probe_traps *traps, int32_t tid);
/*
 * `latest_hit` is as of the sample. If its address needs mending, `input` is given a copy of its
 * registers in `spare`.
 */
void probe_traps_mend(const struct probe_traps *traps, uint64_t latest_hit, const struct maps *maps,
		      bool is_in_kernel, struct unwind_input *input, uint64_t spare[static 64]);
void probe_traps_free(struct probe_traps *traps);
