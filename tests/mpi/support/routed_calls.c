#include "support/routed_calls.h"

struct script next_script(enum habit habit, size_t longest)
{
    static uint64_t seed;
    return (struct script){++seed, world_size, habit, longest};
}

static bool deposit(void *exchange, const void *data, size_t bytes, const int *ranks, int count)
{
    CHECK_OK(count < 0 ? coll_exchange_deposit_all(exchange, data, bytes, count == SCRIPT_TO_ALL)
                       : coll_exchange_deposit(exchange, data, bytes, ranks, count));
    return true;
}

void deposit_script(coll_exchange *exchange, const struct script *script)
{
    CHECK(script_play(script, world_rank, deposit, exchange), "out of memory");
}

static void check_message(const coll_message *message, void *reader)
{
    CHECK((uintptr_t)message->data % 8 == 0, "a message is not aligned");
    CHECK(script_expects(reader, message->source, message->data, message->bytes),
          "%zu bytes from rank %d are not the next message", message->bytes, message->source);
}

void check_messages(coll_exchange *exchange, const struct script *script)
{
    struct script_reader reader = {.script = script, .rank = world_rank}, again = reader;
    size_t count = 0;
    for (const coll_message *message; (message = coll_exchange_next(exchange)); count++)
        check_message(message, &reader);
    CHECK_EQUAL(coll_exchange_count(exchange), count);
    CHECK_OK(coll_exchange_for_each(exchange, check_message, &again));
    CHECK(script_is_over(&reader) && script_is_over(&again),
          "a message of habit %d from rank %d is missing", script->habit, reader.source);
}

void checked_exchange(coll_exchange *exchange, struct script script)
{
    deposit_script(exchange, &script);
    CHECK_OK(coll_exchange_run(exchange));
    check_messages(exchange, &script);
}

struct scripted_blocks blocks_of(struct script script, bool in_place)
{
    struct scripted_blocks scripted;
    CHECK(scripted_blocks_create(&scripted, script, COLL_OP_ALLTOALLV, world_rank, in_place),
          "out of memory");
    return scripted;
}

void check_blocks(struct scripted_blocks *scripted)
{
    CHECK(scripted_blocks_arrived(scripted), "blocks of habit %d and up to %zu bytes%s are wrong",
          scripted->script.habit, scripted->script.longest,
          scripted->in_place ? ", in place," : "");
    scripted_blocks_destroy(scripted);
}

void checked_alltoallv(coll_comm *comm, struct script script, bool in_place)
{
    struct scripted_blocks scripted = blocks_of(script, in_place);
    CHECK_OK(coll_alltoallv(ALLTOALLV_ARGUMENTS(scripted.call), comm));
    check_blocks(&scripted);
}
