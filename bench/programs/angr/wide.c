/* A write and a read through pointers that span 256 KB. Returns 0 to 4. */
static char cells[256 * 1024];

int run(unsigned i, unsigned j)
{
    if (i >= sizeof cells || j >= sizeof cells)
        return 0;
    cells[200000] = 7;
    cells[i] = 23;
    char seen = cells[j];
    if (seen == 7)
        return 1;
    if (seen != 23)
        return 2;
    if (j == 1000)
        return 3;
    return 4;
}
