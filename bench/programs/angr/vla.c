/* A variable-length array of up to 64 KB, which makes the stack pointer symbolic. Returns 0 to 3. */
static void mark(char *cell, char value)
{
    *cell = value;
}

int run(unsigned length, unsigned i)
{
    if (length < 2 || length > 65536 || i >= length)
        return 0;
    char cells[length];
    mark(&cells[0], 1);
    mark(&cells[i], 2);
    if (cells[0] == 1)
        return 1;
    if (length > 40000)
        return 2;
    return 3;
}
