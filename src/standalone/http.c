#include "standalone/http.h"

#include <errno.h>
#include <limits.h>
#include <nss.h>
#include <openssl/err.h>
#include <openssl/http.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "base/text.h"

enum {
	TICK_MS = 200,
	TUNNEL_SECONDS = 10,
	MOST_REDIRECTS = 8,
	LONGEST_HEADER = 1 << 14,
	PIECE_SIZE = 1 << 16,
};

struct http_request {
	struct download_watcher *watcher;
	uint64_t bytes; /* of the body */
	bool is_cancelled;
	int is_secure;
	char *host, *port, *path;
	const char *proxy; /* or NULL */
	BIO *connection;   /* owns the socket */
	BIO *stream;
	OSSL_HTTP_REQ_CTX *exchange;
};

static SSL_CTX *tls;

static void prepare_libraries(void)
{
	static const char *const authorities[] = {
		"/etc/ssl/certs/ca-certificates.crt",
		"/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem",
	};

	/* The only two that are no plug-ins. */
	__nss_configure_lookup("hosts", "files dns");
	OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
	if (!(tls = SSL_CTX_new(TLS_client_method())))
		out_of_memory();
	SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_default_verify_paths(tls);
	for (size_t i = 0; i < ARRAY_SIZE(authorities); i++)
		if (SSL_CTX_load_verify_file(tls, authorities[i]))
			break;
}

static void request_free(struct http_request *request)
{
	OSSL_HTTP_REQ_CTX_free(request->exchange);
	BIO_free_all(request->stream);
	BIO_free_all(request->connection);
	OPENSSL_free(request->host);
	OPENSSL_free(request->port);
	OPENSSL_free(request->path);
}

static struct error *failure_of(const struct http_request *request)
{
	const char *detail = "";
	unsigned long code = ERR_peek_error_data(&detail, NULL);

	if (request->is_cancelled || starts_with(detail, "code=404")) {
		errno = request->is_cancelled ? ECANCELED : ENOENT;
		return error_errno("%s", request->host);
	}

	const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
						    : ERR_reason_error_string(code);

	return error_new("%s: %s", request->host ?: "a URL",
			 *detail && !ERR_SYSTEM_ERROR(code) ? detail : reason ?: "it hung up");
}

static bool await(struct http_request *request, BIO *socket, short event)
{
	struct pollfd polled = { (int)BIO_get_fd(socket, NULL), event };

	do
		request->is_cancelled =
			!request->watcher->goes_on(request->watcher->self, request->bytes);
	while (!request->is_cancelled && poll(&polled, 1, TICK_MS) <= 0);
	return !request->is_cancelled;
}

/* OpenSSL would block where the watcher cannot cancel, so each read waits here first. */
static long await_input(BIO *socket, int operation, const char *data, size_t size, int number,
			long argument, int result, size_t *done)
{
	return operation == BIO_CB_READ
		       ? await((void *)BIO_get_callback_arg(socket), socket, POLLIN)
		       : result;
}

static bool connect_to(struct http_request *request, const char *host, const char *port)
{
	BIO *connection = request->connection = BIO_new_connect(host);

	if (!connection || BIO_set_conn_port(connection, port) <= 0)
		return false;
	BIO_set_nbio(connection, true);
	while (BIO_do_connect(connection) <= 0)
		if (!BIO_should_retry(connection) || !await(request, connection, POLLOUT))
			return false;
	ERR_clear_error(); /* of the addresses that were tried first */

	int fd = (int)BIO_get_fd(connection, NULL);

	if (!BIO_socket_nbio(fd, false) || !(request->stream = BIO_new_socket(fd, BIO_NOCLOSE)))
		return false;
	BIO_set_callback_arg(request->stream, (char *)request);
	BIO_set_callback_ex(request->stream, await_input);
	return true;
}

static bool connect_to_proxy(struct http_request *request)
{
	char *host = NULL, *port = NULL;
	bool is_connected = OSSL_HTTP_parse_url(request->proxy, NULL, NULL, &host, &port, NULL,
						NULL, NULL, NULL) &&
			    connect_to(request, host, port);

	OPENSSL_free(host);
	OPENSSL_free(port);
	return is_connected &&
	       (!request->is_secure ||
		OSSL_HTTP_proxy_connect(request->stream, request->host, request->port, NULL, NULL,
					TUNNEL_SECONDS, NULL, NULL));
}

