#ifndef CP_OPERANDS_H
#define CP_OPERANDS_H

#include <proactor/request.h>

/* A fiber that carries out the command line of the `copier` that it is given. */
pro_result copy_operands(void *arg);

#endif
