/* The lines of the --show-*-events flags. */
#include "view/script/side_records.h"

#include <sys/mman.h>

#include "format/losses.h"
#include "view/script/line.h"

static void out_mmap(struct outbuf *out, const struct record *record)
{
	struct mmap_record map = record_mmap(record);
	char id[BUILD_ID_TEXT_SIZE];

	out_printf(out, " %" PRId32 "/%" PRId32 ": [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		   map.pid, map.tid, map.start, map.size, map.offset);
	if (record->type == PERF_RECORD_MMAP) {
		out_printf(out, "]: %c ", map.protection & PROT_EXEC ? 'x' : 'r');
	} else {
		if (map.has_build_id)
			out_printf(out, " <%s>", build_id_text(&map.build_id, id));
		else
			out_printf(out, " %02" PRIx32 ":%02" PRIx32 " %" PRIu64 " %" PRIu64,
				   map.major, map.minor, map.inode, map.inode_generation);
		out_printf(out, "]: %c%c%c%c ", map.protection & PROT_READ ? 'r' : '-',
			   map.protection & PROT_WRITE ? 'w' : '-',
			   map.protection & PROT_EXEC ? 'x' : '-',
			   map.flags & MAP_SHARED ? 's' : 'p');
	}
	out_escaped_bytes(out, map.path);
}

static void out_comm(struct outbuf *out, const struct record *record)
{
	struct comm_record comm = record_comm(record);

	out_text(out, comm.is_exec ? " exec: " : ": ");
	out_escaped_bytes(out, comm.name);
	out_printf(out, ":%" PRId32 "/%" PRId32, comm.pid, comm.tid);
}

static void out_task(struct outbuf *out, const struct record *record)
{
	struct task_record task = record_task(record);

	out_printf(out, "(%" PRId32 ":%" PRId32 "):(%" PRId32 ":%" PRId32 ")", task.pid, task.tid,
		   task.parent_pid, task.parent_tid);
}

static void out_switch(struct outbuf *out, const struct record *record)
{
	struct switch_record change = record_switch(record);

	out_text(out, !change.is_out	 ? " IN         "
		      : change.preempted ? " OUT preempt"
					 : " OUT        ");
	if (record->type == PERF_RECORD_SWITCH)
		return;
	out_text(out, change.is_out ? "  next pid/tid: " : "  prev pid/tid: ");

	size_t start = out->size;

	out_signed(out, change.other_pid);
	out_pad(out, start, 5);
	out_char(out, '/');
	start = out->size;
	out_signed(out, change.other_tid);
	out_pad(out, start, -5);
}

static void out_lost(struct outbuf *out, const struct record *record)
{
	out_printf(out, " lost %" PRIu64 "%s", record_lost_count(record),
		   record_is_lost_names(record) ? " (maps and threads)" : "");
}

static void out_namespaces(struct outbuf *out, const struct record *record)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor body = record_body(record);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	struct words links = cursor_words(&body, cursor_u64(&body), 2);
	size_t count = links.count / 2;

	out_printf(out, " %" PRId32 "/%" PRId32 " - nr_namespaces: %zu\n\t\t[", pid, tid, count);
	for (size_t i = 0; i < count; i++)
		out_printf(out, "%s%zu/%s: %" PRIu64 "/%#" PRIx64 "%s",
			   i && i % 4 == 0 ? "\n\t\t " : "", i,
			   i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", words_at(links, 2 * i),
			   words_at(links, 2 * i + 1), i + 1 < count ? ", " : "]");
}

static void out_cgroup(struct outbuf *out, const struct record *record)
{
	struct cursor body = record_body(record);

	out_printf(out, " cgroup: %" PRIu64 " ", cursor_u64(&body));
	out_escaped_bytes(out, record_name(&body));
}

static void out_ksymbol(struct outbuf *out, const struct record *record)
{
	struct ksymbol_record symbol = record_ksymbol(record);

	out_printf(out, " addr %" PRIx64 " len %" PRIu32 " type %u flags 0x%x name ", symbol.start,
		   symbol.size, symbol.type, symbol.flags);
	out_escaped_bytes(out, symbol.name);
}

static void out_bpf_event(struct outbuf *out, const struct record *record)
{
	struct cursor body = record_body(record);
	uint16_t type = cursor_u16(&body), flags = cursor_u16(&body);

	out_printf(out, " type %u, flags %u, id %" PRIu32, type, flags, cursor_u32(&body));
}

static void out_poked_bytes(struct outbuf *out, const char *label, struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		if (i % 16 == 0)
			out_printf(out, "\n            %s bytes:", label);
		out_printf(out, " %02x", bytes.data[i]);
	}
}

static void out_text_poke(struct outbuf *out, struct resolver *resolver,
			  const struct sample *sample)
{
	struct cursor body = record_body(&sample->record);
	uint64_t address = cursor_u64(&body);
	uint16_t old_size = cursor_u16(&body), new_size = cursor_u16(&body);
	const struct frame *frame = resolver_address(resolver, sample, address).frame;

	out_printf(out, " %" PRIx64 " ", address);
	if (frame->symbol)
		out_symbol(out, frame, true);
	out_printf(out, " old len %u new len %u", old_size, new_size);
	out_poked_bytes(out, "Old", cursor_bytes(&body, old_size));
	out_poked_bytes(out, "New", cursor_bytes(&body, new_size));
}

void out_side_record(struct outbuf *out, struct resolver *resolver, const struct sample *sample)
{
	static void (*const bodies[RECORD_TYPE_COUNT])(struct outbuf *, const struct record *) = {
		[PERF_RECORD_MMAP] = out_mmap,
		[PERF_RECORD_MMAP2] = out_mmap,
		[PERF_RECORD_COMM] = out_comm,
		[PERF_RECORD_FORK] = out_task,
		[PERF_RECORD_EXIT] = out_task,
		[PERF_RECORD_SWITCH] = out_switch,
		[PERF_RECORD_SWITCH_CPU_WIDE] = out_switch,
		[PERF_RECORD_LOST] = out_lost,
		[PERF_RECORD_NAMESPACES] = out_namespaces,
		[PERF_RECORD_CGROUP] = out_cgroup,
		[PERF_RECORD_KSYMBOL] = out_ksymbol,
		[PERF_RECORD_BPF_EVENT] = out_bpf_event,
	};
	const struct record *record = &sample->record;

	out_text(out, "PERF_RECORD_");
	out_text(out, record_type_name(record->type));
	if (record->type == PERF_RECORD_TEXT_POKE)
		out_text_poke(out, resolver, sample);
	else if (bodies[record->type])
		bodies[record->type](out, record);
}

void print_side_record(const struct script_line *line, const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (record->event && record->event->attr.sample_id_all) {
		print_line_start(line, sample);
	} else if (record->event) { /* It has no trailer, so the body must speak for it. */
		struct sample filled = *sample;
		bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

		filled.record.pid = sample->thread->pid;
		filled.record.tid = sample->thread->tid;
		filled.record.cpu = 0;
		filled.record.time = is_task ? record_task(record).time : 0;
		print_line_start(line, &filled);
	}
	out_side_record(line->out, line->resolver, sample);
	out_char(line->out, '\n');
}
