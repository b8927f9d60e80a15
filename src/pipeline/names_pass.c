#include "pipeline/names_pass.h"

#include "base/text.h"
#include "format/names_record.h"

enum {
	RECORDS_PER_RELEASE = 64
};

static bool is_of_jit_code(struct names_record names)
{
	struct name_entry entry;

	return names_record_next(&names, &entry) && entry.flags & NAME_IS_TIMED;
}

/* Until `visit` returns false. Whatever goes wrong here, the pass itself meets and tells of. */
static void read_again(struct names_pass *pass,
		       bool (*visit)(struct names_pass *pass, const struct record *record))
{
	struct recording_options input = pass->input;
	struct recording *recording = NULL;
	struct error *error;

	input.reporter = NULL;
	error = recording_open(&input, &recording);
	for (size_t count = 1; !error; count++) {
		enum read_state state;
		struct record record;

		error = recording_next(recording, &record, &state);
		if (error || state != READ_RECORD || !visit(pass, &record))
			break;
		if (count % RECORDS_PER_RELEASE == 0)
			recording_release(recording, recording_mark(recording));
	}
	error_free(error);
	recording_close(recording);
}

static bool take_jit_names(struct names_pass *pass, const struct record *record)
{
	struct names_record names;

	if (record_names(record, &names) && is_of_jit_code(names))
		binaries_add_names(pass->binaries, &names);
	return true;
}

void names_pass_see(struct names_pass *pass, const struct record *record)
{
	struct names_record names;

	if (!record_names(record, &names))
		return;
	binaries_add_names(pass->binaries, &names);
	if (pass->may_read_ahead && is_of_jit_code(names)) {
		pass->may_read_ahead = false;
		read_again(pass, take_jit_names);
	}
}

static bool look_for_names(struct names_pass *pass, const struct record *record)
{
	struct names_record names;

	pass->opens_with_names = record_names(record, &names);
	return !pass->opens_with_names && record->type != PERF_RECORD_SAMPLE;
}

bool names_pass_expects_names(struct names_pass *pass, const struct header *header)
{
	if (header_has_stack_dumps(header) && pass->may_read_ahead && header_is_dwells(header))
		read_again(pass, look_for_names);
	return pass->opens_with_names;
}
