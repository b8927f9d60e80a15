#include "rewrite/inject/mmap_writing.h"

#include "format/writer.h"

static void put_sample_as_trailer(struct outbuf *out, const struct record *sample)
{
	const struct event_layout *layout = &sample->event->layout;
	const struct field_offsets *at = &layout->sample;
	const struct {
		uint64_t bit;
		uint16_t offset;
	} fields[] = {
		{ PERF_SAMPLE_TID, at->tid }, { PERF_SAMPLE_TIME, at->time },
		{ PERF_SAMPLE_ID, at->id },   { PERF_SAMPLE_STREAM_ID, at->stream_id },
		{ PERF_SAMPLE_CPU, at->cpu }, { PERF_SAMPLE_IDENTIFIER, at->id },
	};

	for (size_t i = 0; layout->trailer_size && i < ARRAY_SIZE(fields); i++)
		if (event_has(sample->event, fields[i].bit))
			out_bytes(out, sample->bytes + fields[i].offset, sizeof(uint64_t));
}

static void put_file_identity(struct outbuf *out, const struct mmap_record *map, bool swap)
{
	if (map->has_build_id) {
		out_bytes(out, (uint8_t[4]){ map->build_id.size }, 4);
		out_bytes(out, map->build_id.bytes, BUILD_ID_MAX);
		return;
	}
	encode_u32(out, map->major, swap);
	encode_u32(out, map->minor, swap);
	encode_u64(out, map->inode, swap);
	encode_u64(out, map->inode_generation, swap);
}

bool mmap_encode(struct outbuf *out, const struct mmap_record *map, uint16_t misc,
		 const struct record *beside)
{
	bool swap = beside->swap;
	const uint8_t *trailer = record_body(beside).end;

	misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;

	size_t start = encode_record(
		out, PERF_RECORD_MMAP2,
		misc | (map->has_build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0), swap);

	encode_u32(out, (uint32_t)map->pid, swap);
	encode_u32(out, (uint32_t)map->tid, swap);
	encode_u64(out, map->start, swap);
	encode_u64(out, map->size, swap);
	encode_u64(out, map->offset, swap);
	put_file_identity(out, map, swap);
	encode_u32(out, map->protection, swap);
	encode_u32(out, map->flags, swap);
	out_bytes(out, map->path.data, map->path.size);
	out_repeat(out, 0, (ptrdiff_t)(sizeof(uint64_t) - map->path.size % sizeof(uint64_t)));
	if (beside->type == PERF_RECORD_SAMPLE)
		put_sample_as_trailer(out, beside);
	else
		out_bytes(out, trailer, (size_t)(beside->bytes + beside->size - trailer));
	if (out->size - start > LARGEST_RECORD) {
		out->size = start;
		return false;
	}
	encode_record_end(out, start, swap);
	return true;
}
