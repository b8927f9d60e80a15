#include "rewrite/inject/jit_files.h"

#include <fnmatch.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/files.h"
#include "format/jit_records.h"
#include "symbols/jit_image.h"

#define ANONYMOUS_PATH "//anon"

struct jitted_file {
	const char *path; /* as the recording has it; NULL if there is no file */
	struct build_id id;
	uint64_t mapped_size;
	uint64_t first; /* what its start stands for in `mapped`, far from any other file's */
};

static void note_dump(struct jit_files *files, const struct thread *thread)
{
	struct binaries *binaries = files->session->binaries;

	for (size_t i = binaries_count(binaries); i--;) {
		struct binary *binary = binaries_at(binaries, i);

		if (binary->identity.kind == BINARY_JIT &&
		    binary->identity.generation == thread->process_index) {
			intmap_put(&files->jit_by_process, thread->process_index, binary);
			return;
		}
	}
}

void jit_files_see(struct jit_files *files, const struct sample *side)
{
	if (side->record.type == PERF_RECORD_FORK)
		process_ranges_fork(&files->mapped, &side->record);
	if (!is_mmap_type(side->record.type))
		return;

	struct mmap_record map = record_mmap(&side->record);
	autofree char *path = xstrndup((const char *)map.path.data ?: "", map.path.size);

	process_ranges_clear(&files->mapped, map.pid, map.start, map.size);
	if (side->thread && !fnmatch(JITDUMP_PATTERN, path, 0))
		note_dump(files, side->thread);
}

/* Beside the dump, as perf's are. A container's folder may have a namesake here, without it. */
static char *folder_for(const struct jit_files *files, const struct jit_function *function)
{
	autofree char *path = xstrdup(function->dump_path), *name = xstrdup(function->dump_path);
	autofree char *folder = real_path(dirname(path));
	autofree char *dump = folder ? xasprintf("%s/%s", folder, basename(name)) : NULL;

	if (dump && !access(dump, F_OK) && (files->has_symfs || !access(folder, W_OK)))
		return xstrdup(folder);
	return real_path(files->spare_folder) ?: xstrdup(files->spare_folder);
}

/* The name is easy to guess, and often in /tmp, so nothing that is there is written through. */
static struct error *write_new_file(const char *path, struct bytes content, mode_t mode)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };

	unlink(path);
	TRY(atomic_file_create(&file, path, mode));
	if (file.in_place)
		return error_new("cannot create %s: something else has that name", path);
	TRY(sink_write(&file.sink, content.data, content.size));
	return atomic_file_link(&file, path);
}

/* The runtime's own number for the code, unless it gave that twice. */
static char *file_name(struct jit_files *files, int32_t pid, uint32_t number)
{
	while (intmap_put(&files->used_numbers, (uint64_t)(uint32_t)pid << 32 | number, files))
		number += (uint32_t)files->used_numbers.count | 1;
	return xasprintf("jitted-%" PRId32 "-%" PRIu32 ".so", pid, number);
}

static struct error *write_image(struct jit_files *files, const struct binary *jit,
				 const struct jit_function *function, struct jitted_file *file)
{
	struct jit_image image;

	if (!jit_image_make(function, &image))
		return NULL;

	scoped(outbuf_free) struct outbuf bytes = image.bytes;
	autofree char *name = file_name(files, jit->identity.pid, (uint32_t)function->body->index);
	autofree char *folder = folder_for(files, function);
	autofree char *dump = xstrdup(function->recorded_dump_path);
	autofree char *path = xasprintf("%s/%s", folder, name);
	autofree char *recorded =
		xasprintf("%s/%s", files->has_symfs ? dirname(dump) : folder, name);

	TRY(write_new_file(path, outbuf_bytes(&bytes),
			   files->session->header->output_mode &
				   (function->dump_mode | S_IRUSR | S_IWUSR)));
	*file = (struct jitted_file){ arena_string(&files->arena, recorded, strlen(recorded)),
				      image.id, image.mapped_size,
				      (uint64_t)files->files_by_body.count << 32 };
	if (files->listing_writer)
		writer_add_build_id(files->listing_writer, file->path, &file->id, HOST_PID,
				    PERF_RECORD_MISC_USER);
	return NULL;
}

