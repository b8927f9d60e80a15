/* A second thread waits throughout. The first reads a byte, and then waits for one more. */
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *idle(void *unused)
{
	prctl(PR_SET_NAME, "idler");
	write(STDOUT_FILENO, "ready\n", 6);
	pause();
	return NULL;
}

int main(void)
{
	pthread_t thread;
	char byte;

	pthread_create(&thread, NULL, idle, NULL);
	while (read(STDIN_FILENO, &byte, 1) == 1)
		;
	return 0;
}
