#include "rewrite/record/java_frames.h"

#include <fnmatch.h>
#include <sys/mman.h>

#include "base/files.h"
#include "capture/hotspot.h"
#include "capture/runtime_support.h"
#include "capture/side_records.h"
#include "format/jit_records.h"
#include "format/names_record.h"
#include "symbols/carried_names.h"
#include "symbols/elf_file.h"

/* Linux maps nothing above 47 bits unless it is asked for that very place. */
#define METHODS_START (UINT64_C(0xff) << 48)
#define METHODS_SIZE (UINT64_C(1) << 40)
/* Above the keys of all other names. */
#define FIRST_KEY (UINT64_C(1) << 62)

enum {
	METHOD_SIZE = 16,
	METHOD_BELOW_FRAME = 3 * sizeof(uint64_t), /* under the frame pointer */
	SMALLEST_PAGE = 4096,
	/* The interpreter gives back what it did not fill, and an unloaded class its methods. */
	INTERPRETER_HOLDS_MS = 10,
	METHOD_HOLDS_MS = 200,
	CODE_HOLDS_MS =
		1000, /* Code lies unused for longer before another method gets its place. */
};

struct java_method {
	char *name;
	uint64_t address, read_at;
	bool is_told; /* the name of that address */
};

struct java_code_place {
	uint64_t read_at;
	uint64_t start, method; /* as last told: the code's, and the method's address; or 0 */
};

struct java_process {
	pid_t pid;
	char *library; /* until it has been looked into */
	uint64_t code_start, code_offset;
	bool has_ended;	    /* but its last samples are yet to be rewritten */
	struct hotspot *vm; /* or NULL */
	uint64_t interpreter_start, interpreter_end, read_at;
	uint64_t mapped_since;	   /* the range of methods; 0 if not yet */
	struct intmap methods;	   /* by their place in the JVM */
	struct intmap code_places; /* by sampled address */
	bool has_jitdump;	   /* which is exact, and has lines */
};

static void java_process_free(struct java_process *process)
{
	if (!process)
		return;
	intmap_each(slot, &process->methods) {
		struct java_method *method = slot->value;

		free(method->name);
		free(method);
	}
	intmap_free(&process->methods);
	intmap_each(slot, &process->code_places)
		free(slot->value);
	intmap_free(&process->code_places);
	hotspot_close(process->vm);
	free(process->library);
	free(process);
}

void java_frames_free(struct java_frames *frames)
{
	intmap_each(slot, &frames->processes)
		java_process_free(slot->value);
	intmap_free(&frames->processes);
	vec_free(&frames->frame_pointers);
	outbuf_free(&frames->records);
}

void java_frames_see_record(struct java_frames *frames, const struct perf_event_header *header)
{
	const struct mmap2_head *map = container_of(header, const struct mmap2_head, header);
	const struct task_head *task = container_of(header, const struct task_head, header);

	if (header->type == PERF_RECORD_MMAP2 && map->protection & PROT_EXEC &&
	    runtime_kind_of_file((const char *)(map + 1)) == RUNTIME_JAVA) {
		struct java_process process = { (pid_t)map->pid, xstrdup((const char *)(map + 1)),
						map->start, map->offset };

		java_process_free(intmap_put(&frames->processes, map->pid,
					     xmemdup(&process, sizeof(process))));
	} else if (header->type == PERF_RECORD_MMAP2) {
		struct java_process *process = intmap_get(&frames->processes, map->pid);

		if (process && !fnmatch(JITDUMP_PATTERN, (const char *)(map + 1), 0))
			process->has_jitdump = true;
	} else if (header->type == PERF_RECORD_COMM ||
		   (header->type == PERF_RECORD_EXIT && task->pid == task->tid)) {
		/* Both start with the pid. */
		struct java_process *process = intmap_get(&frames->processes, task->pid);

		if (process)
			process->has_ended = true;
	}
}

static void forget_ended(struct java_frames *frames)
{
	pid_list ended = { 0 };

	intmap_each(slot, &frames->processes) {
		struct java_process *process = slot->value;

		if (!process->has_ended)
			continue;
		vec_push(&ended, process->pid);
		java_process_free(process);
	}
	vec_each(pid, &ended)
		intmap_remove(&frames->processes, (uint32_t)*pid);
	vec_free(&ended);
}

