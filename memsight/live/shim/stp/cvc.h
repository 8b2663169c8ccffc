/* A query in STP's CVC language, for KLEE's --write-cvcs and --debug-dump-stp-queries. */
#pragma once
#include "../wire.h"

Buffer cvc_print(Query query);
