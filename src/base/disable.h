/* COLL_DISABLE, apart from the other settings because the preloaded library reads it too. */
#ifndef COLL_BASE_DISABLE_H
#define COLL_BASE_DISABLE_H

#include "base/text.h"

#include <stdlib.h>

enum disable_setting { DISABLE_OFF, DISABLE_ON, DISABLE_UNREADABLE };

static inline enum disable_setting read_disable_setting(void)
{
    const char *value = getenv("COLL_DISABLE");
    bool on = false;
    if (value && !same_name(value, "") && !parse_switch(value, &on))
        return DISABLE_UNREADABLE;
    return on ? DISABLE_ON : DISABLE_OFF;
}

#endif
