/* Does on nodes what KLEE's ConstraintManager does on expressions. All nodes are translate.h's. */
#pragma once
#include "../node.h"

void substitute_follow(const Nodes *constraints); /* sets the path */
const Nodes *substitute_path(void);

/* As `simplifyExpr`: each constraint of the path becomes true, and each term that one fixes becomes its value. */
Node *substitute_known(Node *node);

/* As `addConstraint`. False if a constraint turns out to be false, which leaves the path unfinished. */
bool substitute_add(Node *constraint);

void substitute_forget(void);
