#include "rewrite/record/sampled_names.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "base/hash.h"
#include "capture/host_description.h"
#include "capture/side_records.h"
#include "symbols/carried_names.h"
#include "symbols/function_bounds.h"
#include "symbols/jit_watch.h"

enum {
	/* Reading a JIT's files again may take one part in so many of the time. */
	REREADING_SHARE = 20,
};

/* Later than any sample, and safe to shift. */
#define END_OF_TIME (UINT64_C(1) << 62)

/* What has been told of one binary. */
struct told_code {
	char *key; /* NULL if its names cannot be carried */
	struct names_draft draft;
	struct intmap symbols; /* by their own pointers */
};

struct jit_address {
	uint64_t address;
	uint64_t time; /* of some sample there, not always the first */
	uint64_t told; /* a hash of what was written of it; 0 at first */
};

/* A runtime describes its code as it pleases, so sampled addresses are looked up again and again.
 */
struct watched_jit {
	struct binary *binary;
	struct told_code code;
	struct jit_watch *watch;
	struct intmap addresses;
	VEC(struct jit_address *) fresh; /* not yet told of */
	uint64_t last_look, look_cost;
};

struct sampled_names {
	uint64_t sample_type, record_count;
	pthread_mutex_t lock;
	struct intmap codes; /* by binary */
	VEC(struct told_code *) drafting;
	struct intmap jits; /* by pid */
	struct outbuf records;
};

struct sampled_names *sampled_names_new(uint64_t sample_type)
{
	struct sampled_names *names = xcalloc(1, sizeof(*names));

	names->sample_type = sample_type;
	pthread_mutex_init(&names->lock, NULL);
	return names;
}

static void told_code_free(struct told_code *code)
{
	free(code->key);
	outbuf_free(&code->draft.bytes);
	intmap_free(&code->symbols);
}

static void watched_jit_free(struct watched_jit *jit)
{
	told_code_free(&jit->code);
	jit_watch_free(jit->watch);
	intmap_each(slot, &jit->addresses)
		free(slot->value);
	intmap_free(&jit->addresses);
	vec_free(&jit->fresh);
	free(jit);
}

void sampled_names_free(struct sampled_names *names)
{
	if (!names)
		return;
	intmap_each(slot, &names->codes) {
		told_code_free(slot->value);
		free(slot->value);
	}
	intmap_each(slot, &names->jits)
		watched_jit_free(slot->value);
	intmap_free(&names->codes);
	intmap_free(&names->jits);
	vec_free(&names->drafting);
	outbuf_free(&names->records);
	pthread_mutex_destroy(&names->lock);
	free(names);
}

static void end_record(struct sampled_names *names, struct told_code *code)
{
	if (!code->draft.count)
		return;

	struct bytes record = names_draft_end(&code->draft, ++names->record_count);

	side_record(&names->records, record.data, record.size, NULL, names->sample_type,
		    &(struct trailer){ 0 });
	outbuf_free(&code->draft.bytes);
}

static void tell(struct sampled_names *names, struct told_code *code,
		 const struct name_entry *entry)
{
	while (!names_draft_add(&code->draft, code->key, entry))
		end_record(names, code);
}

/* `symbol` may be NULL. */
static struct name_entry entry_of(const struct symbol *symbol, uint64_t base)
{
	if (!symbol)
		return (struct name_entry){ .mangled = "", .name = "" };
	return (struct name_entry){ symbol->start - base,
				    symbol->end - symbol->start,
				    .flags = symbol->is_label ? NAME_IS_LABEL : 0,
				    .binding = symbol->binding,
				    .mangled = symbol->mangled,
				    .name = symbol->name };
}

static void add_symbol(struct sampled_names *names, const struct frame *frame,
		       const struct symbol *symbol)
{
	const struct binary_identity *identity = &frame->binary->identity;
	struct told_code *code = intmap_get(&names->codes, (uintptr_t)frame->binary);

	if (!code) {
		code = xcalloc(1, sizeof(*code));
		code->key = carried_code_key(identity);
		intmap_put(&names->codes, (uintptr_t)frame->binary, code);
	}
	if (!code->key || intmap_put(&code->symbols, (uintptr_t)symbol, code))
		return;

	struct name_entry entry = entry_of(symbol, carried_code_base(identity));

	if (!code->draft.count)
		vec_push(&names->drafting, code);
	tell(names, code, &entry);
}

/*
 * When the address is next seen to hold another function than at `since`; or END_OF_TIME. Code that
 * came and went shows at neither end, so a time when it was sampled is tried first.
 */
static uint64_t next_change(const struct jit_watch *watch, const struct jit_address *place,
			    uint64_t since)
{
	uint64_t address = place->address, changed = place->time;
	const struct symbol *symbol = jit_watch_symbol(watch, address, since);

	if (changed <= since || jit_watch_symbol(watch, address, changed) == symbol) {
		changed = END_OF_TIME;
		if (jit_watch_symbol(watch, address, changed) == symbol)
			return changed;
	}
	while (changed - since > 1) {
		uint64_t middle = since + (changed - since) / 2;

		*(jit_watch_symbol(watch, address, middle) == symbol ? &since : &changed) = middle;
	}
	return changed;
}

/* Tells of every function that has lain at the address, if that is news. */
static void tell_history(struct sampled_names *names, struct watched_jit *jit,
			 struct jit_address *place)
{
	VEC(struct name_entry) history = { 0 };
	uint64_t hash = 1;

