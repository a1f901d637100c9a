// A layout that an array cannot have is an error at its name. As a flag, it applies where it can.
// RUN: not systole --explain %s -- -DCLAUSES="layout(soa: out)" 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: not systole --explain %s -- -DCLAUSES="layout(soa: table)" 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not systole --explain %s -- -DCLAUSES="layout(soa: words)" 2>&1 | FileCheck %s --check-prefix=UNION
// RUN: not systole --explain %s -- -DCLAUSES="layout(transposed)" 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not systole --explain %s -- -DCLAUSES="layout(soa: n)" 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not systole --explain %s -- -DCLAUSES="layout(soa:in) layout(source:in)" 2>&1 | FileCheck %s -check-prefix=TWO
// RUN: not systole --explain %s -- -DCLAUSES="layout(block)" 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not systole --explain %s -- -DCLAUSES="layout(soa, in)" 2>&1 | FileCheck %s --check-prefix=FORM
// RUN: systole --dump=kernel %s --layout=soa | FileCheck %s --check-prefix=FLAG
// RUN: systole --dump=kernel %s --layout=soa -- -DCLAUSES="layout(source)" | not grep converts
// RUN: systole --dump=kernel %s | not grep converts

#ifndef CLAUSES
#define CLAUSES
#endif

typedef struct {
  float weight;
  int from;
} Link;
typedef union {
  int whole;
  short halves[2];
} Word;

void follow(const Link *in, const Link *table, const Word *words, float *out, int n) {
  // PLAIN:   error: layout() cannot be honoured: 'out' cannot have the layout soa, since the region does not use it as
  // GATHER:  error: {{.*}} 'table' cannot have the layout soa, since the data decides which element line [[@LINE+10]]
  // UNION:   error: {{.*}} 'words' cannot have the layout soa, since the same bytes of it are used as different types
  // NONE:    :[[@LINE+6]]:17: error: layout() cannot be honoured: {{.*}} cannot have the layout transposed
  // NAME:    error: 'n' is not a grid that this region uses
  // TWO:     error: {{.*}} 'in', or an array that a loop exchanges it with, is given two layouts
  // UNKNOWN: error: unknown layout 'block'; did you mean 'blocks'?
  // FORM:    error: the clause 'layout' takes a layout in parentheses, and may name arrays after a colon
  // FLAG:    it converts in to the layout soa
#pragma systole CLAUSES
  for (int i = 0; i < n; ++i)
    out[i] = in[i].weight * (float)(words[i].whole + words[i].halves[1]) + table[in[i].from].weight;
}
