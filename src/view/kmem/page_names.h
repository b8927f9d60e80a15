/* What the recorded kernel calls its GFP flags and migrate types. */
#pragma once

#include "format/header.h"
#include "tracepoint/printer.h"

/* In the order of the summary's columns, which is no longer the kernel's. */
enum migrate_type {
	MIGRATE_UNMOVABLE,
	MIGRATE_RECLAIMABLE,
	MIGRATE_MOVABLE,
	MIGRATE_RESERVED,
	MIGRATE_CMA_OR_ISOLATED,
	MIGRATE_TYPE_COUNT,
};

struct gfp_text {
	uint64_t flags;
	char *brief, *full; /* escaped */
};

struct page_names {
	struct tp_printer *printer;
	const struct tp_names *gfp_names; /* or NULL */
	bool is_movable_second;
	VEC(struct gfp_text *) texts;
	struct intmap texts_by_flags;
	size_t longest_brief;
};

/* The recording must hold allocations of pages. */
void page_names_init(struct page_names *names, const struct header *header);
/* Takes one that is all zeros too. */
void page_names_free(struct page_names *names);

enum migrate_type page_names_migrate_type(const struct page_names *names, uint8_t recorded);
const struct gfp_text *page_names_gfp(struct page_names *names, uint64_t flags);
/* Explains the brief form of all the flags that were asked about. */
void out_gfp_legend(struct outbuf *out, struct page_names *names);
