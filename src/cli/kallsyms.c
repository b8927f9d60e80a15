#include "cli/command.h"
#include "cli/terminal.h"
#include "view/header/running_kernel.h"

static struct error *run(struct invocation *invocation)
{
	const struct option options[] = { OPTION_END };
	struct arguments *names = &invocation->arguments;

	TRY(options_parse("kallsyms SYMBOL...", options, OPERANDS_ANYWHERE, names));
	if (!names->count)
		return error_new("kallsyms needs the name of a kernel symbol, such as schedule");
	return running_kernel_print_symbols(names->words, terminal_output());
}

static const struct command command = { "kallsyms", "find symbols in the running kernel", run };
REGISTER(dwell_commands, command);
