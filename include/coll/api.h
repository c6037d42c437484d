/* What every public header needs to declare functions for C and C++. */
#ifndef COLL_API_H
#define COLL_API_H

#ifdef __cplusplus
#define COLL_API extern "C" __attribute__((visibility("default")))
#else
#define COLL_API __attribute__((visibility("default")))
#endif

#endif