	for (uint64_t since = jit_watch_start(jit->watch); since < END_OF_TIME;
	     since = next_change(jit->watch, place, since)) {
		struct name_entry entry =
			entry_of(jit_watch_symbol(jit->watch, place->address, since), 0);

		entry.flags |= NAME_IS_TIMED;
		entry.address = place->address;
		entry.since = since;
		hash = hash_mix(hash_mix(hash_mix(hash, since), entry.start),
				hash_bytes(entry.mangled, strlen(entry.mangled)));
		vec_push(&history, entry);
	}
	if (hash != place->told)
		vec_each(entry, &history)
			tell(names, &jit->code, entry);
	place->told = hash;
	vec_free(&history);
}

enum jit_look {
	LOOK_NONE,
	LOOK_FOR_CHANGES,
	LOOK_LAST
};

static void update_jit(struct sampled_names *names, struct watched_jit *jit, enum jit_look look)
{
	uint64_t start = machine_time(CLOCK_THREAD_CPUTIME_ID);

	if (look != LOOK_NONE && jit_watch_reread(jit->watch, look == LOOK_LAST)) {
		intmap_each(slot, &jit->addresses)
			tell_history(names, jit, slot->value);
	} else {
		vec_each(place, &jit->fresh)
			tell_history(names, jit, *place);
	}
	jit->fresh.count = 0;
	end_record(names, &jit->code);
	if (look != LOOK_NONE) {
		jit->look_cost = machine_time(CLOCK_THREAD_CPUTIME_ID) - start;
		jit->last_look = machine_time(CLOCK_MONOTONIC);
	}
}

static void end_jit(struct sampled_names *names, struct watched_jit *jit)
{
	intmap_remove(&names->jits, (uint32_t)jit->binary->identity.pid);
	watched_jit_free(jit);
}

static void add_jit_address(struct sampled_names *names, const struct frame *frame, uint64_t time)
{
	uint32_t pid = (uint32_t)frame->binary->identity.pid;
	struct watched_jit *jit = intmap_get(&names->jits, pid);

	/* The pid is used again, so its files may be the new process's by now. */
	if (jit && jit->binary != frame->binary) {
		update_jit(names, jit, LOOK_NONE);
		end_jit(names, jit);
		jit = NULL;
	}
	if (!jit) {
		jit = xmalloc(sizeof(*jit));
		*jit = (struct watched_jit){ frame->binary,
					     { carried_code_key(&frame->binary->identity) },
					     jit_watch_new(frame->binary) };
		intmap_put(&names->jits, pid, jit);
	}
	if (intmap_get(&jit->addresses, frame->address))
		return;

	struct jit_address *place = xmalloc(sizeof(*place));

	*place = (struct jit_address){ frame->address, MIN(time, END_OF_TIME) };
	intmap_put(&jit->addresses, frame->address, place);
	vec_push(&jit->fresh, place);
}

void sampled_names_add(struct sampled_names *names, const struct frame *frame, uint64_t time)
{
	if (!frame->binary)
		return;

	const struct symbol *symbol =
		frame->symbol ?: binary_nameless_function(frame->binary, frame->address);

	pthread_mutex_lock(&names->lock);
	if (frame->binary->identity.kind == BINARY_JIT)
		add_jit_address(names, frame, time);
	else if (symbol)
		add_symbol(names, frame, symbol);
	pthread_mutex_unlock(&names->lock);
}

void sampled_names_each_jit(struct sampled_names *names, void (*visit)(struct binary *jit))
{
	VEC(struct binary *) jits = { 0 };

	pthread_mutex_lock(&names->lock);
	intmap_each(slot, &names->jits)
		vec_push(&jits, ((struct watched_jit *)slot->value)->binary);
	pthread_mutex_unlock(&names->lock);
	vec_each(jit, &jits)
		visit(*jit);
	vec_free(&jits);
}

static void update_jits(struct sampled_names *names, bool is_last)
{
	uint64_t now = machine_time(CLOCK_MONOTONIC);
	VEC(struct watched_jit *) ended = { 0 };

	intmap_each(slot, &names->jits) {
		struct watched_jit *jit = slot->value;
		uint64_t rest = MAX(jit->look_cost * REREADING_SHARE,
				    jit->fresh.count ? 0 : NS_PER_SECOND / 2);
		bool is_due = is_last || now - jit->last_look >= rest;

		/* Before the last look, as some runtimes write their map as they exit. */
		bool has_ended = is_due && kill(jit->binary->identity.pid, 0) && errno == ESRCH &&
				 !jit->fresh.count;

		if (has_ended)
			vec_push(&ended, jit);
		if (is_last || has_ended)
			update_jit(names, jit, LOOK_LAST);
		else if (is_due || jit->fresh.count)
			update_jit(names, jit, is_due ? LOOK_FOR_CHANGES : LOOK_NONE);
	}
	vec_each(jit, &ended)
		end_jit(names, *jit);
	vec_free(&ended);
}

static void take_records(struct sampled_names *names, struct outbuf *out, bool is_last)
{
	pthread_mutex_lock(&names->lock);
	vec_each(code, &names->drafting)
		end_record(names, *code);
	names->drafting.count = 0;
	if (names->jits.count)
		update_jits(names, is_last);
	if (names->records.size)
		out_bytes(out, names->records.data, names->records.size);
	names->records.size = 0;
	pthread_mutex_unlock(&names->lock);
}

void sampled_names_take(struct sampled_names *names, struct outbuf *out)
{
	take_records(names, out, false);
}

void sampled_names_take_last(struct sampled_names *names, struct outbuf *out)
{
	take_records(names, out, true);
}
