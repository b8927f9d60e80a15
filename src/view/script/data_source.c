#include "view/script/data_source.h"

#include "format/memory_access.h"

static const char *operation_name(unsigned bits)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };

	return bits ? names[__builtin_ctz(bits)] : "No";
}

void out_data_source(struct outbuf *out, uint64_t word)
{
	union perf_mem_data_src source = { .val = word };

	out_printf(out, "|OP %s|LVL ", operation_name(source.mem_op));
	out_memory_level(out, source);
	out_text(out, "|SNP ");
	out_memory_snoop(out, source);
	out_text(out, "|TLB ");
	out_memory_tlb(out, source);
	out_text(out, "|LCK ");
	out_memory_lock(out, source);
	out_text(out, "|BLK ");
	out_memory_block(out, source);
}
