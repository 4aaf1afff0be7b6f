/* The MCA variable system, which is the same from Open MPI 4.0 to 6. */
#ifndef OCA_MCA_VAR_H
#define OCA_MCA_VAR_H

#define OCA_VAR_TYPE_INT 0
#define OCA_VAR_TYPE_STRING 5

#define OCA_VAR_FLAG_DEFAULT_ONLY 0x2
#define OCA_VAR_FLAG_SETTABLE 0x4

#define OCA_VAR_SCOPE_READONLY 1
#define OCA_VAR_SCOPE_ALL_EQ 6

#define OCA_VAR_LEVEL_1 0
#define OCA_VAR_LEVEL_2 1

#define OCA_VAR_SOURCE_DEFAULT 0
#define OCA_VAR_SOURCE_FILE 3
#define OCA_VAR_SOURCE_SET 4
#define OCA_VAR_SOURCE_OVERRIDE 5

/* One line: name=value (source) */
#define OCA_VAR_DUMP_SIMPLE 2

typedef int (*oca_var_register_fn)(const char *project, const char *framework,
                                   const char *component, const char *name, const char *help,
                                   int type, void *enumerator, int bind, int flags, int level,
                                   int scope, void *storage);
typedef int (*oca_var_deregister_fn)(int index);
typedef int (*oca_var_find_fn)(const char *name, int *index);
typedef int (*oca_var_get_fn)(int index, const void *storage, int *source, const char **file);
typedef int (*oca_var_dump_fn)(int index, char ***lines, int style);

#endif
