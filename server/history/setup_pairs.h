/*
 * A script may call one program several times, with other options each time. Each call of the baseline then needs one
 * of its own that hides no more, and further calls only check more:
 *
 *     baseline    ./a                     --launch-count 1 ./a
 *     enough      ./a                     --launch-count 5 ./a    --kernel-name kns=gemm ./a
 *     too little  --launch-count 1 ./a    --launch-count 1 ./a
 */
#pragma once

#include "history/hiding.h"
#include "history/run_parts.h"

typedef struct {
    Tool tool;
    const Mutes *mutes;
    /* The last pair in which nothing was hidden: most parts have that pair. */
    const Setup *cleared_before, *cleared_now;
} SetupCheck;

/* Judges only the options. Whether `now` has enough parts is for the caller to ask. */
Doubt setups_hide_more(SetupCheck *check, Parts before, Parts now);
