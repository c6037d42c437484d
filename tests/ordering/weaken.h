/* Takes the ordering out of every release that follows. */
#include <stdatomic.h>

#define memory_order_release memory_order_relaxed
