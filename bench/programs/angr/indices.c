/* A write and a read through symbolic indices. Returns 0 to 3. */
int run(unsigned i, unsigned j)
{
    char cells[64] = {0};
    if (i >= 64 || j >= 64)
        return 0;
    cells[i] = 23;
    if (cells[j] != 23)
        return 1;
    if (j == 5)
        return 2;
    return 3;
}
