/* The slots of src/shm/control.h on a weakly ordered machine, such as Arm or POWER.
 *
 * A writer sends more messages than there are slots to two readers. Each of the protocol's four
 * orderings is a switch: with it off, the two accesses that it orders may happen either way round.
 * Stores reach each reader separately, as on POWER. Steps wrap, to keep the model small. */
#define SLOTS 2
#define WRAP 8
#define FIRST 6
#define MESSAGES 5
#define READERS 2

#define AFTER(position, n) ((position + n) % WRAP)
#define CELL(reader, position) (reader * SLOTS + position % SLOTS)
#define HAS_ROOM(reader) ((at + WRAP - passed[reader]) % WRAP < SLOTS)

/* Each reader's view of the writer's memory. */
byte payload[READERS * SLOTS] = 255, stamp[READERS * SLOTS] = FIRST;
byte passed[READERS] = FIRST;

active proctype writer()
{
    byte at = FIRST;
    bit looked[READERS], wrote[READERS], stamped[READERS];
    byte r;
    do
    :: at == AFTER(FIRST, MESSAGES) -> break
    :: else ->
        do
        :: atomic { stamped[0] && stamped[1] && wrote[0] && wrote[1] && looked[0] && looked[1] ->
                    break }
#define STEPS(r) \
        :: atomic { !looked[r] && HAS_ROOM(r) -> looked[r] = 1 } \
        :: atomic { !wrote[r] && (!WRITER_ACQUIRES || looked[0] && looked[1]) -> \
                    payload[CELL(r, at)] = at; wrote[r] = 1 } \
        :: atomic { !stamped[r] && looked[0] && looked[1] && (!WRITER_RELEASES || wrote[r]) -> \
                    stamp[CELL(r, at)] = AFTER(at, 1); stamped[r] = 1 }
        STEPS(0)
        STEPS(1)
        od;
        atomic {
            for (r : 0 .. READERS - 1) { looked[r] = 0; wrote[r] = 0; stamped[r] = 0 }
            at = AFTER(at, 1)
        }
    od
}

active [READERS] proctype reader()
{
    byte me = _pid - 1, at = FIRST, value;
    bit saw, loaded, told;
    do
    :: at == AFTER(FIRST, MESSAGES) -> break
    :: else ->
        do
        :: atomic { saw && loaded && told -> break }
        :: atomic { !saw && stamp[CELL(me, at)] == AFTER(at, 1) -> saw = 1 }
        :: atomic { !loaded && (!READER_ACQUIRES || saw) -> value = payload[CELL(me, at)]; loaded = 1 }
        :: atomic { !told && saw && (!READER_RELEASES || loaded) -> passed[me] = AFTER(at, 1); told = 1 }
        od;
        assert(value == at);
        atomic { saw = 0; loaded = 0; told = 0; at = AFTER(at, 1) }
    od
}