static struct error *file_of(struct jit_files *files, struct binary *jit,
			     const struct symbol *symbol, const struct jitted_file **result)
{
	static const struct jitted_file none;
	struct jit_function function;

	*result = symbol ? intmap_get(&files->files_by_symbol, (uintptr_t)symbol) : &none;
	if (*result)
		return NULL;
	if (!jit_function_of(jit, symbol, &function)) {
		*result = &none;
	} else if (!(*result = intmap_get(&files->files_by_body, (uintptr_t)function.body))) {
		struct jitted_file *file = arena_copy(&files->arena, &none, sizeof(none));

		intmap_put(&files->files_by_body, (uintptr_t)function.body, file);
		TRY(write_image(files, jit, &function, file));
		*result = file;
	}
	intmap_put(&files->files_by_symbol, (uintptr_t)symbol, (void *)*result);
	return NULL;
}

static struct mmap_record code_mapping(const struct record *sample, const char *path,
				       uint64_t start, uint64_t size, uint64_t offset)
{
	return (struct mmap_record){
		sample->pid,	sample->tid,
		.start = start, size,
		offset,		.protection = PROT_READ | PROT_EXEC,
		MAP_PRIVATE,	.path = { (const uint8_t *)path, strlen(path) }
	};
}

/* The function has gone, and its file must not name what came after it. */
static void uncover(struct jit_files *files, const struct record *sample, const struct map *stale,
		    const struct map *real, mmap_list *maps)
{
	const struct binary_identity *identity = &real->binary->identity;
	uint64_t start = MAX(stale->start, real->start), size = MIN(stale->end, real->end) - start;

	vec_push(maps, code_mapping(sample,
				    identity->kind == BINARY_JIT ? ANONYMOUS_PATH : identity->path,
				    start, size, map_address(real, start)));
	process_ranges_clear(&files->mapped, sample->pid, start, size);
}

/* .NET maps its code from a file in memory, and V8 also describes code in its own binary. */
static struct binary *jit_of_call(const struct jit_files *files, const struct sample *sample,
				  const struct call *call)
{
	if (call->map->binary->identity.kind == BINARY_JIT)
		return call->map->binary;
	return call->frame->symbol
		       ? NULL
		       : intmap_get(&files->jit_by_process, sample->thread->process_index);
}

static struct error *map_call(struct jit_files *files, const struct sample *sample,
			      const struct call *call, mmap_list *maps)
{
	const struct record *record = &sample->record;
	struct binary *jit = jit_of_call(files, sample, call);
	const struct symbol *symbol = jit ? binary_symbol(jit, call->ip, record->time) : NULL;
	const struct map *mapped = process_ranges_find(&files->mapped, record->pid, call->ip);
	const struct jitted_file *file;

	TRY(file_of(files, jit, symbol, &file));
	if (!symbol || !file->path) {
		if (mapped)
			uncover(files, record, mapped, call->map, maps);
		return NULL;
	}
	if (mapped && map_address(mapped, symbol->start) == file->first)
		return NULL;
	vec_push(maps, code_mapping(record, file->path, symbol->start, file->mapped_size,
				    JIT_IMAGE_CODE_AT));
	vec_last(maps).has_build_id = true;
	vec_last(maps).build_id = file->id;
	process_ranges_put(&files->mapped, record->pid, symbol->start, file->mapped_size,
			   file->first);
	return NULL;
}

static void add_call(struct jit_files *files, struct call call)
{
	if (call.map && call.frame->level == '.')
		vec_push(&files->calls, call);
}

static int compare_calls(const void *a, const void *b)
{
	return ORDER(((const struct call *)a)->ip, ((const struct call *)b)->ip);
}

struct error *jit_files_map(struct jit_files *files, struct resolver *resolver,
			    const struct sample *sample, mmap_list *maps)
{
	struct sample_details details;

	if (!files->jit_by_process.count)
		return NULL;

	struct calls stack = resolver_walk(resolver, sample);

	files->calls.count = 0;
	for (size_t i = 0; i < stack.count; i++)
		add_call(files, stack.items[i]);
	add_call(files, resolver_ip(resolver, sample));
	sample_details(&sample->record, &details);
	for (size_t i = 0; i < sample_branch_count(&details); i++) {
		add_call(files,
			 resolver_address(resolver, sample, sample_branch(&details, i).from));
		add_call(files, resolver_address(resolver, sample, sample_branch(&details, i).to));
	}
	/* A file's unwind tables may reach over the next function, which must then cover them. */
	vec_sort(&files->calls, compare_calls);
	vec_each(call, &files->calls)
		TRY(map_call(files, sample, call, maps));
	return NULL;
}

void jit_files_free(struct jit_files *files)
{
	intmap_free(&files->jit_by_process);
	intmap_free(&files->files_by_symbol);
	intmap_free(&files->files_by_body);
	intmap_free(&files->used_numbers);
	process_ranges_free(&files->mapped);
	vec_free(&files->calls);
	arena_free(&files->arena);
}
