/* Compiles only if ompi-headers/libraries.h agrees with the headers of UCX and UCC. The test
 * builds have no headers of libfabric: its declarations are tried on the library itself. */
#include "../../ompi-headers/libraries.h"

#include <stddef.h>
#include <ucc/api/ucc.h>
#include <ucp/api/ucp.h>
#include <ucs/config/parser.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define SAME_PLACE(ours, theirs) \
    SAME(offsetof(oca_ucs_config_table, ours), offsetof(ucs_config_global_list_entry_t, theirs))
#define SIGNATURE(function, type) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(function), type), #function)

SAME(OCA_UCS_CONFIG_PRINT_VALUES, UCS_CONFIG_PRINT_CONFIG);
SAME(OCA_UCC_MEMORY_HOST, UCC_MEMORY_TYPE_HOST);
SAME(OCA_UCC_MEMORY_CUDA, UCC_MEMORY_TYPE_CUDA);
SAME(sizeof(int8_t), sizeof(ucs_status_t));
SAME(sizeof(int), sizeof(ucc_status_t));
SAME(sizeof(unsigned), sizeof(ucs_config_print_flags_t));

SAME_PLACE(name, name);
SAME_PLACE(fields, table);
SAME_PLACE(link, list);
SAME_PLACE(link.next, list.next);

SIGNATURE(ucp_config_read, ucs_status_t(const char *, const char *, ucp_config_t **));
SIGNATURE(ucp_config_print,
          void(const ucp_config_t *, FILE *, const char *, ucs_config_print_flags_t));
SIGNATURE(ucs_config_parser_get_value,
          ucs_status_t(void *, ucs_config_field_t *, const char *, char *, size_t));
SIGNATURE(ucp_config_release, void(ucp_config_t *));

int main(void) { return 0; }
