/*
 * `inject --jit`: an ELF file for each function of a jitdump that a sample leads to. It is mapped
 * just before the first such sample, and again whenever something else has covered it. So any
 * reader sees at each sample what dwell finds in the dump, and needs none of its times.
 */
#pragma once

#include "format/writer.h"
#include "model/session.h"
#include "rewrite/inject/process_ranges.h"

typedef VEC(struct mmap_record) mmap_list;

/* Set the first fields, and leave the others zero. */
struct jit_files {
	struct session *session;
	struct writer *listing_writer; /* lists the files' build ids; or NULL */
	const char *spare_folder;      /* for where the dump's own will not do */
	bool has_symfs;

	struct intmap jit_by_process, files_by_symbol, files_by_body, used_numbers;
	struct process_ranges mapped;
	VEC(struct call) calls;
	struct arena arena;
};

/* Any record but a sample. */
void jit_files_see(struct jit_files *files, const struct sample *side);
/* Writes the files that the sample needs, and appends the mappings that must come before it. */
struct error *jit_files_map(struct jit_files *files, struct resolver *resolver,
			    const struct sample *sample, mmap_list *maps);
void jit_files_free(struct jit_files *files);
