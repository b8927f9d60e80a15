#include "rewrite/stat/output.h"

#include <stdio.h>

#include "capture/host_description.h"
#include "rewrite/stat/topology.h"

/* perf reads a file only if its events claim an identifier, and a pipe only if they claim none. */
static void describe_events(struct writer *writer, const struct event_list *list, bool is_file)
{
	vec_each(event, &list->all) {
		uint64_t id = counting_id(list, event);
		struct perf_event_attr attr = event->attr;
		struct writer_event described = {
			{ (const uint8_t *)&attr, attr.size },
			&id,
			1,
			event->name,
			event->group_size,
			event->group_name,
			event->unit,
			event->scale,
		};

		attr.sample_type = is_file ? PERF_SAMPLE_IDENTIFIER : 0;
		writer_add_event(writer, &described);
	}
	writer_set_feature(writer, FEATURE_STAT, (struct bytes){ 0 });
}

/* Of those that only some of the target's CPUs count. */
static void encode_confined_events(struct outbuf *out, const struct event_list *list,
				   const struct target *target)
{
	counted_cpus cpus = { 0 };

	vec_each(event, &list->all) {
		cpus.count = 0;
		vec_each(cpu, &target->cpus)
			if (cpus_contain(&event->cpus, *cpu))
				vec_push(&cpus, *cpu);
		if (cpus.count && cpus.count < target->cpus.count)
			encode_event_cpus(out, counting_id(list, event), &cpus);
	}
	vec_free(&cpus);
}

static void encode_maps(struct outbuf *out, const struct target *target, bool has_clusters)
{
	counted_threads threads = { 0 };
	counted_cpus cpus = { 0 }, clusters = { 0 };

	vec_each(thread, &target->threads) {
		struct counted_thread counted = { thread->tid };

		snprintf(counted.comm, COUNTED_COMM_SIZE, "%s", thread->comm);
		vec_push(&threads, counted);
	}
	vec_each(cpu, &target->cpus) {
		vec_push(&cpus, *cpu);
		if (has_clusters && *cpu != ANY_CPU)
			vec_push(&clusters, cpu_cluster(*cpu));
	}
	encode_thread_map(out, &threads);
	encode_cpu_map(out, &cpus, &clusters);
	vec_free(&clusters);
	vec_free(&threads);
	vec_free(&cpus);
}

static void describe_subject(struct outbuf *out, const struct counting_options *options)
{
	const struct target_options *target = &options->target;

	if (target->all_cpus) {
		out_text(out, "'system wide'");
	} else if (target->cpus) {
		out_printf(out, "'CPU(s) %s'", target->cpus);
	} else if (target->pids || target->tids) {
		out_printf(out, "%s id '%s'", target->pids ? "process" : "thread",
			   target->pids ?: target->tids);
	} else {
		for (char *const *word = options->workload; *word; word++)
			out_printf(out, "%c%s", word == options->workload ? '\'' : ' ', *word);
		out_char(out, '\'');
	}
}

static bool has_per_core_events(const struct event_list *list)
{
	vec_each(event, &list->all)
		if (event->sums_per_core)
			return true;
	return false;
}

static void encode_config(struct outbuf *out, const struct counting_options *options)
{
	scoped(outbuf_free) struct outbuf subject = { 0 }, metrics = { 0 }, per_core = { 0 };

	out_text(&metrics, options->metrics ?: "");
	if (has_per_core_events(&options->events))
		vec_each(event, &options->events.all)
			out_char(&per_core, event->sums_per_core ? '1' : '0');
	describe_subject(&subject, options);
	encode_counter_config(out, &(struct counter_config){
					   .aggregation = options->aggregation,
					   .interval_ms = options->interval_ms,
					   .scales = options->scales,
					   .hides_idle_threads = options->target.all_cpus,
					   .subject = outbuf_bytes(&subject),
					   .metrics = outbuf_bytes(&metrics),
					   .per_core = outbuf_bytes(&per_core),
				   });
}

static bool needs_topology(const struct counting_options *options)
{
	if (options->aggregation == AGGREGATE_BY_CPU)
		return has_per_core_events(&options->events);
	return options->aggregation != AGGREGATE_ALL && options->aggregation != AGGREGATE_BY_THREAD;
}

static struct error *open_recording(struct stat_output *output,
				    const struct counting_options *options)
{
	TRY(record_output_open(&output->recording, &(struct record_options){
							   .path = options->path,
							   .pipe = options->pipe,
						   }));

	struct writer *writer = output->recording.writer;
	bool is_file = options->path && !output->recording.file.in_place;

	machine_describe(writer, options->command_line);
	if (options->target.all_cpus || options->target.cpus)
		machine_describe_caches(writer);
	machine_describe_start(writer, options->delay_ms == DELAY_UNTIL_ENABLED
					       ? 0
					       : options->delay_ms * NS_PER_MS);
	describe_events(writer, &options->events, is_file);
	/* Counts need no formats, but perf refuses a file that lacks them and a pipe that has them.
	 */
	if (is_file)
		TRY(machine_describe_tracepoints(writer, &options->events));
	return writer_begin(writer);
}

static struct error *open_display(struct stat_output *output,
				  const struct counting_options *options)
{
	output->display = writer_new(&(struct writer_options){ options->display, true });
	if (needs_topology(options))
		machine_describe(output->display, options->command_line);
	if (aggregation_is_by_cache(options->aggregation))
		machine_describe_caches(output->display);
	describe_events(output->display, &options->events, false);
	return writer_begin(output->display);
}

struct error *stat_output_open(struct stat_output *output, const struct counting_options *options,
			       const struct target *target)
{
	scoped(outbuf_free) struct outbuf records = { 0 };

	if (options->path || options->pipe)
		TRY(explain_lost_reader(open_recording(output, options)));
	if (options->display)
		TRY(open_display(output, options));
	encode_confined_events(&records, &options->events, target);
	vec_each(event, &options->events.all)
		if (event->cgroup)
			encode_event_cgroup(&records, counting_id(&options->events, event),
					    event->cgroup);
	encode_maps(&records, target,
		    output->recording.writer || options->aggregation == AGGREGATE_BY_CLUSTER);
	encode_config(&records, options);
	return stat_output_write(output, &records);
}

static struct error *write_now(struct writer *writer, const struct outbuf *records)
{
	if (!writer)
		return NULL;
	return writer_write(writer, records->data, records->size) ?: writer_flush(writer);
}

struct error *stat_output_write(struct stat_output *output, struct outbuf *records)
{
	struct error *error = explain_lost_reader(write_now(output->recording.writer, records));

	error = error_first(error, write_now(output->display, records));
	records->size = 0;
	return error;
}

struct error *stat_output_close(struct stat_output *output)
{
	struct writer *recording = output->recording.writer;
	struct error *error = recording ? explain_lost_reader(writer_finish(recording)) : NULL;

	error = error_first(record_output_keep(&output->recording), error);
	record_output_close(&output->recording);
	writer_free(output->display);
	return error;
}
