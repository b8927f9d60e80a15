#include "pipeline/names_pass.h"

#include "format/names_record.h"

enum {
	RECORDS_PER_RELEASE = 64
};

static bool is_of_jit_code(struct names_record names)
{
	struct name_entry entry;

	return names_record_next(&names, &entry) && entry.flags & NAME_IS_TIMED;
}

/* Whatever goes wrong here, the pass itself meets and tells of. */
static void read_ahead(struct binaries *binaries, struct recording_options input)
{
	struct recording *recording = NULL;
	struct error *error;

	input.reporter = NULL;
	error = recording_open(&input, &recording);
	for (size_t count = 1; !error; count++) {
		struct names_record names;
		enum read_state state;
		struct record record;

		error = recording_next(recording, &record, &state);
		if (error || state != READ_RECORD)
			break;
		if (record_names(&record, &names) && is_of_jit_code(names))
			binaries_add_names(binaries, &names);
		if (count % RECORDS_PER_RELEASE == 0)
			recording_release(recording, recording_mark(recording));
	}
	error_free(error);
	recording_close(recording);
}

void names_pass_see(struct names_pass *pass, const struct record *record)
{
	struct names_record names;

	if (!record_names(record, &names))
		return;
	binaries_add_names(pass->binaries, &names);
	if (pass->may_read_ahead && is_of_jit_code(names)) {
		pass->may_read_ahead = false;
		read_ahead(pass->binaries, pass->input);
	}
}
