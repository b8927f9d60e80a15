/* forks DESCRIPTORS CHILDREN: opens that many files, then forks, with a third of them alive at
 * once. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void must(int has_worked, const char *what)
{
	if (!has_worked) {
		perror(what);
		exit(1);
	}
}

/* Each child changes its table, and lives until the last has started. */
static void fork_together(int count)
{
	int gate[2];
	char byte;

	must(!pipe(gate), "pipe");
	for (int i = 0; i < count; i++) {
		pid_t child = fork();

		must(child >= 0, "fork");
		if (!child) {
			close(gate[1]);
			close(3 + i);
			_exit(read(gate[0], &byte, 1) != 0);
		}
	}
	close(gate[0]);
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	int descriptors = atoi(argv[1]), children = atoi(argv[2]);
	struct rlimit limit;

	must(!getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
	limit.rlim_cur = limit.rlim_max;
	must(!setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
	for (int i = 0; i < descriptors; i++)
		must(open("/dev/null", O_RDONLY) >= 0, "open");
	for (int i = 0; i < 3; i++)
		fork_together(children / 3);
}
