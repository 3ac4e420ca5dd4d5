/* The taps of the vertical pass, for one output row or for two that share their sources. */
#ifndef PF_CPU_ROW_TAPS_H
#define PF_CPU_ROW_TAPS_H

#include "cpu/recipe.h"

/* One thread's room for merging two rows' taps. */
typedef struct pf_row_taps pf_row_taps;

/* Borrows the recipe. Returns NULL if memory ran out; release it with free(). */
pf_row_taps *pf_row_taps_create(const pf_recipe *recipe);

/* Starts a blend with the weights and limits of row y, and of the next if `may_pair` and that
 * helps. Returns the number of rows. All that it gives is valid until the next call. */
int pf_row_taps_take(pf_row_taps *self, int64_t y, bool may_pair, pf_row_blend *blend,
                     const int32_t **sources);

#endif
