/* A trace's binary files: one for each CPU, made of packets of events. */
#pragma once

#include "base/atomic_directory.h"

#define CTF_PACKET_MAGIC UINT32_C(0xc1fc1fc1)

struct ctf_streams {
	struct atomic_directory *directory;
	uint64_t time_origin; /* taken from each time */
	uint64_t time_limit;  /* the latest that readers can represent, after that */
	VEC(struct ctf_stream *) by_cpu;
	uint64_t bytes;
};

/*
 * What has no CPU goes to the first stream. A stream's times may not fall, so what is late goes to
 * another stream of its CPU, and what has no time takes that of the event before it.
 */
struct error *ctf_add_event(struct ctf_streams *streams, int32_t cpu, uint32_t id, uint64_t time,
			    struct bytes fields);
struct error *ctf_add_loss(struct ctf_streams *streams, int32_t cpu, uint64_t time, uint64_t count);
/* For events that were lost at no known time or place. Call it last. */
struct error *ctf_add_stray_loss(struct ctf_streams *streams, uint64_t count);
/* Writes the last packets. */
struct error *ctf_streams_finish(struct ctf_streams *streams);
void ctf_streams_free(struct ctf_streams *streams);
