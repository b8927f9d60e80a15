#include "capture/hotspot.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/outbuf.h"

enum {
	MOST_ENTRIES = 10000, /* Java 17 has some 800 fields. */
	LONGEST_IDENTIFIER = 32,
	MOST_HEAPS = 8,
	MOST_HOPS = 1000,
	FREE_SEGMENT = 0xff,
};

enum hotspot_field {
	INTERPRETER_CODE,
	QUEUE_BUFFER,
	QUEUE_LIMIT,
	METHOD_CONSTANT_PART,
	METHOD_POOL,
	METHOD_NAME,
	METHOD_SIGNATURE,
	POOL_CLASS,
	CLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_BODY,
	/* A JVM that lacks any of the rest still has its interpreted methods named. */
	CACHE_HEAPS,
	ARRAY_LENGTH,
	ARRAY_ITEMS,
	HEAP_MEMORY,
	HEAP_SEGMENT_MAP,
	HEAP_SEGMENT_BITS,
	SPACE_LOW,
	SPACE_HIGH,
	BLOB_NAME,
	BLOB_SIZE,
	BLOB_METHOD,
	FIELD_COUNT,
};

static const struct {
	const char *type, *name, *later_type;
} field_names[FIELD_COUNT] = {
	[INTERPRETER_CODE] = { "AbstractInterpreter", "_code" },
	[QUEUE_BUFFER] = { "StubQueue", "_stub_buffer" },
	[QUEUE_LIMIT] = { "StubQueue", "_buffer_limit" },
	[METHOD_CONSTANT_PART] = { "Method", "_constMethod" },
	[METHOD_POOL] = { "ConstMethod", "_constants" },
	[METHOD_NAME] = { "ConstMethod", "_name_index" },
	[METHOD_SIGNATURE] = { "ConstMethod", "_signature_index" },
	[POOL_CLASS] = { "ConstantPool", "_pool_holder" },
	[CLASS_NAME] = { "Klass", "_name" },
	[SYMBOL_LENGTH] = { "Symbol", "_length" },
	[SYMBOL_BODY] = { "Symbol", "_body" },
	[CACHE_HEAPS] = { "CodeCache", "_heaps" },
	[ARRAY_LENGTH] = { "GrowableArrayBase", "_len" },
	[ARRAY_ITEMS] = { "GrowableArray<int>", "_data" },
	[HEAP_MEMORY] = { "CodeHeap", "_memory" },
	[HEAP_SEGMENT_MAP] = { "CodeHeap", "_segmap" },
	[HEAP_SEGMENT_BITS] = { "CodeHeap", "_log2_segment_size" },
	[SPACE_LOW] = { "VirtualSpace", "_low" },
	[SPACE_HIGH] = { "VirtualSpace", "_high" },
	[BLOB_NAME] = { "CodeBlob", "_name" },
	[BLOB_SIZE] = { "CodeBlob", "_size" },
	[BLOB_METHOD] = { "CompiledMethod", "_method", "nmethod" },
};

/* The rows of the two tables, each of which ends in one with no type. */
struct hotspot_field_row {
	uint64_t type, name, declaration;
	int32_t is_static;
	uint64_t offset, address;
};

struct hotspot_type_row {
	uint64_t type, superclass;
	int32_t flags[3];
	uint64_t size;
};

struct hotspot {
	int memory;
	uint64_t places[FIELD_COUNT]; /* a field's offset, or its address if it is static */
	uint64_t pool_size;	      /* after which a pool's entries lie */
	uint64_t
		block_size; /* of the header before each piece of code; 0 if code cannot be found */
};

