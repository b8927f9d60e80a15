#include "analysis/sites/function_sites.h"

#include "analysis/sites/entry_site.h"
#include "analysis/sites/function_choice.h"
#include "analysis/sites/linked_jumps.h"
#include "base/text.h"
#include "unwind/code_file.h"

enum {
	MOST_FOLLOWED = 32,
	LONGEST_DISPATCH = 6,
	X86_STACK_POINTER = 7, /* as DWARF numbers them */
	ARM64_STACK_POINTER = 31
};

/* A stretch of code that a call may be in while its return address is the innermost. */
struct call_part {
	struct probed_file *file;
	struct checked_code checked;
	struct code_file *frames; /* NULL until it is needed */
	struct entry_site entry;
	bool has_entry, is_own;
};

struct site_search {
	struct probed_file *file;
	struct scope_files *files;
	struct arena *arena;
	const struct reporter *reporter;
	bool has_warned;
	const file_function_list *clones;
	VEC(struct call_part *) parts;
	struct timed_code *timed;
};

static void call_part_free(struct call_part *part)
{
	checked_code_free(&part->checked);
	if (part->frames)
		code_file_close(part->frames);
	free(part);
}

static void site_search_free(struct site_search *search)
{
	vec_each(part, &search->parts)
		call_part_free(*part);
	vec_free(&search->parts);
}

static struct call_part *part_in(const struct site_search *search, struct code_place place)
{
	vec_each(part, &search->parts)
		if (probed_file_is_same((*part)->file, place.file) &&
		    checked_code_holds(&(*part)->checked, place.offset))
			return *part;
	return NULL;
}

static struct call_part *part_at(const struct site_search *search, uint64_t offset)
{
	return part_in(search, (struct code_place){ search->file, offset });
}

static struct error *check_exits(const struct checked_code *checked)
{
	vec_each(at, &checked->code.instructions) {
		if (at->kind != INSTRUCTION_RETURN)
			continue;
		TRY(checked_code_verify(checked, at));
		if (!is_probeable(checked->code.arch, at))
			return error_new("%s returns by '%s', which the kernel will not probe",
					 checked->name, at->mnemonic);
	}
	return NULL;
}

static struct error *add_part(struct site_search *search, struct code_place place, bool is_own)
{
	struct call_part *part = xcalloc(1, sizeof(*part));
	struct error *error = checked_code_read(place.file, place.offset, &part->checked) ?: checked_code_enter_at(&part->checked, place.offset)
				      ?: check_exits(&part->checked);

	part->file = place.file;
	part->is_own = is_own;
	if (error)
		call_part_free(part);
	else
		vec_push(&search->parts, part);
	return error;
}

/* Whether the code there is now among the parts. */
static bool follow(struct site_search *search, struct code_place place)
{
	if (part_in(search, place))
		return true;
	if (search->parts.count >= search->clones->count + MOST_FOLLOWED)
		return false;

	struct error *error = add_part(search, place, false);
	bool is_followed = !error;

	error_free(error);
	return is_followed;
}

/* A tail call comes after the frame is gone. */
static bool has_frame_at(struct call_part *part, const struct instruction *at)
{
	part->frames = part->frames ?: code_file_open(part->file->binary);

	const struct rule *rule = part->frames ? code_file_rule(part->frames, at->address) : NULL;
	bool is_x86 = part->file->arch == ARCH_X86_64;

	return rule && rule->kind == RULE_EXACT && rule->cfa.kind == IS_REGISTER &&
	       rule->cfa.base == (is_x86 ? X86_STACK_POINTER : ARM64_STACK_POINTER) &&
	       rule->cfa.offset > (is_x86 ? 8 : 0);
}

/* A table of distances is a switch's: a table of functions has whole addresses. */
static bool is_switch(const struct checked_code *checked, const struct instruction *jump)
{
	const struct instruction *first = checked->code.instructions.items;
	const char *destination = jump->operands + (jump->operands[0] == '*');

	if (starts_with(jump->mnemonic, "notrack"))
		return true;
	for (const struct instruction *at = jump; at > first && jump - at < LONGEST_DISPATCH;) {
		if ((--at)->kind != INSTRUCTION_OTHER)
			break;
		if (checked->code.arch == ARCH_ARM64 ? starts_with(at->operands, destination)
						     : ends_with(at->operands, destination))
			return !strcmp(at->mnemonic, "add") && !strchr(at->operands, '$') &&
			       !strstr(at->operands, "#0x");
	}
	return false;
}

