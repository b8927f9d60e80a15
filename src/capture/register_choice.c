#include "capture/register_choice.h"

#include <strings.h>
#include <sys/utsname.h>

#include "arch/registers.h"
#include "base/outbuf.h"

/* Scripts look for perf's words before the list. */
static struct error *list_registers(enum arch arch)
{
	scoped(outbuf_free) struct outbuf names = { 0 };

	for (uint64_t left = arch_unwind_registers(arch); left; left &= left - 1)
		out_printf(&names, " %s",
			   arch_register_name(arch, (unsigned)__builtin_ctzll(left)));
	return error_new("available registers:%s", outbuf_string(&names));
}

static struct error *add_register(enum arch arch, const char *name, uint64_t *mask)
{
	for (uint64_t left = arch_unwind_registers(arch); left; left &= left - 1) {
		unsigned number = (unsigned)__builtin_ctzll(left);

		if (!strcasecmp(name, arch_register_name(arch, number))) {
			*mask |= UINT64_C(1) << number;
			return NULL;
		}
	}
	if (!strcmp(name, "?"))
		return list_registers(arch);
	return error_wrap(list_registers(arch), "there is no register '%s'", name);
}

struct error *registers_parse(const char *text, uint64_t *mask)
{
	autofree char *copy = text ? xstrdup(text) : NULL;
	struct utsname host;

	uname(&host);

	enum arch arch = arch_from_name(host.machine);

	if (!arch_unwind_registers(arch))
		return error_new("dwell does not know which registers %s can sample", host.machine);
	*mask = text ? 0 : arch_unwind_registers(arch);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));)
		TRY(add_register(arch, name, mask));
	return NULL;
}
