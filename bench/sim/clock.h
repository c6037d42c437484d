/* Times a section of a simulated program, from one common instant until its last rank is done. */
#ifndef COLL_SIM_CLOCK_H
#define COLL_SIM_CLOCK_H

/* Both are collective over the world. */
void clock_start(void);
double clock_stop_microseconds(void);

/* Ends the simulation with a failure, unless `holds`. */
void require(_Bool holds, const char *what);

#endif
