#include "http/listen.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

static AddressList *resolve(const char *address, GError **error) {
    g_autofree char *url = g_strconcat("http://", address, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || !*host || port < 0)
        return fail_null(error, ERROR_INVALID, "listen must be HOST:PORT, such as 0.0.0.0:8470, not '%s'", address);
    g_autofree char *service = g_strdup_printf("%d", port);
    AddressList wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int status = getaddrinfo(host, service, &wanted, &found);
    return status == 0 ? found : fail_null(error, ERROR_INVALID, "cannot listen on %s: %s", host, gai_strerror(status));
}

int listen_on(const char *address, unsigned *port, GError **error) {
    g_autoptr(AddressList) found = resolve(address, error);
    if (!found)
        return -1;
    const int on = 1;
    struct sockaddr_in6 bound = {0}; /* its port is where sockaddr_in's is */
    socklen_t bound_size = sizeof bound;
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(listener, found->ai_addr, found->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &bound_size) != 0) {
        error_set_from_errno(error, "cannot listen on %s (choose another address with --listen)", address);
        if (listener >= 0)
            close(listener);
        return -1;
    }
    *port = ntohs(bound.sin6_port);
    return listener;
}
