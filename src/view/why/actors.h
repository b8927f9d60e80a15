/* Names for threads and processes: as short as can be, and enough to tell them from the others. */
#pragma once

#include "view/why/parts.h"

/* All the threads that an answer could name. Set the first two, and leave the rest zero. */
struct why_cast {
	struct arena *arena;		 /* for the names */
	bool hides_arguments;		 /* they tell processes apart, but name none */
	VEC(struct cast_member) members; /* by the thread's index */
	struct intmap programs;		 /* each list of arguments, by its address */
};

void cast_add(struct why_cast *cast, struct why_group group);
/* For a caller that only names processes. Takes NULL. */
void cast_add_program(struct why_cast *cast, const char *arguments);
void cast_free(struct why_cast *cast);

/* Equal for threads that began in the same function, as those of a pool do. */
uint64_t cast_role(const struct why_cast *cast, const struct thread *thread);
/* Whether cast_process_name() says more than the thread's name. `arguments` may be NULL. */
bool cast_goes_by_arguments(const struct why_cast *cast, const char *comm, const char *arguments);
/* "cc1 parser.c" */
const char *cast_process_name(const struct why_cast *cast, const char *arguments);
/* A thread's name, but whole where it is that of its program cut short. `arguments` may be NULL. */
const char *cast_program_name(const struct why_cast *cast, const char *comm, const char *arguments);
/* The function that a thread began in, if that tells more than its name; or NULL. */
const char *cast_role_name(const struct why_cast *cast, const char *comm, const char *root);
struct why_actor cast_actor(const struct why_cast *cast, struct why_group group);
