/* What lies behind binary.h, for the files of this folder that load binaries. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/hash.h"
#include "symbols/carried_names.h"
#include "symbols/kallsyms_stream.h"
#include "symbols/search.h"
#include "symbols/symbol_table.h"

struct binary_state {
	struct binary binary; /* first, so that a pointer to one is a pointer to the other */
	struct binaries *set;
	bool is_replaced; /* see binaries_renew() */
	atomic_bool was_asked, is_loaded, stops_loading_ahead;
	/* A module's is taken before the kernel's, and both before the set's. */
	pthread_mutex_t lock;

	/* These do not change once it is loaded, and are then read without the lock. */
	struct symbol_table table;
	segment_list segments;
	bool is_from_kallsyms;
	/* If there is a stream, it has the symbols, and the table only their bias. */
	struct kallsyms_stream *stream, *own_stream;
	struct binary_status status;

	/* Of a stripped file: the servers' names, fetched once an address has none of its own. */
	bool may_fetch_names;
	atomic_bool has_fetched_names;
	struct symbol_table fetched;

	/* Read under the lock when they are first asked for. */
	atomic_bool has_bounds, has_files_of_statics;
	struct symbol_table bounds;
	struct intmap files_of_statics;

	_Atomic(struct carried_code *) carried; /* NULL until the recording has carried names */

	struct file_search search;
	struct outbuf mini_image;
	Elf *mini_symbols;
	struct kernel_lists *lists; /* KERNEL, MODULE */
	uint64_t image_bias;	    /* KERNEL: from vmlinux's addresses to those at run time */
	struct jit *jit;	    /* JIT */
};

struct binaries {
	struct search_setting setting;
	pthread_mutex_t lock;
	VEC(struct binary_state *) all;
	struct hashset by_identity;
	struct binary_state *kernel; /* the host's, with a build id if any has one; or NULL */
	struct binaries *earlier;    /* see binaries_follow(); or NULL */
	struct carried_names *carried;
	struct arena arena;
};

static inline struct binary_state *state_of(struct binary *binary)
{
	return container_of(binary, struct binary_state, binary);
}

static inline bool has_anchor(const struct binary_identity *kernel)
{
	return kernel->anchor && kernel->anchor[0] && kernel->anchor_address;
}

struct binary_state *host_kernel_of(struct binaries *binaries);
/* NULL unless the recording carries names of the binary. */
struct carried_code *carried_code(struct binary_state *state);
/* Runs the binary's loader, unless that was done. */
void load_once(struct binary_state *state);
/* The loaders run once, under the binary's lock, and set its table and status. */
void load_program(struct binary_state *state);
void load_kernel(struct binary_state *state);
void load_module(struct binary_state *state);
/* Fills `fetched`, under the lock. */
void fetch_names(struct binary_state *state);
/* Searches for vmlinux, once, and finds its bias. */
void find_kernel_image(struct binary_state *state);
/* Of a loaded binary, to which the table's bias applies. */
const symbol_rows *all_symbol_rows(struct binary_state *state);
void kernel_lists_free(struct kernel_lists *lists);

/* Adds the symbols of the files that the search found; by file offset if there are segments. */
void add_found_symbols(struct binary_state *state);
/* The status of a binary whose rows came from add_found_symbols(), or that has none. */
void conclude_search(struct binary_state *state);
/* Takes over the advice, which may be NULL. */
void set_status(struct binary_state *state, enum binary_outcome outcome, char *advice);
/* Loads the binary and takes a step of its search. What that step sets does not change again. */
const struct file_search *search_further(struct binary *binary,
					 void (*step)(struct file_search *search));
