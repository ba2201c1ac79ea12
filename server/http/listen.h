/* The listening socket. */
#pragma once

#include "base/error.h"

/* Binds HOST:PORT, and gives the socket and the port that it got; -1 on failure. */
int listen_on(const char *address, unsigned *port, GError **error);
