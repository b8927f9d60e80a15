#include "pipeline/gaps.h"

#include "base/text.h"

enum {
	FILES_NAMED = 5,
};

/* Below this share of frames or stacks, a gap does not change what a profile says. */
static const double NOTABLE_PERCENT = 1;

/* The size that would complete nine in ten of the cut stacks whose need is known. */
static uint64_t helpful_dump(const struct resolver_tally *tally)
{
	uint64_t total = 0, covered = 0;

	for (size_t i = 0; i < DUMP_SIZE_CLASSES; i++)
		total += tally->dumps_wanted[i];
	for (size_t i = 0; total && i < DUMP_SIZE_CLASSES; i++) {
		covered += tally->dumps_wanted[i];
		if (covered * 10 >= total * 9)
			return UINT64_C(1) << i;
	}
	return LARGEST_DUMP;
}

void gaps_measure(const struct resolver_tally *tally, struct quality *quality)
{
	memcpy(quality->stacks, tally->stacks, sizeof(quality->stacks));
	quality->dump_wanted =
		tally->stacks[STACK_CUT_DUMP] ? MIN(helpful_dump(tally), LARGEST_DUMP) : 0;
	quality->frames = quality->unnamed_frames = 0;
	vec_each(counts, &tally->binaries) {
		quality->frames += counts->all;
		quality->unnamed_frames += counts->unnamed;
	}
}

static void report_skipped(const struct session *session)
{
	const struct recording_totals *totals = session->totals;
	const struct reporter *reporter = session->reporter;
	const struct quality *quality = &session->quality;

	if (quality->lost)
		report_warning(reporter,
			       "%" PRIu64 " of %" PRIu64
			       " samples (%.2f%%) were lost while recording%s; "
			       "a larger buffer (record -m) or a lower rate would keep them",
			       quality->lost, quality->lost + quality->samples,
			       percent_of(quality->lost, quality->lost + quality->samples),
			       quality->doubted_samples && !quality->lost_side_records
				       ? ", or fewer, as the file counts lost maps among them"
				       : "");
	if (quality->lost_side_records)
		report_warning(reporter,
			       "%" PRIu64 " record%s of maps, threads or switches %s lost while "
			       "recording, as the recorder fell behind",
			       quality->lost_side_records, plural(quality->lost_side_records),
			       quality->lost_side_records == 1 ? "was" : "were");
	if (quality->doubted_samples)
		report_warning(reporter,
			       "%" PRIu64 " sample%s (%.2f%%) cannot be given a program, since the "
			       "records that were lost may have told of another",
			       quality->doubted_samples, plural(quality->doubted_samples),
			       percent_of(quality->doubted_samples, quality->samples));
	if (totals->records[PERF_RECORD_THROTTLE])
		report_warning(reporter,
			       "the kernel paused sampling %" PRIu64
			       " time%s, as it took too long; "
			       "a lower rate (record -F) would avoid that",
			       totals->records[PERF_RECORD_THROTTLE],
			       plural(totals->records[PERF_RECORD_THROTTLE]));
	if (totals->partly_mapped_processes)
		report_warning(reporter,
			       "perf gave up on the maps of %" PRIu64
			       " process%s, so some frames have no name; "
			       "a longer 'perf record --proc-map-timeout' would keep them",
			       totals->partly_mapped_processes,
			       totals->partly_mapped_processes == 1 ? "" : "es");
	if (totals->unknown_records)
		report_warning(reporter, "skipped %" PRIu64 " record%s of unknown type",
			       totals->unknown_records, plural(totals->unknown_records));
	if (totals->orphan_samples)
		report_warning(reporter,
			       "skipped %" PRIu64 " sample%s whose id is that of no event",
			       totals->orphan_samples, plural(totals->orphan_samples));
	if (totals->hardware_trace_bytes)
		report_warning(reporter,
			       "skipped %" PRIu64
			       " bytes of hardware trace, which dwell does not decode",
			       totals->hardware_trace_bytes);
	if (totals->out_of_order)
		report_warning(reporter,
			       "%" PRIu64 " record%s came too late to be put in time order",
			       totals->out_of_order, plural(totals->out_of_order));
	if (totals->missing_user_chains)
		report_warning(reporter,
			       "the deferred user frames of %" PRIu64
			       " sample%s were never recorded",
			       totals->missing_user_chains, plural(totals->missing_user_chains));
}

