#include "draw/draw.h"

#include "base/error.h"
#include "base/text.h"
#include "draw/arrows.h"
#include "draw/dot.h"
#include "select/selector.h"

#include <stdlib.h>

enum { CAPTION_SIZE = 512, MOST_LISTED_ROUNDS = 3 };

/* In inches. */
#define COLUMN_WIDTH 0.9
#define ROW_HEIGHT 0.3

static const char *const styles[] = {
    [BY_MESSAGE] = "solid", [BY_MEMORY] = "dashed", [IF_NEEDED] = "dotted"};

static int by_pair(const void *a, const void *b)
{
    const struct arrow *x = a, *y = b;
    if (x->from != y->from)
        return x->from - y->from;
    if (x->to != y->to)
        return x->to - y->to;
    return x->round != y->round ? x->round - y->round : x->colour - y->colour;
}

static int by_round(const void *a, const void *b)
{
    const struct arrow *x = a, *y = b;
    return x->round != y->round ? x->round - y->round : by_pair(a, b);
}

/* One arrow for all of a pair's, from `first` to before `end`. It has the colour of the first. */
static void print_pair(const struct arrow *first, const struct arrow *end)
{
    char rounds[64] = "";
    int listed = 0;
    for (const struct arrow *arrow = first; arrow < end && listed <= MOST_LISTED_ROUNDS; arrow++)
        if (arrow == first || arrow->round != arrow[-1].round)
            text_append(rounds, sizeof rounds, "%s%d", listed++ ? "," : "", arrow->round);
    if (listed > MOST_LISTED_ROUNDS)
        snprintf(rounds, sizeof rounds, "%d..%d", first->round, end[-1].round);
    printf("  %d -> %d [label=\" %s\", style=%s, color=\"%s\", fontcolor=\"%s\"]\n", first->from,
           first->to, rounds, styles[first->medium], dot_colour(first->colour),
           dot_colour(first->colour));
}

static void print_by_ranks(const struct problem *problem, const struct arrows *arrows)
{
    const struct node_map *nodes = problem->nodes;
    for (int rank = 0; rank < problem->ranks; rank++)
        printf("  %d\n", rank);
    if (has_root(problem->op))
        dot_mark_root(problem->root);
    for (int node = 0; nodes->largest > 1 && node < nodes->nodes; node++) {
        printf("  subgraph cluster_%d { label=\"node %d\"; color=gray; style=rounded;", node, node);
        for (int slot = 0; slot < node_size(nodes, node); slot++)
            printf(" %d", node_member(nodes, node, slot));
        puts(" }");
    }
    const struct arrow *all_end = arrows->at + arrows->count;
    qsort(arrows->at, arrows->count, sizeof *arrows->at, by_pair);
    for (const struct arrow *first = arrows->at, *end = first; first < all_end; first = end) {
        while (end < all_end && end->from == first->from && end->to == first->to)
            end++;
        print_pair(first, end);
    }
}

/* Each node's rows are together, with a gap before the next node's. */
static double row_of(const struct node_map *nodes, int rank)
{
    const int node = nodes->node_of[rank];
    const double gaps = nodes->largest > 1 ? 0.5 * node : 0;
    return -ROW_HEIGHT * (nodes->first[node] + nodes->slot_of[rank] + gaps);
}

static void print_text(const char *kind, int number, const char *text, double x, double y)
{
    printf("  %s%d [shape=plaintext, label=\"%s\", pos=\"%.2f,%.2f!\"]\n", kind, number, text, x,
           y);
}

/* The point rRANK_COLUMN is a rank after that many of the rounds that have arrows. */
static void print_by_rounds(const struct problem *problem, const struct arrows *arrows)
{
    const struct arrow *all_end = arrows->at + arrows->count;
    qsort(arrows->at, arrows->count, sizeof *arrows->at, by_round);
    puts("  node [shape=point, width=0.05, color=gray40]");
    int columns = 0;
    for (const struct arrow *arrow = arrows->at; arrow < all_end; columns++) {
        const int round = arrow->round;
        int64_t largest = 0;
        for (; arrow < all_end && arrow->round == round; arrow++) {
            largest = max64(largest, arrow->bytes);
            printf("  r%d_%d -> r%d_%d [style=%s, color=\"%s\"]\n", arrow->from, columns, arrow->to,
                   columns + 1, styles[arrow->medium], dot_colour(arrow->colour));
        }
        char title[64] = "";
        text_append(title, sizeof title, "%s %d", is_irregular(problem->op) ? "stage" : "round",
                    round);
        if (largest)
            text_append(title, sizeof title, "\\n%s",
                        format_quantity(largest, QUANTITY_BYTES).text);
        print_text("title", round, title, (columns + 0.5) * COLUMN_WIDTH, ROW_HEIGHT);
    }
    for (int rank = 0; rank < problem->ranks; rank++) {
        const double y = row_of(problem->nodes, rank);
        print_text("rank", rank, format_quantity(rank, QUANTITY_COUNT).text, -0.25, y);
        for (int column = 0; column <= columns; column++)
            printf("  r%d_%d [pos=\"%.2f,%.2f!\"]\n", rank, column, column * COLUMN_WIDTH, y);
        if (columns)
            printf("  r%d_0 -> r%d_%d [dir=none, color=\"#00000020\"]\n", rank, rank, columns);
    }
}

