/* The look that all drawings share. */
#ifndef COLL_DRAW_DOT_H
#define COLL_DRAW_DOT_H

#include <stdbool.h>
#include <stdio.h>

/* The caption holds no text of the user's. With `pinned`, every node is given its position. */
static inline void dot_begin(const char *caption, bool pinned)
{
    printf("digraph coll {\n"
           "  graph [label=\"%s\", fontname=Helvetica, fontsize=11, bgcolor=white, %s]\n"
           "  node [shape=circle, fixedsize=shape, width=0.36, fontname=Helvetica, fontsize=11]\n"
           "  edge [arrowsize=0.6, fontname=Helvetica, fontsize=10]\n",
           caption, pinned ? "layout=neato" : "nodesep=0.2, ranksep=0.25");
}

static inline void dot_mark_root(int root)
{
    printf("  %d [style=filled, fillcolor=\"#f0e442\"]\n", root);
}

/* Okabe and Ito's palette, which the colour-blind can tell apart. */
static inline const char *dot_colour(int index)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000000"};
    return colours[index % (int)(sizeof colours / sizeof *colours)];
}

#endif
