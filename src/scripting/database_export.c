/*
 * perf_db_export_mode: the script gets rows, through a handler for each table. Ids count from 1 in
 * each table, 0 stands for nothing, and a row comes before any that refers to it.
 */
#include "base/arena.h"
#include "scripting/handlers.h"

enum export_table {
	EXPORT_EVENTS,
	EXPORT_MACHINES,
	EXPORT_THREADS,
	EXPORT_COMMS,
	EXPORT_COMM_THREADS,
	EXPORT_BINARIES,
	EXPORT_SYMBOLS,
	EXPORT_BRANCH_TYPES,
	EXPORT_CALL_PATHS,
	EXPORT_SAMPLES,
	EXPORT_SWITCHES,
	EXPORT_TABLE_COUNT,
};

static const char *const handler_names[EXPORT_TABLE_COUNT] = {
	"evsel_table",	     "machine_table", "thread_table",	      "comm_table",
	"comm_thread_table", "dso_table",     "symbol_table",	      "branch_type_table",
	"call_path_table",   "sample_table",  "context_switch_table",
};

enum {
	MACHINE_ID = 1
};

struct export_key {
	uint64_t table, parts[3];
};

struct export_row {
	struct export_key key;
	uint64_t id;
};

struct database_export {
	struct consumer consumer;
	struct running_script *script;
	const struct session *session;
	bool has_call_paths;
	struct handler_site *sites[EXPORT_TABLE_COUNT];
	uint64_t last_ids[EXPORT_TABLE_COUNT];
	struct hashset rows;
	struct arena arena;
	struct error *error; /* once it is set, no handler is called */
};

/* Databases have signed integers, and perf hands them over as such. */
#define NUMBER(value) SIGNED_VALUE(NULL, value)
#define TEXT(text) NAME_VALUE(NULL, text)
#define ADD_ROW(self, table, ...)                                                                  \
	add_row(self, table, (const struct script_value[]){ __VA_ARGS__ },                         \
		ARRAY_SIZE(((const struct script_value[]){ __VA_ARGS__ })))

static void add_row(struct database_export *self, enum export_table table,
		    const struct script_value *values, size_t count)
{
	self->error = self->error ?: script_notify(self->script, self->sites[table], values, count);
}

static bool has_key(const void *row, const void *key)
{
	return !memcmp(row, key, sizeof(struct export_key));
}

/* Returns whether the id is new, so that its row is yet to be added. */
static bool take_id(struct database_export *self, struct export_key key, uint64_t *id)
{
	uint64_t hash = hash_bytes(&key, sizeof(key));
	struct export_row *row = hashset_find(&self->rows, hash, has_key, &key);
	bool is_new = !row;

	if (is_new) {
		row = arena_alloc(&self->arena, sizeof(*row));
		*row = (struct export_row){ key, ++self->last_ids[key.table] };
		hashset_add(&self->rows, hash, row);
	}
	*id = row->id;
	return is_new;
}

static uint64_t event_id(struct database_export *self, const struct event *event)
{
	uint64_t id;

	if (take_id(self, (struct export_key){ EXPORT_EVENTS, { event->index } }, &id))
		ADD_ROW(self, EXPORT_EVENTS, NUMBER(id), TEXT(event->name));
	return id;
}

static uint64_t process_id(struct database_export *self, const struct thread *thread)
{
	uint64_t id;

	if (take_id(self, (struct export_key){ EXPORT_THREADS, { thread->process_index } }, &id))
		ADD_ROW(self, EXPORT_THREADS, NUMBER(id), NUMBER(MACHINE_ID), NUMBER(id),
			NUMBER(thread->pid), NUMBER(thread->pid));
	return id;
}

static uint64_t thread_id(struct database_export *self, const struct thread *thread)
{
	uint64_t process = process_id(self, thread), id = process;

	if (thread->tid != thread->pid &&
	    take_id(self, (struct export_key){ EXPORT_THREADS, { thread->index, true } }, &id))
		ADD_ROW(self, EXPORT_THREADS, NUMBER(id), NUMBER(MACHINE_ID), NUMBER(process),
			NUMBER(thread->pid), NUMBER(thread->tid));
	return id;
}

static uint64_t comm_id(struct database_export *self, const struct sample *sample, uint64_t thread)
{
	uint64_t id, link;

	if (take_id(self,
		    (struct export_key){
			    EXPORT_COMMS,
			    { sample->thread->process_index, (uintptr_t)sample->comm } },
		    &id))
		ADD_ROW(self, EXPORT_COMMS, NUMBER(id), TEXT(sample->comm), NUMBER(thread),
			NUMBER(sample->record.time), NUMBER(0));
	if (take_id(self, (struct export_key){ EXPORT_COMM_THREADS, { id, thread } }, &link))
		ADD_ROW(self, EXPORT_COMM_THREADS, NUMBER(link), NUMBER(id), NUMBER(thread));
	return id;
}

struct exported_place {
	uint64_t binary, symbol, offset;
};

static struct exported_place place_of(struct database_export *self, const struct frame *frame)
{
	static const struct symbol unknown = { .name = "unknown" };
	struct exported_place place = { 0 };

	if (!frame || !frame->binary)
		return place;
	if (take_id(self, (struct export_key){ EXPORT_BINARIES, { frame->binary->index } },
		    &place.binary)) {
		char *id = arena_alloc(&self->arena, BUILD_ID_TEXT_SIZE);

		ADD_ROW(self, EXPORT_BINARIES, NUMBER(place.binary), NUMBER(MACHINE_ID),
			TEXT(frame->module), TEXT(frame->path),
			TEXT(build_id_text(&frame->binary->identity.build_id, id)));
	}

