/* What commits changed, and which of them may have brought an issue. */
#pragma once

#include "api/route.h"

Handler handle_post_details, handle_list_details, handle_suspects;

/* The text that answers a post of ancestry: what the CI script should send next. */
Reply *reply_wanted(Request *request, GError **error);
