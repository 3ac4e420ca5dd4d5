/* Libraries that are loaded at run time.
 *
 * An API is declared as lists: X(result, name, parameters) for its functions and X(name, value) for
 * its constants. check/prototypes.c compares the same lists with the vendors' headers. */
#ifndef PF_GPU_LIBRARY_H
#define PF_GPU_LIBRARY_H

#include <stddef.h>

/* A struct of these holds the functions, in the order of their names. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration. */
#define PF_LIBRARY_MEMBER(result, name, parameters) result(*name) parameters;
#define PF_LIBRARY_NAME(result, name, parameters) #name,
#define PF_LIBRARY_CONSTANT(name, value) PF_##name = (value),

/* Fills the struct `functions` from the library's handle. Returns the first name that it lacks, or
 * NULL. */
const char *pf_library_bind(void *library, const char *const *names, size_t count, void *functions);

/* Opens a library from the loader's path, or else the usual folders of a CUDA toolkit. Or NULL. */
void *pf_library_find_cuda(const char *name);

#endif
