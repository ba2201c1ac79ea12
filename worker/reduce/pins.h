/*
 * The tokens that no cut may touch. They are the faulting statements, and what should have kept those from faulting.
 * Without the second, the same record would come from an easier bug:
 *
 *     int i = row * width + column; without its arithmetic, says nothing of the mistake
 *     if (i <= n) out[i] = 0;       without its check, overruns for another reason
 *     a[t] = 1; __syncthreads(); …  without the barrier, races where the original doesn't
 *     cudaMalloc(&p, n); …          without the allocation, fails a later call for a null pointer
 */
#pragma once

#include "worker/reduce/kept_fault.h"
#include "worker/reduce/program.h"

/* The caller frees `pinned`. The other set is the KeptFault's. */
Anchors anchors_find(TokenPool *pool, GArray *original, const KeptFault *kept);