static void write_caption(const struct problem *problem, const struct choice *choice,
                          const struct arrows *arrows, char caption[CAPTION_SIZE])
{
    static const char *const legends[] = {[BY_MEMORY] = "dashed: through shared memory",
                                          [IF_NEEDED] = "dotted: only where there is data"};
    const struct params_text params = params_format(&choice->params);
    text_append(caption, CAPTION_SIZE, "%s", coll_op_name(problem->op));
    if (problem->op != COLL_OP_BARRIER)
        text_append(caption, CAPTION_SIZE, " of %s",
                    format_quantity(problem->bytes, QUANTITY_BYTES).text);
    text_append(caption, CAPTION_SIZE, ": %s%s%s", choice->algorithm->name,
                *params.text ? "\\n" : "", params.text);
    for (int i = 0; i < arrows->count; i++)
        if (arrows->at[i].medium != BY_MESSAGE) {
            text_append(caption, CAPTION_SIZE, "\\n%s", legends[arrows->at[i].medium]);
            break;
        }
}

static bool is_tree(const struct problem *problem, const struct arrows *arrows)
{
    return has_root(problem->op) && arrows->count == problem->ranks - 1;
}

static coll_status draw_on(const struct check_case *test, const struct node_map *map,
                           enum view view)
{
    static struct policy policy;
    policy.profile.machine = default_machine;
    policy.profile.machine.torus = test->torus;
    const struct comm_shape shape = {.ranks = map->ranks,
                                     .nodes = map->nodes,
                                     .per_node = map->largest,
                                     .blocked = map->blocked,
                                     .regular = nodes_are_regular(map),
                                     .shared = true,
                                     .single_copy = true};
    const struct cost_input call = {&policy.profile.machine, shape, test->bytes,
                                    .spread = spread_to_all(&shape)};
    const struct choice choice =
        test->preference.given
            ? search_params(test->op, test->preference.algorithm, &call, &test->preference.pinned)
            : decide(&policy, &shape, test->op, test->bytes).choice;
    if (choice.refusal)
        return FAIL(COLL_ERR_UNSUPPORTED, "%s does not apply, because %s", choice.algorithm->name,
                    choice.refusal);
    if (algorithm_is_native(choice.algorithm))
        return FAIL(COLL_ERR_UNSUPPORTED, "%s is the MPI's own, and has no plan to draw",
                    choice.algorithm->name);

    const struct problem problem = {.op = test->op,
                                    .ranks = test->ranks,
                                    .root = has_root(test->op) ? test->root : 0,
                                    .bytes = test->bytes,
                                    .element = 1,
                                    .shared = true,
                                    .nodes = map,
                                    .torus = &test->torus};
    struct arrows arrows;
    const coll_status status = collect_arrows(&choice, &call, &problem, &arrows);
    if (status == COLL_OK) {
        char caption[CAPTION_SIZE] = "";
        write_caption(&problem, &choice, &arrows, caption);
        if (view == VIEW_AUTOMATIC)
            view = is_tree(&problem, &arrows) ? VIEW_RANKS : VIEW_ROUNDS;
        dot_begin(caption, view == VIEW_ROUNDS);
        (view == VIEW_ROUNDS ? print_by_rounds : print_by_ranks)(&problem, &arrows);
        puts("}");
    }
    free(arrows.at);
    return status;
}

coll_status draw_plan(const struct check_case *test, enum view view)
{
    struct node_map map;
    coll_status status = place_ranks(test, &map);
    if (status == COLL_OK) {
        status = draw_on(test, &map, view);
        node_map_destroy(&map);
    }
    return status;
}
