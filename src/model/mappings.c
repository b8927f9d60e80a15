#include "model/mappings.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "format/jit_records.h"
#include "symbols/compat_vdso.h"
#include "symbols/jit_mapping.h"

static const char *intern(struct mappings *mappings, struct bytes text)
{
	return strpool_intern(mappings->strings, (const char *)text.data ?: "", text.size);
}

static bool is_module_path(const char *path)
{
	return strstr(path, ".ko") ||
	       (*path == '[' && !starts_with(path, "[kernel.") && !starts_with(path, "[vdso"));
}

static void add_build_id(struct mappings *mappings, const char *path, const struct build_id *id,
			 unsigned cpumode)
{
	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	/* Where perf found a vmlinux, it filed the kernel's id under that file's path. */
	if (cpumode == PERF_RECORD_MISC_KERNEL && !is_module_path(path) &&
	    !mappings->kernel_build_id.size)
		mappings->kernel_build_id = *id;
	if (id->size)
		intmap_put(&mappings->build_ids, (uintptr_t)path,
			   arena_copy(&mappings->arena, id, sizeof(*id)));
}

void mappings_init(struct mappings *mappings, const struct header *header,
		   struct binaries *binaries, struct strpool *strings)
{
	struct utsname host;

	*mappings = (struct mappings){ header, binaries, strings };
	mappings->is_from_here =
		header->hostname && !uname(&host) && !strcmp(header->hostname, host.nodename);
	vec_each(entry, &header->build_ids)
		add_build_id(mappings, strpool_add(strings, entry->path), &entry->id,
			     entry->cpumode);
}

void mappings_free(struct mappings *mappings)
{
	intmap_free(&mappings->build_ids);
	arena_free(&mappings->arena);
}

void mappings_add_build_id(struct mappings *mappings, const struct record *record)
{
	struct build_id_record entry = record_build_id(record);

	add_build_id(mappings, intern(mappings, entry.path), &entry.id, record_cpumode(record));
}

/* An identity with no build id takes the one that is listed under the interned `path`. */
static struct binary *listed_binary(struct mappings *mappings, struct binary_identity identity,
				    const char *path)
{
	if (identity.is_32_bit)
		path = strpool_add(mappings->strings, COMPAT_VDSO_NAME);

	const struct build_id *listed = intmap_get(&mappings->build_ids, (uintptr_t)path);

	if (!identity.build_id.size && !identity.fingerprint && listed)
		identity.build_id = *listed;
	if (!identity.build_id.size && identity.kind == BINARY_KERNEL)
		identity.build_id = mappings->kernel_build_id;
	return binaries_get(mappings->binaries, &identity);
}

struct binary *mappings_identify(struct mappings *mappings, struct binary *binary)
{
	const struct binary_identity *identity = &binary->identity;

	if (identity->build_id.size || identity->kind == BINARY_JIT)
		return binary;
	return listed_binary(mappings, *identity, strpool_add(mappings->strings, identity->path));
}

static struct map map_of(uint64_t start, uint64_t size, uint64_t offset, struct binary *binary)
{
	return (struct map){ start, start + MIN(size, UINT64_MAX - start), offset, binary };
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",	 "/anon_hugepage",
						"[stack", "/SYSV",	 "[heap]",
						"[anon:", "[anon_shmem:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return false;
}

/* As a compiler maps twice, to write and to run. A program that is run from there has an id. */
static bool is_memory_file(const struct mmap_record *record, const struct binary_identity *file)
{
	if (file->build_id.size || file->fingerprint)
		return false;
	return starts_with(file->path, "/memfd:") || starts_with(file->path, "/dev/ashmem") ||
	       (record->flags & MAP_SHARED &&
		(starts_with(file->path, "/dev/shm/") || ends_with(file->path, " (deleted)")));
}

static struct binary *jit_of(struct mappings *mappings, struct mapper mapper)
{
	autofree char *path = xasprintf("/tmp/perf-%" PRId32 ".map", mapper.pid);
	struct binary_identity identity = { BINARY_JIT, strpool_add(mappings->strings, path),
					    .pid = mapper.pid, .generation = mapper.generation };

	return binaries_get(mappings->binaries, &identity);
}

struct map mappings_jit(struct mappings *mappings, const struct mmap_record *record,
			struct mapper mapper)
{
	struct binary *jit = jit_of(mappings, mapper);

	jit_note_code(jit, mappings->header, record);
	return map_of(record->start, record->size, record->start, jit);
}

struct binary *mappings_forked_jit(struct mappings *mappings, struct binary *parent,
				   struct mapper child, uint64_t time)
{
	struct binary *jit = jit_of(mappings, child);

	return jit_note_fork(jit, parent, time) ? jit : parent;
}

