#include "../redirect.h"
#include "stp.h"

static const Redirect FUNCTIONS[] = {
#define FUNCTION(name, result, parameters) REDIRECT(name, name),
#include "functions.h"
};

bool stp_attach(void) { return redirect(FUNCTIONS, COUNT(FUNCTIONS)); }