static void out_dump_advice(struct outbuf *out, const struct session *session,
			    const struct resolver_tally *tally)
{
	uint64_t recorded = 0;

	vec_each(event, &session->header->events)
		recorded = MAX(recorded, (*event)->attr.sample_stack_user);
	out_printf(out, "outgrew the %" PRIu64 " bytes of stack that were copied; record with ",
		   recorded);
	if (recorded < LARGEST_DUMP && helpful_dump(tally) > LARGEST_DUMP + 8)
		out_printf(out,
			   "--call-graph %s,%d or, as they may be deeper still, with frame "
			   "pointers (-g)",
			   tally->recorder_stacks ? "unwind" : "dwarf", LARGEST_DUMP);
	else if (recorded < LARGEST_DUMP)
		out_printf(out, "--call-graph %s,%" PRIu64,
			   tally->recorder_stacks ? "unwind" : "dwarf",
			   MAX(session->quality.dump_wanted, MIN(2 * recorded, LARGEST_DUMP)));
	else
		out_text(out, "frame pointers (-g), as no more can be copied");
}

static void report_cut_stacks(const struct session *session, const struct resolver_tally *tally)
{
	static const char *const causes[STACK_END_COUNT] = {
		[STACK_CUT_NO_RULE] = "ended in code with no unwind information",
		[STACK_CUT_REGISTER] =
			"needed a register that Linux does not show of a blocked thread",
		[STACK_CUT_NO_BINARY] =
			"ended in a file that is missing, or at an address that is not mapped",
		[STACK_CUT_SWITCH] =
			("went on in memory that no size of copy holds, such as another "
			 "stack; -g gets further where the code keeps frame pointers"),
	};
	const uint64_t *stacks = session->quality.stacks;
	uint64_t cut = quality_cut_stacks(&session->quality);
	uint64_t total = quality_unwound_stacks(&session->quality);
	scoped(outbuf_free) struct outbuf out = { 0 };

	if (percent_of(cut, total) < NOTABLE_PERCENT)
		return;
	for (enum stack_end end = STACK_CUT_DUMP; end < STACK_END_COUNT; end++) {
		if (!stacks[end] || (end != STACK_CUT_DUMP && !causes[end]))
			continue;
		out_printf(&out, "\n%.1f%% ", percent_of(stacks[end], total));
		if (end == STACK_CUT_DUMP)
			out_dump_advice(&out, session, tally);
		else
			out_text(&out, causes[end]);
	}
	report_warning(session->reporter, "%.1f%% of user stacks are cut short:%s",
		       percent_of(cut, total), outbuf_string(&out));
}

static void report_cut_chains(const struct session *session)
{
	uint64_t cut = session->quality.stacks[STACK_CUT_CHAIN];
	double percent = percent_of(cut, MAX(session->quality.samples, cut));

	if (percent >= NOTABLE_PERCENT)
		report_warning(session->reporter,
			       "%.1f%% of stacks are cut short at the most frames that the kernel "
			       "would record; raise kernel.perf_event_max_stack, and FRAMES if you "
			       "gave --call-graph fp,FRAMES",
			       percent);
}

