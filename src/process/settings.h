/* The COLL_* environment variables, read once. docs/settings.md describes them. */
#ifndef COLL_PROCESS_SETTINGS_H
#define COLL_PROCESS_SETTINGS_H

#include "base/disable.h"
#include "base/error.h"
#include "observe/outputs.h"
#include "select/selector.h"
#include "shm/arena.h"

enum { MAX_COMPLAINTS = 8 };

/* What is wrong with the settings. Holds no pointers, so that it can be sent to other ranks. */
struct complaints {
    int count;
    char text[MAX_COMPLAINTS][ERROR_TEXT_SIZE];
};

/* Those that may differ between ranks, since they change nothing on the wire without a vote. */
struct local_settings {
    struct output_settings outputs;
    struct shm_limits shm;
    bool reproducible;
    bool forces_algorithm; /* or checks or watches calls: set-up must not be deferred */
    enum disable_setting disable;
    bool serves_alloc_mem;
    bool has_no_unknown_devices; /* by the user's word */
    bool has_any;                /* of those that may not differ, or a complaint */
    uint64_t fingerprint;        /* of those that may not differ */
};

const struct local_settings *local_settings(void);

/* This process's idea of the policy. Only a communicator's rank 0 asks, so only it reads files. */
void settings_policy(struct policy *policy, struct complaints *complaints);

#endif
