/* The values of --sort: what a row of a table stands for. */
#pragma once

#include "analysis/profile/places.h"

enum key_kind {
	KEY_COMM,
	KEY_THREAD,
	KEY_PROCESS,
	KEY_ARGUMENTS,
	KEY_CPU,
	KEY_EVENT,
	KEY_TRACE,
	KEY_FIELD,
	KEY_LABEL,
	KEY_FACT,
	KEY_COMM_PATTERN, /* the name, with each run of digits as one mark */
	KEY_PARENT,
	KEY_USER_SYMBOL, /* the innermost frame outside the kernel */
	KEY_OWN_SYMBOL,	 /* the innermost in the program's own code */
	/* These describe one frame, so a stack has a row for each of its callers too. */
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SYMBOL_OFFSET,
	KEY_SYMBOL_SIZE,
	KEY_SOURCE_LINE,
	KEY_SOURCE_FILE,
};

struct sort_key {
	const char *name, *heading;
	enum key_kind kind;
	unsigned
		index; /* of a fact, or a weight's label; or of a text, after sort_keys_require() */
	const struct label *label; /* of KEY_LABEL and KEY_FACT */
	bool joins_level;	   /* in a hierarchy, that of the key before it */
	bool shows_nanoseconds;
};

typedef VEC(struct sort_key) sort_keys;

#define PARENT_KEY "parent"
#define EVERY_FIELD_KEY "trace_fields"

static inline bool key_is_of_frame(const struct sort_key *key)
{
	return key->kind >= KEY_DSO;
}

static inline bool key_is_of_stack(const struct sort_key *key)
{
	return key->kind == KEY_USER_SYMBOL || key->kind == KEY_OWN_SYMBOL;
}

/* The value of one key. Within a session, equal values have equal members. */
struct key_value {
	/* Unescaped but for KEY_TRACE and KEY_FIELD; NULL if there is none. A thread's name; ""
	 * for a label that is a number or an address. */
	const char *text;
	const struct code_place *place; /* of the symbol keys */
	/* A CPU, tid or pid; 1 for no binary, and for a place that goes by its run-time address. */
	int64_t number;
};

/* The keys that suit a weight. `by_function` asks for rows that callers add up in. */
const char *sort_keys_default(const struct header *header, const struct weight *weight,
			      bool by_function);
/* Appends a comma-separated list, whose names go to the session's strings. */
struct error *sort_keys_parse(const char *list, struct session *session,
			      const struct weight *weight, sort_keys *keys);
/* Returns the key's place, which it may have had already. */
uint32_t sort_keys_add(sort_keys *keys, struct sort_key key);
/* For --raw-trace. */
void sort_keys_make_raw(sort_keys *keys, struct session *session);
/* Adds to the options what a profile must keep for these keys. */
void sort_keys_require(sort_keys *keys, struct profile_options *options);
bool sort_keys_have(const sort_keys *keys, enum key_kind kind);
bool sort_keys_have_frames(const sort_keys *keys);

struct key_value cell_of_label(const struct label *label, union label_value value);
/* The value of a key that is not of a frame. */
struct key_value cell_of_entry(const struct sort_key *key, const struct tally *tally,
			       const struct profile_entry *entry, struct code_places *places);
/* The value of one that is, for a frame of the entry's stack or, with NULL, for its leaf. */
struct key_value cell_of_frame(const struct sort_key *key, const struct profile_entry *entry,
			       const struct frame *caller, struct code_places *places);
/* By name or number; for any two of one key, even of different sessions. */
int cell_compare(const struct key_value *a, const struct key_value *b);
