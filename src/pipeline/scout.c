#include "pipeline/scout.h"

#include "base/threads.h"
#include "symbols/debug_server.h"

struct scout {
	struct consumer consumer;
	struct scouts *all;
	enum server_purpose purpose;
	const struct filter *filter;
	struct intmap seen; /* binaries whose DWARF it has asked for */
	pthread_t thread;
	bool has_started;
};

struct scouts {
	struct pipeline_options options;
	const struct batch_reader *followed;
	struct scout by_purpose[PURPOSE_COUNT];
	atomic_bool should_stop;
};

static enum need followed_need(const struct scout *scout, const struct event *event)
{
	return scout->all->followed->demand.needs[event->index];
}

/* The scout may meet an event that the pass has not, if the file has been replaced. */
static enum need needs(struct consumer *self, const struct event *event)
{
	const struct scout *scout = container_of(self, struct scout, consumer);
	const struct header *header = recording_header(scout->all->followed->recording);

	return event->index < header->events.count && followed_need(scout, event)
		       ? filter_need(scout->filter)
		       : NEED_NOTHING;
}

static void see_frame(struct scout *scout, const struct frame *frame)
{
	if (scout->purpose == FOR_DWARF && frame->symbol &&
	    !intmap_put(&scout->seen, (uintptr_t)frame->binary, scout)) {
		scoped(elf_handle_close) struct elf_handle handle;

		binary_open_elf(frame->binary, ELF_DEBUG, &handle);
	}
}

/* Naming an address is what starts a download. */
static struct error *look_ahead(struct consumer *self, const struct batch *batch,
				struct outbuf *out)
{
	struct scout *scout = container_of(self, struct scout, consumer);

	batch_each(sample, batch) {
		struct calls calls = { 0 };

		self->has_enough = scout->all->should_stop;
		if (self->has_enough)
			break;
		if (!filter_admits(scout->filter, sample))
			continue;
		if (followed_need(scout, sample->record.event) != NEED_FRAME)
			calls = resolver_walk(batch->resolver, sample);
		for (size_t i = 0; i < calls.count; i++)
			see_frame(scout, calls.items[i].frame);
		if (!calls.count)
			see_frame(scout, resolver_ip(batch->resolver, sample).frame);
	}
	return NULL;
}

/* Whatever goes wrong here, the pass itself meets and tells of. */
static void *run_scout(void *self)
{
	struct scout *scout = self;
	scoped(close_session) struct session *session = NULL;

	error_free(pipeline_open(&scout->all->options, &session));
	if (session) {
		scout->filter = session->filter;
		error_free(pipeline_run(session, &(struct consumer *){ &scout->consumer }, 1));
	}
	intmap_free(&scout->seen);
	return NULL;
}

static void send_scout(void *self, enum server_purpose purpose)
{
	struct scouts *scouts = self;
	struct scout *scout = &scouts->by_purpose[purpose];
	const struct batch_reader *reader = scouts->followed;

	/* A pipe can be read only once. */
	if (!scouts->options.input.path || !recording_header(reader->recording)->files.count ||
	    !reader->demand.needs)
		return;
	*scout = (struct scout){ { needs, .consume = look_ahead }, scouts, purpose };
	scout->has_started = thread_start(&scout->thread, run_scout, scout);
}

struct scouts *scouts_new(const struct pipeline_options *options, const struct batch_reader *reader,
			  struct symbol_options *symbols)
{
	if (symbols->is_scouting || symbols->symfs)
		return NULL;

	struct scouts *scouts = xcalloc(1, sizeof(*scouts));

	symbols->servers = debug_servers_new(symbols->server_use, options->input.reporter,
					     (struct delay_listener){ scouts, send_scout });
	if (!symbols->servers) {
		free(scouts);
		return NULL;
	}
	scouts->followed = reader;
	scouts->options = *options;
	scouts->options.input.reporter = NULL;
	scouts->options.jobs = 1;
	/* Choosing calls takes a whole pass, and a scout must be ahead. */
	scouts->options.filter.switch_on = scouts->options.filter.switch_off = NULL;
	scouts->options.filter.during = NULL;
	scouts->options.filter.slower_than = scouts->options.filter.faster_than = NULL;
	scouts->options.symbols.servers = symbols->servers;
	scouts->options.symbols.is_scouting = true;
	return scouts;
}

void scouts_free(struct scouts *scouts)
{
	if (!scouts)
		return;
	scouts->should_stop = true;
	for (size_t i = 0; i < PURPOSE_COUNT; i++)
		if (scouts->by_purpose[i].has_started)
			pthread_join(scouts->by_purpose[i].thread, NULL);
	debug_servers_free(scouts->options.symbols.servers);
	free(scouts);
}
