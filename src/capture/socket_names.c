#include "capture/socket_names.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/outbuf.h"

struct socket_address {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
		struct sockaddr_storage room;
	};
	socklen_t size;
};

static int socket_option(int fd, int option)
{
	int value = 0;

	getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	return value;
}

/* Unlike getpeername(), this answers while a connection is still being made. */
static bool read_internet_peer(int fd, struct socket_address *peer, socklen_t size)
{
	peer->size = size;
	return !getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer->any, &peer->size);
}

static void out_internet_address(struct outbuf *out, const struct socket_address *address)
{
	const struct in6_addr *v6 = &address->v6.sin6_addr;
	char text[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET)
		out_text(out, inet_ntop(AF_INET, &address->v4.sin_addr, text, sizeof(text)));
	else if (IN6_IS_ADDR_V4MAPPED(v6))
		out_text(out, inet_ntop(AF_INET, &v6->s6_addr32[3], text, sizeof(text)));
	else
		out_printf(out, "[%s]", inet_ntop(AF_INET6, v6, text, sizeof(text)));
	out_printf(out, ":%u", ntohs(address->v4.sin_port));
}

static bool name_internet(struct outbuf *out, int fd, const struct socket_address *own,
			  bool *is_settled)
{
	int protocol = socket_option(fd, SO_PROTOCOL);
	bool is_tcp = protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP;
	struct socket_address peer = { 0 };

	if ((!is_tcp && protocol != IPPROTO_UDP) || !own->v4.sin_port)
		return false;

	bool listens = socket_option(fd, SO_ACCEPTCONN);
	bool has_peer = read_internet_peer(fd, &peer, own->size);

	if (is_tcp && !listens && !has_peer)
		return false;
	out_text(out, is_tcp ? "tcp " : "udp ");
	out_text(out, has_peer ? "" : listens ? "listening on " : "on ");
	out_internet_address(out, has_peer ? &peer : own);
	/* One whose connect() fails may be given another peer. */
	*is_settled = listens || (is_tcp && !getpeername(fd, &peer.any, &peer.size));
	return true;
}

static size_t path_size(const struct socket_address *address)
{
	size_t size = MAX(address->size, sizeof(sa_family_t)) - sizeof(sa_family_t);

	size = MIN(size, sizeof(address->local.sun_path));
	return *address->local.sun_path ? strnlen(address->local.sun_path, size) : size;
}

/* An abstract name has '@' for each NUL, as ss(8) shows it. */
static void out_unix_address(struct outbuf *out, const struct socket_address *address)
{
	for (size_t i = 0; i < path_size(address); i++)
		out_char(out, (char)(address->local.sun_path[i] ?: '@'));
}

static bool name_unix(struct outbuf *out, int fd, const struct socket_address *own, uint64_t inode,
		      bool *is_settled)
{
	struct socket_address peer = { .size = sizeof(peer.room) };
	bool has_peer = !getpeername(fd, &peer.any, &peer.size);
	bool listens = socket_option(fd, SO_ACCEPTCONN);
	struct ucred other = { 0 };

	if (!has_peer && !path_size(own))
		return false;
	out_text(out, "unix ");
	if (has_peer && path_size(&peer)) {
		out_unix_address(out, &peer);
	} else if (!path_size(own)) {
		out_printf(out, "pair %" PRIu64, inode);
	} else {
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){ sizeof(other) });
		if (has_peer && other.pid > 0)
			out_printf(out, "pid %d ", other.pid);
		out_text(out, listens ? "listening on " : "on ");
		out_unix_address(out, own);
	}
	*is_settled = listens || (has_peer && socket_option(fd, SO_TYPE) != SOCK_DGRAM);
	return true;
}

char *socket_name(int fd, uint64_t inode, bool *is_settled)
{
	scoped(outbuf_free) struct outbuf name = { 0 };
	struct socket_address own = { .size = sizeof(own.room) };
	bool is_named = false;

	if (getsockname(fd, &own.any, &own.size))
		return NULL;
	if (own.any.sa_family == AF_UNIX)
		is_named = name_unix(&name, fd, &own, inode, is_settled);
	else if (own.any.sa_family == AF_INET || own.any.sa_family == AF_INET6)
		is_named = name_internet(&name, fd, &own, is_settled);
	return is_named ? xasprintf("[%s]", outbuf_string(&name)) : NULL;
}
