/* Notices environment variables that look like coll's, but are not. */
#ifndef COLL_PROCESS_SPELLING_H
#define COLL_PROCESS_SPELLING_H

/* Calls `tell` with each such variable's name, and the setting that it is nearest to. */
void find_misspelt_settings(void (*tell)(const char *name, const char *nearest));

#endif
