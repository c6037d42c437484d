/* The text of --help. */
#ifndef COLL_BENCH_HELP_H
#define COLL_BENCH_HELP_H

void print_help(void);

#endif
