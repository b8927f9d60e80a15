#include <ctype.h>

#include "analysis/probes/fetches.h"
#include "base/text.h"

/* "%eax" and "%al" are both the kernel's "%ax". It has no name for "%ah". */
static char *x86_register(const char *name)
{
	static const char *const cores[] = { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp" };

	if (*name++ != '%')
		return NULL;
	if (*name == 'r' && isdigit((unsigned char)name[1]))
		return xasprintf("%%r%lu", strtoul(name + 1, NULL, 10));
	name += *name == 'r' || *name == 'e';
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		const char *core = cores[i];

		if (starts_with(name, core) || (core[1] == 'x' && *name == *core && name[1] == 'l'))
			return xasprintf("%%%s", core);
	}
	return NULL;
}

static char *immediate(const char *text)
{
	char *end;
	long long value = strtoll(text, &end, 0);

	return end > text && !*end ? xasprintf("\\%lld", value) : NULL;
}

static char *x86_operand(char *operand)
{
	if (*operand == '$')
		return immediate(operand + 1);
	if (*operand == '%')
		return x86_register(operand);

	char *base;
	long offset = strtol(operand, &base, 0);

	if (*base != '(' || strchr(base, ','))
		return NULL;

	autofree char *name = x86_register(base + 1);

	return name ? xasprintf("%+ld(%s)", offset, name) : NULL;
}

static char *arm64_register(const char *name)
{
	if (starts_with(name, "sp"))
		return xstrdup("%sp");
	if ((*name == 'x' || *name == 'w') && isdigit((unsigned char)name[1]))
		return xasprintf("%%x%lu", strtoul(name + 1, NULL, 10));
	return NULL;
}

static char *arm64_operand(char *operand)
{
	if (*operand != '[')
		return arm64_register(operand) ?: immediate(operand + (*operand == '#'));

	autofree char *name = arm64_register(operand + 1);
	char *end = operand + strcspn(operand, ",]");
	long offset = *end == ',' ? strtol(end + strspn(end, ", #"), &end, 0) : 0;

	return name && *end == ']' ? xasprintf("%+ld(%s)", offset, name) : NULL;
}

/* A space in brackets, as in "[sp, 12]", ends nothing. */
static size_t argument_length(const char *text)
{
	size_t length = strcspn(text, " [");

	if (text[length] == '[')
		length += strcspn(text + length, "]");
	return length + strcspn(text + length, " ");
}

void fetch_marker_arguments(enum arch arch, const struct file_marker *marker,
			    const struct reporter *reporter, struct outbuf *out)
{
	const char *at = marker->arguments;

	for (unsigned number = 1; *(at += strspn(at, " ")); number++) {
		autofree char *argument = xstrndup(at, argument_length(at));
		autofree char *fetch = NULL;
		char *operand = strchr(argument, '@');
		long size = operand ? strtol(argument, NULL, 10) : (long)sizeof(uint64_t);
		bool has_type = size >= -8 && size <= 8 &&
				__builtin_popcountl((unsigned long)labs(size)) == 1;

		at += strlen(argument);
		operand = operand ? operand + 1 : argument;
		if (arch == ARCH_X86_64 || arch == ARCH_I386)
			fetch = x86_operand(operand);
		else if (arch == ARCH_ARM64)
			fetch = arm64_operand(operand);
		if (fetch && has_type)
			out_printf(out, " arg%u=%s:%c%ld", number, fetch, size < 0 ? 's' : 'u',
				   labs(size) * 8);
		else
			report_warning(reporter,
				       "arg%u of the marker %s:%s is left out: the kernel cannot "
				       "fetch '%s'",
				       number, marker->provider, marker->name, argument);
	}
}
