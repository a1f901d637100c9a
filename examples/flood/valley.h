/* Rain runs off a landscape. Every grid is a table of rows, each from a malloc of its own. */
#pragma once

typedef struct {
  int side;
  float **ground, **water, **next;
} Valley;

/* valley.c. It ends the program if there is no memory. */
Valley make_valley(int side);
void free_valley(Valley *valley);

/* flow.c */
void rain(Valley *valley, float depth);
void flow(Valley *valley, float rate);

/* report.c */
double seconds(void);
/* Writes a binary PGM file, in which deep water is dark. */
void save_snapshot(const Valley *valley, const char *path);
