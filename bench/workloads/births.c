/* births threads|programs COUNT: starts that many threads, or runs /bin/true that often, one after
 * another. It prints the CPU seconds that it and they took. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void *do_nothing(void *argument)
{
	return argument;
}

static int run_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL);
}

static int run_program(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(execl("/bin/true", "true", NULL));
	return child < 0 || waitpid(child, &status, 0) < 0 || status;
}

static double seconds_used(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (int i = atoi(argv[2]); i > 0; i--)
		if (strcmp(argv[1], "threads") ? run_program() : run_thread())
			return 1;
	printf("%f\n", seconds_used(RUSAGE_SELF) + seconds_used(RUSAGE_CHILDREN));
}