static bool leads_to_entry(const struct site_search *search, struct code_place place)
{
	const struct call_part *part = part_in(search, place);

	return part && part->has_entry && place.offset <= part->entry.offset;
}

/* These are brief, and called so often that probes in them would slow the whole program. */
static bool is_brief_release(const char *symbol)
{
	return !strcmp(symbol, "free") || starts_with(symbol, "_ZdlPv") ||
	       starts_with(symbol, "_ZdaPv") ||
	       (starts_with(symbol, "pthread_") && ends_with(symbol, "_unlock"));
}

static enum call_site_kind return_kind(const struct call_part *part)
{
	return part->is_own ? SITE_RETURN : SITE_CALLEE_RETURN;
}

static bool classify_jump(struct site_search *search, struct call_part *part,
			  const struct instruction *at, enum call_site_kind *kind)
{
	scoped(jump_ends_free) struct jump_ends ends = { 0 };
	bool is_sure = at->kind == INSTRUCTION_JUMP && (at->has_target || at->has_reference);

	if (!at->has_target && !at->has_reference && is_switch(&part->checked, at))
		return false;
	if (at->has_target && checked_code_holds(&part->checked, at->target))
		vec_push(&ends.places, (struct code_place){ part->file, at->target });
	else
		jump_ends_find(search->files, part->file, &part->checked.code, at, &ends);
	if (is_sure && ends.symbol && is_brief_release(ends.symbol) &&
	    !(part->has_entry && at->address == part->entry.offset)) {
		if (!search->has_warned)
			report_warning(search->reporter,
				       "'%s' may end in a jump to %s, whose time is then left out",
				       search->timed->name, at->name ?: ends.symbol);
		search->has_warned = true;
		*kind = return_kind(part);
		return true;
	}

	bool is_followed = ends.places.count;

	*kind = SITE_LOOP;
	vec_each(place, &ends.places) {
		if (leads_to_entry(search, *place))
			return true;
		is_followed &= follow(search, *place);
	}
	*kind = is_sure ? SITE_TAIL_CALL : SITE_MAYBE_TAIL_CALL;
	return !is_followed && !has_frame_at(part, at);
}

/* False if the instruction needs no probe. */
static bool classify(struct site_search *search, struct call_part *part,
		     const struct instruction *at, enum call_site_kind *kind)
{
	*kind = return_kind(part);
	return at->kind == INSTRUCTION_RETURN ||
	       (is_jump(at) && at->address != part->entry.restart &&
		classify_jump(search, part, at, kind));
}

/* Assembly may run on into the next function. Padding after a call that never returns does not. */
static bool runs_off_end(const struct checked_code *checked)
{
	size_t last = checked->code.instructions.count - 1;
	const struct instruction *at = &checked->code.instructions.items[last];

	while (at > checked->code.instructions.items && strstr(at->mnemonic, "nop"))
		at--;
	return checked->is_reached[last] && at->kind != INSTRUCTION_CALL && falls_through(at);
}

static struct error *add_exits(struct site_search *search, struct call_part *part)
{
	const struct checked_code *checked = &part->checked;
	const char *path = part->file->path;
	enum call_site_kind kind;

	path = probed_file_is_same(part->file, search->file)
		       ? NULL
		       : arena_string(search->arena, path, strlen(path));
	vec_each(at, &checked->code.instructions) {
		if (!classify(search, part, at, &kind))
			continue;
		if (part->has_entry && at->address == part->entry.offset) {
			/* Where one clone only jumps to another, that one's entry will do. */
			if (kind == SITE_LOOP && at->kind == INSTRUCTION_JUMP &&
			    !checked_code_holds(checked, at->target)) {
				part->entry.offset = 0;
				continue;
			}
			return error_new(
				"%s leaves at its first instruction (%s%s%s), so it has no "
				"time of its own%s",
				checked->name, at->mnemonic, at->name ? " " : "", at->name ?: "",
				at->name ? "; time what it jumps to" : "");
		}
		TRY(checked_code_verify(checked, at));
		if (is_probeable(search->file->arch, at))
			vec_push(&search->timed->sites,
				 (struct call_site){ kind, at->address, .path = path });
	}
	if (runs_off_end(checked))
		follow(search, (struct code_place){ part->file, checked->code.end });
	return NULL;
}

