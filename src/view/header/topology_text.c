#include "view/header/topology_text.h"

void out_feature_string(struct outbuf *out, struct cursor *feature)
{
	out_escaped_bytes(out, feature_string(feature));
}

void out_binary_size(struct outbuf *out, uint64_t bytes)
{
	const char *unit = "BKMG";

	for (; bytes / 1024 > 1 && unit[1]; unit++)
		bytes /= 1024;
	out_printf(out, "%" PRIu64 "%c", bytes, *unit);
}

static void out_siblings(struct outbuf *out, const char *label, struct cursor *feature)
{
	feature_each(feature) {
		out_printf(out, "# sibling %-8s: ", label);
		out_feature_string(out, feature);
		out_char(out, '\n');
	}
}

/* The feature grew at its tail, so the dies come last though they are shown second. */
void describe_cpu_topology(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	scoped(outbuf_free) struct outbuf threads = { 0 };

	out_siblings(out, "sockets", feature);
	out_siblings(&threads, "threads", feature);

	struct cursor places = cursor_slice(feature, header->cpus_available * UINT64_C(8));
	size_t start = out->size;

	out_siblings(out, "dies", feature);

	bool has_dies = out->size > start;

	out_bytes(out, threads.data, threads.size);
	if (!cursor_left(&places))
		out_text(out, "# Core ID and Socket ID information is not available\n");
	for (uint32_t cpu = 0; cursor_left(&places); cpu++) {
		out_printf(out, "# CPU %" PRIu32 ": Core ID %d, ", cpu, (int)cursor_u32(&places));
		if (has_dies)
			out_printf(out, "Die ID %d, ", (int)cursor_u32(feature));
		out_printf(out, "Socket ID %d\n", (int)cursor_u32(&places));
	}
}

void describe_numa_topology(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	feature_each(feature) {
		struct numa_node node = feature_numa_node(feature);

		out_printf(out,
			   "# node%" PRIu32 " meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			   " kB\n",
			   node.number, node.total_kb, node.free_kb);
		out_printf(out, "# node%" PRIu32 " cpu list : ", node.number);
		out_escaped_bytes(out, node.cpus);
		out_char(out, '\n');
	}
}

void describe_caches(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	cursor_u32(feature); /* the version */
	out_text(out, "# CPU cache info:\n");
	feature_each(feature) {
		out_printf(out, "#  L%" PRIu32 " ", cursor_u32(feature));
		cursor_take(feature, 3 * sizeof(uint32_t)); /* line size, sets and ways */

		size_t start = out->size;

		out_feature_string(out, feature);
		out_pad(out, start, -15);
		out_char(out, ' ');
		start = out->size;
		out_feature_string(out, feature);
		out_pad(out, start, 8);
		out_text(out, " [");
		out_feature_string(out, feature);
		out_text(out, "]\n");
	}
}

static bool has_bit(struct words bitmap, uint64_t bit)
{
	return bit / 64 < bitmap.count && words_at(bitmap, bit / 64) >> bit % 64 & 1;
}

static void out_bit_ranges(struct outbuf *out, struct words bitmap)
{
	size_t start = out->size;

	for (uint64_t first = 0, last; first / 64 < bitmap.count; first = last + 1) {
		last = first;
		if (!has_bit(bitmap, first))
			continue;
		while (has_bit(bitmap, last + 1))
			last++;
		out_printf(out, "%s%" PRIu64, out->size > start ? "," : "", first);
		if (last > first)
			out_printf(out, "-%" PRIu64, last);
	}
}

void describe_memory_nodes(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	cursor_u64(feature); /* the version */
	uint64_t block_size = cursor_u64(feature), count = cursor_u64(feature);

	out_printf(out, "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n", count,
		   block_size);
	for (; count && cursor_left(feature); count--) {
		uint64_t node = cursor_u64(feature), blocks = 0;

		cursor_u64(feature); /* the bitmap's size, which it repeats */
		uint64_t bits = cursor_u64(feature);
		struct words bitmap = cursor_words(feature, howmany(bits, 64), 1);

		for (size_t i = 0; i < bitmap.count; i++)
			blocks += (uint64_t)__builtin_popcountll(words_at(bitmap, i));
		out_printf(out, "#  %3" PRIu64 " [", node);
		out_binary_size(out, blocks * block_size);
		out_text(out, "]: ");
		out_bit_ranges(out, bitmap);
		out_char(out, '\n');
	}
}

void describe_hybrid_cpus(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	out_text(out, "# hybrid cpu system:\n");
	feature_each(feature) {
		out_text(out, "# ");
		out_feature_string(out, feature);
		out_text(out, " cpu list : ");
		out_feature_string(out, feature);
		out_char(out, '\n');
	}
}
