/* The functions of Go's runtime at which a stack is not a plain chain of calls. */
#pragma once

enum go_role {
	GO_ORDINARY,
	/*
	 * Nothing called it. That includes the ways into the scheduler: the goroutine that took one
	 * is no caller, and may be running on another thread by now.
	 */
	GO_ROOT,
	GO_SWITCH,	   /* it makes its call on the thread's stack */
	GO_INJECTED,	   /* a signal handler made it look as if interrupted code had called it */
	GO_SIGNAL_HANDLER, /* the kernel called it */
	GO_CALLBACK,	   /* it switches to a goroutine's stack, and builds its frame there too */
	GO_STAND_IN,	   /* its address was planted, for the function that left the goroutine */
	GO_CLONE,	   /* it returns in two threads */
	GO_VFORK,	   /* it keeps its return address from the child, in a register */
};

/* `name` is as in Go's table or in the symbol table. */
enum go_role go_role_of(const char *name);
