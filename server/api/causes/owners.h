/* CODEOWNERS, and the addresses that people commit with. */
#pragma once

#include "api/route.h"

Handler handle_put_codeowners, handle_list_addresses, handle_set_addresses;
