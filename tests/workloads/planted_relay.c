/*
 * A chain of three processes: a client writes to a proxy through a pipe, and the proxy to a backend
 * through TCP on the loopback address. The backend computes for 0.4 s in `render_page`.
 */
#include "planted.h"
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>

static struct stopwatch rendering;

SEPARATE int render_page(int page)
{
	struct stopwatch start = read_clocks();

	compute_for(100);
	add_since(&rendering, start);
	return page + 1;
}

SEPARATE int call(int to, int from, int page)
{
	if (write(to, &page, sizeof(page)) < 0 || read(from, &page, sizeof(page)) <= 0)
		err(1, "call");
	return page;
}

SEPARATE void run_backend(int listener)
{
	int page, peer = accept(listener, NULL, NULL);

	start_idle_threads();
	while (read(peer, &page, sizeof(page)) > 0) {
		page = render_page(page);
		if (write(peer, &page, sizeof(page)) < 0)
			err(1, "write");
	}
	print_stopwatch("render_page", rendering);
	exit(0);
}

SEPARATE void run_proxy(int requests, int replies, const struct sockaddr_in *address)
{
	int page, backend = socket(AF_INET, SOCK_STREAM, 0);

	start_idle_threads();
	if (connect(backend, (const struct sockaddr *)address, sizeof(*address)))
		err(1, "connect");
	while (read(requests, &page, sizeof(page)) > 0) {
		page = call(backend, backend, page);
		if (write(replies, &page, sizeof(page)) < 0)
			err(1, "write");
	}
	exit(0);
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int requests[2], replies[2], listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		err(1, "listen");
	if (!fork())
		run_backend(listener);
	if (pipe(requests) || pipe(replies))
		err(1, "pipe");
	if (!fork()) {
		close(requests[1]);
		run_proxy(requests[0], replies[1], &address);
	}
	for (int page = 0; page < 4;)
		page = call(requests[1], replies[0], page);
	close(requests[1]);
	while (wait(NULL) > 0)
		;
	return 0;
}
