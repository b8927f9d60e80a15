#include "symbols/go_runtime.h"

#include <string.h>

#include "base/common.h"
#include "base/text.h"

static const struct {
	const char *name;
	enum go_role role;
} roles[] = {
	{ "runtime.goexit", GO_ROOT },
	{ "runtime.mstart", GO_ROOT },
	{ "runtime.rt0_go", GO_ROOT },
	{ "runtime.mcall", GO_ROOT },
	{ "runtime.morestack", GO_ROOT },
	{ "runtime.systemstack", GO_SWITCH },
	{ "runtime.asmcgocall", GO_SWITCH },
	{ "runtime.nanotime1", GO_SWITCH },
	{ "runtime.walltime", GO_SWITCH },
	{ "runtime.walltime1", GO_SWITCH },
	{ "runtime.asyncPreempt", GO_INJECTED },
	{ "runtime.sigpanic", GO_INJECTED },
	{ "runtime.sigtramp", GO_SIGNAL_HANDLER },
	{ "runtime.cgocallback", GO_CALLBACK },
	{ "runtime.systemstack_switch", GO_STAND_IN },
	{ "runtime.clone", GO_CLONE },
	{ "syscall.rawVforkSyscall", GO_VFORK },
};

enum go_role go_role_of(const char *name)
{
	static const char assembly_suffix[] = ".abi0";

	if (!starts_with(name, "runtime.") && !starts_with(name, "syscall."))
		return GO_ORDINARY;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		size_t length = strlen(roles[i].name);

		if (!strncmp(name, roles[i].name, length) &&
		    (!name[length] || !strcmp(name + length, assembly_suffix)))
			return roles[i].role;
	}
	return GO_ORDINARY;
}
