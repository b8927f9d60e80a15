/*
 * dwell's own record of the names of sampled functions: state of the recording, with no time. Keys
 * rise, so the greater key is the later word. The payload is a u32 count, the text that says which
 * code this is (see carried_code_key()), and that many entries. Texts end in a NUL, and nothing is
 * aligned. An entry is:
 *
 *	u64 start, u64 size	in the kernel and its modules, from where they are mapped
 *	u8 flags, u8 binding
 *	u64 address, u64 since	if it is NAME_IS_TIMED
 *	the symbol's own text	empty if the address has no name
 *	the demangled text	empty if that is the same
 */
#pragma once

#include "base/outbuf.h"
#include "format/state_records.h"

enum {
	MISC_NAMES = 0x1100,
	NAMES_VERSION = 1,
};

enum name_flags {
	NAME_IS_LABEL = 1 << 0,
	/* Of JIT code: it holds for one address alone, and from a time on. */
	NAME_IS_TIMED = 1 << 1,
};

struct name_entry {
	uint64_t start, size, address, since;
	uint8_t flags, binding;
	const char *mangled, *name;
};

struct names_record {
	uint64_t key;
	const char *code;
	uint32_t count; /* of the entries still to come */
	struct cursor entries;
};

/* False for any other record, and for one of a later version. Texts are borrowed. */
bool record_names(const struct record *record, struct names_record *names);
/* False after the last entry, or at one that the record does not hold whole. */
bool names_record_next(struct names_record *names, struct name_entry *entry);

/* One record in the making. All zeros is none. */
struct names_draft {
	struct outbuf bytes;
	uint32_t count;
};

/* False if the record is full, which an empty one never is. */
bool names_draft_add(struct names_draft *draft, const char *code, const struct name_entry *entry);
/* The record but for its trailer and its size. Valid until the next entry, which starts another. */
struct bytes names_draft_end(struct names_draft *draft, uint64_t key);
