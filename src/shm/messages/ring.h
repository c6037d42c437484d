/* The shared memory that carries messages from one process to another, for all their communicators.
 *
 * Packets are taken in the order they were written, whatever they belong to, so one counter frees
 * both their places and the buffers that they name. A stamp is stored with release after a packet
 * and its buffer, and `taken` with release after both have been read. */
#ifndef COLL_SHM_MESSAGES_RING_H
#define COLL_SHM_MESSAGES_RING_H

#include "shm/peer_memory.h"

enum {
    RING_PACKETS = 32,
    PACKET_DATA = 104,
    FRAGMENT_BYTES = 8 * 1024,
    MOST_FRAGMENT_BUFFERS = 128
};

/* A short message for one receiver fills successive packets, which that can fetch all at once. Its
 * first is stamped last. */
enum { LONGEST_IN_PACKETS = 10 * PACKET_DATA };

enum packet_kind {
    PACKET_EAGER,    /* a message's first fragment, which the rest follow at once */
    PACKET_SEQUEL,   /* one of those */
    PACKET_REQUEST,  /* announces a message whose data waits for its receiver */
    PACKET_READY,    /* the receiver asks for the fragments */
    PACKET_FRAGMENT, /* one of those */
    PACKET_OFFER,    /* the receiver of a lent message asks the sender to write the tail */
    PACKET_WROTE,    /* which it has done, or could not */
    PACKET_DONE      /* the receiver has it all */
};

/* What the packets without data say. Each end names its own record, and never follows the other's.
 */
struct handshake {
    struct recipient *sender;
    struct shm_request *receiver;
    int64_t bytes;       /* of the message */
    int64_t head;        /* the receiver of a lent message is to copy so much, and otherwise 0 */
    int64_t nanoseconds; /* that the receiver took */
    struct remote_buffer buffer;
    bool is_timed, has_failed;
};

enum { IN_PACKET = -1 };

struct packet {
    _Alignas(128) _Atomic uint8_t stamp; /* its lap of the ring, from 1 */
    uint8_t kind;
    uint16_t length; /* of its fragment */
    int32_t buffer;  /* of the writer's, that holds the fragment unless the packet does */
    uint32_t bytes;  /* of an eager message */
    uint32_t context;
    union {
        uint64_t tag;
        struct shm_request *receiver; /* of a fragment that was asked for */
    };
    union {
        unsigned char data[PACKET_DATA];
        struct handshake handshake;
    };
};

/* Each process has one for each peer, which only it writes. */
struct ring {
    _Atomic uint32_t taken;    /* of the peer's packets */
    _Atomic bool is_congested; /* it holds as much of the peer's unexpected data as it will */
    struct packet packets[RING_PACKETS];
};

/* An arena lists its rings, so that each peer can find its own. */
struct ring_entry {
    uint64_t peer;
    int segment, offset;
};

#endif