/* Go's assembly and cgo's C keep no goroutine in the register. */
static bool is_go_code(const struct probed_file *file, const struct file_function *function)
{
	return file->is_go && !ends_with(function->mangled, ".abi0") &&
	       memchr(function->mangled, '.', clone_stem_length(file, function->mangled));
}

/* If the rest of a function calls its .part, an entry there would count that call twice. */
static bool is_called_part(const struct site_search *search, const struct file_function *clone)
{
	if (!strstr(clone->mangled + clone_stem_length(search->file, clone->mangled), ".part."))
		return false;
	vec_each(other, search->clones) {
		if (strstr(other->mangled, ".part."))
			continue;
		vec_each(at, &part_at(search, other->start)->checked.code.instructions)
			if (at->kind == INSTRUCTION_CALL && at->has_target &&
			    at->target == clone->start)
				return true;
	}
	return false;
}

static struct error *add_clones(struct site_search *search, bool is_go)
{
	vec_each(clone, search->clones)
		if (!part_at(search, clone->start))
			TRY(add_part(search, (struct code_place){ search->file, clone->start },
				     true));
	vec_each(clone, search->clones) {
		struct call_part *part = part_at(search, clone->start);

		if (part->checked.code.start != clone->start)
			return error_new("%s starts in the middle of %s", clone->name,
					 part->checked.name);
		part->is_own = part->has_entry = !is_called_part(search, clone);
		if (part->has_entry)
			TRY(entry_site_find(&part->checked, is_go, &part->entry));
	}
	return NULL;
}

static bool is_cold_part_of(const struct file_function *cold, const struct file_function *clone)
{
	return starts_with(after_prefix(cold->mangled, clone->mangled) ?: "", ".cold");
}

/* A switch's table may be all that leads to one. */
static struct error *add_cold_parts(struct site_search *search)
{
	struct probed_file *file = search->file;

	vec_each(cold, probed_file_functions(file)) {
		if (!is_cold_part(file, cold) || cold->start == cold->end)
			continue;
		vec_each(clone, search->clones)
			if (is_cold_part_of(cold, clone) &&
			    are_of_one_function(file, clone, cold) && !part_at(search, cold->start))
				TRY(add_part(search, (struct code_place){ file, cold->start },
					     part_at(search, clone->start)->is_own));
	}
	return NULL;
}

static int compare_sites(const void *first, const void *second)
{
	const struct call_site *a = first, *b = second;

	return ORDER(a->kind != SITE_ENTRY, b->kind != SITE_ENTRY) ?: strcmp(a->path ?: "", b->path ?: "") ?: ORDER(a->offset, b->offset);
}

struct error *function_sites_find(struct scope_files *files, struct probed_file *file,
				  const file_function_list *clones, const struct reporter *reporter,
				  struct arena *arena, struct timed_code *timed)
{
	scoped(site_search_free) struct site_search search = {
		file, files, arena, reporter, .clones = clones, .timed = timed
	};
	bool is_go = is_go_code(file, &clones->items[0]);

	if (is_go)
		timed->goroutine_register = file->arch == ARCH_ARM64 ? "x28" : "r14";
	TRY(add_clones(&search, is_go));
	TRY(add_cold_parts(&search));
	/* Following a jump adds a part. */
	for (size_t i = 0; i < search.parts.count; i++) {
		struct call_part *part = search.parts.items[i];

		TRY(add_exits(&search, part));
		if (part->entry.offset)
			vec_push(&timed->sites,
				 (struct call_site){ SITE_ENTRY, part->entry.offset });
	}
	vec_sort_distinct(&timed->sites, compare_sites);
	return NULL;
}