static bool start_tls(struct http_request *request)
{
	BIO *layer = BIO_new_ssl(tls, true);
	SSL *session;

	if (!layer)
		return false;
	request->stream = BIO_push(layer, request->stream);
	BIO_get_ssl(layer, &session);
	return SSL_set_tlsext_host_name(session, request->host) &&
	       SSL_set1_host(session, request->host) && BIO_do_handshake(layer) > 0;
}

static bool open_request(struct http_request *request, const char *url)
{
	if (!OSSL_HTTP_parse_url(url, &request->is_secure, NULL, &request->host, &request->port,
				 NULL, &request->path, NULL, NULL))
		return false;
	request->proxy = OSSL_HTTP_adapt_proxy(NULL, NULL, request->host, request->is_secure);
	if (!(request->proxy ? connect_to_proxy(request)
			     : connect_to(request, request->host, request->port)) ||
	    (request->is_secure && !start_tls(request)))
		return false;
	request->exchange = OSSL_HTTP_REQ_CTX_new(request->stream, request->stream, LONGEST_HEADER);
	if (!request->exchange)
		return false;
	OSSL_HTTP_REQ_CTX_set_max_response_length(request->exchange, ULONG_MAX);

	autofree char *authority = xasprintf("%s:%s", request->host, request->port);
	const char *far_host = request->proxy && !request->is_secure ? request->host : NULL;

	return OSSL_HTTP_REQ_CTX_set_request_line(request->exchange, false, far_host, request->port,
						  request->path) &&
	       OSSL_HTTP_REQ_CTX_add1_header(request->exchange, "Host", authority) &&
	       OSSL_HTTP_REQ_CTX_add1_header(request->exchange, "User-Agent",
					     "dwell/" DWELL_VERSION);
}

/* `length` is 0 if it is not known. */
static struct error *copy_body(struct http_request *request, size_t length, const struct sink *body)
{
	autofree char *piece = xmalloc(PIECE_SIZE);
	int size;

	while ((!length || request->bytes < length) &&
	       (size = BIO_read(request->stream, piece, PIECE_SIZE)) != 0) {
		if (size < 0)
			return failure_of(request);
		TRY(sink_write(body, piece, (size_t)size));
		request->bytes += (size_t)size;
	}
	return request->is_cancelled || request->bytes < length ? failure_of(request) : NULL;
}

/* Either writes the body, or sets `next` to the URL that the server points to. */
static struct error *get_once(const char *url, const struct sink *body,
			      struct download_watcher *watcher, char **next)
{
	scoped(request_free) struct http_request request = { watcher };
	char *location = NULL;

	ERR_clear_error();
	if (starts_with(url, "file://")) {
		request.stream = BIO_new_file(url + strlen("file://"), "rbe");
		return request.stream ? copy_body(&request, 0, body) : error_errno("%s", url);
	}
	if (!open_request(&request, url))
		return failure_of(&request);
	if (BIO_free(OSSL_HTTP_exchange(request.exchange,
					&location))) /* a reference to the stream */
		return copy_body(&request, OSSL_HTTP_REQ_CTX_get_resp_len(request.exchange), body);
	if (!location)
		return failure_of(&request);
	*next = *location == '/' ? xasprintf("http%s://%s:%s%s", request.is_secure ? "s" : "",
					     request.host, request.port, location)
				 : xstrdup(location);
	OPENSSL_free(location);
	if (starts_with(*next, "https://") || (starts_with(*next, "http://") && !request.is_secure))
		return NULL;
	return error_new("%s: it redirects to %s, which is less safe", request.host, *next);
}

struct error *http_get(const char *url, const struct sink *body, struct download_watcher *watcher)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	autofree char *next = xstrdup(url);

	pthread_once(&once, prepare_libraries);
	for (int redirects = 0; next; redirects++) {
		autofree char *current = next;

		next = NULL;
		if (redirects > MOST_REDIRECTS)
			return error_new("%s: too many redirects", url);
		TRY(get_once(current, body, watcher, &next));
	}
	return NULL;
}
