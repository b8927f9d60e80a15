/*
 * Ends a recording just before the signal that stops it. A terminal sends Ctrl-C to the command
 * too, which then wakes and dies, and its waits would seem to have ended.
 *
 * Nothing tells when a signal was sent. But whatever was read before a look that finds none pending
 * is from before it. So records pass until a look finds one, and then only those older than the
 * last look that did not.
 */
#pragma once

#include "base/outbuf.h"
#include "rewrite/record/record_times.h"

/* All zeros is one that never cuts. */
struct signal_cut {
	const struct recorded_events *events;
	struct record_times times;
	uint64_t clear_at, passed_at; /* the last look that found none, and that let records pass */
	uint64_t time;		      /* where the recording ends; 0 until a signal comes */
	struct outbuf kept;
};

void signal_cut_init(struct signal_cut *cut, const struct recorded_events *events);
void signal_cut_free(struct signal_cut *cut);
/* Often, as what follows the last look is lost. `has_come` is for a signal that was taken. */
void signal_cut_look(struct signal_cut *cut, bool has_come);
/* Those to keep, valid until the next call. The samples that are not are taken off `*samples`. */
struct bytes signal_cut_apply(struct signal_cut *cut, struct bytes records, uint64_t *samples);
