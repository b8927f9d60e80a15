#include "capture/hotspot.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/outbuf.h"

enum {
	MOST_ENTRIES = 10000, /* Java 17 has some 800 fields. */
	LONGEST_IDENTIFIER = 32,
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
	FIELD_COUNT,
};

static const struct {
	const char *type, *name;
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

static bool find_fields(struct hotspot *vm, uint64_t table)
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
			if (strcmp(type, field_names[field].type) ||
			    strcmp(name, field_names[field].name))
				continue;
			vm->places[field] = row.is_static ? row.address : row.offset;
			missing &= ~(1u << field);
		}
	}
	return !missing;
}

static bool find_pool_size(struct hotspot *vm, uint64_t table)
{
	struct hotspot_type_row row;
	char type[LONGEST_IDENTIFIER];

	for (size_t i = 0; !vm->pool_size && i < MOST_ENTRIES; i++) {
		if (!read_memory(vm, table + i * sizeof(row), &row, sizeof(row)) || !row.type)
			break;
		read_identifier(vm, row.type, type);
		if (!strcmp(type, "ConstantPool"))
			vm->pool_size = row.size;
	}
	return vm->pool_size;
}

struct hotspot *hotspot_open(pid_t pid, uint64_t structs, uint64_t types)
{
	autofree char *path = xasprintf("/proc/%d/mem", pid);
	struct hotspot vm = { open(path, O_RDONLY | O_CLOEXEC) };

	if (find_fields(&vm, read_number(&vm, structs, 0, sizeof(uint64_t))) &&
	    find_pool_size(&vm, read_number(&vm, types, 0, sizeof(uint64_t))))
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
