#include "view/page/about.h"

#include "view/page/document.h"

void about_start(struct about *about, struct session *session)
{
	about->session = session;
	notices_init(&about->notices, session->reporter);
	about->notices.drops_repeats = true;
	session->reporter = &about->notices.reporter;
}

void about_free(struct about *about)
{
	if (about->session)
		about->session->reporter = about->notices.next;
	notices_free(&about->notices);
}

static void out_machine(struct outbuf *out, const struct header *header)
{
	out_label_member(out, "host", header->hostname);
	out_label_member(out, "kernel", header->release);
	out_label_member(out, "architecture", header->machine);
	out_label_member(out, "processor", header->cpu_description);
	out_number_member(out, "cpus", header->cpus_online);
	out_number_member(out, "memoryKiB", header->memory_kb);
	out_label_member(out, "recorder", header->recorder_version);
}

static void out_quality(struct outbuf *out, const struct session *session)
{
	const struct quality *quality = &session->quality;

	out_number_member(out, "duration",
			  quality->last_time ? quality->last_time - quality->first_time : 0);
	out_number_member(out, "samples", quality->samples);
	out_number_member(out, "lost", quality->lost);
	out_number_member(out, "stacks", quality_unwound_stacks(quality));
	out_number_member(out, "cutStacks", quality_cut_stacks(quality));
	out_number_member(out, "frames", quality->frames);
	out_number_member(out, "unnamedFrames", quality->unnamed_frames);
	out_flag_member(out, "endsEarly", session->header->is_cut);
}

void out_about(struct outbuf *out, const struct about *about)
{
	const struct header *header = about->session->header;

	out_char(out, '{');
	out_label_member(out, "file", header->name);
	out_key(out, "command");
	out_char(out, '[');
	vec_each(word, header_shown_command_line(header)) {
		out_comma(out);
		out_label(out, *word);
	}
	out_text(out, "],\"events\":[");
	vec_each(event, &header->events) {
		out_comma(out);
		out_label(out, (*event)->name);
	}
	out_text(out, "],\"warnings\":[");
	vec_each(warning, &about->notices.warnings) {
		scoped(outbuf_free) struct outbuf escaped = { 0 };

		out_escaped_lines(&escaped, *warning);
		out_comma(out);
		out_json_text(out, outbuf_string(&escaped));
	}
	out_char(out, ']');
	out_machine(out, header);
	out_quality(out, about->session);
	out_char(out, '}');
}