static bool read_memory(const struct hotspot *vm, uint64_t address, void *bytes, size_t size)
{
	return pread(vm->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* 0 if it cannot be read, as when `object` is 0. */
static uint64_t read_number(const struct hotspot *vm, uint64_t object, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	return object && read_memory(vm, object + offset, &number, size) ? le64toh(number) : 0;
}

static uint64_t read_pointer(const struct hotspot *vm, uint64_t object, enum hotspot_field field)
{
	return read_number(vm, object, vm->places[field], sizeof(uint64_t));
}

static void read_identifier(const struct hotspot *vm, uint64_t address,
			    char text[LONGEST_IDENTIFIER])
{
	if (!read_memory(vm, address, text, LONGEST_IDENTIFIER))
		*text = '\0';
	text[LONGEST_IDENTIFIER - 1] = '\0';
}

/* Returns a bit for each that is missing. */
static unsigned find_fields(struct hotspot *vm, uint64_t table)
{
	struct hotspot_field_row row;
	char type[LONGEST_IDENTIFIER], name[LONGEST_IDENTIFIER];
	unsigned missing = (1u << FIELD_COUNT) - 1;

	for (size_t i = 0; missing && i < MOST_ENTRIES; i++) {
		if (!read_memory(vm, table + i * sizeof(row), &row, sizeof(row)) || !row.type)
			break;
		read_identifier(vm, row.type, type);
		read_identifier(vm, row.name, name);
		for (enum hotspot_field field = 0; field < FIELD_COUNT; field++) {
			if (strcmp(name, field_names[field].name) ||
			    (strcmp(type, field_names[field].type) &&
			     strcmp(type, field_names[field].later_type ?: "?")))
				continue;
			vm->places[field] = row.is_static ? row.address : row.offset;
			missing &= ~(1u << field);
		}
	}
	return missing;
}

static uint64_t size_of_type(const struct hotspot *vm, uint64_t table, const char *wanted)
{
	struct hotspot_type_row row;
	char type[LONGEST_IDENTIFIER];

	for (size_t i = 0; i < MOST_ENTRIES; i++) {
		if (!read_memory(vm, table + i * sizeof(row), &row, sizeof(row)) || !row.type)
			break;
		read_identifier(vm, row.type, type);
		if (!strcmp(type, wanted))
			return row.size;
	}
	return 0;
}

struct hotspot *hotspot_open(pid_t pid, uint64_t structs, uint64_t types)
{
	autofree char *path = xasprintf("/proc/%d/mem", pid);
	struct hotspot vm = { open(path, O_RDONLY | O_CLOEXEC) };
	unsigned missing = find_fields(&vm, read_number(&vm, structs, 0, sizeof(uint64_t)));
	uint64_t table = read_number(&vm, types, 0, sizeof(uint64_t));

	vm.pool_size = size_of_type(&vm, table, "ConstantPool");
	vm.block_size = missing ? 0 : size_of_type(&vm, table, "HeapBlock");
	if (vm.pool_size && !(missing & ((1u << CACHE_HEAPS) - 1)))
		return xmemdup(&vm, sizeof(vm));
	close_fd(&vm.memory);
	return NULL;
}

void hotspot_close(struct hotspot *vm)
{
	if (vm)
		close(vm->memory);
	free(vm);
}

bool hotspot_interpreter(const struct hotspot *vm, uint64_t *start, uint64_t *end)
{
	uint64_t queue = read_number(vm, vm->places[INTERPRETER_CODE], 0, sizeof(uint64_t));
	uint64_t buffer = read_pointer(vm, queue, QUEUE_BUFFER);
	uint64_t size = read_number(vm, queue, vm->places[QUEUE_LIMIT], sizeof(uint32_t));

	if (!buffer || !size)
		return false;
	*start = buffer;
	*end = buffer + size;
	return true;
}

/* A byte for each segment of a heap tells how far to go back towards the start of its block. */
static uint64_t find_blob(const struct hotspot *vm, uint64_t heap, uint64_t address)
{
	uint64_t memory = heap + vm->places[HEAP_MEMORY], low = read_pointer(vm, memory, SPACE_LOW);

	if (address < low || address >= read_pointer(vm, memory, SPACE_HIGH))
		return 0;

	uint64_t map = read_pointer(vm, heap + vm->places[HEAP_SEGMENT_MAP], SPACE_LOW);
	uint64_t bits = read_number(vm, heap, vm->places[HEAP_SEGMENT_BITS], sizeof(uint32_t)) % 64;
	uint64_t segment = (address - low) >> bits;
	uint8_t back;

	for (unsigned hops = 0; hops < MOST_HOPS; hops++, segment -= back) {
		if (!read_memory(vm, map + segment, &back, 1) || back == FREE_SEGMENT ||
		    back > segment)
			break;
		if (!back)
			return low + (segment << bits) + vm->block_size;
	}
	return 0;
}

bool hotspot_find_code(const struct hotspot *vm, uint64_t address, struct hotspot_code *code)
{
	if (!vm->block_size)
		return false;

	uint64_t heaps = read_number(vm, vm->places[CACHE_HEAPS], 0, sizeof(uint64_t));
	uint64_t count = read_number(vm, heaps, vm->places[ARRAY_LENGTH], sizeof(uint32_t));
	uint64_t items = read_pointer(vm, heaps, ARRAY_ITEMS), blob = 0;
	char kind[LONGEST_IDENTIFIER];

	for (size_t i = 0; !blob && i < MIN(count, MOST_HEAPS); i++)
		blob = find_blob(vm, read_number(vm, items, i * sizeof(uint64_t), sizeof(uint64_t)),
				 address);
	read_identifier(vm, read_pointer(vm, blob, BLOB_NAME), kind);
	if (strcmp(kind, "nmethod") && strcmp(kind, "native nmethod"))
		return false;
	*code = (struct hotspot_code){
		blob, read_number(vm, blob, vm->places[BLOB_SIZE], sizeof(uint32_t)),
		read_pointer(vm, blob, BLOB_METHOD)
	};
	return address - blob < code->size;
}

/* Java's form of UTF-8 has no NUL. */
static char *read_symbol(const struct hotspot *vm, uint64_t symbol)
{
	size_t length = read_number(vm, symbol, vm->places[SYMBOL_LENGTH], sizeof(uint16_t));
	char *text = xcalloc(length + 1, 1);

	if (length && read_memory(vm, symbol + vm->places[SYMBOL_BODY], text, length) &&
	    strlen(text) == length)
		return text;
	free(text);
	return NULL;
}

static char *read_pooled(const struct hotspot *vm, uint64_t pool, uint64_t constant_part,
			 enum hotspot_field field)
{
	uint64_t index = read_number(vm, constant_part, vm->places[field], sizeof(uint16_t));

	return read_symbol(vm, read_number(vm, pool, vm->pool_size + index * sizeof(uint64_t),
					   sizeof(uint64_t)));
}

/* A hidden class, such as a lambda's, ends in "+0x..." inside the JVM and "/0x..." outside. */
static void out_class(struct outbuf *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		out_char(out, name[i] == '/' ? '.' : strncmp(name + i, "+0x", 3) ? name[i] : '/');
}

/* Returns what follows the type's descriptor, or NULL if it is not one. */
static const char *out_type(struct outbuf *out, const char *descriptor)
{
	static const char letters[] = "BCDFIJSZV";
	static const char *const primitives[] = { "byte", "char",  "double",  "float", "int",
						  "long", "short", "boolean", "void" };
	size_t dimensions = strspn(descriptor, "[");
	const char *type = descriptor + dimensions, *last = type;
	const char *letter = *type ? strchr(letters, *type) : NULL;

	if (letter)
		out_text(out, primitives[letter - letters]);
	else if (*type == 'L' && (last = strchr(type, ';')))
		out_class(out, type + 1, (size_t)(last - type - 1));
	else
		return NULL;
	while (dimensions--)
		out_text(out, "[]");
	return last + 1;
}

static char *spell_method(const char *class, const char *name, const char *signature)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	const char *end = strrchr(signature, ')'), *rest = end ? out_type(&out, end + 1) : NULL;

	if (*signature != '(' || !rest || *rest)
		return NULL;
	out_char(&out, ' ');
	out_class(&out, class, strlen(class));
	out_printf(&out, ".%s(", name);
	for (rest = signature + 1; rest && rest < end; rest = out_type(&out, rest))
		out_text(&out, rest > signature + 1 ? ", " : "");
	out_char(&out, ')');
	return rest == end ? xstrdup(outbuf_string(&out)) : NULL;
}

char *hotspot_method_name(const struct hotspot *vm, uint64_t method)
{
	uint64_t constant_part = read_pointer(vm, method, METHOD_CONSTANT_PART);
	uint64_t pool = read_pointer(vm, constant_part, METHOD_POOL);
	uint64_t holder = read_pointer(vm, pool, POOL_CLASS);
	autofree char *class = read_symbol(vm, read_pointer(vm, holder, CLASS_NAME));
	autofree char *name = read_pooled(vm, pool, constant_part, METHOD_NAME);
	autofree char *signature = read_pooled(vm, pool, constant_part, METHOD_SIGNATURE);

	return class && name && signature ? spell_method(class, name, signature) : NULL;
}