static void report_broken_chains(const struct session *session, const struct chain_counts *chains)
{
	/* With --off-cpu --call-graph dwarf, only the wake-ups have chains. */
	struct chain_counts all = { chains->judged + quality_unwound_stacks(&session->quality),
				    chains->broken };

	if (chain_counts_are_bad(&all))
		report_warning(
			session->reporter,
			"%.1f%% of user stacks have no true caller, as the code keeps no frame "
			"pointers; record with --call-graph unwind, or build with "
			"-fno-omit-frame-pointer",
			percent_of(all.broken, all.judged));
}

struct troubled_binary {
	const struct binary *binary;
	struct binary_status status;
	struct frame_counts counts;
};

typedef VEC(struct troubled_binary) trouble_list;

static int compare_troubles(const void *left, const void *right)
{
	const struct troubled_binary *a = left, *b = right;

	return ORDER(b->status.state == BINARY_REFUSED, a->status.state == BINARY_REFUSED)
		       ?: ORDER(b->counts.unnamed, a->counts.unnamed)
		       ?: strcmp(a->binary->identity.path, b->binary->identity.path);
}

static void report_unnamed(const struct session *session, const trouble_list *troubles)
{
	const struct quality *quality = &session->quality;
	scoped(outbuf_free) struct outbuf out = { 0 };

	for (size_t i = 0; i < MIN(troubles->count, FILES_NAMED); i++) {
		const struct troubled_binary *trouble = &troubles->items[i];

		out_char(&out, '\n');
		out_name(&out, trouble->binary->identity.path);
		out_printf(&out,
			   " (%.1f%%): ", percent_of(trouble->counts.unnamed, quality->frames));
		out_name(&out, trouble->status.advice ?: "no symbols");
	}
	if (troubles->count > FILES_NAMED)
		out_printf(&out, "\nand %zu more file%s", troubles->count - FILES_NAMED,
			   plural(troubles->count - FILES_NAMED));
	if (troubles->count)
		report_warning(session->reporter, "%.1f%% of frames have no name:%s",
			       percent_of(quality->unnamed_frames, quality->frames),
			       outbuf_string(&out));
}

static void report_unverified(const struct session *session, const trouble_list *troubles)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	for (size_t i = 0; i < MIN(troubles->count, FILES_NAMED); i++) {
		out_text(&out, i ? ", " : "");
		out_name(&out, troubles->items[i].binary->short_name);
	}
	if (troubles->count > FILES_NAMED)
		out_printf(&out, " and %zu more", troubles->count - FILES_NAMED);
	if (troubles->count)
		report_warning(
			session->reporter,
			"no build id could confirm that these are the files that were recorded, so "
			"their names are wrong if they have changed: %s",
			outbuf_string(&out));
}

static void report_binaries(const struct session *session, const struct resolver_tally *tally)
{
	trouble_list unnamed = { 0 }, unverified = { 0 };

	for (size_t at = 1; at < tally->binaries.count; at++) {
		struct binary *binary = binaries_at(session->binaries, at - 1);
		struct troubled_binary trouble = { binary, binary_status(binary),
						   tally->binaries.items[at] };
		bool is_notable = percent_of(trouble.counts.unnamed, session->quality.frames) >=
				  NOTABLE_PERCENT;

		if (!trouble.counts.all || binary->identity.kind == BINARY_OTHER)
			continue;
		if (trouble.status.state == BINARY_UNVERIFIED)
			vec_push(&unverified, trouble);
		if (trouble.status.state == BINARY_REFUSED ||
		    trouble.status.state == BINARY_MISSING || (trouble.status.advice && is_notable))
			vec_push(&unnamed, trouble);
	}
	vec_sort(&unnamed, compare_troubles);
	vec_sort(&unverified, compare_troubles);
	report_unnamed(session, &unnamed);
	report_unverified(session, &unverified);
	vec_free(&unnamed);
	vec_free(&unverified);
}

void gaps_report(const struct session *session, const struct resolver_tally *tally)
{
	report_skipped(session);
	report_cut_stacks(session, tally);
	report_cut_chains(session);
	report_broken_chains(session, &tally->chains);
	report_binaries(session, tally);
}