static uint64_t exported_address(Elf *elf, const char *name)
{
	struct elf_section section;
	struct elf_symbol symbol;

	if (!elf_section_of_type(elf, SHT_DYNSYM, &section))
		return 0;

	struct elf_symbol_reader reader = elf_symbol_reader(elf, section.handle);

	for (size_t i = 0; i < reader.count; i++)
		if (elf_read_symbol(&reader, i, &symbol) && !strcmp(symbol.name, name))
			return symbol.entry.st_value;
	return 0;
}

static struct hotspot *open_vm(const struct java_process *process)
{
	autofree char *path = xasprintf("/proc/%d/root%s", process->pid, process->library);
	scoped(close_fd) int fd = -1;
	segment_list segments = { 0 };
	struct hotspot *vm = NULL;
	struct stat status;
	/* The start of the first page may be another segment's. */
	uint64_t into = SMALLEST_PAGE - 1, address;

	error_free(open_regular(path, &fd, &status));

	Elf *elf = fd < 0 ? NULL : elf_of_fd(fd);

	elf_segments(elf, &segments);
	if (elf_machine(elf) == EM_X86_64 &&
	    segments_address(&segments, process->code_offset + into, &address)) {
		uint64_t bias = process->code_start + into - address;

		vm = hotspot_open(process->pid, bias + exported_address(elf, "gHotSpotVMStructs"),
				  bias + exported_address(elf, "gHotSpotVMTypes"));
	}
	vec_free(&segments);
	elf_end(elf);
	return vm;
}

void java_frames_prepare(struct java_frames *frames, const struct record *sample,
			 struct unwind_input *stack, size_t most)
{
	if (likely(!frames->processes.count) ||
	    !intmap_get(&frames->processes, (uint32_t)sample->pid))
		return;
	vec_extend(&frames->frame_pointers, most);
	stack->frame_pointers = frames->frame_pointers.items;
}

static void tell_of_range(struct java_frames *frames, struct java_process *process, uint64_t time)
{
	uint32_t pid = (uint32_t)process->pid;
	const struct mmap2_head map = { { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER },
					pid,
					pid,
					METHODS_START,
					METHODS_SIZE,
					METHODS_START,
					.protection = PROT_READ | PROT_EXEC,
					.flags = MAP_PRIVATE };

	side_record(&frames->records, &map, sizeof(map), "//anon", frames->sample_type,
		    &(struct trailer){ pid, pid, .time = time - 1 });
	process->mapped_since = time;
}

static void tell_name(struct java_frames *frames, const struct java_process *process,
		      struct name_entry entry)
{
	autofree char *code =
		carried_code_key(&(struct binary_identity){ BINARY_JIT, .pid = process->pid });
	struct names_draft draft = { 0 };

	entry.mangled = entry.name;
	names_draft_add(&draft, code, &entry);

	struct bytes record = names_draft_end(&draft, FIRST_KEY + frames->name_count++);

	side_record(&frames->records, record.data, record.size, NULL, frames->sample_type,
		    &(struct trailer){ 0 });
	outbuf_free(&draft.bytes);
}

/* NULL if it never had a name. It keeps the last one when the JVM is gone. */
static struct java_method *find_method(struct java_frames *frames, struct java_process *process,
				       uint64_t place, uint64_t time)
{
	struct java_method *method = intmap_get(&process->methods, place);

	if (method && time < method->read_at + METHOD_HOLDS_MS * NS_PER_MS)
		return method;

	autofree char *name = hotspot_method_name(process->vm, place);

	if (!method && !name)
		return NULL;
	if (!method) {
		method = xcalloc(1, sizeof(*method));
		intmap_put(&process->methods, place, method);
	}
	method->read_at = time;
	if (name && (!method->name || strcmp(name, method->name))) {
		free(method->name);
		*method = (struct java_method){
			xstrdup(name), METHODS_START + frames->method_count++ * METHOD_SIZE, time
		};
	}
	return method;
}

