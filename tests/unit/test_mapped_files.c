/* What the recorder writes into the record of a map. */
#include "support.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "rewrite/record/binaries.h"
#include "symbols/host.h"

/* As when another recorder has asked the kernel for build ids. */
static void a_flagged_inode_gets_its_true_id(void **state)
{
	const struct sink unused = { -1, "nothing" };
	struct writer *writer = writer_new(&(struct writer_options){ .sink = &unused });
	struct mapped_files *files = mapped_files_new(writer, NULL, NULL);
	autofree char *path = realpath("/proc/self/exe", NULL);
	const struct build_id id = build_id_of_file(path);
	scoped(outbuf_free) struct outbuf record = { 0 };
	struct stat status;

	assert_int_equal(stat(path, &status), 0);

	const struct mmap2_head flagged = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID },
		.pid = (uint32_t)getpid(),
		.major = major(status.st_dev),
		.minor = minor(status.st_dev),
		.inode = status.st_ino,
		.protection = PROT_EXEC,
	};

	side_record(&record, &flagged, sizeof(flagged), path, PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		    &(struct trailer){ 0 });

	struct mmap2_head *map = (struct mmap2_head *)record.data;

	mapped_files_see_map(files, map, (const char *)(map + 1));
	assert_int_equal(map->id_size, id.size);
	assert_memory_equal(map->id, id.bytes, sizeof(map->id));
	mapped_files_finish(files);
	writer_free(writer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flagged_inode_gets_its_true_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