	const struct symbol *symbol = frame->symbol ?: &unknown;
	const char *name = frame->function ?: unknown.name;

	if (take_id(self,
		    (struct export_key){ EXPORT_SYMBOLS,
					 { place.binary, symbol->start, (uintptr_t)name } },
		    &place.symbol))
		ADD_ROW(self, EXPORT_SYMBOLS, NUMBER(place.symbol), NUMBER(place.binary),
			NUMBER(symbol->start), NUMBER(symbol->end), NUMBER(symbol->binding),
			TEXT(name));
	place.offset = frame->address - symbol->start;
	return place;
}

static uint64_t path_step(struct database_export *self, uint64_t parent, uint64_t symbol,
			  uint64_t ip)
{
	uint64_t id;

	if (take_id(self, (struct export_key){ EXPORT_CALL_PATHS, { parent, symbol, ip } }, &id))
		ADD_ROW(self, EXPORT_CALL_PATHS, NUMBER(id), NUMBER(parent), NUMBER(symbol),
			NUMBER(ip));
	return id;
}

/* Every path starts at one root, which stands for no code. */
static uint64_t call_path_id(struct database_export *self, struct resolver *resolver,
			     const struct sample *sample)
{
	if (!self->has_call_paths || !event_has_stacks(sample->record.event))
		return 0;

	struct calls calls = resolver_walk(resolver, sample);
	uint64_t id = path_step(self, 0, 0, 0);

	for (size_t i = calls.count; i--;)
		id = path_step(self, id, place_of(self, calls.items[i].frame).symbol,
			       calls.items[i].ip);
	return id;
}

static void add_sample(struct database_export *self, struct resolver *resolver,
		       const struct sample *sample)
{
	const struct record *record = &sample->record;
	uint64_t event = event_id(self, record->event), thread = thread_id(self, sample->thread);
	uint64_t comm = comm_id(self, sample, thread);
	struct exported_place code = place_of(self, sample->frame), data = { 0 };
	uint64_t path = call_path_id(self, resolver, sample), id = ++self->last_ids[EXPORT_SAMPLES];
	struct sample_details details;

	if (event_is_page_fault(record->event) && record->addr)
		data = place_of(self, resolver_address(resolver, sample, record->addr).frame);
	sample_details(record, &details);
	/* The zeros are for what only a decoded hardware trace has. */
	ADD_ROW(self, EXPORT_SAMPLES, NUMBER(id), NUMBER(event), NUMBER(MACHINE_ID), NUMBER(thread),
		NUMBER(comm), NUMBER(code.binary), NUMBER(code.symbol), NUMBER(code.offset),
		NUMBER(record->ip), NUMBER(record->time), NUMBER(record->cpu), NUMBER(data.binary),
		NUMBER(data.symbol), NUMBER(data.offset), NUMBER(record->addr),
		NUMBER(record->period), NUMBER(details.weight), NUMBER(details.transaction),
		NUMBER(details.data_source), NUMBER(0), NUMBER(0), NUMBER(path), NUMBER(0),
		NUMBER(0), NUMBER(0));
}

/* Each record tells of one side of a switch. */
static void add_switch(struct database_export *self, const struct sample *sample)
{
	struct switch_record change = record_switch(&sample->record);
	uint64_t thread = thread_id(self, sample->thread), comm = comm_id(self, sample, thread);
	uint64_t id = ++self->last_ids[EXPORT_SWITCHES];

	ADD_ROW(self, EXPORT_SWITCHES, NUMBER(id), NUMBER(MACHINE_ID), NUMBER(sample->record.time),
		NUMBER(sample->record.cpu), NUMBER(change.is_out ? thread : 0),
		NUMBER(change.is_out ? comm : 0), NUMBER(change.is_out ? 0 : thread),
		NUMBER(change.is_out ? 0 : comm), NUMBER(change.is_out | change.preempted << 1));
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct database_export *self = container_of(consumer, struct database_export, consumer);

	script_enter(self->script);
	if (!self->last_ids[EXPORT_MACHINES]) {
		self->last_ids[EXPORT_MACHINES] = MACHINE_ID;
		ADD_ROW(self, EXPORT_BRANCH_TYPES, NUMBER(0), TEXT("no branch"));
		ADD_ROW(self, EXPORT_MACHINES, NUMBER(MACHINE_ID), NUMBER(-1), TEXT(""));
	}
	batch_each(sample, batch) {
		if (self->error || !filter_admits(self->session->filter, sample))
			continue;
		if (sample->record.type == PERF_RECORD_SAMPLE)
			add_sample(self, batch->resolver, sample);
		else
			add_switch(self, sample);
	}

	struct error *error = self->error;

	self->error = NULL;
	return script_leave(self->script, error);
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct database_export *self =
		container_of(consumer, struct database_export, consumer);

	return MAX(filter_need(self->session->filter), NEED_FRAME);
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return is_switch_type(type);
}

static void free_export(struct consumer *consumer)
{
	struct database_export *self = container_of(consumer, struct database_export, consumer);

	hashset_free(&self->rows);
	arena_free(&self->arena);
	free(self);
}

struct consumer *database_export_new(struct running_script *script, const struct session *session)
{
	struct database_export *self = xmalloc(sizeof(*self));

	*self = (struct database_export){
		{ needs, wants_record, .consume = consume, .free = free_export,
		  .stays_on_caller = true },
		script,
		session,
		script->engine->is_true("perf_db_export_callchains"),
	};
	for (size_t i = 0; i < EXPORT_TABLE_COUNT; i++)
		self->sites[i] = script->engine->open_site(handler_names[i]);
	return &self->consumer;
}
