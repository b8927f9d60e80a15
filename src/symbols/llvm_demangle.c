/*
 * meson.build renames what LLVM's object needs of the allocator and the C++ runtime to what is
 * here. So dwell does not load libstdc++, and can stop a name that grows too long.
 */
#include "symbols/llvm_demangle.h"

#include "src/symbols/demangler_setting.h"

#if HAS_LLVM_DEMANGLER
#include <setjmp.h>

#include "base/arena.h"

enum {
	LONGEST_MANGLED = 1024, /* as in libiberty; it bounds the depth of recursion */
	BLOCK_ALIGNMENT = 16,
};

struct string_view {
	size_t size;
	const char *data;
};

char *itanium_demangle(struct string_view name, bool with_parameters) __asm__(
	"_ZN4llvm15itaniumDemangleESt17basic_string_viewIcSt11char_traitsIcEEb");

struct demangler_call {
	struct arena arena;
	size_t limit;
	jmp_buf too_long;
};

static _Thread_local struct demangler_call *current;

void *demangler_malloc(size_t size);
void *demangler_realloc(void *old, size_t size);
void demangler_free(void *block);
void *demangler_new(size_t size) __asm__("demangler__Znwm")
	__attribute__((alias("demangler_malloc")));
void demangler_delete(void *block) __asm__("demangler__ZdlPv")
	__attribute__((alias("demangler_free")));
void demangler_delete_sized(void *block) __asm__("demangler__ZdlPvm")
	__attribute__((alias("demangler_free")));
_Noreturn void demangler_terminate(void) __asm__("demangler__ZSt9terminatev");

/* Its tables of types point to these, and it never reads them. */
const void *const demangler_class[3] __asm__("demangler__ZTVN10__cxxabiv117__class_type_infoE");
const void *const
	demangler_subclass[3] __asm__("demangler__ZTVN10__cxxabiv120__si_class_type_infoE");

/* A block follows its size. The text's buffer doubles, so it may be twice the text. */
void *demangler_malloc(size_t size)
{
	if (size > 2 * current->limit)
		longjmp(current->too_long, 1);

	char *block = arena_alloc(&current->arena, size + BLOCK_ALIGNMENT) + sizeof(size);

	block += -(uintptr_t)block % BLOCK_ALIGNMENT;
	memcpy(block - sizeof(size), &size, sizeof(size));
	return block;
}

void *demangler_realloc(void *old, size_t size)
{
	void *block = demangler_malloc(size);

	if (old)
		memcpy(block, old, MIN(size, ((size_t *)old)[-1]));
	return block;
}

void demangler_free(void *block)
{
}

void demangler_terminate(void)
{
	longjmp(current->too_long, 1);
}

static const char *call_demangler(struct string_view name, bool with_parameters)
{
	if (setjmp(current->too_long))
		return NULL;
	return itanium_demangle(name, with_parameters);
}

bool llvm_demangle(const char *name, bool with_parameters, size_t limit, struct outbuf *out)
{
	struct demangler_call call = { .limit = limit };
	struct string_view view = { strlen(name), name };

	/* It would also read a bare type, so that a function `f` became `float`. */
	if (strncmp(name, "_Z", 2) != 0 || view.size > LONGEST_MANGLED)
		return false;
	current = &call;

	const char *text = call_demangler(view, with_parameters);
	bool is_read = text && strlen(text) <= limit;

	if (is_read)
		out_text(out, text);
	arena_free(&call.arena);
	current = NULL;
	return is_read;
}
#else
bool llvm_demangle(const char *name, bool with_parameters, size_t limit, struct outbuf *out)
{
	return false;
}
#endif
