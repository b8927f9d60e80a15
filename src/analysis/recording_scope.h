/* What a recording left unwatched. A header does not say, so this goes by attrs and options. */
#pragma once

#include "format/header.h"

/* It follows a command, processes, threads, a user or a cgroup. */
bool scope_leaves_out_tasks(const struct header *header);
/* It was made with -C, for fewer CPUs than the machine had. */
bool scope_leaves_out_cpus(const struct header *header);
/* Whether events were confined to cgroups. Forks, execs and exits are then of any task. */
bool scope_is_of_cgroups(const struct header *header);
