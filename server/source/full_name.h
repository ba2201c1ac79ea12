/*
 * What tells a function from others of its bare name, as a list of parts:
 *
 *     namespace sim { struct Grid { void init() {     sim, Grid, init
 *     template <class T> void sim::Grid<T>::init() {  the same
 *     TEST(Solver, Fill) {                            TEST, Solver, Fill
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_NAME_PARTS = 8 };

typedef struct {
    uint32_t hash;                  /* of all its parts, in order */
    uint32_t parts[MAX_NAME_PARTS]; /* the hashes of the last few */
    unsigned count;                 /* of those */
} FullName;

FullName full_name_with(FullName name, uint32_t part);

/* The share of the longer one's parts that both have, from 0 to 1. */
double full_names_likeness(const FullName *a, const FullName *b);
/* Whether one has all the parts of the other, as when a namespace is put around a function. */
bool full_names_nest(const FullName *a, const FullName *b);
