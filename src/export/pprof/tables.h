/*
 * What a pprof profile's samples refer to: strings, functions, locations and mappings. Each is
 * numbered on first use. The format takes its fields in any order.
 */
#pragma once

#include "model/consumer.h"

/* The fields of profile.proto's Profile. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};

struct pprof_tables;

/* They write whole fields of the profile to `out`. */
struct pprof_tables *pprof_tables_new(struct session *session, bool with_inlines,
				      struct outbuf *out);
void pprof_tables_free(struct pprof_tables *tables);
/* To be run in the pass that makes the profile. The tables own it. */
struct consumer *pprof_map_watcher(struct pprof_tables *tables);

uint64_t pprof_string(struct pprof_tables *tables, const char *text);
/*
 * The frame's address, with every call that was inlined there. For a return address, it is that of
 * the call before it.
 */
uint64_t pprof_location(struct pprof_tables *tables, const struct frame *frame,
			bool is_return_address);
/* After the last sample, in this order. */
void pprof_write_locations(struct pprof_tables *tables);
void pprof_write_mappings(struct pprof_tables *tables);
