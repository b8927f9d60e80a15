/* Symbols from the ELF files that a search finds, and what to tell the user of that search. */
#include "symbols/binary_state.h"
#include "symbols/elf_symbols.h"
#include "symbols/go_symbols.h"

#define INSTALL_DEBUG_PACKAGE "install its debug package (-dbgsym, -dbg or -debuginfo)"

void set_status(struct binary_state *state, enum binary_outcome outcome, char *advice)
{
	free((void *)state->status.advice);
	state->status = (struct binary_status){ outcome, advice };
}

void add_found_symbols(struct binary_state *state)
{
	const struct file_search *search = &state->search;
	const struct found_file *richest = search->symbols ? search->symbols : search->code;
	struct elf_rows target = { .rows = &state->table.rows,
				   .segments = state->segments.count ? &state->segments : NULL };

	if (!richest)
		return;
	if (!search->symbols && richest->contents & HAS_MINI_SYMBOLS) {
		state->mini_symbols = elf_unpack_mini_symbols(richest->elf, &state->mini_image);
		elf_add_symbols(&target, state->mini_symbols);
	}
	elf_add_symbols(&target, richest->elf);
	if (!search->symbols)
		go_add_symbols(&target, richest->elf);
	state->table.has_folding_linker = elf_has_folding_linker(richest->elf);
	if (search->code && target.segments)
		elf_add_plt_entries(&target, search->code->elf);
	intmap_free(&target.resolvers);
}

static const char *cure_for_missing(const struct binary_state *state)
{
	const struct binary_identity *identity = &state->binary.identity;

	/* With no id, no cache has it, and `archive` may have no way to get it. */
	if (identity->kind == BINARY_VDSO && !identity->build_id.size)
		return "put a copy of the recorded kernel's vDSO under --symfs, named " VDSO_NAME;
	switch (identity->kind) {
	case BINARY_KERNEL:
		return "give the recorded kernel's --kallsyms or --vmlinux, or run `dwell archive` "
		       "where it was recorded";
	case BINARY_MODULE:
		return "give the --kallsyms of the recorded boot, or put the module under --symfs";
	default:
		return "put the recorded build under --symfs, or run `dwell archive` where it was "
		       "recorded";
	}
}

static char *describe_failure(struct binary_state *state, const char *problem, const char *cure)
{
	struct search_log *log = &state->search.log;
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_text(&text, problem ? problem : "");
	if (log->refusal)
		out_printf(&text, "%s%s", problem ? "; " : "", log->refusal);
	if (log->places.size)
		out_printf(&text, "; looked in %s", outbuf_string(&log->places));
	return xasprintf("%s; %s", outbuf_string(&text), cure);
}

void conclude_search(struct binary_state *state)
{
	const struct file_search *search = &state->search;
	const struct binary_identity *identity = &state->binary.identity;
	bool is_stripped = !search->symbols && !state->mini_symbols && !state->fetched.rows.count &&
			   identity->kind != BINARY_VDSO;
	const char *refusal = search->log.refusal;
	char *advice = NULL;

	if (!search->code && !search->symbols) {
		set_status(state, refusal ? BINARY_REFUSED : BINARY_MISSING,
			   describe_failure(state, refusal ? NULL : "not found",
					    cure_for_missing(state)));
		return;
	}
	if (is_stripped)
		advice = describe_failure(state, "stripped, and no debug file was found",
					  search->has_asked ? INSTALL_DEBUG_PACKAGE
							    : INSTALL_DEBUG_PACKAGE
						  ", or set DEBUGINFOD_URLS");
	if (!identity->build_id.size && !identity->fingerprint)
		set_status(state, BINARY_UNVERIFIED, advice);
	else
		set_status(state, is_stripped ? BINARY_STRIPPED : BINARY_VERIFIED, advice);
}

void load_program(struct binary_state *state)
{
	const struct file_search *search = &state->search;

	search_run(&state->search);
	search_ask_if_nameless(&state->search);
	if (search->code || search->symbols)
		elf_segments((search->code ? search->code : search->symbols)->elf,
			     &state->segments);
	if (state->segments.count)
		add_found_symbols(state);
	state->may_fetch_names =
		state->segments.count && !search->symbols && search_may_ask(search);
	conclude_search(state);
}

void fetch_names(struct binary_state *state)
{
	const struct found_file *file = search_served_debug_file(&state->search, FOR_NAMES);
	struct elf_rows target = { .rows = &state->fetched.rows, .segments = &state->segments };

	if (file)
		elf_add_symbols(&target, file->elf);
	state->fetched.has_folding_linker = file && elf_has_folding_linker(file->elf);
	intmap_free(&target.resolvers);
	conclude_search(state);
}
