#include "pipeline/warm_up.h"

#include "model/machine.h"

enum {
	/* Neighbours share most of their frames, and it pays more to get far into the file. */
	SAMPLES_PER_WALK = 8,
	RECORDS_PER_RELEASE = 64
};

/* The pass may know fewer events, if the file has been replaced. */
static enum need user_need(const struct warm_up *warm_up, const uint8_t *needs,
			   const struct event *event)
{
	if (event->index >= warm_up->session->header->events.count || !needs[event->index])
		return NEED_NOTHING;
	if (event_has_stacks(event) && (warm_up->walks_stacks || needs[event->index] == NEED_STACK))
		return NEED_STACK;
	return needs[event->index] >= NEED_FRAME && event->attr.type != PERF_TYPE_TRACEPOINT
		       ? NEED_FRAME
		       : NEED_NOTHING;
}

/* A filter may spare the pass whole binaries, and a pipe can be read only once. */
static bool is_of_use(const struct warm_up *warm_up, const uint8_t *needs)
{
	const struct session *session = warm_up->session;

	if (!session || session->filter || !warm_up->input.path || !session->header->files.count)
		return false;
	vec_each(event, &session->header->events)
		if (user_need(warm_up, needs, *event))
			return true;
	return false;
}

static void look_up_user_frames(struct resolver *resolver, struct recorded_machine *machine,
				struct sample *sample, enum need need, bool may_walk)
{
	machine_place(machine, machine_task(machine, sample->record.pid, sample->record.tid),
		      sample);
	sample->kernel_maps = NULL;
	if (need == NEED_STACK && may_walk)
		resolver_walk(resolver, sample);
	else if (need == NEED_FRAME && record_cpumode(&sample->record) == PERF_RECORD_MISC_USER)
		resolver_ip(resolver, sample);
}

/* Whatever goes wrong here, the pass itself meets and tells of. */
void warm_up_run(const struct warm_up *warm_up, const uint8_t *needs, const atomic_bool *is_over)
{
	const struct session *session = warm_up->session;
	struct recording_options input = warm_up->input;
	struct recording *recording = NULL;
	enum read_state state = READ_RECORD;
	struct recorded_machine machine;
	struct resolver *resolver;
	struct error *error;

	if (*is_over || !is_of_use(warm_up, needs))
		return;
	input.reporter = NULL;
	error = recording_open(&input, &recording);
	resolver = resolver_new(&warm_up->resolving);
	machine_init(&machine, session->header, session->binaries, session->strings);
	for (size_t count = 1; !error && !*is_over; count++) {
		struct sample sample;

		error = recording_next(recording, &sample.record, &state);
		if (error || state != READ_RECORD)
			break;
		if (sample.record.type == PERF_RECORD_SAMPLE)
			look_up_user_frames(resolver, &machine, &sample,
					    user_need(warm_up, needs, sample.record.event),
					    count % SAMPLES_PER_WALK == 0);
		else
			machine_apply(&machine, &sample.record);
		if (count % RECORDS_PER_RELEASE == 0)
			recording_release(recording, recording_mark(recording));
	}
	error_free(error);
	resolver_free(resolver);
	machine_free(&machine);
	recording_close(recording);
}