/* No earlier than the true time; 0 if nothing tells. A file is written after its last sample. */
static uint64_t wall_time_of(const struct header *header, uint64_t time)
{
	const struct clock_reference *clock = &header->clock;
	/* An archive may have cut the time to whole seconds. */
	uint64_t end = timespec_ns(
		(struct timespec){ header->modified, header->modified_ns ?: (long)NS_PER_SECOND });

	if (clock->known && time != NO_TIME)
		return clock->wall_ns + (time - MIN(clock->clock_ns, time));
	if (!header->files.count)
		return 0;
	time = time ?: header->first_sample_time;
	return end - MIN(header->last_sample_time - MIN(time, header->last_sample_time), end);
}

/* perf lists the build id of a mapping's path, even when it misread that from the mapping. */
static void drop_false_id(struct mappings *mappings, const char *path, const struct build_id *id)
{
	const struct build_id *listed = intmap_get(&mappings->build_ids, (uintptr_t)path);

	if (listed && build_id_equal(listed, id))
		intmap_remove(&mappings->build_ids, (uintptr_t)path);
}

static struct binary *file_binary(struct mappings *mappings, const struct mmap_record *record,
				  const char *path)
{
	const struct header *header = mappings->header;
	struct binary_identity identity = { BINARY_FILE, path, record->build_id };
	/* Older perfs leave stray bytes as the generation of a map that they read from /proc. */
	uint64_t mark = header_is_dwells(header) ? record->inode_generation & GENERATION_MARK : 0;
	uint64_t generation = record->time ? (uint32_t)record->inode_generation : 0;

	drop_false_id(mappings, path, &record->false_id);
	if (mark == GENERATION_FINGERPRINT) {
		identity.fingerprint = record->inode_generation & ~GENERATION_MARK;
	} else if (!identity.build_id.size && mappings->is_from_here) {
		identity.origin = (struct file_origin){ record->inode, generation,
							wall_time_of(header, record->time) };
		identity.id_read_after = wall_time_of(header, header->last_sample_time ?: NO_TIME);
	}
	/* What dwell lists under that path is a file that it did see. */
	return mark == GENERATION_FILE_UNSEEN ? binaries_get(mappings->binaries, &identity)
					      : listed_binary(mappings, identity, path);
}

struct map mappings_user(struct mappings *mappings, const struct mmap_record *record,
			 struct mapper mapper)
{
	const char *path = intern(mappings, record->path);
	struct binary_identity identity = { BINARY_FILE, path, record->build_id };
	uint64_t offset = record->offset;

	if (is_anonymous(path)) {
		if (record->protection & PROT_EXEC)
			return mappings_jit(mappings, record, mapper);
		identity.kind = BINARY_OTHER;
		offset = record->start;
	} else if (!strcmp(path, VDSO_NAME)) {
		enum arch arch = mappings->header->arch;

		identity.kind = BINARY_VDSO;
		identity.is_32_bit =
			record->start <= UINT32_MAX && arch_of_32_bit_processes(arch) != arch;
		offset = 0;
	} else if (*path != '/') {
		identity.kind = BINARY_OTHER;
	} else if (!fnmatch(JITDUMP_PATTERN, path, 0)) {
		jit_note_dump(jit_of(mappings, mapper), mappings->header, record, path,
			      &mappings->cycles);
		identity.kind = BINARY_OTHER;
	} else {
		struct map map = map_of(record->start, record->size, offset,
					file_binary(mappings, record, path));

		map.is_text = record->protection & PROT_EXEC;
		return map.is_text && is_memory_file(record, &map.binary->identity)
			       ? mappings_jit(mappings, record, mapper)
			       : map;
	}
	return map_of(record->start, record->size, offset, listed_binary(mappings, identity, path));
}

struct map mappings_kernel(struct mappings *mappings, const struct mmap_record *record)
{
	const char *path = intern(mappings, record->path);
	struct binary_identity identity = { BINARY_MODULE, path, record->build_id, record->start,
					    record->size };

	if (starts_with(path, "[kernel.kallsyms")) {
		const char *anchor = path + MIN(strlen(path), strlen(KERNEL_NAME));

		identity.kind = BINARY_KERNEL;
		identity.path = KERNEL_NAME;
		/* A user who may not see kernel addresses records zeros for all of these. */
		if (*anchor && record->offset) {
			identity.anchor = anchor;
			identity.anchor_address = record->offset;
		}
		mappings->kernel = listed_binary(mappings, identity, path);
		return map_of(record->start, record->size ?: UINT64_MAX, record->start,
			      mappings->kernel);
	}
	if (*path != '/' &&
	    *path != '[') /* a second view of the kernel, such as its entry trampoline */
		return map_of(record->start, record->size, record->offset, mappings->kernel);
	return map_of(record->start, record->size, record->start,
		      listed_binary(mappings, identity, path));
}

struct map mappings_kernel_code(struct mappings *mappings, const struct ksymbol_record *record)
{
	struct binary_identity identity = { BINARY_KERNEL_CODE, intern(mappings, record->name),
					    .start = record->start, .size = record->size };
	bool is_gone = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;

	return map_of(record->start, record->size, record->start,
		      is_gone ? NULL : binaries_get(mappings->binaries, &identity));
}
