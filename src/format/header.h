/* What a recording says about itself. Complete once it is open, but for a pipe's build ids. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "base/hash.h"
#include "base/outbuf.h"
#include "format/record.h"

struct build_id_entry {
	const char *path;
	struct build_id id;
	int32_t pid;
	uint16_t cpumode;
};

struct file_identity {
	dev_t device;
	ino_t inode;
};

/* Ties the recording's clock to the wall clock. */
struct clock_reference {
	bool known;
	uint32_t clock_id;
	uint64_t wall_ns, clock_ns;
};

struct header {
	const char *name; /* the path, or "standard input" */
	unsigned version; /* 1; or 0, with the magic of before Linux 3.4 */
	bool is_pipe_format, is_directory, swap;
	bool is_cut; /* it ends early, or was never finished */
	uint64_t data_offset, data_size;
	VEC(struct file_identity) files; /* that it is stored in; none for a pipe */
	time_t modified;
	long modified_ns;   /* within that second */
	mode_t output_mode; /* for what is made from it, so that it is no more readable */

	VEC(struct event *) events;
	VEC(struct build_id_entry) build_ids;
	struct tp_catalog *formats; /* or NULL */

	/* Each feature's bytes as recorded; `data` is NULL if it is absent. */
	struct bytes features[FEATURE_BITS];
	struct bytes extension; /* the records that dwell added (see abi.h), or empty */

	/* Decoded features. A string that was not recorded is NULL. */
	enum arch arch;
	const char *hostname, *release, *recorder_version, *machine, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	string_list command_line;
	string_list discreet_command_line; /* empty unless the command's arguments are hidden */
	uint64_t first_sample_time, last_sample_time; /* both 0 if not recorded */
	struct clock_reference clock;

	struct intmap events_by_id;
	struct hashset tracepoints; /* the first event of each, by "system:name" */
	struct outbuf split;	    /* the pieces so far of a record that simpleperf cut up */
	struct arena arena;
};

static inline bool header_has(const struct header *header, enum feature feature)
{
	return header->features[feature].data;
}

static inline struct cursor header_feature(const struct header *header, enum feature feature)
{
	return cursor_over(header->features[feature].data, header->features[feature].size,
			   header->swap);
}

/* A feature's string: a u32 length and padded bytes. Borrowed, and not ended by a NUL. */
struct bytes feature_string(struct cursor *cursor);

/* Runs once for each of the entries that a u32 count announces, while the feature lasts. */
#define feature_each(feature)                                                                      \
	for (uint32_t left_ = cursor_u32(feature); left_ && cursor_left(feature); left_--)

/* An entry of FEATURE_NUMA_TOPOLOGY. */
struct numa_node {
	uint32_t number;
	uint64_t total_kb, free_kb;
	struct bytes cpus; /* as text, such as "0,2-3" */
};

struct numa_node feature_numa_node(struct cursor *cursor);

/* NULL if there is none. */
const struct event *header_event_by_id(const struct header *header, uint64_t id);
/* The first event that is the tracepoint "system:name", or NULL. */
const struct event *header_tracepoint(const struct header *header, const char *name);
/* See event_has_stacks(). */
bool header_has_stacks(const struct header *header);
/* Whether any event copies the user's stack. */
bool header_has_stack_dumps(const struct header *header);
bool header_is_dwells(const struct header *header);

/* For a page or an export. */
static inline const string_list *header_shown_command_line(const struct header *header)
{
	return header->discreet_command_line.count ? &header->discreet_command_line
						   : &header->command_line;
}
