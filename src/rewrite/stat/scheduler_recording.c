#include "rewrite/stat/scheduler_recording.h"

#include "capture/host_description.h"
#include "capture/scheduler_watch.h"
#include "rewrite/record/output.h"

static void encode_reading(struct outbuf *out, const struct counts_reading *reading,
			   unsigned version, const cpu_list *cpus)
{
	vec_each(line, &reading->lines)
		if (!cpus->count || cpus_contain(cpus, (int)line->cpu))
			encode_counts_line(out, line, version, reading->jiffies);
}

struct error *record_scheduler_counts(const struct record_options *options, const cpu_list *cpus,
				      int *workload_status)
{
	scoped(record_output_close) struct record_output output = { 0 };
	scoped(scheduler_counts_free) struct scheduler_counts counts = { 0 };
	scoped(outbuf_free) struct outbuf records = { 0 };

	TRY(record_output_open(&output, options));
	/* A pipe's header has no place for the feature that describes the domains. */
	if (!options->path || output.file.in_place)
		return error_new("the scheduler's counters can be recorded only in a regular file");
	TRY(scheduler_watch(&counts, options->workload, options->reporter, workload_status));
	machine_describe(output.writer, options->command_line);
	scheduler_counts_describe(&counts, output.writer);
	encode_reading(&records, &counts.before, counts.version, cpus);
	encode_reading(&records, &counts.after, counts.version, cpus);
	TRY(writer_begin(output.writer));
	TRY(writer_write(output.writer, records.data, records.size));
	TRY(writer_finish(output.writer));
	return record_output_publish(&output);
}
