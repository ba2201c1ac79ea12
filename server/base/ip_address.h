/* IP addresses as text, each in one spelling so that they compare as strings. ::ffff:10.0.0.1 is 10.0.0.1. */
#pragma once

#include <sys/socket.h>

void ip_address_to_text(const struct sockaddr *address, char *text, size_t size);

/* That spelling of `text`; NULL if it is no IP address. */
char *ip_address_normalize(const char *text);
