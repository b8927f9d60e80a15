/* The numbers of perf.data that <linux/perf_event.h> lacks, or has only in newer versions. */
#pragma once

#include <linux/perf_event.h>

#include "base/common.h"

#define PERF_FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

enum {
	FILE_HEADER_SIZE = 104,
	OLD_FILE_HEADER_SIZE = 72, /* no feature bitmap */
	PIPE_HEADER_SIZE = 16,
	RECORD_HEADER_SIZE = 8,
};

/*
 * What dwell adds to a file that it writes, straight after the attrs and before the data: the
 * magic, a u32 version, a u32 zero, a u64 size, and that many bytes of records. They are the
 * FEATURE, TRACING_DATA and BUILD_ID records of pipe format, and stand in for the file's own
 * features when the recorder did not live to write those.
 */
#define EXTENSION_MAGIC "DWELLEXT"
enum {
	EXTENSION_VERSION = 1,
	EXTENSION_HEADER_SIZE = 24
};

/* Types from 64 up are written by the recorder, not by the kernel. */
enum record_type {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE,
	RECORD_TRACING_DATA,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_BPF_METADATA,
	RECORD_SCHEDSTAT_CPU,
	RECORD_SCHEDSTAT_DOMAIN,
	RECORD_TYPE_COUNT,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_BITS = 256,
};

enum event_update {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME,
	UPDATE_CPUS
};

enum {
	MISC_BUILD_ID_HAS_SIZE = 1 << 15,
	MISC_LOST_BY_FILTER = 1 << 15, /* dropped on purpose by a BPF filter */
	MISC_WATCH_MARK = 1 << 12,     /* dwell's own, in a COMM record */
	BRANCH_HAS_COUNTERS = 1 << 19,
};

/* In a call chain: the user frames come later, in the record whose cookie follows this mark. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* perf gives the off-CPU totals that it appends to a recording made-up times from here on. */
#define OFF_CPU_TOTALS_TIME UINT64_C(0xffffffff00000000)
