/* The part of the PMIx client interface that Open MPI 5 and later expose directly. */
#ifndef OCA_PMIX_H
#define OCA_PMIX_H

#include <stddef.h>
#include <stdint.h>

#define OCA_PMIX_BOOL 1
#define OCA_PMIX_STRING 3
#define OCA_PMIX_INT 6
/* A scope; 4.x's table takes the same number. */
#define OCA_PMIX_GLOBAL 3

typedef struct oca_pmix_proc {
    char job[256];
    uint32_t rank;
} oca_pmix_proc;

/* `data` is a union, of which we use the first word. */
typedef struct oca_pmix_value {
    uint16_t kind;
    uintptr_t data[3];
} oca_pmix_value;

typedef struct oca_pmix_info {
    char key[512];
    uint32_t flags;
    oca_pmix_value value;
} oca_pmix_info;

typedef int (*oca_pmix_put_fn)(uint8_t scope, const char *key, oca_pmix_value *value);
typedef int (*oca_pmix_get_fn)(const oca_pmix_proc *process, const char *key,
                               const oca_pmix_info *options, size_t count, oca_pmix_value **value);

#endif
