/* SimGrid makes local copies free, which flatters algorithms that combine messages. Programs linked
 * with --wrap=memcpy,--wrap=memmove pay for theirs at 10 GB/s. */
#ifndef COLL_SIM_CHARGED_COPIES_H
#define COLL_SIM_CHARGED_COPIES_H

/* Copies are paid for a kibibyte at a time. This pays for the rest. */
void settle_copies(void);

#endif
