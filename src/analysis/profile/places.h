/*
 * Frames as people tell them apart: by file and function name, whichever process or build ran
 * them, and where there is no name by the function's start, or else by address.
 */
#pragma once

#include "analysis/profile/profile.h"

struct code_place {
	const struct frame *frame;   /* the first one that was met */
	const char *line;	     /* only if places are told apart by line */
	uint32_t index;		     /* from 0, in the order they were met */
	struct code_place *namesake; /* another function of this name in this file */
};

struct place_options {
	bool by_line;	 /* a function is a place for each of its source lines */
	bool full_paths; /* of source files */
};

struct code_places *places_new(struct session *session, struct place_options options);
void places_free(struct code_places *places);

const struct code_place *places_find(struct code_places *places, const struct frame *frame);
/* Likewise, but code with no name is a place of the name that out_frame_name() gives it. */
const struct code_place *places_find_named(struct code_places *places, const struct frame *frame);
const struct code_place *places_at(const struct code_places *places, uint32_t index);
/* In the session's strings. */
const char *places_intern(struct code_places *places, const char *text);
/* A frame's module as another recording would know it: the name of JIT code holds a pid. */
const char *module_across_recordings(const char *module);
/* By name, named places first; for any two, even of different sessions. */
int place_compare(const struct code_place *a, const struct code_place *b);

/*
 * Interned. `site` is the frame's own, or 0 for the innermost code at its address. With no debug
 * information the line is "function+offset" or "file[address]", and the file is "".
 */
const char *places_source_line(struct code_places *places, const struct frame *frame,
			       unsigned site);
const char *places_source_file(struct code_places *places, const struct frame *frame,
			       unsigned site);

/* Interned: "[.] main+0x1c". Inlined code goes by its host. */
const char *places_symbol_offset(struct code_places *places, const struct frame *frame);

bool map_holds_frame(const struct map *map, const struct frame *frame);
/* Where a nameless frame ran, if the entry's first sample tells; else its own address. */
uint64_t frame_address_in(const struct frame *frame, const struct profile_entry *entry);
/* An address in no mapping takes, as in perf, the level of its caller or else of the leaf. */
char frame_level_in(const struct frame *frame, const struct profile_entry *entry);
