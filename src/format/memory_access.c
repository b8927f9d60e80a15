#include "format/memory_access.h"

/* Bit 0 of each part says that it is not available. */
enum {
	HIT = 1 << 1,
	MISS = 1 << 2
};

/* The names of the set bits, with " or " between them and after what was written since `start`. */
static void out_alternatives(struct outbuf *out, size_t start, unsigned bits,
			     const char *const *names, size_t count)
{
	for (size_t bit = 0; bit < count; bit++)
		if (bits >> bit & 1 && names[bit])
			out_printf(out, "%s%s", out->size > start ? " or " : "", names[bit]);
}

static void out_outcome(struct outbuf *out, size_t start, unsigned bits)
{
	out_printf(out, "%s%s%s", out->size > start ? "" : "N/A", bits & HIT ? " hit" : "",
		   bits & MISS ? " miss" : "");
}

void out_memory_level(struct outbuf *out, union perf_mem_data_src source)
{
	static const char *const bit_names[] = {
		"N/A",
		NULL,
		NULL,
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	static const char *const number_names[16] = {
		[9] = "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM", "N/A",
	};
	static const char *const hop_names[8] = {
		"",
		"core, same node ",
		"node, same socket ",
		"socket, same board ",
		"board ",
		"",
		"",
		"",
	};
	size_t start = out->size;

	out_printf(out, "%s%s", source.mem_remote ? "Remote " : "", hop_names[source.mem_hops]);
	if (!source.mem_hops)
		out_alternatives(out, out->size, source.mem_lvl, bit_names, ARRAY_SIZE(bit_names));
	if (source.mem_lvl_num) {
		out_text(out, !source.mem_hops && source.mem_lvl & ~(HIT | MISS) ? " or " : "");
		if (number_names[source.mem_lvl_num])
			out_text(out, number_names[source.mem_lvl_num]);
		else
			out_printf(out, "L%u", (unsigned)source.mem_lvl_num);
	}
	out_outcome(out, start, source.mem_lvl);
}

void out_memory_snoop(struct outbuf *out, union perf_mem_data_src source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	size_t start = out->size;

	out_alternatives(out, start, source.mem_snoop | source.mem_snoopx << 5, names,
			 ARRAY_SIZE(names));
	out_outcome(out, start, 0);
}

void out_memory_tlb(struct outbuf *out, union perf_mem_data_src source)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	size_t start = out->size;

	out_alternatives(out, start, source.mem_dtlb, names, ARRAY_SIZE(names));
	out_outcome(out, start, source.mem_dtlb);
}

void out_memory_lock(struct outbuf *out, union perf_mem_data_src source)
{
	out_text(out, source.mem_lock & PERF_MEM_LOCK_NA ? "N/A" : source.mem_lock ? "Yes" : "No");
}

void out_memory_block(struct outbuf *out, union perf_mem_data_src source)
{
	if (!source.mem_blk || source.mem_blk & PERF_MEM_BLK_NA)
		out_text(out, " N/A");
	else
		out_printf(out, "%s%s", source.mem_blk & PERF_MEM_BLK_DATA ? " Data" : "",
			   source.mem_blk & PERF_MEM_BLK_ADDR ? " Addr" : "");
}
