/* A trace's description, in CTF 1.8's language. Values are little-endian and never padded. */
#pragma once

#include "base/strpool.h"
#include "format/header.h"

enum ctf_type {
	CTF_U32,
	CTF_S32,
	CTF_HEX32,
	CTF_U64,
	CTF_S64,
	CTF_HEX64,
	CTF_DOUBLE,
	CTF_STRING,
	CTF_FRAME, /* a CTF_HEX64 address, and the names of its function and its binary */
};

struct ctf_metadata {
	struct outbuf text;
	struct strpool *names;
	struct intmap taken; /* the names in the current event, by their address */
	struct arena arena;
};

/* `wall_offset` is what makes a time one since 1970, or NULL to leave times as they are. */
void ctf_metadata_start(struct ctf_metadata *metadata, const struct header *header,
			const uint64_t *wall_offset);
/* Safe on all zeros. */
void ctf_metadata_free(struct ctf_metadata *metadata);

/* An event's fields come between these two. A name that is reserved or taken is altered. */
void ctf_begin_event(struct ctf_metadata *metadata, uint32_t id, const char *name);
void ctf_end_event(struct ctf_metadata *metadata);
void ctf_declare(struct ctf_metadata *metadata, enum ctf_type type, const char *name);
void ctf_declare_array(struct ctf_metadata *metadata, enum ctf_type type, const char *name,
		       uint32_t count);
/* Two fields: a CTF_U32 count, and that many elements. */
void ctf_declare_sequence(struct ctf_metadata *metadata, enum ctf_type type, const char *name,
			  const char *count_name);
