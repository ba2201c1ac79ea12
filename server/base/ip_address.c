#include "base/ip_address.h"

#include <arpa/inet.h>
#include <glib.h>

void ip_address_to_text(const struct sockaddr *address, char *text, size_t size) {
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    if (address->sa_family == AF_INET)
        inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text, size);
    else if (IN6_IS_ADDR_V4MAPPED(six))
        inet_ntop(AF_INET, &six->s6_addr[12], text, size);
    else
        inet_ntop(AF_INET6, six, text, size);
}

char *ip_address_normalize(const char *text) {
    struct in_addr four;
    struct sockaddr_in6 six = {.sin6_family = AF_INET6};
    char normal[INET6_ADDRSTRLEN];
    if (inet_pton(AF_INET, text, &four) == 1)
        return g_strdup(text);
    if (inet_pton(AF_INET6, text, &six.sin6_addr) != 1)
        return NULL;
    ip_address_to_text((const struct sockaddr *)&six, normal, sizeof normal);
    return g_strdup(normal);
}
