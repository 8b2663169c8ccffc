/* Sorting, copying and branching on the input, with no symbolic pointer. Returns 0 to 3. */
#include <string.h>

int run(unsigned i, unsigned j)
{
    unsigned cells[24], sorted[24], seed = 1, sum = i;
    for (int k = 0; k < 24; k++)
        cells[k] = (seed = seed * 1103515245 + 12345) >> 16;
    memcpy(sorted, cells, sizeof cells);
    for (int k = 1; k < 24; k++)
        for (int at = k; at > 0 && sorted[at - 1] > sorted[at]; at--) {
            unsigned moved = sorted[at];
            sorted[at] = sorted[at - 1];
            sorted[at - 1] = moved;
        }
    for (int k = 0; k < 24; k++)
        sum += sorted[k];
    if (sum == 7)
        return 0;
    if (j < sorted[3])
        return 1;
    if (j > sorted[20])
        return 2;
    return 3;
}