/* Only once JIT code has run is the JVM sure to have filled in its tables. */
static bool find_interpreter(struct java_process *process, uint64_t time)
{
	if (process->library) {
		process->vm = open_vm(process);
		free(process->library);
		process->library = NULL;
	}
	if (process->vm && time >= process->read_at + INTERPRETER_HOLDS_MS * NS_PER_MS &&
	    hotspot_interpreter(process->vm, &process->interpreter_start,
				&process->interpreter_end))
		process->read_at = time;
	return process->interpreter_end;
}

static void name_compiled(struct java_frames *frames, struct java_process *process,
			  uint64_t address, uint64_t time)
{
	struct java_code_place *place = intmap_get(&process->code_places, address);
	const struct java_method *method;
	struct hotspot_code code;

	if (place && time < place->read_at + CODE_HOLDS_MS * NS_PER_MS)
		return;
	if (!place) {
		place = xcalloc(1, sizeof(*place));
		intmap_put(&process->code_places, address, place);
	}
	place->read_at = time;
	if (!hotspot_find_code(process->vm, address, &code) ||
	    !(method = find_method(frames, process, code.method, time)) ||
	    (place->start == code.start && place->method == method->address))
		return;
	place->start = code.start;
	place->method = method->address;
	/* Another CPU's samples of this round may be earlier. */
	tell_name(frames, process,
		  (struct name_entry){ code.start, code.size, address,
				       time - MIN(time, METHOD_HOLDS_MS * NS_PER_MS), NAME_IS_TIMED,
				       .name = method->name });
}

/* `frame` is the frame pointer's place in the stack. */
static uint64_t address_of_interpreted(struct java_frames *frames, struct java_process *process,
				       struct bytes stack, uint64_t frame, uint64_t time)
{
	/* A frame that is still being built has its method below the stack pointer. */
	if (frame < METHOD_BELOW_FRAME || frame > stack.size)
		return 0;

	struct java_method *method = find_method(
		frames, process, load_u64(stack.data + frame - METHOD_BELOW_FRAME, false), time);

	if (!method)
		return 0;
	if (!process->mapped_since || time < process->mapped_since)
		tell_of_range(frames, process, time);
	if (!method->is_told)
		tell_name(
			frames, process,
			(struct name_entry){ method->address, METHOD_SIZE, .name = method->name });
	method->is_told = true;
	return method->address + METHOD_SIZE / 2; /* Readers may step back from it. */
}

static uint64_t address_of(struct java_frames *frames, struct java_process *process, uint64_t time,
			   const struct unwind_input *stack, size_t depth, const struct call *call)
{
	const struct binary *binary = call->frame->binary;

	if (!binary || binary->identity.kind != BINARY_JIT || !find_interpreter(process, time))
		return call->ip;
	if (call->ip >= process->interpreter_start && call->ip < process->interpreter_end)
		return address_of_interpreted(frames, process, stack->stack,
					      stack->frame_pointers[depth], time)
			       ?: call->ip;
	if (!process->has_jitdump)
		name_compiled(frames, process, call->ip, time);
	return call->ip;
}

void java_frames_out(struct java_frames *frames, const struct record *sample,
		     const struct unwind_input *stack, struct calls calls, struct outbuf *out,
		     size_t start)
{
	struct java_process *process = intmap_get(&frames->processes, (uint32_t)sample->pid);
	size_t own_ip = sample->event->layout.sample.ip;

	for (size_t i = 0; i < calls.count; i++) {
		uint64_t address =
			address_of(frames, process, sample->time, stack, i, &calls.items[i]);

		out_bytes(out, &address, sizeof(address));
		if (!i && own_ip && load_u64(sample->bytes + own_ip, false) == calls.items->ip)
			memcpy(out->data + start + own_ip, &address, sizeof(address));
	}
}

void java_frames_end_round(struct java_frames *frames, struct outbuf *out, size_t start)
{
	size_t size = frames->records.size, moved = out->size - start;

	forget_ended(frames);
	if (!size)
		return;
	out_repeat(out, '\0', (ptrdiff_t)size);
	memmove(out->data + start + size, out->data + start, moved);
	memcpy(out->data + start, frames->records.data, size);
	frames->records.size = 0;
}
