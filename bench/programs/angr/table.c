/* A lookup in a constant table of 2,048 bytes. Returns 0 to 4. */
#define MIX(n) (unsigned char)((n) * 2654435761u >> 13)
#define ROW4(n) MIX(n), MIX(n + 1), MIX(n + 2), MIX(n + 3)
#define ROW16(n) ROW4(n), ROW4(n + 4), ROW4(n + 8), ROW4(n + 12)
#define ROW64(n) ROW16(n), ROW16(n + 16), ROW16(n + 32), ROW16(n + 48)
#define ROW256(n) ROW64(n), ROW64(n + 64), ROW64(n + 128), ROW64(n + 192)
#define ROW1024(n) ROW256(n), ROW256(n + 256), ROW256(n + 512), ROW256(n + 768)

static const unsigned char table[2048] = {ROW1024(0), ROW1024(1024)};

int run(unsigned i, unsigned j)
{
    if (i >= sizeof table)
        return 0;
    unsigned char class = table[i];
    if (class < 10)
        return 1;
    if (class == 'x')
        return 2;
    if (class > 250)
        return 3;
    return 4;
}
