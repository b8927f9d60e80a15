#include "model/shown_records.h"

bool shows_record(const struct shown_records *shown, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return shown->tasks;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return shown->maps;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return shown->switches;
	case PERF_RECORD_NAMESPACES:
		return shown->namespaces;
	case PERF_RECORD_CGROUP:
		return shown->cgroups;
	case PERF_RECORD_LOST:
		return shown->lost;
	case RECORD_FINISHED_ROUND:
		return shown->rounds;
	case PERF_RECORD_KSYMBOL:
		return shown->bpf || shown->text_pokes;
	case PERF_RECORD_BPF_EVENT:
		return shown->bpf;
	case PERF_RECORD_TEXT_POKE:
		return shown->text_pokes;
	default:
		return false;
	}
}
