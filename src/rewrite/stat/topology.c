#include "rewrite/stat/topology.h"

#include "capture/kernel_files.h"

#define CACHE_FILE CPU_FOLDER "/cpu%d/cache/index%d/%s"

enum {
	CACHE_FEATURE_VERSION = 1
};

static void encode_cache(struct outbuf *out, int cpu, int index)
{
	static const char *const numbers[] = { "level", "coherency_line_size", "number_of_sets",
					       "ways_of_associativity" };
	static const char *const texts[] = { "type", "size", "shared_cpu_list" };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		encode_u32(out, (uint32_t)kernel_number(0, CACHE_FILE, cpu, index, numbers[i]),
			   false);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		autofree char *text = kernel_text(CACHE_FILE, cpu, index, texts[i]);

		encode_string(out, text ?: "", false);
	}
}

void machine_describe_caches(struct writer *writer)
{
	scoped(outbuf_free) struct outbuf caches = { 0 }, feature = { 0 };
	cpu_list online = { 0 };
	uint32_t count = 0;

	error_free(cpus_online(&online));
	vec_each(cpu, &online) {
		int64_t first;

		/* A cache is taken from its first CPU. */
		for (int index = 0;
		     (first = kernel_number(-1, CACHE_FILE, *cpu, index, "shared_cpu_list")) >= 0;
		     index++) {
			if (first == *cpu)
				encode_cache(&caches, *cpu, index);
			count += first == *cpu;
		}
	}
	vec_free(&online);
	encode_u32(&feature, CACHE_FEATURE_VERSION, false);
	encode_u32(&feature, count, false);
	out_bytes(&feature, caches.data, caches.size);
	if (count)
		writer_set_feature(writer, FEATURE_CACHE, outbuf_bytes(&feature));
}

unsigned cpu_cache_levels(int cpu)
{
	int64_t last = 0, level;

	for (int index = 0; (level = kernel_number(0, CACHE_FILE, cpu, index, "level")); index++)
		last = MAX(last, level);
	return (unsigned)last;
}

int32_t cpu_cluster(int cpu)
{
	return (int32_t)kernel_number(-1, CPU_FOLDER "/cpu%d/topology/cluster_id", cpu);
}
